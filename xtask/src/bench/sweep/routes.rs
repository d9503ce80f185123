//! One stack's life through the server's routes. A route that starts a run is timed until the run's end.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{INPUTS, LIBRARY, Laps, PAGES_PER_SITE, factory};
use crate::bench::measure;
use crate::bench::project::Tool;
use crate::bench::server::Server;

const TENANT: &str = "bench";
const STACK: &str = "/v1/stacks/bench/dev";

pub(super) fn time(gabion: &Tool, sites: usize, is_baseline: bool) -> Result<Laps> {
    let home = gabion.project(&[])?;
    let server = Server::start(gabion.program(), home.root(), [TENANT].into_iter())?;
    let get = |path: &str| server.get(TENANT, path);
    let post = |path: &str, body: &str| -> Result<Value> {
        Ok(serde_json::from_str(&server.post(TENANT, path, body)?)?)
    };
    let text = |answer: Value, field: &str| {
        answer[field].as_str().map(str::to_owned).context("a field is missing")
    };
    let run = |path: &str, body: &str| -> Result<String> {
        let id = text(post(path, body)?, "id")?;
        get(&format!("/v1/runs/{id}/events"))?;
        let ended = get(&format!("/v1/runs/{id}"))?;
        ensure!(ended.contains("\"succeeded\""), "a run has ended as {ended}");
        Ok(id)
    };
    let plan =
        |bundle: &str| run(&format!("{STACK}/plans"), &json!({ "bundle": bundle }).to_string());
    let upload = |archive: &str| text(post("/v1/bundles", archive)?, "digest");
    // This fills the compile cache.
    plan(&upload(&archive(sites + 1)?)?)?;

    let (archive, mut laps) = (archive(sites)?, Laps::new());
    let mut lap = |call: &str, work: &dyn Fn() -> Result<String>| {
        let start = Instant::now();
        let answer = work()?;
        laps.push((format!("`{call}`"), start.elapsed().as_secs_f64()));
        anyhow::Ok(answer)
    };
    let bundle = lap("POST bundles", &|| upload(&archive))?;
    lap("GET bundles/DIGEST", &|| get(&format!("/v1/bundles/{bundle}")))?;
    let planned = lap("POST …/plans", &|| plan(&bundle))?;
    // A baseline may be older than a route or a format.
    let described = get("/v1/openapi.json")?;
    let offers = |name: &str| !is_baseline || described.contains(name);
    for format in ["json", "summary", "text", "markdown"].into_iter().filter(|it| offers(it)) {
        let path = format!("/v1/plans/{planned}?format={format}");
        lap(&format!("GET plans/ID?format={format}"), &|| get(&path))?;
    }
    let applied = lap("POST plans/ID/apply", &|| run(&format!("/v1/plans/{planned}/apply"), ""))?;
    let files = measure::file_sizes(&server.files)?.len();
    ensure!(files == sites * PAGES_PER_SITE, "there are {files} files");
    lap("POST …/plans, with no change", &|| plan(&bundle))?;
    lap("GET runs/ID", &|| get(&format!("/v1/runs/{applied}")))?;
    lap("GET runs/ID/events", &|| get(&format!("/v1/runs/{applied}/events")))?;
    lap("GET …/outputs", &|| get(&format!("{STACK}/outputs")))?;
    if offers("/console") {
        let question = json!({ "bundle": bundle, "expression": "resource.site-0.id" }).to_string();
        lap("POST …/console", &|| text(post(&format!("{STACK}/console"), &question)?, "text"))?;
    }
    for path in ["/v1/runs", "/v1/audit", "/v1/openapi.json", "/healthz", "/readyz", "/metrics"] {
        lap(&format!("GET {}", path.trim_start_matches("/v1/")), &|| get(path))?;
    }
    Ok(laps)
}

/// A tar archive of texts is itself a text.
fn archive(sites: usize) -> Result<String> {
    let stack = format!(
        "stack: {{ {INPUTS}, grants: {{ 'gabion:std': {{ write: ['out'] }} }}, encryption: noop {{}} }}"
    );
    let mut archive = tar::Builder::new(Vec::new());
    for (name, text) in
        [("factory.ub", &*factory(sites)), ("web/library.ub", LIBRARY), ("dev.ub", &stack)]
    {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, name, text.as_bytes())?;
    }
    Ok(String::from_utf8(archive.into_inner()?)?)
}
