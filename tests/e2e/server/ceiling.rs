//! The operator's policy, and a stack file that asks for more.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::json;

use super::harness::{SERVER_SECRET, Server};
use super::projects::{
    NOTE, archive, gated, note, project, shell_policy, stack_file, with_component,
};
use crate::harness::LOCAL_STATE;

const CEILING: &str = "gabion.server.ceiling";

/// A port of the test's own, and its origin.
fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    (listener, origin)
}

#[track_caller]
fn assert_never_called(listener: &TcpListener) {
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[track_caller]
fn assert_over(server: &Server, tenant: &str, grants: &[&str]) {
    let api = server.api(tenant);
    let start = |grant| api.start_plan("dev", &api.upload(&archive(&project("", grant))));
    let plans: Vec<_> = grants.iter().map(|grant| (grant, start(grant))).collect();
    for (grant, plan) in plans {
        let end = api.events(&plan, None).last().unwrap().data;
        assert_eq!(end["error"]["code"], CEILING, "{grant}: {end}");
        assert_eq!(end["status"], "failed");
    }
}

#[test]
fn by_default_a_stack_file_grants_only_its_own_directory() {
    let server = Server::start(json!({}));
    let (_port, origin) = listener();
    let grants = [
        "exec: ['sh']",
        "exec-env: ['STAGE']",
        &format!("net: ['{origin}']"),
        &format!("net-query: ['{origin}']"),
        "env: ['SERVER_SECRET']",
        &format!("aws: {{ services: ['s3'], endpoint: '{origin}' }}"),
        "write: ['..']",
        "write: ['out/../../prod']",
        "read: ['../dev-2']",
        &format!("read: ['{}']", server.site.path("").display()),
        "memory: '2GiB'",
    ];
    assert_over(&server, "red", &grants);
    let api = server.api("red");
    api.plan("dev", &api.upload(&archive(&project("", "write: ['a/b'], read: ['.']"))));
}

#[test]
fn a_policy_allows_what_it_lists_and_only_to_its_tenant() {
    let ((_port, origin), (_other_port, other)) = (listener(), listener());
    let aws = json!({ "services": ["sqs"], "regions": ["eu-west-1"], "endpoint": origin });
    let grants = json!({
        "write": ["out"], "read": ["in"], "exec": [["echo", "safe"]], "net": [origin], "env": ["A"], "aws": aws,
    });
    let server = Server::start(json!({ "tenants": { "red": { "policy": { "grants": grants } } } }));
    let aws = |fields: &str| format!("aws: {{ {fields} }}");
    let sqs = "services: ['sqs'], regions: ['eu-west-1']";
    let within = format!(
        "write: ['out/a'], read: ['in', 'out'], exec: [['echo', 'safe', 'too']], net: ['{origin}'], env: ['A'], {}",
        aws(&format!("{sqs}, endpoint: '{origin}'"))
    );
    let api = server.api("red");
    api.plan("dev", &api.upload(&archive(&project("", &within))));
    assert_over(&server, "blue", &[&within]);
    let beyond = [
        "write: ['in']",
        "write: ['outer']",
        "exec: ['echo']",
        "env: ['A', 'B']",
        &format!("net: ['{other}']"),
        &format!("net-query: ['{origin}']"),
        &aws(&format!("{sqs}, endpoint: '{other}'")),
        &aws(&format!("services: ['sqs'], endpoint: '{origin}'")),
        &aws(&format!("services: ['s3'], regions: ['eu-west-1'], endpoint: '{origin}'")),
        &aws(&format!("{sqs}, endpoint: '{origin}', profiles: ['admin']")),
    ];
    assert_over(&server, "red", &beyond);
}

#[test]
fn what_is_not_granted_is_denied_though_the_policy_would_allow_it() {
    let (port, origin) = listener();
    let grants = json!({ "write": ["."], "exec": ["touch"], "net": [origin] });
    let server = Server::start(json!({ "policy": { "grants": grants } }));
    let body = format!(
        "actions: {{
           run: std.exec-command {{ argv: ['touch', 'touched'] }}
           call: std.net-http {{ url: '{origin}' }}
         }}"
    );
    let project = project(&body, "");
    (server.run(&project, "up --yes").exits(1))
        .says("no grant to run")
        .says("no grant to send")
        .says("0 steps done, 2 failed");
    for flag in ["--allow-all", "--allow-exec touch", &format!("--allow-net {origin}")] {
        server.run(&project, &format!("up --yes {flag}")).exits(64).says("--server");
    }
    assert_eq!(server.site.names("data/files"), [""; 0]);
    assert_never_called(&port);
}

