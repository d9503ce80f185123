//! What earlier servers stored must open, and a store that this one cannot read must stay as it is.

use std::sync::Arc;

use serde_json::{Value, json};

use super::harness::{STATE_KEY, Server, lend_cache, serve};
use crate::formats::{assert_holds, samples};
use crate::harness::World;

/// Each sample's server was killed with one plan running and one waiting, after an apply and another plan.
#[test]
fn stored_records_open_whole() {
    for site in samples("server-").into_iter().map(Arc::new) {
        lend_cache(&site, "data");
        let server = Server::launch(&site, "--config server.yaml");
        let api = server.api("red");
        let stored = |name: &str| serde_json::from_str::<Value>(&site.read(name)).unwrap();
        let (ids, runs) = (api.run_ids(), stored("runs.json"));
        let [waiting, running, plan, apply, _] = &ids[..] else { panic!("{ids:?}") };

        assert_holds(&api.get(&format!("/v1/runs?cursor={running}")).json(), &runs);
        assert_holds(&api.get(&format!("/v1/plans/{plan}")).json(), &stored("plan.json"));
        let data = |stream: &str| -> Value {
            let lines = stream.lines().filter_map(|line| line.strip_prefix("data: "));
            lines.map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
        };
        let events = api.get(&format!("/v1/runs/{apply}/events")).text;
        assert_holds(&data(&events), &data(&site.read("events.txt")));

        api.ends(running, "crashed");
        api.ends(waiting, "succeeded");
        let request = json!({ "bundle": runs["runs"][0]["bundle"] });
        let repeated = api.post_with_key("/v1/stacks/hello/dev/plans", "waiting", &request);
        assert_eq!(repeated.accepted(), *waiting);
        api.get("/v1/stacks/hello/dev/outputs").says("out/greeting.txt");

        // Its component may have changed since, so it is enough that the receipt leads to its plan.
        server.run(&site, "apply receipt.plan");
        assert_eq!(api.get("/v1/audit").json()["runs"][0]["plan"], **plan);
    }
}

#[test]
fn a_wrong_or_missing_key_stops_the_start_and_changes_nothing() {
    let refused = |site: &World, reason| {
        let before = site.files("");
        site.execute(&mut serve(site, "--config server.yaml")).exits(1).says(reason);
        assert_eq!(site.files(""), before);
    };
    let site = samples("server-").remove(0);
    site.write("sample.key", STATE_KEY);
    refused(&site, "another key");
    std::fs::remove_file(site.path("sample.key")).unwrap();
    refused(&site, "sample.key");
}
