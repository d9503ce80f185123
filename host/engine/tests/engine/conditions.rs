//! A step that is planned only because of unknown values does nothing when they end as they were.

use gabion_engine::apply::ApplyError;
use gabion_engine::plan::PlanOptions;

use crate::model::{Fault, World, addresses, changes};

/// The table's name is not known while `base` changes, and is another only from its third version on.
const CHAIN: &str = "resources: {
  base: cloud.thing { name: 'base', note: 'one' }
  table: cloud.thing { name: if resource.base.version < 3 then 'table' else 'other' }
  row: cloud.thing { name: 'row', parent: resource.table.id }
  cell: cloud.thing { name: 'cell', parent: resource.row.id }
  label: cloud.thing { name: 'label', within: resource.table.name }
}
actions: { seed: cloud.say { @depends-on: [resource.cell], name: 'seed' } }";

fn edited() -> World {
    let mut world = World::full(CHAIN);
    world.up();
    world.edit("'one'", "'two'");
    world
}

#[test]
fn a_replacement_whose_cause_comes_to_nothing_is_skipped_with_all_that_follows() {
    let world = edited();
    let plan = world.plan();
    let certain = plan.steps.iter().filter(|it| it.is_change() && !it.conditional);
    assert_eq!((changes(&plan).len(), certain.count()), (6, 1));
    assert_eq!(world.up(), ["update base"]);
}

#[test]
fn one_whose_cause_holds_goes_ahead_in_order() {
    let mut world = edited();
    world.up();
    world.edit("'two'", "'three'");
    let mut calls = world.up();
    calls.retain(|it| !it.ends_with("label"));
    let order = "update base, delete cell, delete row, delete table, create other, create row, create cell, say seed";
    assert_eq!(calls.join(", "), order);
}

#[test]
fn what_else_has_changed_is_updated_in_place() {
    let mut world = edited();
    world.edit("name: 'row'", "name: 'row', note: 'new'");
    assert_eq!(world.up(), ["update base", "update row"]);
}

#[test]
fn an_object_that_may_stay_does_not_go_to_keep_the_order_of_deletes() {
    let mut world = World::full(
        "resources: {
           queue: cloud.thing { name: 'queue' }
           table: cloud.thing { name: action.name.said }
         }
         actions: { name: cloud.say { @depends-on: [resource.queue], name: 'table' } }",
    );
    world.up();
    world.edit("name: 'queue'", "name: 'jobs'");
    assert_eq!(world.up(), ["delete queue", "create jobs", "say table"]);
}

#[test]
fn a_protected_object_may_be_in_doubt_and_is_never_replaced() {
    let mut world = World::full(CHAIN);
    world.edit("table: cloud.thing {", "table: cloud.thing { @protect: true,");
    world.up();
    world.edit("'one'", "'two'");
    world.up();
    world.edit("'two'", "'three'");
    let Err(ApplyError::Steps(failures)) = world.apply(&world.plan()).outcome else { panic!() };
    assert_eq!(failures[0].diagnostic.code, "gabion.plan.protected");
    assert_eq!(world.calls(), ["update base"]);
}

#[test]
fn a_failure_before_the_question_is_settled_deletes_nothing_and_leaves_no_action_due() {
    let world = edited();
    world.befall("update base", Fault::Fails);
    world.apply(&world.plan()).outcome.unwrap_err();
    assert_eq!(world.calls(), ["update base"]);
    assert_eq!(world.up(), ["update base"]);
}

#[test]
fn an_action_stays_due_when_the_run_ends_after_the_change_that_it_follows() {
    let mut world = edited();
    world.up();
    world.edit("'two'", "'three'");
    world.befall("create cell", Fault::Fails);
    let report = world.apply(&world.plan());
    assert_eq!(report.lost, addresses(["resource.cell"]));
    assert_eq!(world.up(), ["create cell", "say seed"]);
}

#[test]
fn a_requested_replacement_is_certain() {
    let world = edited();
    let calls =
        world.up_with(PlanOptions { replace: addresses(["resource.cell"]), ..<_>::default() });
    assert_eq!(calls.iter().filter(|it| it.ends_with("cell")).count(), 2);
}

#[test]
fn a_new_marker_runs_no_action() {
    let mut world = World::full(CHAIN);
    world.estate = Some("first".into());
    world.up();
    world.edit("cell: cloud", "field: cloud");
    world.edit("[resource.cell]", "[resource.field]");
    assert_eq!(world.up(), ["update cell"]);
}

#[test]
fn an_object_that_may_stay_is_not_deleted_to_make_room() {
    let mut world = World::full(
        "resources: {
           base: cloud.thing { name: 'base', slot: 'a' }
           table: cloud.thing { name: if resource.base.version < 9 then 'table' else 'other', slot: 'b' }
         }",
    );
    world.up();
    world.edit("slot: 'b'", "slot: 'c'");
    world.edit("slot: 'a'", "slot: 'b'");
    let refusal = world.try_plan(PlanOptions::default()).unwrap_err();
    assert_eq!(refusal[0].diagnostic.code, "gabion.plan.deadlock");
}

/// `kept` follows `table`, which may stay, and only waits for `queue`.
const BESIDE: &str = "resources: {
  base: cloud.thing { name: 'base', note: 'one' }
  table: cloud.thing { name: if resource.base.version < 3 then 'table' else 'other' }
  queue: cloud.thing { name: 'queue' }
  user: cloud.thing { name: 'user', parent: resource.queue.id }
  kept: cloud.thing { @depends-on: [resource.queue], name: 'kept', parent: resource.table.id }
  near: cloud.thing { @depends-on: [resource.queue], name: if resource.base.version < 3 then 'near' else 'far' }
}";

#[test]
fn a_certain_replacement_keeps_its_order_and_forces_none_that_only_waits_for_it() {
    let mut world = World::full(BESIDE);
    world.up();
    world.edit("'one'", "'two'");
    world.edit("name: 'queue'", "name: 'jobs'");
    let plan = world.plan();
    let certain = plan.steps.iter().filter(|it| it.is_change() && !it.conditional);
    assert_eq!(certain.count(), 3);
    let mut calls = world.up();
    calls.retain(|it| it != "update base");
    assert_eq!(calls, ["delete user", "delete queue", "create jobs", "create user"]);
}

#[test]
fn a_refused_replacement_holds_back_none_beside_it() {
    let mut world = World::full(
        "resources: {
           a: cloud.thing { @protect: true, name: action.pick.said + '-a' }
           b: cloud.thing { name: action.pick.said + '-b' }
         }
         actions: { pick: cloud.say { name: 'old' } }",
    );
    world.up();
    world.edit("'old'", "'new'");
    let report = world.apply(&world.plan());
    assert_eq!(world.calls(), ["say new", "delete old-b", "create new-b"]);
    assert!(report.outcome.is_err() && report.lost.is_empty());
}
