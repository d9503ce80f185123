//! Recording what is really there.

use crate::model::{Fault, World, addresses, changes};

const TWO: &str = "resources: { a: cloud.thing { name: 'a' }, b: cloud.thing { name: 'b' } }";

#[test]
fn drift_survives_a_refresh_and_what_is_gone_is_dropped() {
    let world = World::applied(TWO);
    world.cloud().things.get_mut("id-1").unwrap().version = 7;
    world.cloud().things.remove("id-2");
    let refreshed = world.refresh().unwrap();
    assert_eq!(refreshed.found, 1);
    assert_eq!(
        (refreshed.drifted, refreshed.removed),
        (addresses(["resource.a"]), addresses(["resource.b"]))
    );
    let entries: Vec<_> = world.state().entries().cloned().collect();
    assert_eq!(entries[0].outputs.to_string(), "{ id: 'id-1', version: 7 }");

    world.refresh().unwrap();
    assert_eq!(changes(&world.plan()), ["update resource.a", "create resource.b"]);
    world.up();
}

#[test]
fn nothing_is_written_after_a_failed_read_or_when_nothing_changed() {
    let world = World::applied(TWO);
    let stored = world.store.objects();
    world.refresh().unwrap();
    world.cloud().things.remove("id-1");
    world.befall("read b", Fault::Fails);
    assert_eq!(world.refresh().unwrap_err()[0].diagnostic.code, "gabion.provider.failed");
    assert_eq!(world.store.objects(), stored);
}

#[test]
fn an_open_intent_is_left_for_the_next_plan() {
    let mut world = World::applied(TWO);
    world.edit("name: 'a'", "name: 'a', note: 'new'");
    world.befall("update a", Fault::FailsAfterActing);
    world.apply(&world.plan()).outcome.unwrap_err();
    world.refresh().unwrap();
    assert_eq!(world.state().intents().len(), 1);
}

#[test]
fn the_order_of_deletes_outlasts_an_entry_that_is_dropped() {
    let world = World::applied(
        "resources: {
           a: cloud.thing { name: 'a' }
           b: cloud.thing { @depends-on: [resource.a], name: 'b' }
           c: cloud.thing { @depends-on: [resource.b], name: 'c' }
         }",
    );
    world.cloud().things.remove("id-2");
    world.refresh().unwrap();
    assert_eq!(world.destroy(), ["delete c", "delete a"]);
}

#[test]
fn an_input_that_was_changed_outside_is_reported() {
    let world = World::applied("resources: { a: cloud.thing { name: 'a', note: 'ours' } }");
    let set = |note: &str| {
        world.cloud().things.values_mut().for_each(|it| it.settings.note = Some(note.into()))
    };
    set(" ours ");
    assert_eq!(world.refresh().unwrap().drifted, []);
    set("theirs");
    assert_eq!(world.refresh().unwrap().drifted.len(), 1);
}

#[test]
fn an_optional_output_that_a_kind_has_gained_is_no_drift() {
    let mut world = World::applied(TWO);
    let outputs = &mut world.description.resources[0].kind.outputs;
    outputs.push(outputs[0].clone());
    let gained = outputs.last_mut().unwrap();
    (gained.name, gained.ty) = ("gained".into(), "optional(string)".into());
    assert_eq!(world.refresh().unwrap().drifted, []);
    assert!(!world.plan().has_changes());
}
