//! Starting a server, and the examples of `docs/server.md` as they are written there.

use std::io::{BufRead, BufReader};
use std::sync::Arc;

use gabion_lang::Digest;
use gabion_test_servers::{BUCKET, VARIABLES, minio};
use regex::Regex;
use serde_json::{Value, json};

use super::harness::{STATE_KEY, Server, configuration, lend_cache, s3_state, serve, token};
use super::http::Api;
use super::projects::{note, stack_file};
use crate::harness::{LOCAL_STATE, Run, World, program};
use crate::manual::commands::{SERVER_API, TRYING_A_SERVER};
use crate::manual::page::Section;

/// Runs a script that finds `gabion` on its path, and stops at its first failure.
fn run_script(project: &mut World, script: &str, url: &str, token: &str) -> Run {
    let path = format!("{}:/usr/bin:/bin", program().parent().unwrap().display());
    project.program = Some("bash".into());
    let mut command = project.command("-e -o pipefail -c");
    project.program = None;
    command.arg(script).env("PATH", path).env("SERVER", url).env("GABION_TOKEN", token);
    project.execute(&mut command).exits(0)
}

#[test]
fn with_no_configuration_it_prints_a_token_that_lasts_until_it_stops() {
    let site = Arc::new(World::empty());
    lend_cache(&site, ".gabion/server");
    let start = || {
        let (mut server, mut line) = (Server::launch(&site, ""), String::new());
        server.stdout.read_line(&mut line).unwrap();
        let token = line.trim_end().strip_prefix("export GABION_TOKEN=").unwrap().to_owned();
        (server, token)
    };
    let (server, token) = start();
    let script = TRYING_A_SERVER.text("sh").replace("gbn_…", &token);
    let script = script.replace("http://127.0.0.1:8420", "$SERVER");
    let mut project = World::empty();
    project.ok("init");
    project.edit("dev.ub", "factory: {", "factory: { name: 'hello'");
    run_script(&mut project, &script, &server.url, "").says("path: 'out/greeting.txt'");
    assert!(!server.log().contains(&token));

    server.kill();
    let (server, new_token) = start();
    let runs = |token| Api { url: server.url.clone(), token: Some(token) }.get("/v1/runs");
    runs(token).refuses(401, "unauthenticated");
    assert_eq!(runs(new_token).ids().len(), 2);
}

