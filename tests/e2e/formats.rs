//! What earlier versions stored must open. The samples in `tests/fixtures` are never changed.

use std::fs;

use serde_json::Value;

use crate::harness::{World, repository};

/// A copy of each sample whose directory's name starts with `prefix`.
pub fn samples(prefix: &str) -> Vec<World> {
    let entries = fs::read_dir(repository().join("tests/fixtures")).unwrap().map(Result::unwrap);
    let chosen = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let copy = |entry: fs::DirEntry| {
        let world = World::empty();
        let files = world.files(entry.path().to_str().unwrap());
        files.iter().for_each(|(name, bytes)| world.write(name, bytes));
        world
    };
    let samples: Vec<_> = chosen.map(copy).collect();
    assert!(!samples.is_empty());
    samples
}

/// Later versions may add members, and must keep those that there were.
#[track_caller]
pub fn assert_holds(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().for_each(|(key, value)| assert_holds(&found[key], value));
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).for_each(|(found, expected)| assert_holds(found, expected));
        }
        _ => assert_eq!(found, expected),
    }
}

/// Each sample is a project with snapshots, a journal with open intents, a plan, and what they held.
#[test]
fn stored_state_and_plans_open_whole() {
    for world in samples("format-") {
        let json = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        world.ok("state verify");
        let mut pulled = json(&world.read("pulled.json"));
        pulled.as_object_mut().unwrap().remove("format-version");
        assert_holds(&json(&world.ok("state pull").stdout), &pulled);
        assert_holds(
            &json(&world.ok("show saved.plan --format json --reveal").stdout),
            &json(&world.read("shown.json")),
        );

        world.ok("up --yes").says("the action was cut off").never_says("resource.id\n");
        world.ok("plan").says("No changes.");
        world.ok("state push pulled.json --force");
        assert_holds(
            &json(&world.ok("state pull").stdout)["intents"],
            &json(&world.read("pulled.json"))["intents"],
        );
    }
}
