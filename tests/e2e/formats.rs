//! What earlier versions stored must open. The samples in `tests/fixtures` are never changed.

use std::fs;

use serde_json::Value;

use crate::harness::{World, repository};

/// Each sample is a project with snapshots, a journal with open intents, a plan, and what they held.
fn samples() -> Vec<World> {
    let directories =
        fs::read_dir(repository().join("tests/fixtures")).unwrap().map(|it| it.unwrap().path());
    let copy = |directory: std::path::PathBuf| {
        let world = World::empty();
        world
            .files(directory.to_str().unwrap())
            .iter()
            .for_each(|(name, bytes)| world.write(name, bytes));
        world
    };
    let samples: Vec<_> = directories.filter(|path| path.is_dir()).map(copy).collect();
    assert!(!samples.is_empty());
    samples
}

/// Later versions may add members, and must keep those that there were.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value) {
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

#[test]
fn stored_state_and_plans_open_whole() {
    for world in samples() {
        let json = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        world.ok("state verify");
        assert_holds(&json(&world.ok("state pull").stdout), &json(&world.read("pulled.json")));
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
