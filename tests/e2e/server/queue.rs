//! Runs that take too much or too long, runs that wait, and cancelling.

use serde_json::json;

use super::harness::{Server, eventually};
use super::http::Api;
use super::projects::{
    Gate, archive, await_gate, gated, note, open_gate, passes, project, shell_policy,
    went_past_gate, with_component,
};

/// A bundle whose plan never ends.
fn endless(api: &Api, operation: &str) -> String {
    let body = format!("data-sources: {{ stuck: bad.attempt {{ operation: '{operation}' }} }}");
    api.upload(&archive(&with_component(&body, "")))
}

#[track_caller]
fn await_running(api: &Api, id: &str) {
    eventually("the run's start", || (api.run(id)["status"] == "running").then_some(()));
}

#[test]
fn a_run_ends_at_its_time_limit_and_others_go_on() {
    let server = Server::start(json!({ "tenants": { "red": { "policy": { "time": "2s" } } } }));
    let (red, blue) = (server.api("red"), server.api("blue"));
    let plans = ["loop", "sleep"].map(|operation| red.start_plan("dev", &endless(&red, operation)));
    blue.up("dev", &blue.upload(&archive(&note())));
    for plan in plans {
        assert_eq!(red.error(&plan)["code"], "gabion.server.time-limit");
    }
}

#[test]
fn an_apply_that_runs_out_of_time_leaves_its_stack_usable() {
    let mut policy = shell_policy();
    let server = Server::start(json!({ "policy": policy }));
    let api = server.api("red");
    let bundle = api.upload(&archive(&gated()));
    let plan = api.plan("dev", &bundle);

    policy["time"] = json!("2s");
    let server = server.reconfigure(json!({ "policy": policy }));
    let api = server.api("red");
    assert_eq!(api.error(&api.start_apply(&plan))["code"], "gabion.server.time-limit");
    assert!(!went_past_gate(&server.site, "dev"));

    let server = server.reconfigure(json!({ "policy": shell_policy() }));
    open_gate(&server.site, "dev");
    server.api("red").up("dev", &bundle);
    assert!(went_past_gate(&server.site, "dev"));
}

#[test]
fn memory_is_capped_for_a_call_and_for_the_whole_run() {
    let server = Server::start(json!({ "tenants": {
        "red": { "policy": { "grants": { "write": ["."], "memory": "32MiB" } } },
        "blue": { "policy": { "memory": "128MiB" } },
    } }));
    let (red, blue) = (server.api("red"), server.api("blue"));
    let hog = "data-sources: { hog: bad.attempt { operation: 'hog-memory', amount: 50000000 } }";
    let plan = |grant| red.start_plan("dev", &red.upload(&archive(&with_component(hog, grant))));
    let error = red.error(&plan("")).to_string();
    assert!(error.contains("32MiB"), "{error}");
    assert_eq!(red.error(&plan("memory: '64MiB'"))["code"], "gabion.server.ceiling");

    // This is within the evaluator's own limit, so only the policy can stop it.
    let doubled = (1..=25).map(|n| format!("l{n}: local.l{0} + local.l{0}\n", n - 1));
    let body = format!(
        "locals: {{ l0: 'abcdefgh'\n{} }} outputs: {{ n: {{ value: @core.length(local.l25) }} }}",
        doubled.collect::<String>()
    );
    let greedy = archive(&project(&body, ""));
    let end =
        blue.events(&blue.start_plan("dev", &blue.upload(&greedy)), None).last().unwrap().data;
    assert_ne!(end["status"], "succeeded");
    assert!(end["error"].to_string().contains("128MiB"), "{end}");
    blue.up("dev", &blue.upload(&archive(&project("", ""))));
}

