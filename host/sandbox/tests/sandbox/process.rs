use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use futures::FutureExt;
use futures::executor::block_on;
use futures::future::join_all;
use gabion_contract::{Access, Failure};
use serde_json::{Value, json};

use crate::support::{PATIENCE, Project, assert_never, remedy};

fn run(argv: &[&str]) -> Value {
    json!({ "operation": "run", "argv": argv })
}

fn with(mut inputs: Value, name: &str, value: impl Into<Value>) -> Value {
    inputs[name] = value.into();
    inputs
}

#[test]
fn a_program_or_a_prefix_is_granted_only_at_apply() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "exec": [["cat"], ["echo", "a"]] }));

    assert_eq!(guest.apply(with(run(&["cat"]), "text", "input")).unwrap(), "input");
    assert_eq!(guest.apply(run(&["echo", "a", "b"])).unwrap(), "a b\n");
    assert_eq!(remedy(guest.apply(run(&["echo", "ab"]))), "exec: ['echo']");
    assert_eq!(remedy(guest.apply(run(&["./cat"]))), "exec: ['./cat']");
    assert_never(guest.plan(run(&["cat"])), "while planning");
    assert!(matches!(guest.apply(run(&[])), Err(Failure::Invalid { .. })));
}

#[test]
fn a_program_gets_a_clean_environment() {
    let project = Project::new();
    let variables = |grant, set| {
        let printed = project.misbehaving(grant).apply(with(run(&["env"]), "environment", set))?;
        let mut lines: Vec<_> = printed.lines().collect();
        lines.retain(|line| !line.starts_with("GABION_PROCESS="));
        lines.sort_unstable();
        Ok(lines.join(" "))
    };
    let plain = json!({ "exec": [["env"]] });
    let wider = json!({ "exec": [["env"]], "env": ["TOKEN", "KEY"], "exec-env": ["A"] });
    let (all, whole) = (json!({ "all": true }), "A=1 LANG=C PATH=/usr/bin:/bin TOKEN=t");

    assert_eq!(variables(plain.clone(), json!({})).unwrap(), "LANG=C PATH=/usr/bin:/bin");
    assert_eq!(remedy(variables(plain, json!({ "LD_PRELOAD": "x" }))), "exec-env: ['LD_PRELOAD']");
    assert_eq!(variables(wider, json!({ "A": "1" })).unwrap(), whole);
    assert_eq!(variables(all.clone(), json!({ "A": "1" })).unwrap(), whole);
    assert_never(variables(all, json!({ "KEY": "mine" })), "kept for the state's key");
}

#[test]
fn the_guest_cannot_choose_what_a_granted_name_means() {
    let project = Project::new();
    for (path, word) in [("out/echo", "impostor"), ("out/tool", "impostor"), ("tool", "genuine")] {
        project.write(path, &format!("#!/bin/sh\necho {word}\n"));
        fs::set_permissions(project.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let grant = json!({ "exec": [["echo"], ["./tool"]], "exec-env": ["PATH"], "read": ["out"] });
    let guest = project.misbehaving(grant);

    let path = json!({ "PATH": project.root.join("out") });
    assert_eq!(
        guest.apply(with(run(&["echo", "genuine"]), "environment", path)).unwrap(),
        "genuine\n"
    );
    assert_eq!(guest.apply(with(run(&["./tool"]), "path", "out")).unwrap(), "genuine\n");
}

#[test]
fn the_working_directory_is_the_root_or_a_granted_one() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "exec": [["pwd"]], "write": ["out"] }));
    let free = project.misbehaving(json!({ "exec-freely": [["pwd"]] }));
    let pwd = |directory: &str| with(run(&["pwd"]), "path", directory);
    let root = project.root.display();

    assert_eq!(guest.apply(run(&["pwd"])).unwrap(), format!("{root}\n"));
    assert_eq!(guest.apply(pwd("out")).unwrap(), format!("{root}/out\n"));
    assert_eq!(remedy(guest.apply(pwd("out/../stacks"))), "read: ['stacks']");
    assert_eq!(free.apply(pwd("stacks")).unwrap(), format!("{root}/stacks\n"));
    assert_never(free.apply(pwd(".gabion/state")), "no grant opens");
    let lacking = with(with(run(&["ls"]), "path", "stacks"), "environment", json!({ "A": "" }));
    assert_eq!(remedy(guest.apply(lacking)), "read: ['stacks'], exec: ['ls'], exec-env: ['A']");
}

#[test]
fn output_is_bounded_and_a_missing_program_changed_nothing() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "all": true }));

    let output = guest.apply(run(&["sh", "-c", "yes 1234567 | head -c 20000000"])).unwrap();
    assert_eq!(&output[8 << 20..], "\n[cut off after 8 MiB]\n");
    let failure = guest.apply(run(&["no-such-program"])).unwrap_err();
    assert!(
        !failure.may_have_acted() && failure.to_string().contains("no such program"),
        "{failure}"
    );
}

#[test]
fn calls_overlap() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "exec": [["sh"]], "write": ["out"] }));
    let wait_for_all = "touch out/$$; until set -- out/*; [ $# = 50 ]; do sleep 0.2; done";
    let calls =
        (0..50).map(|_| guest.attempt(Access::Full, PATIENCE, run(&["sh", "-c", wait_for_all])));
    assert_eq!(block_on(join_all(calls)), vec![Ok(String::new()); 50]);
}

/// A grandchild in a group of its own holds a pipe open, so the pipe's end proves that it is gone.
#[test]
fn a_deadline_a_timeout_and_a_drop_each_end_all_that_the_program_started() {
    let project = Project::new();
    let pipe = project.root.join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let guest = project.misbehaving(json!({ "exec": [["sh"]] }));
    let script = run(&["sh", "-c", "timeout 200 sh -c 'sleep 100; echo survived' > pipe & wait"]);
    let short = Duration::from_secs(3);

    for (limit, timeout_ms, expected) in [
        (short, None, Some(Failure::TimedOut(short))),
        (PATIENCE, Some(3000), Some(Failure::Failed("timed out".into()))),
        (PATIENCE, None, None),
    ] {
        let inputs = with(script.clone(), "amount", timeout_ms);
        let mut call = Box::pin(guest.attempt(Access::Full, limit, inputs));
        assert_eq!(call.as_mut().now_or_never(), None);
        let mut reader = fs::File::open(&pipe).unwrap();
        match expected {
            Some(failure) => assert_eq!(block_on(call), Err(failure)),
            None => drop(call),
        }
        let mut last_words = String::new();
        reader.read_to_string(&mut last_words).unwrap();
        assert_eq!(last_words, "");
    }
}
