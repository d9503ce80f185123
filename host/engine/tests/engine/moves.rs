//! Declared moves, and those that identities reveal.

use std::time::Duration;

use gabion_engine::plan::{Plan, PlanOptions};
use gabion_state::Platform;

use crate::composites::{CHAIN, with_library};
use crate::model::{Fault, World, addresses, changes};

const TWO: &str = "resources: {
  old: cloud.token { name: 'net' }
  user: cloud.token { name: 'user', parent: resource.old.id }
}";

fn moves(plan: &Plan) -> Vec<String> {
    plan.moves.iter().map(|it| format!("{} -> {}", it.from, it.to)).collect()
}

fn declare(world: &mut World, moves: &str) {
    world.edit("factory: {", &format!("factory: {{ state-moves: [{moves}]"));
}

#[test]
fn a_chain_of_moves_keeps_the_object_and_may_stay_in_the_source() {
    let mut world = World::applied(TWO);
    world.edit("old", "new");
    declare(
        &mut world,
        "{ from: resource.old, to: resource.mid }, { from: resource.mid, to: resource.new }",
    );
    let plan = world.plan();
    assert_eq!(
        (moves(&plan), changes(&plan)),
        (vec!["resource.old -> resource.new".into()], vec![])
    );
    assert!(plan.has_changes());
    assert_eq!(world.up(), [""; 0]);
    assert_eq!(world.plan().moves, []);
}

#[test]
fn the_order_of_deletes_follows_a_move() {
    let mut world = World::applied(
        "resources: {
           old: cloud.token { @for-each: { a: 1, b: 2 }, name: @each.key }
           user: cloud.token { name: 'user', parent: resource.old['a'].id }
         }",
    );
    world.edit("{ a: 1, b: 2 }", "{ b: 2 }");
    world.edit(
        "user: cloud.token { name: 'user', parent: resource.old['a'].id }",
        "new: cloud.token { name: 'a' }",
    );
    declare(&mut world, "{ from: resource.old['a'], to: resource.new }");
    world.befall("delete user", Fault::Fails);
    world.apply(&world.plan()).outcome.unwrap_err();
    let state = world.state();
    let user = state.entry(&"resource.user".parse().unwrap()).unwrap();
    assert_eq!(format!("{:?}", user.depends_on), "[resource.new, resource.old]");
}

#[test]
fn keys_must_be_spelt_out() {
    let mut world =
        World::applied("resources: { old: cloud.token { @for-each: { k: 1 }, name: 'net' } }");
    world.edit("old", "new");
    declare(&mut world, "{ from: resource.old, to: resource.new }");
    assert_eq!(changes(&world.plan()), ["create resource.new['k']", "destroy resource.old['k']"]);
}

#[test]
fn a_move_of_every_instance_keeps_the_keys_and_gives_way_to_an_exact_one() {
    let mut world = World::applied(
        "resources: { old: cloud.token { @for-each: { a: 'x', b: 'y' }, name: @each.value } }",
    );
    world.edit("old: cloud.token { @for-each: { a: 'x'", "new: cloud.token { @for-each: { c: 'x'");
    declare(
        &mut world,
        "{ from: resource.old['a'], to: resource.old['c'] },
         { from: resource.old[*], to: resource.mid[*] },
         { from: resource.mid[*], to: resource.new[*] }",
    );
    let plan = world.plan();
    let moved =
        ["resource.old['a'] -> resource.new['c']", "resource.old['b'] -> resource.new['b']"];
    assert_eq!((moves(&plan), changes(&plan)), (moved.map(String::from).into(), vec![]));
    assert_eq!(world.up(), [""; 0]);

    // The move was meant for the earlier node of that name.
    world.edit("resources: {", "resources: { old: cloud.token { @for-each: ['b'], name: 'z' }\n");
    assert_eq!(changes(&world.plan()), ["create resource.old['b']"]);
    world.up();
    assert!(!world.plan().has_changes());
}

#[test]
fn a_call_carries_its_contents_and_combines_with_the_composites_own_moves() {
    let mut world = with_library(CHAIN);
    world.up();
    world.edit("lan: lib", "wan: lib");
    world.edit("resource.lan", "resource.wan");
    declare(&mut world, "{ from: resource.lan, to: resource.wan }");
    world.edit_file("lib/library.ub", "resource.net.", "resource.core.");
    world.edit_file(
        "lib/library.ub",
        "resources: {\n    net:",
        "state-moves: [{ from: resource.net, to: resource.core }]\nresources: { core:",
    );
    assert_eq!(
        moves(&world.plan()),
        [
            "resource.lan -> resource.wan",
            "resource.lan/resource.net -> resource.wan/resource.core",
            "resource.lan/resource.sub['a'] -> resource.wan/resource.sub['a']",
        ]
    );
    assert!(world.plan().moves.iter().all(|it| !it.inferred));
    assert_eq!(world.up(), [""; 0]);
}

#[test]
fn a_move_to_an_occupied_address_or_another_kind_is_refused() {
    let mut world = World::applied(TWO);
    declare(&mut world, "{ from: resource.old, to: resource.user }");
    assert_eq!(
        world.problems(),
        [
            "gabion.plan.move-occupied resource.old: it cannot move to resource.user: state has an entry there already"
        ]
    );

    let mut world = World::applied(TWO);
    world.edit(TWO, "resources: { new: cloud.token { name: 'net' } }");
    declare(
        &mut world,
        "{ from: resource.old, to: resource.new }, { from: resource.user, to: resource.new }",
    );
    assert!(world.problems()[0].ends_with("resource.old moves there too"));
    world.edit("cloud.token", "cloud.thing");
    assert!(world.problems()[0].starts_with("gabion.plan.move-kind resource.old"));
}

