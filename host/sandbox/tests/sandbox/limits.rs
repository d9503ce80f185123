use std::time::Duration;

use futures::executor::block_on;
use futures::future::join_all;
use gabion_contract::{Access, Call, Failure};
use serde_json::json;

use crate::support::{PATIENCE, Project, own_process};

#[test]
fn a_crash_names_its_cause_and_fails_that_call_alone() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "read": ["."] }));
    for (operation, cause) in [
        ("panic", "out of cheese"),
        ("overflow-stack", "stack overflow"),
        ("hog-files", "more than 256 files and streams open"),
    ] {
        let reply =
            guest.apply(json!({ "operation": operation, "text": cause, "path": "factory.ub" }));
        let Err(Failure::Crashed(text)) = &reply else { panic!("{operation}: {reply:?}") };
        assert!(
            text.starts_with("'./test.wasm' crashed in `run`: ") && text.ends_with(cause),
            "{text}"
        );
        assert_eq!(guest.apply(json!({ "operation": "echo", "text": "well" })).unwrap(), "well");
    }
}

#[test]
fn the_memory_grant_moves_the_cap() {
    let project = Project::new();
    let hog = |limit: u64, amount: u64| {
        let guest = project.misbehaving(json!({ "memory": limit << 20 }));
        guest.apply(json!({ "operation": "hog-memory", "amount": amount << 20 }))
    };
    assert!(hog(320, 270).is_ok());
    let Err(Failure::OutOfMemory { remedy, .. }) = hog(16, 20) else {
        panic!("the cap is not kept")
    };
    assert_eq!(remedy, "grants: { './test.wasm': { memory: '32MiB' } }");
}

#[test]
fn a_reply_has_a_limit() {
    let project = Project::new();
    let guest = project.misbehaving(json!({ "memory": 1 << 30 }));
    let failure = guest.apply(json!({ "operation": "huge-reply" })).unwrap_err();
    assert!(failure.to_string().contains("too much data is being copied"), "{failure}");
}

#[test]
fn the_deadline_ends_a_loop_and_a_sleep() {
    let project = Project::new();
    let guest = project.misbehaving(json!({}));
    let limit = Duration::from_millis(200);
    for (operation, access) in
        ["loop", "sleep"].into_iter().flat_map(|it| [(it, Access::Full), (it, Access::Pure)])
    {
        let reply = block_on(guest.attempt(access, limit, json!({ "operation": operation })));
        assert_eq!(reply, Err(Failure::TimedOut(limit)));
    }
    let nap = json!({ "operation": "sleep", "amount": 10 });
    assert!(block_on(guest.attempt(Access::Full, Duration::MAX, nap)).is_ok());
}

#[test]
fn a_flooded_log_is_cut_between_lines() {
    let project = Project::new();
    let guest = project.misbehaving(json!({}));
    guest.apply(json!({ "operation": "flood-log", "amount": 1 << 20 })).unwrap();

    let log = guest.heard.log.take();
    let odd_lines: Vec<_> = log.lines().filter(|line| line.len() != 1023).collect();
    assert_eq!(odd_lines, [format!("[{} bytes of the log were left out]", (1024 - 63) * 1024)]);
    guest.apply(json!({ "operation": "log", "text": "one line" })).unwrap();
    assert_eq!(guest.heard.log.take(), "one line\n");
}

#[test]
fn ten_calls_fit_in_a_limited_address_space() {
    if std::env::var_os("ADDRESS_SPACE_IS_LIMITED").is_none() {
        let mut child =
            own_process("ulimit -v 4000000", "limits::ten_calls_fit_in_a_limited_address_space");
        let output = child.env("ADDRESS_SPACE_IS_LIMITED", "yes").output().unwrap();
        return assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    }
    let project = Project::new();
    let guest = project.misbehaving(json!({}));
    for access in [Access::Pure, Access::ReadOnly, Access::Full] {
        let nap =
            || guest.attempt(access, PATIENCE, json!({ "operation": "sleep", "amount": 100 }));
        assert_eq!(block_on(join_all((0..10).map(|_| nap()))), vec![Ok(String::new()); 10]);
    }
    guest.apply(json!({ "operation": "hog-memory", "amount": 200 << 20 })).unwrap();
}

#[test]
fn a_function_has_a_deadline_of_its_own() {
    let project = Project::new();
    let guest = project.misbehaving(json!({}));
    let arguments = vec![json!("time-left").to_string(), json!("").to_string()];
    let reply = guest.provider.call_function("perform", arguments).unwrap();
    let left = Duration::from_millis(reply.trim_matches('"').parse().unwrap());
    assert!(left <= Duration::from_secs(10), "{left:?}");
    assert_eq!(Call::pure().time_limit, Some(Duration::from_secs(10)));
}