#[test]
fn the_curl_example_works() {
    let server = Server::start(json!({}));
    let script = SERVER_API.text("sh");
    (run_script(&mut World::hello(), &script, &server.url, &token("red", "apply")))
        .says("Plan: 3 to create")
        .says("event: apply-result")
        .says(r#""outputs":{"site-id":""#);
    assert_eq!(server.site.names("data/files/red/hello/dev"), ["out/en.txt", "out/fr.txt"]);
}

#[test]
fn the_example_configuration_works_with_a_new_token() {
    let mut site = World::empty();
    site.variables = &[("PAYMENTS_EXAMPLE_TOKEN", "dummy")];
    let printed = site.ok("serve token").stdout;
    let find =
        |pattern, text: &str| Regex::new(pattern).unwrap().find(text).unwrap().as_str().to_owned();
    let token = find(r"gbn_\S+", &printed);
    assert!(printed.contains(&Digest::of(&token).to_string()), "{printed}");
    assert_ne!(site.ok("serve token").stdout, printed);

    let example = Section { page: "docs/server.md", heading: "Configuration" }.text("yaml");
    site.write("server.yaml", &example);
    site.edit("server.yaml", &find("[0-9a-f]{64}", &example), &Digest::of(&token).to_string());
    site.edit("server.yaml", "platform-state", BUCKET);
    site.edit(
        "server.yaml",
        "region: eu-west-1",
        &format!("region: eu-west-1, endpoint-url: '{}'", minio()),
    );
    lend_cache(&site, "data");
    let server = Server::launch(&Arc::new(site), "--config server.yaml --directory data");

    let project = note();
    project.edit("factory.ub", "word", "region");
    let up = project.execute(server.command(&project, "up --yes").env("GABION_TOKEN", &token));
    up.exits(0).says("region: 'eu'");
    let api = Api { url: server.url.clone(), token: Some(token) };
    assert_eq!(api.get("/v1/audit").json()["runs"][0]["actor"], "ci");
    assert!(!server.site.path("data/store").exists());
}

#[test]
fn relative_paths_start_at_the_file() {
    let site = Arc::new(World::empty());
    let settings = json!({
        "directory": "own",
        "files": "shared",
        "state": { "local": { "path": "records" } },
        "encryption": { "key-file": { "path": "secret.key" } },
    });
    site.write("etc/server.json", configuration(settings).to_string());
    lend_cache(&site, "etc/own");
    Server::launch(&site, "--config etc/server.json").run(&note(), "up --yes").exits(0);
    for path in ["shared/red/app/dev/note", "records/tenants/red/app/dev/current", "secret.key"] {
        assert!(site.path("etc").join(path).exists(), "{path}");
    }
}

#[test]
fn a_faulty_configuration_is_refused_by_name() {
    let site = World::empty();
    let refused = |text: &str, reason: &str| {
        site.write("server.yaml", text);
        let mut child = serve(&site, "--config server.yaml").spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        if !line.is_empty() {
            child.kill().unwrap();
        }
        let run = site.finish(child);
        assert_eq!(line, "", "{text} was accepted");
        run.exits(1).says(reason).never_says("gbn_dummy");
    };
    refused("tenants: [", "server.yaml");
    refused("workers: 2", "tenants");
    refused("tenants: {}", "tenants");
    let red = |fields: Value| json!({ "tenants": { "red": fields } });
    let holder = |scope: &str, sha256: &str| {
        red(json!({ "tokens": [{ "name": "ci", "scope": scope, "sha256": sha256 }] }))
    };
    let blues = Digest::of(token("blue", "read")).to_string();
    for (settings, reason) in [
        (json!({ "wrokers": 2 }), "wrokers"),
        (json!({ "directory": "~/gabion" }), "directory: the server does not expand `~`"),
        (json!({ "files": "${DATA}/files" }), "files: the server does not expand `$`"),
        (json!({ "listen": 8420 }), "a host and a port"),
        (json!({ "workers": "8" }), "a whole number above zero"),
        (json!({ "workers": 0 }), "workers"),
        (json!({ "workers": 4 }), "concurrent-runs"),
        (json!({ "policy": { "time": "soon" } }), "time"),
        (json!({ "policy": { "memory": "plenty" } }), "memory"),
        (json!({ "policy": { "memory": "1KiB" } }), "memory"),
        (json!({ "policy": { "grants": { "write": ["/srv/all"] } } }), "/srv/all"),
        (json!({ "policy": { "grants": { "read": [".."] } } }), "other stacks"),
        (json!({ "policy": { "concurrent-runs": 0 } }), "concurrent-runs"),
        (json!({ "state": { "floppy": {} } }), "floppy"),
        (json!({ "encryption": { "env-key": { "env-var": "UNSET_KEY" } } }), "UNSET_KEY"),
        (json!({ "tenants": { "../up": { "tokens": [] } } }), "../up"),
        (red(json!({ "policy": { "grants": { "wirte": ["."] } } })), "wirte"),
        (red(json!({ "variables": { "A": { "from": "UNSET_VALUE" } } })), "UNSET_VALUE"),
        (holder("admin", &Digest::of("").to_string()), "admin"),
        (holder("read", &token("red", "read")), "sha256"),
        (holder("read", &blues), "token"),
    ] {
        refused(&configuration(settings).to_string(), reason);
    }
    site.execute(&mut serve(&site, "--config absent.yaml")).exits(1).says("absent.yaml");
}

#[test]
fn the_state_commands_repair_a_tenants_state() {
    let encryption = json!({ "env-key": { "env-var": "GABION_STATE_KEY" } });
    let s3 = s3_state("30s");
    let in_bucket = format!(
        "s3 {{ bucket: '{BUCKET}', prefix: '{}/tenants/red', aws: {{ endpoint-url: '{}' }} }}",
        s3["s3"]["prefix"].as_str().unwrap(),
        minio()
    );
    for is_local in [true, false] {
        let settings =
            if is_local { json!({}) } else { json!({ "state": s3, "encryption": encryption }) };
        let (server, project) = (Server::start(settings), note());
        server.run(&project, "up --yes").exits(0);

        let (mut repair, data) = (note(), server.site.path("data").display().to_string());
        let (state, key) = match is_local {
            true => (
                format!("local {{ path: '{data}/store/tenants/red' }}"),
                format!("key-file {{ path: '{data}/state.key' }}"),
            ),
            false => (in_bucket.clone(), "env-key { env-var: 'KEY' }".into()),
        };
        repair.variables = &VARIABLES;
        repair.edit("dev.ub", LOCAL_STATE, &format!("state: {state}"));
        repair.edit("dev.ub", "key-file {}", &key);
        let run =
            |arguments| repair.execute(repair.command(arguments).env("KEY", STATE_KEY)).exits(0);
        run("state list").says("resource.note");
        run("state remove resource.note");
        run("state verify");
        server.run(&project, "up --yes").exits(0).says("1 to create");
        assert_eq!(server.site.read(&stack_file("red/dev/note")), "plain");
    }
}
