//! What lives inside a container, and what holds something exclusive.

use gabion_engine::plan::PlanOptions;

use crate::model::{Settings, World, addresses, changes};

/// No node refers to another.
const NESTED: &str = "resources: {
  inner: cloud.token { name: 'inner', within: 'middle' }
  middle: cloud.thing { name: 'middle', within: 'outer' }
  outer: cloud.thing { name: 'outer' }
}";

fn applied(body: &str) -> World {
    let world = World::full(body);
    world.up();
    world
}

fn replacing(address: &str) -> PlanOptions {
    PlanOptions { replace: addresses([address]), ..<_>::default() }
}

#[test]
fn contents_go_before_their_container_and_come_back_after_it() {
    let world = applied(NESTED);
    assert_eq!(world.calls(), ["create outer", "create middle", "create inner"]);
    assert_eq!(
        world.up_with(replacing("resource.outer")),
        [
            "delete inner",
            "delete middle",
            "delete outer",
            "create outer",
            "create middle",
            "create inner"
        ]
    );
    assert_eq!(world.destroy(), ["delete inner", "delete middle", "delete outer"]);
}

#[test]
fn contents_that_still_read_as_present_are_made_again_when_their_container_is_gone() {
    let world = applied(NESTED);
    world.cloud().things.retain(|_, it| it.settings.name != "middle");
    assert_eq!(changes(&world.plan()), ["replace resource.inner", "create resource.middle"]);
}

#[test]
fn protected_contents_keep_their_container() {
    let world = applied(&NESTED.replace("name: 'inner'", "name: 'inner', @protect: true"));
    assert_eq!(
        world.problems_with(replacing("resource.outer")),
        ["gabion.plan.protected resource.inner: it is protected, and would be lost with \
          resource.middle, which it lives inside"]
    );
}

#[test]
fn a_container_is_not_deleted_round_contents_that_stay() {
    let mut world = applied(NESTED);
    let targeted =
        PlanOptions { targets: addresses(["resource.outer"]), ..replacing("resource.outer") };
    assert!(world.problems_with(targeted)[0].starts_with("gabion.plan.container resource.middle"));
    world.edit("outer: cloud.thing { name: 'outer' }", "");
    assert!(world.problems()[0].starts_with("gabion.plan.container resource.middle"));
}

const SLOTS: &str = "resources: {
  a: cloud.token { name: 'a', slot: 'one' }
  b: cloud.token { name: 'b', slot: 'two' }
}";

#[test]
fn a_create_waits_for_the_delete_or_the_update_that_frees_what_it_needs() {
    let mut world = applied(SLOTS);
    world.edit(
        "a: cloud.token { name: 'a', slot: 'one' }",
        "c: cloud.token { name: 'c', slot: 'one/half' }",
    );
    assert_eq!(world.up(), ["delete a", "create c"]);
    world.edit("'two'", "'three'");
    world.edit("resources: {", "resources: { d: cloud.token { name: 'd', slot: 'two' }");
    assert_eq!(world.up(), ["update b", "create d"]);
}

#[test]
fn two_nodes_cannot_occupy_one_thing() {
    let world = World::full(&SLOTS.replace("'two'", "'one/half'"));
    assert_eq!(
        world.problems()[0],
        "gabion.plan.overlap resource.a: it needs something that resource.b occupies"
    );
}

#[test]
fn updates_that_wait_for_each_other_are_refused_with_a_way_out() {
    let mut world = applied(SLOTS);
    world.edit("'a', slot: 'one'", "'a', slot: 'two'");
    world.edit("'b', slot: 'two'", "'b', slot: 'one'");
    assert!(world.problems()[0].starts_with("gabion.plan.deadlock"));
    assert_eq!(world.up_with(replacing("resource.a")), ["delete a", "update b", "create a"]);
}

#[test]
fn a_taken_name_fails_the_plan_before_a_replacement_deletes() {
    let mut world = applied("resources: { a: cloud.thing { name: 'ours' } }");
    world.cloud().checks_creates = true;
    world
        .cloud()
        .create("thing", "home", Settings { name: "theirs".into(), ..<_>::default() })
        .unwrap();
    assert_eq!(world.up_with(replacing("resource.a")), ["delete ours", "create ours"]);
    world.edit("'ours'", "'theirs'");
    assert!(world.problems()[0].ends_with("name: it is taken"));
}

#[test]
fn thousands_of_users_all_go_before_what_they_use() {
    let mut world = World::applied(
        "resources: {
          net: cloud.token { name: 'net' }
          user: cloud.token {
            @for-each: { for n in @core.range(2000) : $'{{ n }}' => n }
            name: @each.key, parent: resource.net.id
          }
        }",
    );
    world.edit("name: 'net'", "name: 'lan'");
    assert_eq!(world.up()[2000], "delete net");
}

#[test]
fn one_user_that_must_wait_for_an_orphan_does_not_cost_the_others_their_order() {
    let lines = |line: fn(usize) -> String| (0..40).map(line).collect::<String>();
    let orphans = lines(|n| format!("r{n}: cloud.token {{ name: 'r{n}', slot: 's{n}' }}\n"));
    let note = format!("note: @core.join([{}], '')", lines(|n| format!("resource.r{n}.id,")));
    let mut world = applied(&format!(
        "resources: {{ {orphans}
           taker: cloud.token {{ name: 'taker', {note}, slot: 'own' }}
           slow: cloud.token {{ name: 'slow' }}
           user: cloud.token {{ name: 'user', {note} }}
         }}"
    ));
    world.edit(&orphans, "");
    world.edit(&format!("{note}, slot: 'own'"), "slot: 's0'");
    world.edit(&note, "note: $'{{ resource.slow.version }}'");
    world.edit("name: 'slow'", "name: 'slow', note: 'changed'");
    let calls = world.up();
    let position = |call| calls.iter().position(|it| it == call).unwrap();
    assert!(position("update user") < position("delete r0"), "{calls:?}");
    assert!(position("delete r0") < position("update taker"), "{calls:?}");
}
