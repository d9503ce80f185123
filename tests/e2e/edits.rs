//! Everyday edits of real files: nothing is lost, stale or shown that should not be.

use std::fs;
use std::os::unix::fs::symlink;

use crate::harness::{WRITE_OUT, World, repository};

const SECRET: &str = "inputs: { pin: { type: string, @sensitive: true } }";

/// With a component that was built for version 1.0.0 of the contract, as `old`.
fn with_copier(body: &str) -> World {
    let world = World::with(body, WRITE_OUT);
    let copier = repository().join("tests/fixtures/contract-1.0/copier.wasm");
    world.write("copier.wasm", fs::read(copier).unwrap());
    world.edit("factory.ub", "imports: {", "imports: { old: './copier.wasm',");
    world.edit("dev.ub", "grants: {", "grants: { './copier.wasm': { write: ['out'] },");
    world
}

#[test]
fn an_edit_reaches_the_archive_and_the_reader_of_its_file_in_one_apply() {
    let body = "resources: {
                  zip: std.archive-zipfile { path: 'out/all.zip', source-dir: 'out/site' }
                  page: std.fs-file { path: 'out/site/a', content: 'first', create-directory: true }
                  extra: std.fs-file { path: 'out/site/extra', content: '', create-directory: true }
                }";
    let world = World::with(body, WRITE_OUT);
    world.ok("up --yes");
    world.edit("factory.ub", "'first'", "'second'");
    world.edit(
        "factory.ub",
        "resources: {",
        "data-sources: { back: std.fs-file { path: 'out/site/a' } }
         outputs: { text: { value: data-source.back.content } }
         resources: {",
    );
    world
        .ok("up --yes")
        .says("because resource.page may change what it reads")
        .says("text: 'second'");
    world.ok("plan").says("No changes.");

    world.write("out/site/by-hand", "");
    world.ok("up --yes").says("what it is made from has changed, and with it source-sha256");

    world.edit("factory.ub", "extra: std", "# extra: std");
    world.ok("up --yes");
    assert!(!fs::read(world.path("out/all.zip")).unwrap().windows(5).any(|it| it == b"extra"));
    world.ok("plan").says("No changes.");
}

#[test]
fn an_archive_follows_the_command_that_builds_its_sources() {
    let body = "actions: { build: std.exec-script { script: 'mkdir -p out/dist; echo one > out/dist/a' } }
                resources: {
                  zip: std.archive-zipfile { @depends-on: [action.build], path: 'out/a.zip', source-dir: 'out/dist' }
                }";
    let world = World::with(body, "write: ['out'], exec: ['sh']");
    world.ok("up --yes");
    world.edit("factory.ub", "echo one", "echo two");
    world.ok("up --yes");
    world.ok("plan").says("No changes.");
}

#[test]
fn a_released_component_reads_the_new_content_too() {
    let world = with_copier(
        "resources: {
           page: std.fs-file { path: 'out/a', content: 'first' }
           copy: old.copy { from: resource.page.path, to: 'out/b' }
         }",
    );
    // Its `validate` looks at a file that is not there yet.
    world.ok("up --yes");
    world.edit("factory.ub", "'first'", "'second'");
    world.ok("up --yes");
    assert_eq!(world.read("out/b"), "second");
    world.ok("plan").says("No changes.");

    world.edit("factory.ub", "resource.page.path", "'out/absent'");
    world.fails("plan");
}

#[test]
fn a_file_is_one_object_through_a_link_too() {
    let body = "resources: { old: std.fs-file { @protect: true, path: 'out/v1/a', content: 'x' } }";
    let world = World::with(body, WRITE_OUT);
    fs::create_dir_all(world.path("out/v1")).unwrap();
    symlink("v1", world.path("out/current")).unwrap();
    world.ok("up --yes");
    world.edit("factory.ub", "old: std", "new: std");
    world.edit("factory.ub", "out/v1", "out/current");
    world.ok("up --yes").says("resource.old -> resource.new").says("No resource changes.");
    assert_eq!(world.read("out/v1/a"), "x");

    world.edit(
        "factory.ub",
        "new: std",
        "twin: std.fs-file { path: 'out/v1/a', content: 'y' }, new: std",
    );
    world.fails("plan").says("names the same object");
}

#[test]
fn a_file_gives_way_to_a_directory_of_its_name() {
    let body = "resources: { a: std.fs-file { path: 'out/a', content: 'x' } }";
    let world = World::with(body, WRITE_OUT);
    world.ok("up --yes");
    world.edit(
        "factory.ub",
        "a: std.fs-file { path: 'out/a'",
        "b: std.fs-file { create-directory: true, path: 'out/a/b'",
    );
    world.ok("up --yes");
    assert_eq!(world.names("out"), ["a/b"]);
}

