//! Tokens and their scopes, and what one tenant can learn of another or do to it.

use gabion_lang::Digest;
use serde_json::json;

use super::harness::{Server, token};
use super::http::Api;
use super::projects::{
    Gate, archive, note, open_gate, project, shell_policy, stack_file, went_past_gate,
    with_component,
};

#[test]
fn every_route_of_a_tenant_needs_a_token() {
    let server = Server::start(json!({}));
    let api = server.api("red");
    let bundle = api.upload(&archive(&note()));
    let plan = api.plan("dev", &bundle);
    let good = token("red", "apply");
    for token in [None, Some(good.to_uppercase()), Some(Digest::of(&good).to_string())] {
        let stranger = Api { url: server.url.clone(), token };
        for path in [
            "runs",
            "audit",
            "stacks/app/dev/outputs",
            &format!("bundles/{bundle}"),
            &format!("plans/{plan}"),
            &format!("runs/{plan}"),
            &format!("runs/{plan}/events"),
        ] {
            stranger.get(&format!("/v1/{path}")).refuses(401, "unauthenticated");
        }
        let (apply, cancel) = (format!("plans/{plan}/apply"), format!("runs/{plan}/cancel"));
        for path in ["bundles", "stacks/app/dev/plans", &apply, &cancel] {
            stranger.post(&format!("/v1/{path}"), &json!({})).refuses(401, "unauthenticated");
        }
    }
    assert_eq!(api.run_ids(), [plan]);
}

#[test]
fn each_scope_adds_to_the_one_below() {
    let server = Server::start(json!({}));
    let [reader, planner, applier] = ["read", "plan", "apply"].map(|it| server.scoped("red", it));
    let sources = archive(&note());
    reader.post_bundle(&sources).refuses(403, "forbidden");
    let bundle = planner.upload(&sources);
    reader.post("/v1/stacks/app/dev/plans", &json!({ "bundle": bundle })).refuses(403, "forbidden");
    let plan = planner.plan("dev", &bundle);
    reader.post(&format!("/v1/runs/{plan}/cancel"), &json!({})).refuses(403, "forbidden");
    planner.cancel(&plan, true);

    let apply = applier.start_apply(&plan);
    for lesser in [&reader, &planner] {
        for path in [format!("/v1/plans/{plan}/apply"), format!("/v1/runs/{apply}/cancel")] {
            lesser.post(&path, &json!({})).refuses(403, "forbidden");
        }
        lesser.get("/v1/stacks/app/dev/outputs?reveal=true").refuses(403, "forbidden");
    }
    reader.ends(&apply, "succeeded");
    reader.get(&format!("/v1/plans/{plan}")).is(200);
    reader.get("/v1/stacks/app/dev/outputs").is(200).says("plain");
    assert_eq!(reader.run_ids(), [apply, plan]);
}

#[test]
fn another_tenants_bundles_plans_runs_and_events_do_not_exist() {
    let server = Server::start(json!({ "policy": shell_policy() }));
    let (red, blue) = (server.api("red"), server.api("blue"));
    let Gate { bundle, plan, apply } = Gate::reach(&server, "dev");
    let probe = || {
        for path in [format!("bundles/{bundle}"), format!("plans/{plan}")] {
            blue.get(&format!("/v1/{path}")).refuses(404, "not-found");
        }
        let request = json!({ "bundle": bundle });
        blue.post("/v1/stacks/app/dev/plans", &request).refuses(404, "not-found");
        blue.post(&format!("/v1/plans/{plan}/apply"), &json!({})).refuses(404, "not-found");
        for run in [&plan, &apply].map(|id| format!("/v1/runs/{id}")) {
            blue.get(&run).refuses(404, "not-found");
            blue.get(&format!("{run}/events")).refuses(404, "not-found");
            let force = json!({ "force": true });
            blue.post(&format!("{run}/cancel"), &force).refuses(404, "not-found");
        }
        for list in ["runs".into(), "audit".into(), format!("runs?cursor={apply}")] {
            assert_eq!(blue.get(&format!("/v1/{list}")).is(200).ids(), [""; 0]);
        }
        blue.get("/v1/stacks/app/dev/outputs?name=id").is(404);
    };
    // A running run is answered from memory, and one that has ended from the store.
    probe();
    open_gate(&server.site, "dev");
    assert_eq!(red.ends(&apply, "succeeded").get("cancelled-by"), None);
    assert!(went_past_gate(&server.site, "dev"));
    probe();
}

#[test]
fn stacks_of_the_same_name_share_no_state_lock_or_files() {
    let server = Server::start(json!({ "policy": shell_policy() }));
    let (red, blue) = (server.api("red"), server.api("blue"));
    let gate = Gate::reach(&server, "dev");
    let bundle = blue.upload(&archive(&note()));
    blue.up("dev", &bundle);
    open_gate(&server.site, "dev");
    red.ends(&gate.apply, "succeeded");
    let outputs = |api: &Api| api.get("/v1/stacks/app/dev/outputs").json()["outputs"].take();
    assert_eq!(outputs(&blue), json!({ "word": "plain" }));
    assert_eq!(server.site.names(&stack_file("blue/dev")), ["note"]);

    let destroy = json!({ "bundle": bundle, "destroy": true });
    let plan = blue.post("/v1/stacks/app/dev/plans", &destroy).accepted();
    assert_eq!(blue.ends(&plan, "succeeded")["summary"]["destroy"], 1);
    blue.ends(&blue.start_apply(&plan), "succeeded");
    assert_eq!(outputs(&red), json!({ "id": server.site.read(&stack_file("red/dev/before")) }));
    assert_eq!(server.site.names(&stack_file("red/dev")), ["after", "before", "open", "started"]);
}

