//! Factories for the server, and their archives.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::harness::{Server, eventually};
use super::http::Api;
use crate::harness::World;
use crate::misbehaving;

/// One file and its text, as an output.
pub const NOTE: &str = "
    inputs: { word: { type: string, default: 'plain' } }
    resources: { note: std.fs-file { path: 'note', content: input.word } }
    outputs: { word: { value: resource.note.content } }";

/// `gate` runs until the file `open` exists or the site is gone. It follows `before`, and `after` follows it.
const GATED: &str = "
    resources: {
      before: std.random-id { byte-length: 8 }
      record: std.fs-file { path: 'before', content: resource.before.hex }
      after: std.fs-file { @depends-on: [action.gate], path: 'after', content: '' }
    }
    actions: {
      gate: std.exec-command {
        @depends-on: [resource.record]
        argv: ['sh', '-c', 'echo run >> started; while [ -e started ] && [ ! -e open ]; do sleep 0.05; done']
      }
    }
    outputs: { id: { value: resource.before.hex } }";

fn named(world: World) -> World {
    world.edit("dev.ub", "stack: {", "stack: {\nfactory: { name: 'app' }");
    world
}

/// As [`World::with`], for a factory named `app`.
pub fn project(body: &str, grant: &str) -> World {
    named(World::with(body, grant))
}

/// As [`misbehaving::world`], for a factory named `app`.
pub fn with_component(body: &str, grant: &str) -> World {
    named(misbehaving::world(body, grant))
}

pub fn note() -> World {
    project(NOTE, "write: ['.']")
}

pub fn gated() -> World {
    project(GATED, "exec: ['sh'], write: ['.']")
}

/// The policy that [`gated`] needs.
pub fn shell_policy() -> Value {
    json!({ "grants": { "write": ["."], "exec": ["sh"] } })
}

/// A tar archive of all the project's files, with a copy of `dev.ub` for each other stack that tests name.
pub fn archive(project: &World) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    let mut files = project.files("");
    for stack in ["one", "two", "three"] {
        files.insert(format!("{stack}.ub"), files["dev.ub"].clone());
    }
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Where the site keeps a file of `app`, which `path` names as `TENANT/STACK/NAME`.
pub fn stack_file(path: &str) -> String {
    format!("data/files/{}", path.replacen('/', "/app/", 1))
}

/// The apply of [`gated`] by the tenant `red`, once it has reached the gate.
pub struct Gate {
    pub bundle: String,
    pub plan: String,
    pub apply: String,
}

impl Gate {
    #[track_caller]
    pub fn reach(server: &Server, stack: &str) -> Self {
        let api = server.api("red");
        let bundle = api.upload(&archive(&gated()));
        let plan = api.plan(stack, &bundle);
        let apply = api.start_apply(&plan);
        await_gate(&server.site, &api, stack, &apply);
        Self { bundle, plan, apply }
    }
}

#[track_caller]
pub fn await_gate(site: &World, api: &Api, stack: &str, apply: &str) {
    eventually("the gate", || {
        let run = api.run(apply);
        assert!(run.get("finished-at").is_none(), "{run}");
        (passes(site, stack) > 0).then_some(())
    });
}

/// How many times the gate of one of `red`'s stacks has started.
pub fn passes(site: &World, stack: &str) -> usize {
    let started = site.path(&stack_file(&format!("red/{stack}/started")));
    std::fs::read_to_string(started).unwrap_or_default().lines().count()
}

pub fn open_gate(site: &World, stack: &str) {
    site.write(&stack_file(&format!("red/{stack}/open")), "");
}

pub fn went_past_gate(site: &World, stack: &str) -> bool {
    site.path(&stack_file(&format!("red/{stack}/after"))).exists()
}
