//! What `--ui` serves. `web-demo/tests/live.test.js` tests the page that shows it.

mod access;
mod browser;
mod content;
mod lifetime;

use std::process::Child;

use self::browser::Site;
use crate::harness::World;

/// An action that runs until the file `open` exists or the project is gone.
const GATE: &str = "gate: std.exec-command {
    argv: ['sh', '-c', 'touch started; while [ -e factory.ub ] && [ ! -e open ]; do sleep 0.02; done']
}";
const GRANT: &str = "exec: ['sh'], write: ['out']";

/// `first`, then the gate, then `last`.
fn gated() -> World {
    let gate = GATE.replace("argv:", "@depends-on: [resource.first], argv:");
    let body = format!(
        "actions: {{ {gate} }}
        resources: {{
          first: std.random-id {{ byte-length: 4 }}
          last: std.random-id {{ @depends-on: [action.gate], @for-each: ['a', 'b'], byte-length: 4 }}
        }}"
    );
    World::with(&body, GRANT)
}

fn at_the_gate(world: &World, arguments: &str) -> (Child, Site) {
    let mut child = world.start(arguments);
    let site = Site::announced_on(child.stderr.as_mut().unwrap());
    world.await_file(&mut child, "started");
    (child, site)
}