#[test]
fn a_provider_reaches_no_other_directory_of_the_server() {
    const PRIVATE: &str = "blues-own-text";
    let server = Server::start(json!({}));
    let (api, site) = (server.api("red"), &server.site);
    site.write(&stack_file("blue/dev/note"), PRIVATE);
    site.write(&stack_file("red/prod/note"), PRIVATE);
    site.write(&stack_file("red/dev/own"), "own");
    let absolute = site.path(&stack_file("blue/dev/note")).display().to_string();
    let attempts: Vec<_> = ["../../../blue/app/dev/note", "../prod/note", &absolute]
        .iter()
        .chain(&["../../../../state.key", "../../../../../server.json"])
        .flat_map(|path| {
            ["read", "read-verbatim", "write", "remove", "rename", "link", "symlink"]
                .map(|operation| format!("operation: '{operation}', path: '{path}', to: 'taken'"))
        })
        .chain(
            ["..", "../../..", "../../../../store"]
                .map(|it| format!("operation: 'list', path: '{it}'")),
        )
        .collect();
    let nodes =
        attempts.iter().enumerate().map(|(n, it)| format!("a{n}: bad.attempt {{ {it} }}\n"));
    let control = "own: bad.attempt { operation: 'read', path: 'own' }";
    let body = format!("actions: {{ {}{control} }}", nodes.collect::<String>());
    let bundle = api.upload(&archive(&with_component(&body, "write: ['.']")));
    let plan = api.plan("dev", &bundle);
    let everything =
        || (site.files("data/files"), site.read("data/state.key"), site.read("server.json"));
    let before = everything();

    let events: Vec<_> = api.events(&api.start_apply(&plan), None).collect();
    let ending = &events.iter().find(|event| event.kind == "apply-error").unwrap().data["detail"];
    assert_eq!(ending["failures"].as_array().unwrap().len(), attempts.len(), "{ending}");
    assert_eq!(ending["succeeded"], 1);
    assert!(!format!("{events:?}").contains(PRIVATE));
    assert_eq!(everything(), before);
}

#[test]
fn no_secret_token_or_source_is_stored_or_logged_in_clear() {
    const SECRETS: [&str; 3] = ["canary-assigned", "canary-from-a-file", "canary-of-the-operator"];
    let variables = json!({ "UB_INPUT_c": SECRETS[2] });
    let server = Server::start(json!({ "tenants": { "red": { "variables": variables } } }));
    let (api, reader) = (server.api("red"), server.scoped("red", "read"));
    let inputs = ["a", "b", "c"].map(|it| format!("{it}: {{ type: string, @sensitive: true }}"));
    let body = format!(
        "inputs: {{ {} }} # canary-in-the-source
         resources: {{ id: std.random-id {{ byte-length: 1, keepers: {{ a: input.a, b: input.b }} }} }}
         outputs: {{ all: {{ value: [input.a, input.b, input.c] }} }}",
        inputs.join(", ")
    );
    let request = json!({
        "bundle": api.upload(&archive(&project(&body, ""))),
        "assignments": [format!("a={}", SECRETS[0])],
        "input-files": [{ "name": "in.yaml", "text": format!("b: {}", SECRETS[1]) }],
    });
    let plan = api.post_with_key("/v1/stacks/app/dev/plans", "key", &request).accepted();
    api.ends(&plan, "succeeded");
    let apply = api.start_apply(&plan);
    api.ends(&apply, "succeeded");
    let revealed = api.get("/v1/stacks/app/dev/outputs?select=all&reveal=true");
    assert_eq!(revealed.json(), json!(SECRETS));

    let mut seen = vec![server.log()];
    let plans = ["json", "summary", "text"].map(|it| format!("plans/{plan}?format={it}"));
    let outputs = ["", "select=all", "name=all&format=raw", "format=yaml", "format=text"];
    let outputs = outputs.map(|query| format!("stacks/app/dev/outputs?{query}"));
    let runs = ["runs".into(), format!("runs/{plan}/events"), format!("runs/{apply}/events")];
    let paths = plans.iter().chain(&outputs).chain(&runs);
    seen.extend(paths.map(|path| reader.get(&format!("/v1/{path}")).text));
    let stored = server.site.files("data/store");
    assert!(stored.len() > 4, "{:?}", stored.keys());
    seen.extend(stored.iter().map(|(name, it)| format!("{name} {}", String::from_utf8_lossy(it))));
    for text in seen {
        assert!(!text.contains("canary") && !text.contains("gbn_dummy"), "{text}");
    }
    assert!(server.log().lines().all(|line| line.starts_with('{')), "{}", server.log());
}
