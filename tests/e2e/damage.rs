//! Damaged and swapped files: each is reported, none is acted on, and a restore gets past it.

use std::fs;

use crate::harness::{WRITE_OUT, World};

const STATE: &str = ".gabion/state/factory/dev";

/// Two snapshots, and a journal that a kill left after `b` was made.
fn interrupted() -> World {
    let body = "resources: { a: std.fs-file { path: 'out/a', content: 'one' } }\n# MORE";
    let world = World::with(body, &format!("{WRITE_OUT}, exec: ['sh']"));
    world.ok("up --yes");
    world.edit("factory.ub", "'one'", "'two'");
    world.ok("up --yes");
    world.edit("factory.ub", "{ a: std", "{ b: std.random-id { byte-length: 8 }, a: std");
    let action = "actions: { kill: std.exec-script { @depends-on: [resource.b], script: '[ -e killed ] || { : > killed; kill -9 $PPID; }' } }";
    world.edit("factory.ub", "# MORE", action);
    assert_eq!(world.run("up --yes").code, None);
    world
}

fn copy_of(original: &World) -> World {
    let world = World::empty();
    for directory in ["", "../home"] {
        original
            .files(directory)
            .iter()
            .for_each(|(name, bytes)| world.write(&format!("./{directory}/{name}"), bytes));
    }
    world
}

fn stored_files(world: &World) -> Vec<String> {
    world
        .names(STATE)
        .into_iter()
        .filter(|name| name != "lock")
        .map(|name| format!("{STATE}/{name}"))
        .collect()
}

#[track_caller]
fn check_recovery(world: &World, file: &str) {
    let stored = world.files(STATE);
    world.fails("state verify").says(file);
    let plan = world.run("plan");
    // A file that the current state does not need stands in nobody's way.
    if plan.code == Some(0) {
        plan.says("0 to create, 0 to update");
    } else {
        plan.says(file).says("gabion state restore");
        world.fails("up --yes");
        world.fails("destroy --yes");
    }
    assert_eq!(
        world.files(STATE).into_iter().filter(|(name, _)| name != "lock").collect::<Vec<_>>(),
        stored.into_iter().filter(|(name, _)| name != "lock").collect::<Vec<_>>()
    );

    world.ok("state restore").says("Set aside");
    world.ok("state verify");
    world.ok("up --yes");
    assert_eq!(world.read("out/a"), "two");
    world.ok("destroy --yes");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn a_flipped_byte_in_any_file_is_reported_and_survived() {
    let (original, mut random) = (interrupted(), fastrand::Rng::with_seed(3));
    let files = stored_files(&original);
    assert!(files.len() >= 8, "{files:?}");
    for file in files {
        let world = copy_of(&original);
        let mut bytes = fs::read(world.path(&file)).unwrap();
        let position = random.usize(..bytes.len());
        bytes[position] ^= 1 << random.u8(..8);
        world.write(&file, bytes);
        check_recovery(&world, &file);
    }
}

#[test]
fn a_file_of_another_stack_is_reported_and_survived() {
    let original = interrupted();
    original.write("other.ub", original.read("dev.ub"));
    original.ok("up --yes -c other.ub");
    let theirs = original.files(".gabion/state/factory/other");
    fs::remove_file(original.path("other.ub")).unwrap();
    for file in stored_files(&original) {
        let world = copy_of(&original);
        let sort = file[STATE.len() + 1..].split('/').next().unwrap();
        world.write(&file, theirs.iter().find(|(name, _)| name.starts_with(sort)).unwrap().1);
        world.fails("state verify").says("belongs to the stack factory/other");
        check_recovery(&world, &file);
    }
}

#[test]
fn current_of_a_stack_with_the_same_name_and_key_is_told_by_its_lineage() {
    let world = interrupted();
    let twin = copy_of(&world);
    fs::remove_dir_all(twin.path(STATE)).unwrap();
    twin.ok("up --yes");
    let before = world.ok("state list").stdout;
    world.write(&format!("{STATE}/current"), twin.read(&format!("{STATE}/current")));
    world.fails("plan");
    world.fails("state verify").says("another stack of the same name");
    world.ok("state restore");
    assert_eq!(world.ok("state list").stdout, before);
}

#[test]
fn a_restore_forgets_nothing_unasked() {
    let world = interrupted();
    let listed = world.ok("state snapshots list").stdout;
    let oldest = &listed.lines().last().unwrap()[..8];
    world.fails(&format!("state restore {oldest}")).says("without a result").says("--force");
    world.ok("state restore").says("nothing was changed");

    let key = world.read("../home/.config/gabion/state.key");
    world.write("../home/.config/gabion/state.key", "A".repeat(43) + "=");
    world.fails("state restore --force").says("another key");
    world.write("../home/.config/gabion/state.key", key);

    for file in stored_files(&world).iter().filter(|name| name.contains("snapshots/")) {
        world.write(file, "damaged");
    }
    world.fails("state restore").says("no snapshot can be read");
    world.ok("state restore --force").says("could not be read");
    assert_eq!(world.ok("state list").stdout, "resource.b\n");
}

#[test]
fn a_foreign_current_does_not_hide_the_journal_of_a_first_apply() {
    let twin = interrupted();
    let world = copy_of(&twin);
    fs::remove_dir_all(world.path(STATE)).unwrap();
    fs::remove_file(world.path("killed")).unwrap();
    assert_eq!(world.run("up --yes").code, None);
    let before = world.ok("state list").stdout;
    world.write(&format!("{STATE}/current"), twin.read(&format!("{STATE}/current")));
    world.ok("state restore");
    assert_eq!(world.ok("state list").stdout, before);
}

#[test]
fn a_restore_refuses_another_stack_file_an_unfinished_rekey_and_a_store_with_nothing_left() {
    let original = interrupted();
    let world = copy_of(&original);
    world.write("eu/dev.ub", world.read("dev.ub"));
    world.write(&format!("{STATE}/current"), "damaged");
    world.fails("state restore -c eu/dev.ub").says("belongs to the stack file dev.ub");

    let (world, resealed) = (copy_of(&original), copy_of(&original));
    [&world, &resealed].iter().for_each(|it| it.edit("dev.ub", "key-file {}", "noop {}"));
    resealed.ok("state rekey");
    let (name, bytes) = resealed.files(&format!("{STATE}/snapshots")).pop_first().unwrap();
    world.write(&format!("{STATE}/rekeyed/snapshots{name}"), bytes);
    world.fails("state restore --force").says("gabion state rekey");
    world.ok("state rekey");
    assert_eq!(world.ok("state pull").stdout, original.ok("state pull").stdout);

    world.ok("up --yes");
    fs::remove_file(world.path(STATE).join("current")).unwrap();
    fs::remove_dir_all(world.path(STATE).join("snapshots")).unwrap();
    world.fails("state restore").says("no snapshot can be read");
}

#[test]
fn an_edit_after_a_kill_can_be_undone() {
    let world = interrupted();
    let before = world.ok("state list").stdout;
    world.ok("state remove resource.b");
    let listed = world.ok("state snapshots list").stdout;
    world.ok(&format!("state restore --force {}", &listed.lines().nth(1).unwrap()[..12]));
    assert_eq!(world.ok("state list").stdout, before);
    world.ok("state verify");
}