#[test]
fn an_open_create_moves_with_its_address() {
    let mut world = World::new(TWO);
    world.befall("create net", Fault::FailsAfterActing);
    world.apply(&world.plan()).outcome.unwrap_err();
    world.edit("old", "new");
    declare(&mut world, "{ from: resource.old, to: resource.new }");
    world.up();
    assert_eq!(world.names(), ["net", "user"]);
}

#[test]
fn renamed_nodes_keep_their_objects_even_if_protected_or_named_after_each_other() {
    let mut world = World::applied(
        "resources: {
           old-net: cloud.thing { name: 'net' }
           old-sub: cloud.thing { name: resource.old-net.id }
           db: cloud.thing { @protect: true, name: 'db', parent: resource.old-sub.id }
         }",
    );
    world.edit("old-", "new-");
    let plan = world.plan();
    assert_eq!(
        moves(&plan),
        ["resource.old-net -> resource.new-net", "resource.old-sub -> resource.new-sub"]
    );
    assert!(plan.moves.iter().all(|it| it.inferred));
    assert_eq!(world.up(), [""; 0]);
}

const NAMED: &str = "resources: { a: cloud.thing { name: 'x' }, b: cloud.thing { name: 'y' } }";

fn moves_of(world: &World) -> Vec<String> {
    world.plan().moves.iter().map(|it| format!("{} {}", it.from, it.to)).collect()
}

#[test]
fn swapped_names_swap_their_entries() {
    let mut world = World::applied(NAMED);
    world.edit(NAMED, "resources: { a: cloud.thing { name: 'y' }, b: cloud.thing { name: 'x' } }");
    assert_eq!(moves_of(&world), ["resource.a resource.b", "resource.b resource.a"]);
    assert_eq!(world.up(), [""; 0]);
}

#[test]
fn an_object_follows_its_declaration_when_its_old_name_is_used_again() {
    let mut world = World::applied(NAMED);
    world.edit("a: cloud", "a: cloud.thing { name: 'z' }, c: cloud");
    assert_eq!(moves_of(&world), ["resource.a resource.c"]);
    assert_eq!(world.up(), ["create z"]);
}

#[test]
fn an_entry_that_is_in_the_way_makes_room_and_is_destroyed() {
    let mut world = World::applied(NAMED);
    world.edit(NAMED, "resources: { b: cloud.thing { name: 'x' } }");
    assert_eq!(moves_of(&world), ["resource.a resource.b", "resource.b resource.b~old"]);
    world.befall("delete y", Fault::Fails);
    assert!(world.apply(&world.plan()).outcome.is_err());
    assert_eq!(changes(&world.plan()), ["destroy resource.b~old"]);
    assert_eq!(world.up(), ["delete y"]);
}

#[test]
fn an_entry_that_makes_room_stays_protected() {
    let mut world = World::applied(&NAMED.replace("name: 'y'", "name: 'y', @protect: true"));
    world.edit("a: cloud.thing { name: 'x' }, ", "");
    world.edit("'y'", "'x'");
    assert!(world.problems()[0].starts_with("gabion.plan.protected resource.b~old"));
}

#[test]
fn a_declared_move_leaves_a_later_bearer_of_the_old_name_alone() {
    let mut world = World::applied("resources: { a: cloud.token { name: 'first' } }");
    world.edit(
        "resources: { a: cloud.token { name: 'first' } }",
        "state-moves: [{ from: resource.a, to: resource.b }]
         resources: { a: cloud.token { name: 'second' }, b: cloud.token { name: 'first' } }",
    );
    assert_eq!(world.up(), ["create second"]);
    world.cloud().things.remove("id-1");
    world.refresh().unwrap();
    assert_eq!(world.up(), ["create first"]);
}

#[test]
fn a_targeted_replacement_keeps_an_object_that_a_left_out_node_may_want() {
    let mut world = World::applied(NAMED);
    world.edit("a: cloud", "a: cloud.thing { name: 'z' }, c: cloud");
    let targets = addresses(["resource.a"]);
    assert_eq!(world.up_with(PlanOptions { targets, ..<_>::default() }), ["create z"]);
    assert_eq!(moves_of(&world), ["resource.a~old resource.c"]);
}

#[test]
fn a_move_needs_a_key_exactly_when_its_destination_has_instances() {
    let mut world = World::applied("resources: { old: cloud.token { name: 'net' } }");
    world.edit("old: cloud.token {", "new: cloud.token { @for-each: { k: 1 },");
    declare(&mut world, "{ from: resource.old, to: resource.new }");
    assert!(world.problems()[0].starts_with("gabion.plan.move-key resource.old"));
    world.edit("resource.new", "resource.new['k']");
    assert_eq!(world.up(), [""; 0]);
}

#[test]
fn finding_a_rename_reads_no_object_twice() {
    let mut world = World::applied(
        "resources: { a: cloud.thing { name: 'a' }, b: cloud.thing { @depends-on: [resource.a], name: 'b' } }",
    );
    world.edit("b: cloud", "c: cloud");
    world.cloud().read_latency = Duration::from_secs(1);
    let start = world.clock.uptime();
    assert_eq!(world.plan().moves.len(), 1);
    assert_eq!(world.clock.uptime() - start, Duration::from_secs(2));
}
