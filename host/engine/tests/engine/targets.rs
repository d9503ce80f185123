//! `--target`, `--exclude` and `--replace`.

use gabion_engine::plan::PlanOptions;

use crate::composites::{CHAIN, with_library};
use crate::model::{Fault, World, addresses, changes};

const STACK: &str = "resources: {
  net: cloud.thing { name: 'net', note: 'first' }
  sub: cloud.thing { @for-each: { a: 1, b: 2 }, name: $'sub-{{ @each.key }}', parent: resource.net.id }
  host: cloud.thing { @for-each: { a: 1, b: 2 }, name: $'host-{{ @each.key }}', parent: resource.sub[@each.key].id }
  other: cloud.thing { name: 'other' }
}
outputs: { net: { value: resource.net.id }, other: { value: resource.other.id } }";

fn target<const N: usize>(texts: [&str; N]) -> PlanOptions {
    PlanOptions { targets: addresses(texts), ..PlanOptions::default() }
}

fn exclude<const N: usize>(texts: [&str; N]) -> PlanOptions {
    PlanOptions { excludes: addresses(texts), ..PlanOptions::default() }
}

fn outputs(world: &World) -> Vec<String> {
    world.state().outputs.keys().map(ToString::to_string).collect()
}

#[test]
fn a_target_brings_what_it_depends_on_key_by_key() {
    let world = World::new(STACK);
    assert_eq!(
        world.up_with(target(["resource.host['b']"])),
        ["create net", "create sub-b", "create host-b"]
    );
    assert_eq!(outputs(&world), ["net"]);
    world.up_with(target(["resource.other"]));
    assert_eq!(outputs(&world), ["net", "other"]);
    assert_eq!(world.up(), ["create sub-a", "create host-a"]);
}

#[test]
fn an_exclusion_takes_its_dependents_along_and_is_not_even_read() {
    let mut world = World::new(STACK);
    world.up_with(exclude(["resource.sub['a']"]));
    assert_eq!(world.names(), ["host-b", "net", "other", "sub-b"]);

    world.befall("read net", Fault::Fails);
    world.edit("name: 'other'", "name: 'other', note: 'new'");
    assert_eq!(world.up_with(exclude(["resource.net"])), ["update other"]);
    assert_eq!(world.state().entries().len(), 4);
}

#[test]
fn both_reach_inside_a_composite() {
    let world = with_library(CHAIN);
    assert_eq!(world.up_with(target(["resource.lan/resource.net"])), ["create base", "create lan"]);
    assert_eq!(world.up_with(exclude(["resource.lan/resource.sub"])), [""; 0]);
    assert_eq!(world.up(), ["create lan-a", "create host"]);
}

#[test]
fn a_targeted_destroy_takes_the_dependents_and_their_outputs() {
    let world = World::applied(STACK);
    assert_eq!(
        world.up_with(PlanOptions { destroy: true, ..target(["resource.sub['a']"]) }),
        ["delete host-a", "delete sub-a"]
    );
    world.up_with(PlanOptions { destroy: true, ..target(["resource.net"]) });
    assert_eq!((world.names(), outputs(&world)), (vec!["other".into()], vec!["other".into()]));
}

#[test]
fn a_destroy_spares_an_exclusion_and_what_it_depends_on() {
    let world = World::applied(STACK);
    world.up_with(PlanOptions { destroy: true, ..exclude(["resource.host['a']"]) });
    assert_eq!(world.names(), ["host-a", "net", "sub-a"]);
}

#[test]
fn an_orphan_stays_unless_it_is_targeted_and_nothing_left_out_uses_it() {
    let mut world = World::applied(
        "resources: { old: cloud.thing { name: 'old' }, user: cloud.thing { name: 'user', uses: [resource.old.id] } }",
    );
    world.edit("old: cloud.thing { name: 'old' }, ", "");
    world.edit(", uses: [resource.old.id]", "");
    assert_eq!(changes(&world.try_plan(exclude(["resource.user"])).unwrap()), [""; 0]);
    assert_eq!(
        changes(&world.try_plan(target(["resource.user"])).unwrap()),
        ["update resource.user"]
    );
    assert_eq!(
        world.problems_with(target(["resource.old"])),
        [
            "gabion.plan.target-in-use resource.old: it cannot be destroyed while resource.user still depends on it"
        ]
    );
    assert_eq!(
        world.up_with(target(["resource.old", "resource.user"])),
        ["update user", "delete old"]
    );
}

