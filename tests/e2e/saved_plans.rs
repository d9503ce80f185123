//! `plan -o` and `apply`: a plan applies once, unaltered, under its key and the operator's grants.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;

use crate::harness::{Run, World};

const KEY_FILE: &str = "../home/.config/gabion/state.key";

/// The applied example, with a saved plan that changes the English page.
fn with_saved_change() -> World {
    let world = World::hello();
    world.ok("up --yes");
    world.edit("dev.ub", "'Hello'", "'Hi'");
    world.ok("plan -o dev.plan");
    world
}

/// Runs a command that must fail and leave the project, state included, as it was.
#[track_caller]
fn refused(world: &World, arguments: &str) -> Run {
    let files = || {
        let mut files = world.files("");
        files.retain(|name, _| !name.ends_with("/lock"));
        files
    };
    let before = files();
    let run = world.fails(arguments);
    assert!(files() == before, "files changed in\n{run}");
    run
}

#[test]
fn a_saved_plan_is_private_and_applies_once() {
    let world = with_saved_change();
    assert_eq!(world.path("dev.plan").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_snapshot!(world.ok("apply dev.plan"), @r"
    site-id: '[ID]'
    --- stderr
    [TIME] updating resource.page['en']
    [TIME] updated resource.page['en'] ([ELAPSED])
    Applied 1 step in [ELAPSED].
    ");
    assert!(world.read("out/en.txt").starts_with("Hi from"));
    assert_snapshot!(refused(&world, "apply dev.plan"), @r"
    --- stderr
    error: the plan is stale: state was at revision [REVISION] when it was made, and is now at revision [REVISION]
      help: make a new plan
    Nothing was applied.
    ");
}

#[test]
fn a_plan_for_other_sources_is_refused() {
    let world = with_saved_change();
    world.edit("factory.ub", "from site", "at site");
    assert_snapshot!(refused(&world, "apply dev.plan"), @r"
    --- stderr
    error: the factory has changed since the plan: its content revision is [REVISION], not [REVISION]
      help: make a new plan
    Nothing was applied.
    ");
}

#[test]
fn an_altered_plan_is_refused() {
    let world = with_saved_change();
    let sound = world.read("dev.plan");
    let mut altered = sound.clone().into_bytes();
    let middle = altered.len() / 2;
    altered[middle] = if altered[middle] == b'A' { b'B' } else { b'A' };
    world.write("dev.plan", altered);
    assert_snapshot!(refused(&world, "apply dev.plan"), @r"
    --- stderr
    error: the plan is damaged or was altered: its checksum does not match
      help: make a new plan
    Nothing was applied.
    ");

    for damaged in [&sound[..middle], &sound.replace("\"dev\"", "\"prod\""), "", "not a plan"] {
        world.write("dev.plan", damaged);
        refused(&world, "apply dev.plan").says("the plan ");
    }
}

#[test]
fn a_wrong_key_is_refused_and_a_lost_one_is_not_replaced() {
    let world = with_saved_change();
    let key = world.read(KEY_FILE);
    world.write(KEY_FILE, "A".repeat(43) + "=");
    assert_snapshot!(refused(&world, "apply dev.plan"), @r"
    --- stderr
    error: the plan was encrypted with another key than that of `key-file {}`
      help: nothing was changed; supply the key that `key-file {}` had when it was written
    Nothing was applied.
    ");
    assert_snapshot!(refused(&world, "up --yes"), @r"
    --- stderr
    error: the state file [TMP]/project/.gabion/state/hello/dev/current was encrypted with another key than that of `key-file {}`
      help: nothing was changed; supply the key that `key-file {}` had when it was written; to change the key, run `gabion state rekey`
    ");

    fs::remove_file(world.path(KEY_FILE)).unwrap();
    for command in ["apply dev.plan", "up --yes", "plan -o other.plan", "output"] {
        refused(&world, command).says("state.key does not exist");
        assert!(!world.path(KEY_FILE).exists());
    }
    world.write(KEY_FILE, key);
    world.ok("apply dev.plan");
}

#[test]
fn a_plan_applies_without_the_stack_file_but_brings_no_grants() {
    let world = with_saved_change();
    fs::remove_file(world.path("dev.ub")).unwrap();
    assert_snapshot!(refused(&world, "apply dev.plan"), @r"
    --- stderr
    error: 'gabion:std' was planned with more than it has now: write: ['out']
      help: a plan carries no grants: name a stack file that grants it with `-c`, or pass the matching `--allow-*` flags
    Nothing was applied.
    ");
    world.ok("apply dev.plan --allow-write out");
    assert!(world.read("out/en.txt").starts_with("Hi from"));
}

#[test]
fn a_plan_cannot_point_to_grants_outside_the_project() {
    let world = World::hello();
    fs::rename(world.path("dev.ub"), world.path("../dev.ub")).unwrap();
    world.ok("plan -c ../dev.ub -o dev.plan");
    refused(&world, "apply dev.plan").says("write: ['out']");
    world.ok("apply dev.plan -c ../dev.ub");
}

#[test]
fn a_plan_that_disagrees_with_the_stack_file_is_refused() {
    let world = World::hello();
    world.edit("dev.ub", "key-file {}", "noop {}");
    world.ok("plan -o clear.plan");
    world.edit("dev.ub", "noop {}", "key-file {}");
    assert_snapshot!(refused(&world, "apply clear.plan"), @r"
    --- stderr
    error: the plan is for the encrypter `noop {}`, but dev.ub has `key-file {}`
      help: make a new plan with `gabion plan -o FILE`
    Nothing was applied.
    ");

    world.ok("plan -o dev.plan");
    world.write("prod.ub", world.read("dev.ub"));
    refused(&world, "apply dev.plan -c prod.ub").says("the stack `hello/dev`");
    world.edit("dev.ub", ".gabion/state", "elsewhere");
    refused(&world, "apply dev.plan").says("the store `local { path: '.gabion/state' }`");
}

#[test]
fn saving_never_overwrites_a_source() {
    let world = World::hello();
    refused(&world, "plan -o dev.ub").says("is named like a source");
    refused(&world, "plan -o .").says("is not a regular file");
    refused(&world, "plan -o missing/dev.plan").says("cannot write");
}

#[test]
fn what_a_killed_save_left_is_removed_by_the_next() {
    let world = World::hello();
    world.write("plans/.gabion-tmp-half", "{");
    world.ok("plan -o plans/dev.plan");
    assert_eq!(world.names("plans"), ["dev.plan"]);
}
