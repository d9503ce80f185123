//! The Rust example provider, as a component, against its service on loopback.

#[path = "../../guest-providers/examples/rest/src/service.rs"]
mod service;

use serde_json::{Value, json};

use self::service::{Service, TOKEN};
use crate::harness::{LOCAL_STATE, World, component};

fn world(url: &str) -> World {
    let world = World::empty();
    world.write("notes.wasm", component("rest"));
    world.write(
        "factory.ub",
        format!(
            "factory: {{
               imports: {{ notes: './notes.wasm' }}
               library-configs: {{ notes: {{ url: '{url}', token: '{TOKEN}' }} }}
               resources: {{ todo: notes.note {{ board: 'home', text: 'milk' }} }}
             }}"
        ),
    );
    let grants = format!("grants: {{ './notes.wasm': {{ net: ['{url}'] }} }}");
    let stack = format!("stack: {{\n{grants}\n{LOCAL_STATE}\nencryption: key-file {{}}\n}}\n");
    world.write("dev.ub", stack);
    world
}

#[test]
fn a_note_is_created_repaired_updated_replaced_and_destroyed() {
    let service = Service::start();
    let world = world(&service.url);
    let notes = || service.store().notes.values().cloned().collect::<Value>();
    let up = || world.ok("up -c dev.ub --yes").never_says(TOKEN);

    up();
    let created = json!([{"id": "n1", "board": "home", "text": "milk", "priority": null}]);
    assert_eq!(notes(), created);
    world.ok("plan -c dev.ub --detailed-exitcode");

    service.store().notes.get_mut("n1").unwrap()["text"] = "beer".into();
    world.run("plan -c dev.ub --detailed-exitcode").exits(2).says("beer");
    up();
    assert_eq!(notes(), created);

    world.edit("factory.ub", "'milk'", "'eggs', priority: 2");
    up();
    assert_eq!(notes(), json!([{"id": "n1", "board": "home", "text": "eggs", "priority": 2}]));

    world.edit("factory.ub", "'home'", "'work'");
    up().says("replace");
    assert_eq!(notes(), json!([{"id": "n2", "board": "work", "text": "eggs", "priority": 2}]));

    world.ok("destroy -c dev.ub --yes");
    assert_eq!(notes(), json!([]));
}

#[test]
fn a_bound_from_the_derive_stops_the_plan() {
    let service = Service::start();
    let world = world(&service.url);
    world.edit("factory.ub", "'milk'", "'milk', priority: 6");
    world.fails("plan -c dev.ub").says("`priority` must be at most 5");
}