#[test]
fn a_file_takes_the_place_of_the_directories_that_a_deleted_one_leaves() {
    for node in
        ["fs-file { content: 'y'", "archive-zipfile { entries: [{ name: 'n', content: 'y' }]"]
    {
        let old = "a: std.fs-file { create-directory: true, content: 'x', path: 'out/a/b/c' }";
        let world = World::with(&format!("resources: {{ {old} }}"), WRITE_OUT);
        world.ok("up --yes");
        world.edit("factory.ub", old, &format!("b: std.{node}, path: 'out/a' }}"));
        world.ok("up --yes");
        assert_eq!(world.names("out"), ["a"]);
    }
}

#[test]
fn a_plan_refuses_a_missing_source_unless_a_step_may_make_it() {
    let body = "resources: { zip: std.archive-zipfile { path: 'out/a.zip', source-dir: 'out/a' } }";
    let world = World::with(body, WRITE_OUT);
    world.fails("plan").says("'out/a' does not exist");
    let writer = "page: std.fs-file { path: 'out/a/page', content: 'x', create-directory: true }";
    world.edit("factory.ub", "resources: {", &format!("resources: {{ {writer},"));
    world.ok("up --yes");

    // The archive is replaced, and its new source comes only after the checks that precede a delete.
    let rename = |old: &str, new: &str| {
        world.write("factory.ub", world.read("factory.ub").replace(old, new))
    };
    rename("out/a", "out/b");
    world.ok("up --yes");
    world.edit("factory.ub", "source-dir:", "@depends-on: [resource.page], source-dir:");
    world.ok("up --yes");
    rename("out/b", "out/c");
    world.ok("up --yes");
    assert_eq!(world.names("out"), ["c.zip", "c/page"]);
}

#[test]
fn a_plan_refuses_an_occupied_path_before_a_replacement_deletes() {
    let world =
        World::with("resources: { a: std.fs-file { path: 'out/a', content: 'x' } }", WRITE_OUT);
    world.ok("up --yes");
    world.write("out/theirs", "their only copy");
    world.edit("factory.ub", "out/a", "out/theirs");
    world.fails("plan").says("overwrite: true");
}

#[test]
fn a_plan_names_all_missing_grants_in_one_line_and_the_declared_paths() {
    let body = "resources: {
                  a: std.fs-file { path: 'one/a', content: 'x' }
                  b: std.fs-file { path: 'two/b', content: 'x' }
                }";
    let run = World::with(body, "read: ['one']").fails("plan");
    run.says("no grant to write 'one/a'").says("write: ['one', 'two']").never_says(".tmp");
}

#[test]
fn a_plan_validates_an_action() {
    let world = World::with("actions: { a: std.net-http { url: 'no url' } }", WRITE_OUT);
    world.fails("plan").says("action.a").says("url");
}

#[test]
fn a_plan_shows_modes_and_durations_as_they_are_written_and_sums_up_a_huge_text() {
    let body = "resources: { a: std.fs-file { path: 'out/a', mode: 384, content: @core.join([for n in @core.range(50000) : 'line'], '') } }
                actions: { wait: std.exec-wait-for { argv: ['true'], timeout: '90s' } }";
    let run = World::with(body, WRITE_OUT).ok("plan");
    assert!(run.stdout.len() < 2000);
    run.says("mode: '0600'").says("timeout: '1m30s'").says("(200000 bytes)");
}

#[test]
fn a_change_between_plan_and_apply_is_still_drift_afterwards() {
    let body = "resources: {
                  a: std.fs-file { path: 'out/a', content: 'good' }
                  b: std.fs-file { path: 'out/b', content: 'first' + resource.a.path }
                }";
    let world = World::with(body, WRITE_OUT);
    world.ok("up --yes");
    world.edit("factory.ub", "'first'", "'second'");
    world.ok("plan -o p");
    world.write("out/a", [0xff]);
    world.ok("apply p");
    world.ok("up --yes");
    assert_eq!(world.read("out/a"), "good");
}

