use std::fs;
use std::os::unix::net::UnixListener;

use futures::executor::block_on;
use gabion_contract::grants::Grant;
use gabion_contract::{Access, Failure};
use serde_json::json;

use crate::support::{Project, assert_never, call, remedy, subject};

#[test]
fn a_file_lives_and_dies_under_its_grant() {
    let project = Project::new();
    let std = project.std(json!({ "write": ["out"] }));
    let inputs =
        json!({ "path": "out/a/b", "content": "hi", "mode": 0o600, "create-directory": true });
    let file = || subject("fs-file", inputs.clone());
    let read = || block_on(std.read(call(Access::ReadOnly), file(), None)).unwrap();

    assert_eq!(read(), None);
    assert!(!project.root.join("out").exists());
    let outputs = block_on(std.create(call(Access::Full), file())).unwrap();
    assert_eq!(project.read("out/a/b").unwrap(), "hi");
    assert_eq!(read().unwrap().inputs, r#"{"content":"hi","mode":384}"#);
    block_on(std.delete(call(Access::Full), file(), outputs)).unwrap();
    assert_eq!(read(), None);
}

#[test]
fn without_its_grant_a_file_names_the_line_to_add() {
    let project = Project::new();
    let std = project.std(json!({}));
    let file = || subject("fs-file", json!({ "path": "out/a", "content": "hi", "mode": 0o600 }));

    assert_eq!(
        block_on(std.create(call(Access::Full), file())),
        Err(Failure::Denied {
            message: "'gabion:std' has no grant to access 'out/a'".into(),
            remedy: Some(Box::new(Grant { write: vec!["out".into()], ..Grant::default() })),
        })
    );
    assert_eq!(remedy(block_on(std.read(call(Access::ReadOnly), file(), None))), "write: ['out']");
    assert!(!project.root.join("out").exists());
}

#[test]
fn the_line_that_a_plan_suggests_is_enough_for_the_whole_run() {
    for (path, directory) in [("top", "."), ("out/a", "out"), ("out/a/b/c", "out/a/b")] {
        let project = Project::new();
        let inputs =
            json!({ "path": path, "content": "hi", "mode": 420, "create-directory": true });
        let file = || subject("fs-file", inputs.clone());
        let refused = block_on(project.std(json!({})).read(call(Access::ReadOnly), file(), None));
        assert_eq!(remedy(refused), format!("write: ['{directory}']"));

        let std = project.std(json!({ "write": [directory] }));
        assert_eq!(block_on(std.read(call(Access::ReadOnly), file(), None)), Ok(None));
        let outputs = block_on(std.create(call(Access::Full), file())).unwrap();
        assert_eq!(project.read(path).unwrap(), "hi");
        block_on(std.delete(call(Access::Full), file(), outputs)).unwrap();
        assert_eq!(project.read(path), None);
    }
}

#[test]
fn write_is_suggested_only_where_it_could_be_used() {
    let project = Project::new();
    let guest = project.misbehaving(json!({})).provider;
    let reading =
        |path| subject("attempt", json!({ "operation": "read", "during": "read", "path": path }));
    let resource = |path| block_on(guest.read(call(Access::ReadOnly), reading(path), None));
    let data_source =
        |path| block_on(guest.read_data_source(call(Access::ReadOnly), reading(path)));

    assert_eq!(remedy(resource("out/a")), "write: ['out']");
    assert_eq!(remedy(resource("stacks/dev.ub")), "read: ['stacks']");
    assert_eq!(remedy(data_source("out/a")), "read: ['out']");
}

#[test]
fn reading_stays_inside_the_grant() {
    let project = Project::new();
    project.write("in/file", "granted");
    project.write("in-2/file", "sibling");
    project.link("in/near", "file");
    project.link("in/absolute", project.root.join("in/file"));
    project.link("in/up", "../in-2");
    project.link("in/far", project.root.join("../outside/file"));
    let guest = project.misbehaving(json!({ "read": ["in"] }));

    for path in ["in/file", "in/near", "in/absolute", "in/../in/./file"] {
        assert_eq!(guest.on("read-verbatim", path).unwrap(), "granted", "{path}");
    }
    for path in ["in-2/file", "in-2/absent", "in/../in-2/file", "in/up/file"] {
        assert_eq!(remedy(guest.on("read-verbatim", path)), "read: ['in-2']", "{path}");
    }
    let outside = format!("read: ['{}']", project.root.with_file_name("outside").display());
    for path in ["in/far", "in/../../outside/file", "in/up/../../outside/file"] {
        assert_eq!(remedy(guest.on("read-verbatim", path)), outside, "{path}");
    }
    assert_eq!(guest.on("read-verbatim", "in/absent"), Err(Failure::Failed("no-entry".into())));
    assert_eq!(guest.on("list", "in").unwrap(), "absolute,far,file,near,up");
    assert_eq!(remedy(guest.on("list", ".")), "read: ['.']");
}

#[test]
fn writing_needs_write_and_stays_inside_it() {
    let project = Project::new();
    project.write("in/file", "original");
    project.write("out/file", "original");
    project.link("out/leak", "../in/file");
    project.link("out/dangling", "../in/new");
    let guest = project.misbehaving(json!({ "read": ["."], "write": ["out"] }));
    let rename = |from, to| guest.apply(json!({ "operation": "rename", "path": from, "to": to }));

    for operation in ["write", "set-mode", "remove"] {
        assert_eq!(remedy(guest.on(operation, "in/file")), "write: ['in']");
    }
    for (operation, path) in
        [("write", "out/leak"), ("write", "out/dangling"), ("set-mode", "out/leak")]
    {
        assert_eq!(remedy(guest.on(operation, path)), "write: ['in']");
    }
    assert_eq!(remedy(guest.on("make-directory", "out-2")), "write: ['out-2']");
    assert_eq!(remedy(rename("in/file", "out/moved")), "write: ['in']");
    assert_eq!(remedy(rename("out/file", "in/file")), "write: ['in']");
    assert_never(rename("out", "out/inner"), "stays in place");

    guest.on("write", "out/file").unwrap();
    guest.on("set-mode", "out/file").unwrap();
    rename("out/file", "out/moved").unwrap();
    guest.on("remove", "out/leak").unwrap();
    assert_eq!(guest.on("get-mode", "out/moved").unwrap(), "384");
    assert_eq!(project.read("out/moved").unwrap(), "new");
    assert_eq!(project.read("in/file").unwrap(), "original");
    assert_eq!(project.read("in/new"), None);
}

#[test]
fn modes_are_granted_like_contents_and_stop_at_0o777() {
    let project = Project::new();
    project.write("out/file", "");
    let guest = project.misbehaving(json!({ "write": ["out"] }));

    assert_eq!(remedy(guest.on("get-mode", "stacks/dev.ub")), "read: ['stacks']");
    let set_user_id = json!({ "operation": "set-mode", "path": "out/file", "amount": 0o4755 });
    assert!(guest.apply(set_user_id).unwrap_err().to_string().contains("beyond 0o777"));
}

#[test]
fn a_granted_directory_may_be_a_link() {
    let project = Project::new();
    project.link("out", "../outside");
    project.misbehaving(json!({ "write": ["out"] })).on("write", "out/file").unwrap();
    assert_eq!(project.read("../outside/file").unwrap(), "new");
}

#[test]
fn a_plan_changes_nothing_and_a_pure_call_reads_nothing() {
    let project = Project::new();
    project.write("out/file", "original");
    let guest = project.misbehaving(json!({ "write": ["out", "new/deep"] }));
    let plan = |operation, path| {
        guest.plan(json!({ "operation": operation, "path": path, "to": "out/b" }))
    };

    for operation in ["write", "remove", "set-mode", "rename"] {
        assert_never(plan(operation, "out/file"), "while planning");
    }
    assert_never(plan("make-directory", "new/deep"), "while planning");
    assert_eq!(plan("read", "out/file").unwrap(), "original");
    assert_eq!(plan("list", "new/deep").unwrap(), "");
    assert_eq!(plan("read-verbatim", "new/deep/file"), Err(Failure::Failed("no-entry".into())));
    assert!(!project.root.join("new").exists());
    let arguments = vec![r#""read""#.into(), r#""out/file""#.into()];
    assert_never(guest.provider.call_function("perform", arguments), "has no grants");

    guest.on("write", "new/deep/file").unwrap();
    fs::remove_dir_all(project.root.join("new")).unwrap();
    guest.on("write", "new/deep/again").unwrap();
    assert_eq!(project.read("new/deep/again").unwrap(), "new");
}

#[test]
fn no_grant_opens_a_hidden_path() {
    let project = Project::with_cache(".cache".as_ref());
    project.link("soft", "keys/key");
    fs::hard_link(project.root.join("keys/key"), project.root.join("hard")).unwrap();
    let guest = project.misbehaving(json!({ "all": true }));

    for path in ["keys/key", "soft", "hard", ".gabion/state/current", "later/state/x", ".cache/x"] {
        for operation in ["read", "write", "get-mode", "set-mode"] {
            assert_never(guest.on(operation, path), "no grant opens");
        }
    }
    assert_never(guest.on("read", "/proc/self/status"), "no grant opens");
    assert_never(guest.on("remove", "keys/key"), "no grant opens");
    assert_eq!(guest.on("list", "keys").unwrap(), "");
    assert_eq!(guest.on("read", "../outside/file").unwrap(), "original");
    assert_eq!(project.read("keys/key").unwrap(), "original");
}

#[test]
fn no_grant_changes_a_protected_path_or_moves_what_leads_to_one() {
    let project = Project::new();
    project.write("mine/state/current", "forged");
    fs::rename(project.root.join("stacks"), project.root.join("real-stacks")).unwrap();
    project.link("stacks", "real-stacks");
    let guest = project.misbehaving(json!({ "all": true }));
    let rename = |from, to| guest.apply(json!({ "operation": "rename", "path": from, "to": to }));

    for path in ["factory.ub", "stacks/dev.ub", "real-stacks/dev.ub"] {
        for operation in ["write", "remove", "set-mode"] {
            assert_never(guest.on(operation, path), "no grant changes");
        }
        assert_never(rename(path, "moved"), "no grant changes");
        assert_never(rename("mine/state/current", path), "no grant changes");
        assert_eq!(guest.on("read", path).unwrap(), "original");
    }
    for path in ["stacks", "real-stacks", "keys", ".gabion", "."] {
        assert_never(rename(path, "../moved"), "it leads to");
    }
    assert_never(guest.on("remove", "stacks"), "it leads to");
    assert_never(rename("mine", "later"), "it leads to");
    rename("mine", "yours").unwrap();
    guest.on("write", "stacks/notes").unwrap();
}

#[test]
fn links_are_not_made_and_special_files_are_not_opened() {
    let project = Project::new();
    project.write("file", "");
    project.link("loop", "loop");
    let _socket = UnixListener::bind(project.root.join("socket")).unwrap();
    let guest = project.misbehaving(json!({ "all": true }));

    for (operation, path) in [("link", "file"), ("symlink", "file"), ("rename", "loop")] {
        assert_never(
            guest.apply(json!({ "operation": operation, "path": path, "to": "new" })),
            "links",
        );
    }
    assert!(project.root.join("new").symlink_metadata().is_err());
    assert_never(guest.on("read", "socket"), "neither a file nor a directory");
    assert_eq!(guest.on("read-verbatim", "loop"), Err(Failure::Failed("loop".into())));
}

#[test]
fn a_link_does_not_move_with_its_directory() {
    let project = Project::new();
    project.write("out/a/b/file", "");
    project.link("out/a/b/link", "../../../factory.ub");
    let guest = project.misbehaving(json!({ "write": ["out"] }));
    let rename = || guest.apply(json!({ "operation": "rename", "path": "out/a", "to": "out/c" }));

    assert_never(rename(), "'out/a/b/link': providers cannot make or move links");
    guest.on("remove", "out/a/b/link").unwrap();
    rename().unwrap();
    assert_eq!(project.read("out/c/b/file").unwrap(), "");
}

#[test]
fn a_denial_after_a_change_is_a_failure() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "write": ["out"] }));
    let failure =
        guest.apply(json!({ "operation": "write-both", "path": "out/a", "to": "logs/b" }));
    let failure = failure.unwrap_err();

    assert!(failure.may_have_acted());
    assert!(
        failure.to_string().ends_with("grants: { './test.wasm': { write: ['logs'] } }"),
        "{failure}"
    );
}

