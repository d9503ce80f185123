//! Servers that are killed or stopped, and two replicas on one bucket.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::harness::{Server, eventually, s3_state};
use super::projects::{
    Gate, archive, await_gate, gated, note, open_gate, passes, project, shell_policy, stack_file,
    went_past_gate,
};
use super::queue::await_draining;

fn one_at_a_time() -> Value {
    let mut policy = shell_policy();
    policy["concurrent-runs"] = json!(1);
    json!({ "policy": policy })
}

/// Two servers that share a bucket, a key and the stacks' files, and nothing else.
fn replicas(mut settings: Value, lease: &str) -> (Server, Server) {
    settings["state"] = s3_state(lease);
    settings["encryption"] = json!({ "env-key": { "env-var": "GABION_STATE_KEY" } });
    settings["files"] = json!("data/files");
    let first = Server::start(settings);
    let second = Server::at(&first.site, "second");
    (first, second)
}

/// Kills `doomed` with one apply running and one plan waiting, and looks at what `successor` finds.
fn survives_a_kill(doomed: Server, successor: impl FnOnce(Server) -> Server) {
    let api = doomed.api("red");
    let notes = api.upload(&archive(&note()));
    let finished = api.up("one", &notes);
    let history: Vec<_> = api.events(&finished, None).collect();
    let unapplied = api.plan("two", &notes);
    let gate = Gate::reach(&doomed, "dev");
    let waiting = api.start_plan("three", &notes);
    let ids = api.run_ids();
    let id = doomed.site.read(&stack_file("red/dev/before"));

    let server = successor(doomed);
    let api = server.api("red");
    assert_eq!(api.ends(&gate.apply, "crashed")["error"]["code"], "gabion.server.crashed");
    api.ends(&waiting, "succeeded");
    assert_eq!(api.run_ids(), ids);
    assert_eq!(api.get("/v1/audit").json()["runs"][0]["status"], "crashed");
    assert_eq!(api.events(&finished, None).collect::<Vec<_>>(), history);
    api.get("/v1/stacks/app/one/outputs").says("plain");
    api.ends(&api.start_apply(&unapplied), "succeeded");

    // A worker that outlived its server would now go on.
    open_gate(&server.site, "dev");
    let plan = api.plan("dev", &gate.bundle);
    api.get(&format!("/v1/plans/{plan}?format=text")).says("Left unfinished").says("1 to create");
    assert!(!went_past_gate(&server.site, "dev"));
    let patient = json!({ "lock-timeout-ms": 120_000 });
    api.ends(&api.post(&format!("/v1/plans/{plan}/apply"), &patient).accepted(), "succeeded");
    assert!(went_past_gate(&server.site, "dev"));
    assert_eq!(api.get("/v1/stacks/app/dev/outputs?select=id").json(), id);
}

#[test]
fn a_kill_and_a_restart_lose_nothing() {
    survives_a_kill(Server::start(one_at_a_time()), |doomed| Server::at(&doomed.kill(), "data"));
}

#[test]
fn a_replica_takes_over_from_one_that_is_killed() {
    let (first, second) = replicas(one_at_a_time(), "4s");
    survives_a_kill(first, |doomed| {
        doomed.kill();
        second
    });
}

#[test]
fn after_a_kill_among_many_steps_state_knows_every_file() {
    const FILES: usize = 300;
    let body = format!(
        "resources: {{ file: std.fs-file {{
           @for-each: {{ for n in @core.range({FILES}): $'{{{{ n }}}}' => n }}
           path: @each.key, content: @each.key
         }} }}"
    );
    let project = project(&body, "write: ['.']");
    let server = Server::start(json!({}));
    let api = server.api("red");
    let apply = api.start_apply(&api.plan("dev", &api.upload(&archive(&project))));
    api.events(&apply, None).find(|event| event.data["detail"]["stage"] == "done").unwrap();

    let server = Server::at(&server.kill(), "data");
    assert_eq!(server.api("red").events(&apply, None).last().unwrap().kind, "end");
    server.run(&project, "destroy --yes --lock-timeout 120s").exits(0);
    assert_eq!(server.site.names("data/files"), [""; 0]);
}

