//! A plan is good only for what it was made from.

use gabion_engine::apply::{ApplyError, Report};

use crate::model::World;

const BODY: &str = "resources: { net: cloud.thing { name: 'net', note: 'first' } }";

#[track_caller]
fn refusal(report: Report) -> String {
    let Err(ApplyError::Setup(diagnostics)) = report.outcome else { panic!("{report:?}") };
    diagnostics[0].code.to_string()
}

#[test]
fn a_plan_applies_once() {
    let world = World::new(BODY);
    let plan = world.plan();
    world.apply(&plan).outcome.unwrap();
    let stored = world.store.objects();
    assert_eq!(refusal(world.apply(&plan)), "gabion.apply.stale-plan");
    assert_eq!(world.store.objects(), stored);
}

#[test]
fn an_edit_of_the_source_ends_a_plan() {
    let mut world = World::new(BODY);
    let plan = world.plan();
    world.edit("'first'", "'second'");
    assert_eq!(refusal(world.apply(&plan)), "gabion.apply.factory-changed");
    assert_eq!(world.names(), [""; 0]);
}
