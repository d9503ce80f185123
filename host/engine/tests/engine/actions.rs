//! When an action runs.

use crate::model::{World, changes};

#[test]
fn an_action_runs_again_when_its_inputs_change() {
    let mut world = World::applied("actions: { greet: cloud.say { name: 'hello' } }");
    assert_eq!(world.up(), [""; 0]);
    world.edit("'hello'", "'goodbye'");
    assert_eq!(world.up(), ["say goodbye"]);
}

#[test]
fn with_a_trigger_only_the_trigger_counts() {
    let mut world = World::applied("actions: { greet: cloud.say { @trigger: 1, name: 'hello' } }");
    world.edit("'hello'", "'goodbye'");
    assert_eq!(world.up(), [""; 0]);
    world.edit("@trigger: 1", "@trigger: 2");
    assert_eq!(world.up(), ["say goodbye"]);

    world.edit("@trigger: 2", "@trigger: 'always'");
    world.apply(&world.plan()).outcome.unwrap();
    assert_eq!(changes(&world.plan()), ["rerun action.greet"]);
}

#[test]
fn a_change_upstream_runs_a_chain_of_actions() {
    let mut world = World::applied(
        "resources: { net: cloud.thing { name: 'net', note: 'first' } }
         actions: {
           one: cloud.say { @depends-on: [resource.net], name: 'one' }
           two: cloud.say { name: action.one.said }
         }",
    );
    world.edit("'first'", "'second'");
    assert_eq!(world.up(), ["update net", "say one", "say one"]);
}

#[test]
fn renaming_an_import_runs_nothing() {
    let mut world = World::applied("actions: { greet: cloud.say { name: 'hello' } }");
    world.edit("cloud:", "sky:");
    world.edit("cloud.say", "sky.say");
    assert_eq!(world.up(), [""; 0]);
}

#[test]
fn a_change_in_an_instance_or_a_composite_runs_an_action_and_unsettles_its_readers() {
    for (node, named) in [
        ("cloud.thing { @for-each: { k: 1 }, name: 'net', note: 'first' }", "resource.net['k'].id"),
        ("lib.network { name: 'net', note: 'first' }", "resource.net.id"),
    ] {
        let mut world = crate::composites::with_library(&format!(
            "resources: {{ net: {node}, reader: cloud.thing {{ name: 'reader', note: action.tell.said }} }}
             actions: {{ tell: cloud.say {{ name: {named} }} }}"
        ));
        world.up();
        world.edit("'first'", "'second'");
        let plan = world.plan();
        let reader = plan.steps.iter().find(|it| it.address.to_string() == "resource.reader");
        assert!(reader.unwrap().inputs.has_unknown());
        // The action says what it said before, so the reader's update comes to nothing.
        assert_eq!(world.up(), ["update net", "say id-1"]);
    }
}