#[test]
fn a_termination_drains_and_leaves_waiting_runs_to_the_next_server() {
    let mut server = Server::start(one_at_a_time());
    let (api, gate) = (server.api("red"), Gate::reach(&server, "dev"));
    let waiting = api.start_plan("two", &gate.bundle);
    server.signal(Signal::TERM);
    await_draining(&api, &gate.apply);
    api.get("/readyz").refuses(503, "stopping");
    api.get("/healthz").is(200);
    let request = json!({ "bundle": gate.bundle });
    api.post("/v1/stacks/app/dev/plans", &request).refuses(503, "stopping");
    let follower = api.events(&gate.apply, None);
    open_gate(&server.site, "dev");
    assert_eq!(follower.last().unwrap().data["status"], "cancelled");
    assert!(server.wait().success());
    assert!(!went_past_gate(&server.site, "dev"));

    let server = Server::at(&server.site, "data");
    let api = server.api("red");
    api.ends(&gate.apply, "cancelled");
    api.ends(&waiting, "succeeded");
    api.up("dev", &gate.bundle);
    assert_eq!((passes(&server.site, "dev"), went_past_gate(&server.site, "dev")), (1, true));
}

#[test]
fn a_second_signal_cancels_the_running_steps() {
    let mut server = Server::start(one_at_a_time());
    let gate = Gate::reach(&server, "dev");
    server.signal(Signal::INT);
    await_draining(&server.api("red"), &gate.apply);
    server.signal(Signal::INT);
    server.wait();
    let server = Server::at(&server.site, "data");
    server.api("red").ends(&gate.apply, "cancelled");
}

#[test]
fn two_replicas_never_apply_one_stack_at_once() {
    let (first, second) = replicas(json!({ "policy": shell_policy() }), "30s");
    let (apis, site) = ([first.api("red"), second.api("red")], &first.site);
    let bundle = apis[0].upload(&archive(&gated()));
    for (round, stack) in ["one", "two", "three"].into_iter().enumerate() {
        let (near, far) = (&apis[round % 2], &apis[1 - round % 2]);
        let plan = far.plan(stack, &bundle);
        let mut rivals = std::thread::scope(|scope| {
            let threads = [near, far, near, far].map(|api| scope.spawn(|| api.start_apply(&plan)));
            threads.map(|thread| thread.join().unwrap()).to_vec()
        });
        eventually("all but one to lose", || {
            assert!(passes(site, stack) <= 1, "two applies hold {stack}");
            rivals.retain(|id| {
                let run = near.run(id);
                let has_ended = run.get("finished-at").is_some();
                assert!(!has_ended || run["error"]["code"] == "gabion.state.locked", "{run}");
                !has_ended
            });
            (rivals.len() <= 1).then_some(())
        });
        await_gate(site, far, stack, &rivals[0]);
        open_gate(site, stack);
        near.ends(&rivals[0], "succeeded");
        assert_eq!((passes(site, stack), went_past_gate(site, stack)), (1, true));
    }
    assert_eq!(apis[0].run_ids(), apis[1].run_ids());
}

#[test]
fn a_run_is_followed_cancelled_and_repeated_through_the_other_replica() {
    let (first, second) = replicas(json!({ "policy": shell_policy() }), "30s");
    let (near, far, gate) = (first.api("red"), second.api("red"), Gate::reach(&first, "dev"));
    let mut follower = far.events(&gate.apply, None);
    let at_gate = follower.find(|event| event.data["detail"]["address"] == "action.gate").unwrap();
    far.cancel(&gate.apply, false);
    await_draining(&far, &gate.apply);
    open_gate(&first.site, "dev");
    let rest: Vec<_> = follower.collect();
    assert_eq!(rest, near.events(&gate.apply, at_gate.id).collect::<Vec<_>>());
    assert_eq!(far.ends(&gate.apply, "cancelled")["cancelled-by"], "red-apply");
    assert!(!went_past_gate(&first.site, "dev"));

    let request = json!({ "bundle": gate.bundle });
    let ids = std::thread::scope(|scope| {
        let threads = [&near, &far, &near, &far].map(|api| {
            scope
                .spawn(|| api.post_with_key("/v1/stacks/app/dev/plans", "key", &request).accepted())
        });
        threads.map(|thread| thread.join().unwrap())
    });
    assert!(ids.iter().all(|id| *id == ids[0]), "{ids:?}");
    far.ends(&ids[0], "succeeded");
    assert_eq!(near.run_ids(), [ids[0].clone(), gate.apply, gate.plan]);
}

#[test]
fn a_program_does_not_outlive_a_killed_server() {
    let project = gated();
    project.edit("factory.ub", "echo run >>", "echo $$ >>");
    let server = Server::start(one_at_a_time());
    let api = server.api("red");
    let apply = api.start_apply(&api.plan("dev", &api.upload(&archive(&project))));
    await_gate(&server.site, &api, "dev", &apply);
    let site = server.kill();
    let status = format!("/proc/{}/status", site.read(&stack_file("red/dev/started")).trim());
    let is_alive = || std::fs::read_to_string(&status).is_ok_and(|it| !it.contains("zombie"));
    eventually("the program's end", || (!is_alive()).then_some(()));
}
