//! Nodes that read what others write.

use gabion_engine::apply::ApplyError;
use gabion_lang::value::Value;

use crate::model::{World, changes};

const BUILD: &str = "resources: {
  reader: cloud.thing { name: 'reader', source: 'page' }
  writer: cloud.file { name: 'page', note: 'first' }
}";

fn copy(world: &World) -> Option<String> {
    world.cloud().things.values().find_map(|it| it.copy.clone())
}

#[test]
fn a_reader_gets_the_new_content_in_the_apply_that_writes_it() {
    let mut world = World::full(BUILD);
    assert_eq!(world.up(), ["create page", "create reader"]);
    world.edit("'first'", "'second'");
    assert_eq!(world.up(), ["update page", "update reader"]);
    assert_eq!(copy(&world).unwrap(), "second");
}

#[test]
fn a_reader_after_an_action_is_updated_only_if_the_file_has_changed() {
    let mut world =
        World::full(&format!("{BUILD}\nactions: {{ build: cloud.say {{ name: 'v1' }} }}"));
    world.edit("name: 'reader'", "@depends-on: [action.build], name: 'reader'");
    world.up();
    world.edit("'v1'", "'v2'");
    assert_eq!(world.up(), ["say v2"]);

    world.edit("'v2'", "'v3'");
    let plan = world.plan();
    rewrite_page(&world);
    world.apply(&plan).outcome.unwrap();
    assert_eq!(world.calls(), ["say v3", "update reader"]);
}

#[test]
fn a_node_that_is_left_alone_shields_its_readers_from_an_earlier_action() {
    let mut world =
        World::full(&format!("{BUILD}\nactions: {{ build: cloud.say {{ name: 'v1' }} }}"));
    world.edit("name: 'reader'", "@depends-on: [resource.writer], name: 'reader'");
    world.edit("name: 'page'", "@depends-on: [action.build], name: 'page'");
    world.up();
    world.edit("'v1'", "'v2'");
    assert_eq!(changes(&world.plan()), ["rerun action.build"]);
}

#[test]
fn a_plan_is_refused_when_a_file_that_it_reads_has_changed_since() {
    let mut world = World::full(BUILD);
    world.up();
    world.edit("name: 'reader'", "name: 'reader', note: 'new'");
    let plan = world.plan();
    rewrite_page(&world);
    let outcome = world.apply(&plan).outcome;
    assert!(matches!(&outcome, Err(ApplyError::Setup(it)) if it[0].code == "gabion.apply.premise"));
    assert_eq!(world.calls(), [""; 0]);
}

fn rewrite_page(world: &World) {
    let mut cloud = world.cloud();
    cloud.things.values_mut().find(|it| it.kind == "file").unwrap().settings.note =
        Some("other".into());
}

#[test]
fn a_reader_that_the_writer_waits_for_is_not_after_it() {
    let mut world = World::full(BUILD);
    world.up();
    world.edit("note: 'first'", "note: resource.reader.id");
    assert_eq!(changes(&world.plan()), ["update resource.writer"]);
}

#[test]
fn whatever_is_read_from_an_object_that_holds_a_secret_is_secret() {
    let mut world = World::full(&format!(
        "inputs: {{ pin: {{ type: string, @sensitive: true }} }}
         {}
         data-sources: {{ back: cloud.named {{ name: resource.writer.name }} }}
         outputs: {{
           derived: {{ value: resource.writer.version }}, fixed: {{ value: resource.writer.id }}
           copied: {{ value: resource.reader.version }}, read: {{ value: data-source.back.id }}
         }}",
        BUILD.replace("'first'", "@core.b64-encode(input.pin)")
    ));
    world.inputs.insert("pin".into(), Value::from("42").into_sensitive());
    // The second time, state tells which file holds it.
    for _ in 0..2 {
        assert_eq!(
            Value::from(world.apply(&world.plan()).outcome.unwrap()).to_string(),
            "{ copied: <sensitive>, derived: <sensitive>, fixed: 'id-1', read: <sensitive> }"
        );
    }
}
