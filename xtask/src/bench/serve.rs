//! Shows what a server costs, and how it answers, under many clients and a tenant that spins.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::figure::MEBIBYTE;
use super::memory::Memory;
use super::process::Process;
use super::server::Server;
use super::watch::Watch;
use super::{Suite, measure, project, table};
use crate::{components, workspace};

const STACKS: usize = 200;
const FILES: usize = 20;
const CLIENTS: usize = 20;
const TENANTS: [&str; 4] = ["north", "east", "south", "west"];
const SPINNER: &str = "spinner";
/// All that the default policy lets one tenant run at once.
const SPINNING_RUNS: usize = 4;
const SPINNING_NODES: usize = 4;

const FACTORY: &str = "factory: {
  inputs: { label: { type: string }, count: { type: integer } }
  imports: { std: 'gabion:std' }
  resources: {
    id: std.random-id { byte-length: 8 }
    file: std.fs-file {
      @for-each: { for n in @core.range(input.count): $'{{ n }}' => n }
      path: $'{{ @each.key }}.txt'
      content: $'File {{ @each.key }} of {{ input.label }}, {{ resource.id.hex }}'
    }
  }
  outputs: { label: { value: input.label }, id: { value: resource.id.hex } }
}";

const SPINNING_FACTORY: &str = "factory: {
  inputs: { count: { type: integer } }
  imports: { bad: './bad.wasm' }
  resources: {
    spin: bad.attempt {
      @for-each: { for n in @core.range(input.count): $'{{ n }}' => n }
      operation: 'loop'
    }
  }
}";

struct Sample {
    seconds: f64,
    memory: Memory,
    /// In milliseconds, and in rising order.
    health: Vec<f64>,
}

impl Sample {
    fn health_percentile(&self, percent: usize) -> f64 {
        self.health[(self.health.len() * percent).div_ceil(100) - 1]
    }
}

pub(super) fn run(suite: &Suite) -> Result<()> {
    components::write_for_tests()?;
    let samples = measure::repeat(suite.runs, || sample(suite.gabion.program()))?;

    table::title("The server");
    println!(
        "{STACKS} stacks of {FILES} files from {CLIENTS} clients, beside {SPINNING_RUNS} runs of \
         {SPINNING_NODES} endless loops. Every file and output is right.\n"
    );
    table::head(&["Figure"], &["Median", "Highest"]);
    let row = |name: &str, decimals: usize, of: fn(&Sample) -> f64| {
        let median = measure::median(samples.iter().map(of));
        let highest = samples.iter().map(of).fold(0.0, f64::max);
        table::row(&[name, &format!("{median:.decimals$}"), &format!("{highest:.decimals$}")]);
    };
    row("Wall time (s)", 1, |it| it.seconds);
    row("Peak memory, sum of PSS (MiB)", 0, |it| it.memory.pss_bytes as f64 / MEBIBYTE);
    row("Peak memory, sum of RSS (MiB)", 0, |it| it.memory.rss_bytes as f64 / MEBIBYTE);
    row("Most processes", 0, |it| it.memory.processes as f64);
    row("`/healthz` requests", 0, |it| it.health.len() as f64);
    row("`/healthz` p50 (ms)", 1, |it| it.health_percentile(50));
    row("`/healthz` p99 (ms)", 1, |it| it.health_percentile(99));
    row("`/healthz` max (ms)", 1, |it| it.health_percentile(100));
    Ok(())
}

/// The life of one server, from an empty store and compile cache.
fn sample(gabion: &Path) -> Result<Sample> {
    let scratch = tempfile::tempdir()?;
    let stacks = (0..STACKS).map(|number| Stack::write(scratch.path(), number));
    let stacks = stacks.collect::<Result<Vec<_>>>()?;
    let server = Server::start(gabion, scratch.path(), TENANTS.into_iter().chain([SPINNER]))?;
    let memory = Watch::memory(server.id());
    let mut spinners = spin(&server, scratch.path())?;

    let (health, start) = (Watch::health(server.address), Instant::now());
    thread::scope(|scope| {
        let client = |share: &'_ [Stack]| share.iter().try_for_each(|stack| stack.up(&server));
        let shares = stacks.chunks(STACKS / CLIENTS);
        let clients: Vec<_> = shares.map(|share| scope.spawn(move || client(share))).collect();
        clients.into_iter().try_for_each(|client| client.join().expect("a client panicked"))
    })?;
    let (seconds, mut health) = (start.elapsed().as_secs_f64(), health.finish()?);
    health.sort_by(f64::total_cmp);

    for stack in &stacks {
        stack.verify(&server).with_context(|| format!("{} is wrong", stack.label))?;
    }
    for spinner in &mut spinners {
        ensure!(spinner.0.try_wait()?.is_none(), "a run that should loop forever has ended");
    }
    let memory = memory.peak()?;
    ensure!(memory.processes > SPINNING_RUNS, "the server's workers were not found");
    Ok(Sample { seconds, memory, health })
}

