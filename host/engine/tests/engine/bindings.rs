//! Changes of kind, import, location and schema version, and what a provider advises.

use crate::model::{World, changes};

const NET: &str = "resources: { net: cloud.thing { name: 'net', note: 'first' } }";

fn places(world: &World) -> Vec<String> {
    world.cloud().things.values().map(|it| format!("{} in {}", it.kind, it.region)).collect()
}

#[test]
fn another_kind_replaces_the_object() {
    let mut world = World::applied(NET);
    world.edit("cloud.thing", "cloud.token");
    assert_eq!(world.up(), ["delete net", "create net"]);
    assert_eq!(places(&world), ["token in home"]);
}

#[test]
fn another_location_replaces_the_object_and_deletes_it_where_it_was() {
    let mut world = World::applied(NET);
    world.edit("cloud: {}", "cloud: { region: 'away' }");
    assert_eq!(changes(&world.plan()), ["replace resource.net"]);
    world.up();
    assert_eq!(places(&world), ["thing in away"]);
}

#[test]
fn another_import_changes_nothing_if_it_reaches_the_object_and_replaces_it_if_not() {
    let mut world = World::applied(NET);
    world.edit("imports: {", "imports: { same: './cloud.wasm', other: './cloud.wasm',");
    world.edit("library-configs: {", "library-configs: { same: {}, other: { account: 'b' },");
    world.edit("cloud.thing", "same.thing");
    assert_eq!(world.up(), [""; 0]);
    assert_eq!(&*world.state().entries().next().unwrap().binding.alias, "same");

    world.edit("same.thing", "other.thing");
    assert_eq!(world.up(), ["delete net", "create net"]);
    assert_eq!(places(&world), ["thing in home/b"]);
}

#[test]
fn an_older_entry_is_migrated_by_a_plan_a_refresh_and_a_destroy() {
    let upgraded = || {
        let mut world = World::applied(NET);
        world.description.resources[0].schema_version = 2;
        world.edit("'first'", "'FIRST'");
        world.cloud().things.get_mut("id-1").unwrap().settings.note = Some("FIRST".into());
        world
    };
    let version = |world: &World| world.state().entries().next().unwrap().schema_version;

    let world = upgraded();
    assert!(!world.plan().has_changes() && version(&world) == 1);
    assert!(world.up().is_empty() && version(&world) == 2);
    let world = upgraded();
    world.refresh().unwrap();
    assert_eq!(version(&world), 2);
    let world = upgraded();
    world.destroy();
    assert!(world.cloud().calls[0].inputs.contains("FIRST"));
}

#[test]
fn an_entry_that_is_newer_or_cannot_be_migrated_is_refused() {
    let mut world = World::applied("resources: { net: cloud.thing { name: 'net' } }");
    world.description.resources[0].schema_version = 2;
    assert!(world.problems()[0].contains("could not migrate version 1 of thing"));

    let mut world = World::new(NET);
    world.description.resources[0].schema_version = 2;
    world.up();
    world.description.resources[0].schema_version = 1;
    assert!(world.problems()[0].starts_with("gabion.plan.newer-schema resource.net"));
}

#[test]
fn advice_excuses_forces_and_unsettles() {
    let mut world = World::applied(
        "resources: { net: cloud.thing { name: 'net', note: 'first' }, user: cloud.thing { name: 'user', uses: [resource.net.id] } }",
    );
    world.edit("'first'", "' first '");
    assert_eq!(changes(&world.plan()), [""; 0]);
    world.edit("' first '", "'restless'");
    assert_eq!(changes(&world.plan()), ["update resource.net", "update resource.user"]);
    world.edit("'restless'", "'frozen'");
    assert_eq!(changes(&world.plan())[0], "replace resource.net");
}

#[test]
fn protection_outlasts_the_source() {
    let mut world = World::applied(&NET.replace("name:", "@protect: true, name:"));
    world.edit("net: cloud.thing { @protect: true, name: 'net', note: 'first' }", "");
    assert!(world.problems()[0].starts_with("gabion.plan.protected resource.net"));
    world.edit("resources: {  }", NET);
    assert_eq!(changes(&world.plan()), ["no-op resource.net"]);
    world.up();
    assert_eq!(world.destroy(), ["delete net"]);
}
