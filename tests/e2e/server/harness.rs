//! A running `gabion serve`, in a world of its own.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use gabion_lang::Digest;
use gabion_test_servers::{BUCKET, VARIABLES, minio};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::http::Api;
use crate::harness::{Run, World, shared_cache};

/// It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(240);

pub const STATE_KEY: &str = "c2l4dGVlbiBieXRlcyEhIXNpeHRlZW4gYnl0ZXMhISE=";
/// What the server knows and no tenant should.
pub const SERVER_SECRET: &str = "the-operators-own-secret";

const OWN_VARIABLES: [(&str, &str); 3] = [
    ("GABION_STATE_KEY", STATE_KEY),
    ("SERVER_SECRET", SERVER_SECRET),
    ("UB_INPUT_word", SERVER_SECRET),
];

/// The token that [`configuration`] gives a tenant for a scope. Its name is `TENANT-SCOPE`.
pub fn token(tenant: &str, scope: &str) -> String {
    format!("gbn_dummy_{tenant}_{scope}")
}

/// The tenants `red` and `blue`, each with a token for each scope, and `settings` merged over that.
pub fn configuration(settings: Value) -> Value {
    let tenant = |tenant| {
        let tokens = ["read", "plan", "apply"].map(|scope| {
            let sha256 = Digest::of(token(tenant, scope)).to_string();
            json!({ "name": format!("{tenant}-{scope}"), "scope": scope, "sha256": sha256 })
        });
        json!({ "tokens": tokens })
    };
    let mut whole =
        json!({ "workers": 6, "tenants": { "red": tenant("red"), "blue": tenant("blue") } });
    merge(&mut whole, settings);
    whole
}

fn merge(base: &mut Value, over: Value) {
    match over {
        Value::Object(fields) if base.is_object() => {
            fields.into_iter().for_each(|(name, value)| merge(&mut base[name], value));
        }
        other => *base = other,
    }
}

/// A `state` in this process's MinIO, with a prefix that nothing else uses.
pub fn s3_state(lease: &str) -> Value {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let prefix = format!("server/{}", NEXT.fetch_add(1, Ordering::Relaxed));
    let aws = json!({ "endpoint-url": minio() });
    json!({ "s3": { "bucket": BUCKET, "prefix": prefix, "lease": lease, "aws": aws } })
}

/// It is killed when it is dropped.
pub struct Server {
    /// Such as `http://127.0.0.1:1234`.
    pub url: String,
    /// Its working directory, with `server.json` and its own directory, `data`.
    pub site: Arc<World>,
    pub stdout: BufReader<ChildStdout>,
    child: Child,
    log: String,
}

impl Server {
    /// With [`configuration`] of `settings`.
    pub fn start(settings: Value) -> Self {
        let site = Arc::new(World::empty());
        site.write("server.json", configuration(settings).to_string());
        Self::at(&site, "data")
    }

    /// Another process with the site's `server.json`: a restart, or with another directory a replica.
    pub fn at(site: &Arc<World>, directory: &str) -> Self {
        lend_cache(site, directory);
        Self::launch(site, &format!("--config server.json --directory {directory}"))
    }

    pub fn launch(site: &Arc<World>, flags: &str) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let log = format!("logs/{}", NEXT.fetch_add(1, Ordering::Relaxed));
        site.write(&log, "");
        let mut command = serve(site, flags);
        let mut child = command.stderr(File::create(site.path(&log)).unwrap()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self { url: String::new(), site: site.clone(), stdout, child, log };

        let mut line = String::new();
        server.stdout.read_line(&mut line).unwrap();
        let url = line.trim_end().strip_prefix("Listening on ");
        server.url = url.unwrap_or_else(|| panic!("the server printed {line:?}")).to_owned();
        server
    }

    /// With the tenant's `apply` token.
    pub fn api(&self, tenant: &str) -> Api {
        self.scoped(tenant, "apply")
    }

    pub fn scoped(&self, tenant: &str, scope: &str) -> Api {
        Api { url: self.url.clone(), token: Some(token(tenant, scope)) }
    }

    pub fn anonymous(&self) -> Api {
        Api { url: self.url.clone(), token: None }
    }

    /// The command line as the client of the tenant `red`.
    pub fn command(&self, project: &World, arguments: &str) -> Command {
        let mut command = project.command(&format!("{arguments} --server {}", self.url));
        command.env("GABION_TOKEN", token("red", "apply"));
        command
    }

    pub fn run(&self, project: &World, arguments: &str) -> Run {
        project.execute(&mut self.command(project, arguments))
    }

    /// What it has written to standard error so far.
    pub fn log(&self) -> String {
        self.site.read(&self.log)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the server's exit", || self.child.try_wait().unwrap())
    }

    /// Sends SIGKILL, and gives the site for the next server.
    pub fn kill(self) -> Arc<World> {
        self.site.clone()
    }

    /// Kills it, and starts another on its store with [`configuration`] of `settings`.
    pub fn reconfigure(self, settings: Value) -> Self {
        let site = self.kill();
        site.write("server.json", configuration(settings).to_string());
        Self::at(&site, "data")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        if std::thread::panicking() {
            let log = fs::read_to_string(self.site.path(&self.log)).unwrap_or_default();
            let last: Vec<_> = log.lines().rev().take(20).collect();
            last.iter().rev().for_each(|line| eprintln!("server| {line}"));
        }
    }
}

/// `gabion serve` on a free port of loopback, with dummy keys.
pub fn serve(site: &World, flags: &str) -> Command {
    let mut command = site.command(&format!("serve --listen 127.0.0.1:0 {flags}"));
    command.envs(VARIABLES).envs(OWN_VARIABLES);
    command
}

/// Spares each server the compiling of the same components.
pub fn lend_cache(site: &World, directory: &str) {
    let link = site.path(directory).join("cache");
    if !link.exists() {
        fs::create_dir_all(site.path(directory)).unwrap();
        std::os::unix::fs::symlink(shared_cache().join("gabion"), link).unwrap();
    }
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let give_up = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < give_up, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