#[test]
fn a_policy_that_was_narrowed_after_the_plan_stops_the_apply() {
    let server = Server::start(json!({ "policy": shell_policy() }));
    let api = server.api("red");
    let plan = api.plan("dev", &api.upload(&archive(&gated())));

    let server = server.reconfigure(json!({}));
    let api = server.api("red");
    assert_eq!(api.error(&api.start_apply(&plan))["code"], CEILING);
    assert_eq!(server.site.names("data/files"), [""; 0]);
}

#[test]
fn the_stack_file_chooses_neither_store_nor_key() {
    let server = Server::start(json!({}));
    let (api, site, (port, origin)) = (server.api("red"), &server.site, listener());
    let aws = format!("aws: {{ region: 'us-east-1', endpoint-url: '{origin}' }}");
    let chosen = site.path("chosen").display().to_string();
    let choices = [
        (
            "one",
            format!("local {{ path: '{chosen}' }}"),
            format!("key-file {{ path: '{chosen}/key' }}"),
        ),
        (
            "two",
            format!("s3 {{ bucket: 'own', {aws} }}"),
            format!("kms {{ key-id: 'own', {aws} }}"),
        ),
        ("three", "local { path: 'state' }".into(), "noop {}".into()),
    ];
    for (stack, state, encryption) in choices {
        let project = note();
        project.edit("dev.ub", LOCAL_STATE, &format!("state: {state}"));
        project.edit("dev.ub", "key-file {}", &encryption);
        api.up(stack, &api.upload(&archive(&project)));
        assert_eq!(site.names(&stack_file(&format!("red/{stack}"))), ["note"]);
        let state = site.files(&format!("data/store/tenants/red/app/{stack}"));
        assert!(state.contains_key("current"), "{:?}", state.keys());
        assert!(state.values().all(|it| !String::from_utf8_lossy(it).contains("resource.note")));
    }
    assert!(!site.path("chosen").exists());
    assert_eq!(site.names("../home"), [""; 0]);
    assert_never_called(&port);
}

#[test]
fn a_run_knows_only_its_tenants_variables() {
    let names = ["SERVER_SECRET", "GABION_STATE_KEY", "AWS_SECRET_ACCESS_KEY", "OWN", "LENT"];
    let variables =
        json!({ "UB_INPUT_word": "reds", "OWN": "own", "LENT": { "from": "SERVER_SECRET" } });
    let server = Server::start(json!({
        "encryption": { "env-key": { "env-var": "GABION_STATE_KEY" } },
        "policy": { "grants": { "write": ["."], "env": names } },
        "tenants": { "red": { "variables": variables } },
    }));
    let body = "inputs: { word: { type: string, default: 'default' } }
        data-sources: { seen: bad.attempt { operation: 'environment' } }
        outputs: { word: { value: input.word }, seen: { value: data-source.seen.result } }";
    let sources = archive(&with_component(body, &format!("env: ['{}']", names.join("', '"))));
    let outputs = |tenant| {
        let api = server.api(tenant);
        api.up("dev", &api.upload(&sources));
        api.get("/v1/stacks/app/dev/outputs").json()["outputs"].take()
    };
    let seen = format!("LENT={SERVER_SECRET}\nOWN=own\n");
    assert_eq!(outputs("red"), json!({ "word": "reds", "seen": seen }));
    assert_eq!(outputs("blue"), json!({ "word": "default", "seen": "" }));
}

#[test]
fn parallelism_is_lowered_to_the_policys() {
    let server = Server::start(json!({ "policy": { "parallelism": 1 } }));
    let body = NOTE.replace("note: std", "id: std.random-id { byte-length: 1 }, note: std");
    let run =
        server.run(&project(&body, "write: ['.']"), "up --yes --parallelism 99 --format json");
    let lines = run.exits(0).json();
    assert_eq!(lines[0]["parallelism"], 1);
    let stages: Vec<_> = lines.iter().filter_map(|line| line["stage"].as_str()).collect();
    assert_eq!(stages, ["start", "done", "start", "done"]);
}

#[test]
fn the_operators_inputs_win_and_those_for_other_factories_are_passed_over() {
    let variables = json!({ "UB_INPUT_word": "imposed", "UB_INPUT_undeclared": "x" });
    let server = Server::start(json!({ "tenants": { "red": { "variables": variables } } }));
    let project = note();
    project.edit("dev.ub", "name: 'app'", "name: 'app', inputs: { word: 'stack' }");
    server.run(&project, "up --yes --input word=flag").exits(0).says("word: 'imposed'");
}