#[test]
fn a_short_secret_stays_hidden_however_it_is_read_back() {
    let world = with_copier(&format!(
        "{SECRET}
         resources: {{ a: std.fs-file {{ path: 'out/a', content: 'pin=' + input.pin }} }}
         outputs: {{ digest: {{ value: resource.a.sha256 }} }}"
    ));
    world.edit("dev.ub", "'gabion:std': {", "'gabion:std': { exec: ['sh'],");
    world.ok("up --yes --input pin=Zq9").says("digest: <sensitive>");
    world.edit(
        "factory.ub",
        "outputs: {",
        "data-sources: { new: std.fs-file { path: 'out/a' }, old: old.text { path: 'out/a' } }
         actions: { cat: std.exec-script { @depends-on: [resource.a], script: 'cat out/a' } }
         outputs: {
           new: { value: data-source.new.content }, old: { value: data-source.old.text }
           cat: { value: action.cat.stdout }",
    );
    world.ok("up --yes --input pin=Zq9").never_says("Zq9").says("old: <sensitive>");
    world.ok("state show resource.a").says("sha256: <sensitive>");

    world.edit("factory.ub", "'cat out/a'", "'cat out/a >&2; exit 1'");
    world.fails("up --yes --input pin=Zq9").says("│ <sensitive>").never_says("Zq9");
    world.ok("plan --input pin=Zq9").says("the action failed");
    world.ok("state list").says("1 call that failed").never_says("without a result");
}

#[test]
fn the_old_value_and_its_digest_are_hidden_once_an_input_becomes_sensitive() {
    let world = World::with(
        "inputs: { pin: { type: string } }
         resources: { a: std.fs-file { path: 'out/a', content: input.pin } }
         outputs: { digest: { value: resource.a.sha256 } }",
        WRITE_OUT,
    );
    world.ok("up --yes --input pin=Zq9");
    let digest = world.ok("output digest --format raw").stdout;
    world.edit("factory.ub", "type: string", "type: string, @sensitive: true");
    world.write("out/a", "edited");
    world.ok("plan -o p --input pin=new").never_says("Zq9").never_says(digest.trim());
    world.ok("show p --format json").never_says("Zq9").never_says(digest.trim());
}

#[test]
fn what_a_cut_off_create_left_goes_when_the_path_changes() {
    let world =
        World::with("resources: { a: std.fs-file { path: 'out/a', content: 'x' } }", WRITE_OUT);
    world.ok("up --yes");
    // As a kill leaves it: an intent, and the temporary file of `a`.
    let mut pulled: serde_json::Value =
        serde_json::from_str(&world.ok("state pull").stdout).unwrap();
    let entry = pulled["entries"].as_array_mut().unwrap().remove(0);
    pulled["intents"] = serde_json::json!([{ "operation": "create", "idempotency-token": "t", "was-absent": true, "entry": entry }]);
    pulled["intents"][0]["entry"]["outputs"] = serde_json::json!({});
    world.write("pulled.json", pulled.to_string());
    world.ok("state push pulled.json");
    fs::rename(world.path("out/a"), world.path("out/.gabion-ca978112ca1bbdcafac231b39a23dc4d.tmp"))
        .unwrap();

    world.edit("factory.ub", "out/a", "out/b");
    world.ok("up --yes");
    assert_eq!(world.names("out"), ["b"]);
}

#[test]
fn a_saved_plan_is_stale_only_if_a_file_that_it_reads_has_changed() {
    for (excludes, exit) in [("", 1), (", excludes: ['log']", 0)] {
        let body = format!(
            "resources: {{ zip: std.archive-zipfile {{ path: 'out/a.zip', source-dir: 'out/a'{excludes} }} }}"
        );
        let world = World::with(&body, WRITE_OUT);
        world.write("out/a/page", "text");
        world.ok("plan -o saved");
        world.write("out/a/log", "more");
        world.run("apply saved").exits(exit);
    }
}

#[test]
fn a_step_with_a_known_change_is_not_shown_as_one_that_may_come_to_nothing() {
    let body =
        "resources: { page: std.fs-file { path: 'out/' + action.pick.stdout, content: 'one' } }
        actions: {
          pick: std.exec-script { script: 'printf a # one' }
          use: std.exec-command { argv: ['sh', '-c', ': one', action.other.stdout] }
          other: std.exec-script { @depends-on: [resource.page], script: 'true' }
        }";
    let world = World::with(body, "write: ['out'], exec: ['sh']");
    world.ok("up --yes");
    world.write("factory.ub", world.read("factory.ub").replace("one", "two"));
    world.ok("plan").says("resource.page  (or only updated)").says("action.use\n");
}

#[test]
fn a_plan_warns_of_a_grant_that_nothing_uses() {
    let world = World::with("", WRITE_OUT);
    world.ok("plan").never_says("warning");
    world.edit("dev.ub", "grants: {", "grants: { './old.wasm': {},");
    world.ok("plan").says("'./old.wasm' has a grant, but nothing imports it");
}