#[test]
fn a_scratch_file_that_was_removed_is_no_change() {
    let project = Project::new();
    let file =
        subject("fs-file", json!({ "path": "factory.ub", "content": "", "overwrite": true }));
    let std = project.std(json!({ "write": ["."] }));
    assert_never(block_on(std.create(call(Access::Full), file)), "no grant changes");
}

#[test]
fn an_absent_grant_is_never_an_absent_object() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "write": ["out"] }));
    let probe = |during, path| {
        subject("attempt", json!({ "operation": "exists", "during": during, "path": path }))
    };
    let read =
        |path| block_on(guest.provider.read(call(Access::ReadOnly), probe("read", path), None));
    let delete = |path| {
        block_on(guest.provider.delete(call(Access::Full), probe("delete", path), "{}".into()))
    };

    assert_eq!(read("out/a"), Ok(None));
    assert_eq!(delete("out/a"), Ok(()));
    assert_eq!(remedy(read("logs/a")), "write: ['logs']");
    assert_eq!(remedy(delete("logs/a")), "write: ['logs']");
}

#[test]
fn a_path_leads_only_through_directories() {
    let project = Project::new();
    for name in ["in/a", "in/sub/b", "outside/file"] {
        project.write(name, "text");
    }
    let guest = project.misbehaving(json!({ "read": ["in"], "write": ["out"] }));
    for (path, code) in [
        ("in/missing/../a", "no-entry"),
        ("in/a/../a", "not-directory"),
        ("in/a/", "not-directory"),
        ("in/a/.", "not-directory"),
    ] {
        assert_eq!(guest.on("read-verbatim", path), Err(Failure::Failed(code.into())), "{path}");
    }
    assert_eq!(guest.on("list", "in/sub/").unwrap(), "b");
    // The answer is the same whatever is, or is not, beyond the grants.
    for detour in ["in/sub", "outside/file", "outside/missing"] {
        assert_eq!(guest.on("read-verbatim", &format!("{detour}/../../in/a")).unwrap(), "text");
    }
}

#[test]
fn an_open_file_outlives_its_name() {
    let project = Project::new();
    let attempt = json!({ "operation": "use-open-file", "path": "out/a", "to": "out/b" });
    assert_eq!(
        project.misbehaving(json!({ "write": ["out"] })).apply(attempt).unwrap(),
        "abc1200bc"
    );
}