#[test]
fn a_target_cannot_take_the_object_of_a_node_that_is_left_out() {
    let mut world = World::applied(STACK);
    world.edit(
        "other: cloud.thing { name: 'other' }",
        "other: cloud.thing { name: 'x' }, new: cloud.thing { name: 'other' }",
    );
    assert!(
        world.problems_with(target(["resource.new"]))[0]
            .starts_with("gabion.plan.shared-object resource.new")
    );
}

#[test]
fn an_action_that_was_left_out_runs_later_for_the_change_that_it_missed() {
    let mut world = World::applied(&format!(
        "{STACK} actions: {{ tell: cloud.say {{ name: resource.net.id }} }}"
    ));
    world.up_with(target(["resource.other"]));
    assert_eq!(world.up(), [""; 0]);
    world.edit("'first'", "'second'");
    assert_eq!(world.up_with(target(["resource.net"])), ["update net"]);
    assert_eq!(world.up(), ["say id-1"]);
}

#[test]
fn a_requested_replacement_spreads_and_respects_protection() {
    let mut world =
        World::applied(&format!("{STACK} actions: {{ tell: cloud.say {{ name: 'hi' }} }}"));
    let replace = || PlanOptions {
        replace: addresses(["resource.sub['a']", "action.tell"]),
        ..<_>::default()
    };
    assert_eq!(
        changes(&world.try_plan(replace()).unwrap()),
        ["replace resource.sub['a']", "replace resource.host['a']", "rerun action.tell"]
    );
    world.edit("host: cloud.thing {", "host: cloud.thing { @protect: true,");
    assert!(
        world.problems_with(replace())[0].starts_with("gabion.plan.protected resource.host['a']")
    );
}

#[test]
fn an_address_that_names_nothing_is_refused() {
    let world = World::applied(STACK);
    for address in
        ["resource.nett", "resource.sub['c']", "resource.net['a']", "resource.net/resource.x"]
    {
        let replace = PlanOptions { replace: addresses([address]), ..PlanOptions::default() };
        for options in [target([address]), exclude([address]), replace] {
            let problems = world.problems_with(options);
            assert!(problems[0].starts_with("gabion.plan.no-such-address"), "{problems:?}");
        }
        let problems = world.problems_with(PlanOptions { destroy: true, ..exclude([address]) });
        assert!(problems[0].starts_with("gabion.plan.no-such-address"), "{problems:?}");
    }
}

#[test]
fn an_orphan_that_a_left_out_node_may_take_over_is_kept() {
    let mut world = World::applied(STACK);
    world.edit("other: cloud.thing {", "renamed: cloud.thing { note: resource.net.note,");
    world.edit("resource.other", "resource.renamed");
    for address in ["resource.renamed", "resource.net"] {
        assert_eq!(changes(&world.try_plan(exclude([address])).unwrap()), [""; 0]);
    }
    let problems =
        world.problems_with(PlanOptions { destroy: true, ..exclude(["resource.renamed"]) });
    assert!(problems[0].contains("state has nothing at resource.renamed"));
}

#[test]
fn a_destroy_honours_protection_that_is_written_and_not_applied() {
    let mut world = World::applied("resources: { table: cloud.thing { name: 'table' } }");
    world.edit("name:", "@protect: true, name:");
    let problems = world.problems_with(PlanOptions { destroy: true, ..<_>::default() });
    assert!(problems[0].starts_with("gabion.plan.protected resource.table"), "{problems:?}");
}

#[test]
fn a_destroy_refuses_an_address_whose_node_has_taken_another_object() {
    let mut world =
        World::applied("resources: { b: cloud.thing { name: 'B' }, c: cloud.thing { name: 'C' } }");
    [("'B'", "'X'"), ("'C'", "'B'"), ("'X'", "'C'")]
        .into_iter()
        .for_each(|(old, new)| world.edit(old, new));
    let options =
        PlanOptions { destroy: true, targets: addresses(["resource.c"]), ..<_>::default() };
    assert!(world.problems_with(options.clone())[0].starts_with("gabion.plan.pending-move"));
    world.up();
    assert_eq!(world.up_with(options), ["delete B"]);
}
