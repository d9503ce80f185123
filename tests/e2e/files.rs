//! The files and archives of `gabion:std`: their permission bits, and what else may be at their paths.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;

use crate::harness::{WRITE_OUT, World};

const UP: &str = "up --yes";
const SETTLED: &str = "plan --detailed-exitcode";
const FILE: &str = "fs-file { path: 'out/a', content: 'new'";
const ARCHIVE: &str = "archive-zipfile { path: 'out/a', entries: [{ name: 'a', content: 'new' }]";

/// `node` is still open, for `more` inputs.
fn with_node(node: &str, more: &str) -> World {
    World::with(&format!("resources: {{ a: std.{node}, {more} }} }}"), WRITE_OUT)
}

fn bits(world: &World) -> u32 {
    world.path("out/a").metadata().unwrap().mode() & 0o777
}

#[test]
fn a_decimal_mode_that_lets_others_write_is_refused_with_the_line_to_write() {
    let entry = "archive-zipfile { path: 'out/a', entries: [{ name: 'a', content: '', mode: 500 }]";
    for (node, more, name, line) in [
        (FILE, "mode: 500", "mode", "permissions: '0500'"),
        (ARCHIVE, "mode: 500", "mode", "permissions: '0500'"),
        (ARCHIVE, "entry-mode: 500", "entry-mode", "entry-permissions: '0500'"),
        (entry, "", "entries[0].mode", "permissions: '0500'"),
    ] {
        let world = with_node(node, more);
        world.fails(UP).says(&format!("{name}: 500 is read as decimal")).says(&format!("`{line}`"));
        assert_eq!(world.names("out"), [""; 0]);

        // 320 is 0500, and either spelling is the same object.
        world.edit("factory.ub", "mode: 500", "mode: 320");
        world.ok(UP);
        world.edit("factory.ub", "mode: 320", "permissions: '0500'");
        world.ok(SETTLED);
        world.edit("factory.ub", "0500", "0770");
        world.ok(UP).says("1 to update");
    }
}

#[test]
fn drift_of_the_bits_is_shown_and_repaired_under_either_spelling() {
    for node in [FILE, ARCHIVE] {
        for (more, wanted, shown) in [
            ("", 0o644, "mode"),
            ("mode: 384", 0o600, "mode"),
            ("permissions: '664'", 0o664, "'0640'"),
        ] {
            let world = with_node(node, more);
            world.ok(UP);
            world.ok(SETTLED);
            fs::set_permissions(world.path("out/a"), Permissions::from_mode(0o640)).unwrap();
            world.ok(UP).says(shown).says("1 to update");
            assert_eq!(bits(&world), wanted);
            world.ok(SETTLED);
        }
    }
}

#[test]
fn another_file_is_overwritten_only_on_request() {
    for node in [FILE, ARCHIVE] {
        let world = with_node(node, "mode: 420");
        world.write("out/a", "my only copy");
        world.write("out/b", "another");
        world.fails(UP).says("'out/a' exists already, with other content");
        world.ok("destroy --yes");
        assert_eq!(world.read("out/a"), "my only copy");

        world.edit("factory.ub", "mode: 420", "overwrite: true");
        world.ok(UP);
        world.edit("factory.ub", "overwrite: true", "");
        world.ok(SETTLED);
        // With the state lost, the file is known by its content.
        fs::remove_dir_all(world.path(".gabion")).unwrap();
        world.ok(UP);

        world.edit("factory.ub", "out/a", "out/b");
        world.fails(UP).says("'out/b' exists already");
        world.ok("destroy --yes");
        assert_eq!(world.files("out"), [("b".into(), b"another".into())].into());
    }
}

#[test]
fn a_create_that_was_cut_off_claims_no_file_that_has_come_since() {
    for (node, command) in
        [FILE, ARCHIVE].into_iter().flat_map(|it| [(it, UP), (it, "destroy --yes")])
    {
        let world = with_node(node, "");
        world.ok(UP);
        // The entry becomes the intent of a create that found the path free.
        let mut state: serde_json::Value =
            serde_json::from_str(&world.ok("state pull").stdout).unwrap();
        let mut entry = state["entries"].as_array_mut().unwrap().remove(0);
        entry["outputs"] = serde_json::json!({});
        state["intents"] = serde_json::json!([
            { "operation": "create", "entry": entry, "idempotency-token": "a", "was-absent": true }
        ]);
        world.write("cut-off.json", state.to_string());
        world.ok("state push cut-off.json");

        world.write("out/a", "my only copy");
        match command {
            UP => world.fails(UP).says("exists already"),
            _ => world.ok(command),
        };
        assert_eq!(world.read("out/a"), "my only copy");
    }
}

#[test]
fn a_link_is_archived_without_a_grant_for_where_it_leads() {
    let body = "resources: { a: std.archive-zipfile { path: 'out/a', source-dir: 'app' } }";
    let world = World::with(body, "write: ['out'], read: ['app']");
    world.write("app/main", "");
    symlink(world.path("dev.ub"), world.path("app/absolute")).unwrap();
    symlink("../.gabion", world.path("app/state")).unwrap();
    world.ok(UP);
    world.ok(SETTLED);
    let archive = String::from_utf8_lossy(&world.files("out")["a"]).into_owned();
    assert!(archive.contains("project/dev.ub") && archive.contains("../.gabion"));
}

#[test]
fn a_path_that_cannot_be_looked_at_does_not_block_the_next_plan() {
    let world = with_node(FILE, "");
    world.write("out/b", "");
    symlink("loop", world.path("out/loop")).unwrap();
    world.edit("factory.ub", "out/a", "out/loop/a");
    world.fails(UP);
    world.edit("factory.ub", "out/loop/a", &format!("out/{}", "n".repeat(300)));
    world.fails(UP).says("longer than 255 characters");
    world.edit("factory.ub", &"n".repeat(300), "a");
    world.ok(UP);
}

#[test]
fn a_file_that_its_owner_cannot_read_is_planned_updated_and_destroyed() {
    let body = format!(
        "resources: {{ a: std.{FILE}, permissions: '0200' }}\nb: std.{}, permissions: '0000' }} }}",
        ARCHIVE.replace("out/a", "out/b")
    );
    let mut world = World::with(&body, WRITE_OUT);
    // Permissions do not bind root, whose place an ordinary user then takes.
    let user = rustix::process::geteuid().is_root().then_some(65534);
    if user.is_some() {
        fs::copy(crate::harness::program(), world.path("../gabion")).unwrap();
        world.program = Some(world.path("../gabion"));
        ["", "..", "../home"].iter().for_each(|it| chown(world.path(it), user, user).unwrap());
    }
    let run = |arguments| {
        let mut command = world.command(arguments);
        if let Some(user) = user {
            command.uid(user).gid(user).env_remove("XDG_CACHE_HOME");
        }
        world.execute(&mut command).exits(0)
    };
    run(UP);
    run(SETTLED);
    world.edit("factory.ub", "'new'", "'newer'");
    run(UP).says("2 to update");
    for command in ["refresh", SETTLED, "destroy --yes"] {
        run(command);
    }
    assert_eq!(world.names("out"), [""; 0]);
}