#[test]
fn a_tenant_waits_for_its_own_runs_and_a_full_queue_answers_429() {
    let policy = json!({ "concurrent-runs": 1, "queued-runs": 2 });
    let server = Server::start(json!({ "workers": 2, "policy": policy }));
    let (red, blue) = (server.api("red"), server.api("blue"));
    let spinning = red.start_plan("dev", &endless(&red, "loop"));
    await_running(&red, &spinning);
    let sources = archive(&note());
    let request = json!({ "bundle": red.upload(&sources) });
    let start = |key| red.post_with_key("/v1/stacks/app/dev/plans", key, &request);
    let [dropped, kept] = ["a", "b"].map(|key| start(key).accepted());
    assert!(start("c").refuses(429, "queue-full").headers.contains_key("retry-after"));
    assert_eq!(start("b").accepted(), kept);

    blue.up("dev", &blue.upload(&sources));
    assert_eq!([&dropped, &kept].map(|id| red.run(id)["status"].take()), ["queued", "queued"]);
    red.get(&format!("/v1/plans/{kept}")).refuses(409, "plan-not-ready");
    assert_eq!(red.run_ids().len(), 3);

    red.cancel(&dropped, false);
    assert_eq!(red.ends(&dropped, "cancelled").get("started-at"), None);
    // The refusal has not used up its key.
    let late = start("c").accepted();
    red.cancel(&spinning, false);
    assert_eq!(red.ends(&spinning, "cancelled")["cancelled-by"], "red-apply");
    red.ends(&kept, "succeeded");
    red.ends(&late, "succeeded");
}

#[test]
fn a_run_that_is_delivered_twice_is_executed_once() {
    let mut policy = shell_policy();
    policy["concurrent-runs"] = json!(2);
    let server = Server::start(json!({ "policy": policy }));
    let api = server.api("red");
    let plan = api.plan("dev", &api.upload(&archive(&gated())));
    let ahead = ["one", "two"].map(|stack| Gate::reach(&server, stack));
    let apply = api.start_apply(&plan);

    // The sweep hands in again a waiting run for which a dead replica answered.
    let duties = "data/store/server/records/duties";
    assert!(server.site.names(duties).iter().any(|name| name.ends_with(&apply)));
    let duty = format!("{duties}/0123456789abcdef.red.{apply}");
    server.site.write(&duty, "");
    eventually("the sweep", || (!server.site.path(&duty).exists()).then_some(()));

    for (stack, gate) in ["one", "two"].into_iter().zip(ahead) {
        open_gate(&server.site, stack);
        api.ends(&gate.apply, "succeeded");
    }
    await_gate(&server.site, &api, "dev", &apply);
    // This needs the slot that the second delivery had.
    api.up("three", &api.upload(&archive(&note())));
    open_gate(&server.site, "dev");
    api.ends(&apply, "succeeded");
    assert_eq!((passes(&server.site, "dev"), went_past_gate(&server.site, "dev")), (1, true));
}

#[test]
fn a_cancel_lets_running_steps_end_and_starts_no_more() {
    let server = Server::start(json!({ "policy": shell_policy() }));
    let (api, gate) = (server.api("red"), Gate::reach(&server, "dev"));
    let rival = api.start_apply(&gate.plan);
    assert_eq!(api.error(&rival)["code"], "gabion.state.locked");

    api.cancel(&gate.apply, false);
    await_draining(&api, &gate.apply);
    assert_eq!(api.run(&gate.apply)["status"], "running");
    open_gate(&server.site, "dev");
    let cancelled = api.ends(&gate.apply, "cancelled");
    assert_eq!(cancelled["cancelled-by"], "red-apply");
    assert!(!went_past_gate(&server.site, "dev"));

    let next = api.up("dev", &gate.bundle);
    assert_eq!((passes(&server.site, "dev"), went_past_gate(&server.site, "dev")), (1, true));
    let ended = api.run(&next);
    api.cancel(&next, true);
    assert_eq!(api.run(&next), ended);
}

#[test]
fn a_forced_cancel_ends_running_steps_too() {
    let server = Server::start(json!({ "policy": shell_policy() }));
    let (api, gate) = (server.api("red"), Gate::reach(&server, "dev"));
    api.cancel(&gate.apply, true);
    api.ends(&gate.apply, "cancelled");
    open_gate(&server.site, "dev");
    api.up("dev", &gate.bundle);
    assert_eq!((passes(&server.site, "dev"), went_past_gate(&server.site, "dev")), (2, true));
}

/// Waits until the apply says that it starts no more steps.
#[track_caller]
pub fn await_draining(api: &Api, apply: &str) {
    let mut texts = api.events(apply, None).map(|event| event.data["text"].to_string());
    assert!(texts.any(|text| text.contains("running steps")), "{apply} never drained");
}