/// Starts the endless applies, and gives their clients once every loop has begun.
fn spin(server: &Server, scratch: &Path) -> Result<Vec<Process>> {
    let component = workspace::root().join("target/test-components/misbehaving.wasm");
    let stack = format!(
        "stack: {{ factory: {{ name: 'bench', inputs: {{ count: {SPINNING_NODES} }} }}, encryption: noop {{}} }}"
    );
    let mut clients = Vec::new();
    for number in 0..SPINNING_RUNS {
        let project = write_project(scratch, &format!("spin-{number}"), SPINNING_FACTORY, &stack)?;
        fs::copy(&component, project.join("bad.wasm"))?;
        let mut up = server.up(SPINNER, &project);
        clients.push(Process(up.args(["--format", "json"]).stdout(Stdio::piped()).spawn()?));
    }
    for client in &mut clients {
        let stdout = client.0.stdout.as_mut().context("standard output is no pipe")?;
        let mut lines = BufReader::new(stdout).lines();
        let (mut started, mut last) = (0, String::new());
        while started < SPINNING_NODES {
            last = lines.next().with_context(|| format!("the loops did not start: {last}"))??;
            started += usize::from(serde_json::from_str::<Value>(&last)?["stage"] == "start");
        }
    }
    Ok(clients)
}

fn write_project(scratch: &Path, name: &str, factory: &str, stack: &str) -> Result<PathBuf> {
    let project = scratch.join("projects").join(name);
    project::write(&project, &[("factory.ub", factory), (&format!("{name}.ub"), stack)])?;
    Ok(project)
}

struct Stack {
    tenant: &'static str,
    /// Every tenant uses the same names, so that a mix-up between them would show.
    name: String,
    /// In its outputs and files. No two stacks share one, and so no two share a bundle.
    label: String,
    project: PathBuf,
}

impl Stack {
    fn write(scratch: &Path, number: usize) -> Result<Self> {
        let per_tenant = STACKS / TENANTS.len();
        let (tenant, name) = (TENANTS[number / per_tenant], format!("s{}", number % per_tenant));
        let label = format!("{tenant}/{name}");
        let stack = format!(
            "stack: {{
               factory: {{ name: 'bench', inputs: {{ label: '{label}', count: {FILES} }} }}
               grants: {{ 'gabion:std': {{ write: ['.'] }} }}
               encryption: noop {{}}
             }}"
        );
        let project = write_project(&scratch.join(tenant), &name, FACTORY, &stack)?;
        Ok(Self { tenant, name, label, project })
    }

    fn up(&self, server: &Server) -> Result<()> {
        let usage = measure::usage(&mut server.up(self.tenant, &self.project));
        usage.map(drop).with_context(|| format!("cannot apply {}", self.label))
    }

    fn verify(&self, server: &Server) -> Result<()> {
        let Self { tenant, name, label, .. } = self;
        let answer = server.get(tenant, &format!("/v1/stacks/bench/{name}/outputs"))?;
        let outputs = serde_json::from_str::<Value>(&answer)?["outputs"].take();
        let id = outputs["id"].as_str().unwrap_or_default();
        let expected = json!({ "label": label, "id": id });
        ensure!(id.len() == 16 && outputs == expected, "its outputs are {outputs}");

        let directory = server.files.join(tenant).join("bench").join(name);
        let found = measure::file_sizes(&directory)?.len();
        ensure!(found == FILES, "it has {found} files, not {FILES}");
        for number in 0..FILES {
            let text = fs::read_to_string(directory.join(format!("{number}.txt")))?;
            ensure!(text == format!("File {number} of {label}, {id}"), "{number}.txt has {text:?}");
        }
        Ok(())
    }
}
