use std::fs::{self, File};
use std::sync::Arc;

use gabion_contract::Failure;
use gabion_lang::assets::Asset;
use gabion_lang::program::{self, FileInfo, FileKind};
use serde_json::{Value, json};

use crate::memory::MemoryFiles;
use crate::support::{Project, assert_never, remedy};

fn lend(project: &Project) -> Arc<Asset> {
    let factory = "factory: { assets: { site: './site' } }";
    let mut files = MemoryFiles::from_iter([("factory.ub", factory), ("site/sub/a", "captured")]);
    let program = FileInfo { kind: FileKind::File, mode: 0o700 };
    files.insert_with("site/run", program, "#!/bin/sh\ncat sub/a \"$@\"; echo spoilt > sub/a\n");
    let program = program::load(&mut files).unwrap();
    project.sandbox.lend(program.assets());
    program.assets()[0].clone()
}

fn on(operation: &str, path: &str) -> Value {
    json!({ "operation": operation, "path": path })
}

#[test]
fn assets_are_read_with_no_grant_and_changed_under_none() {
    let project = Project::new();
    let site = lend(&project);
    let file = site.lent_path("sub/a");
    let guest = project.misbehaving(json!({}));
    assert_eq!(guest.plan(on("read", &file)).unwrap(), "captured");
    // The guest's `list` and `read-verbatim` start at the root.
    let top = format!("{}{}", "../".repeat(project.root.iter().count()), site.lent_path(""));
    assert_eq!(guest.apply(on("list", &top)).unwrap(), "run,sub");
    assert_eq!(guest.plan(on("get-mode", &file)).unwrap(), 0o644.to_string());
    assert_eq!(guest.plan(on("get-mode", &site.lent_path("run"))).unwrap(), 0o755.to_string());
    assert_eq!(guest.plan(on("exists", &site.lent_path("sub/b"))).unwrap(), "false");
    let earlier = file.replace(site.digest(), &"0".repeat(64));
    assert!(matches!(guest.plan(on("read", &earlier)), Err(Failure::Failed(_))));
    let outside = format!("{top}/../../../..{}/factory.ub", project.root.display());
    assert_eq!(remedy(guest.plan(on("read-verbatim", &outside))), "read: ['.']");

    let guest = project.misbehaving(json!({ "write": [".."] }));
    for operation in ["write", "remove", "set-mode"] {
        assert_never(guest.on(operation, &file), "read-only");
    }
    let copies =
        fs::read_dir(project.root.join("../lent")).unwrap().next().unwrap().unwrap().path();
    assert_never(guest.on("write", copies.join("x").to_str().unwrap()), "no grant opens");
}

#[test]
fn a_program_in_an_asset_is_granted_by_its_source_and_spoils_nothing() {
    let project = Project::new();
    let site = lend(&project);
    let argv = [site.lent_path("run"), site.lent_path("sub/a")];
    let run = json!({ "operation": "run", "argv": argv, "path": site.lent_path("") });
    assert_eq!(remedy(project.misbehaving(json!({})).apply(run.clone())), "exec: ['./site/run']");

    for grant in [json!(["./site/run"]), json!(["site/run", "./site/sub/a"])] {
        let guest = project.misbehaving(json!({ "exec": [grant] }));
        assert_eq!(guest.apply(run.clone()).unwrap(), "capturedcaptured");
        assert_eq!(guest.apply(on("read", &argv[1])).unwrap(), "captured");
    }
}

#[test]
fn copies_of_a_killed_run_are_removed_and_those_of_a_live_one_are_not() {
    let project = Project::new();
    let file = lend(&project).lent_path("sub/a");
    let place = format!("../lent/gabion-assets-{}", rustix::process::geteuid().as_raw());
    for run in ["run-dead", "run-live"] {
        project.write(&format!("{place}/{run}/a"), "left");
    }
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    fs::set_permissions(project.root.join(&place), private).unwrap();
    let live = File::open(project.root.join(&place).join("run-live")).unwrap();
    live.lock().unwrap();

    assert_eq!(project.misbehaving(json!({})).plan(on("read", &file)).unwrap(), "captured");
    assert_eq!(project.read(&format!("{place}/run-dead/a")), None);
    assert_eq!(project.read(&format!("{place}/run-live/a")).unwrap(), "left");
}

#[test]
fn a_place_that_cannot_be_written_is_explained() {
    let project = Project::new();
    project.write("../lent", "a file");
    let file = lend(&project).lent_path("sub/a");
    assert_never(project.misbehaving(json!({})).plan(on("read", &file)), "--asset-cache-dir");
}
