//! The editor's words are those that the checker takes.

use std::collections::BTreeSet;

use super::client::Client;
use super::completion::labels;
use crate::harness::World;

#[test]
fn completion_offers_the_very_words_that_a_fault_lists() {
    let world = World::with("", "");
    let mut client = Client::start(&world);
    let factory = |inside: &str| {
        ("factory.ub", format!("factory: {{ imports: {{ std: 'gabion:std' }} {inside} }}"))
    };
    let stack = |inside: &str| {
        let state = if inside.contains("state:") { "" } else { "state: local { path: 's' }" };
        let key = if inside.contains("encryption:") { "" } else { "encryption: noop {}" };
        ("dev.ub", format!("stack: {{ {inside}\n{state}\n{key} }}"))
    };
    let aws = |inside: &str| {
        stack(&format!(
            "factory: {{ name: 'n' }}, state: s3 {{ bucket: 'b', aws: {{ {inside} }} }}"
        ))
    };
    let lists =
        regex::Regex::new(r"(?m)(?:choose from|are|expected one of|expected) (.*)$").unwrap();
    // Each place, and the words that are not offered since they stand there already.
    for ((path, text), given) in [
        (factory("¦qqqq: 1"), "imports"),
        (factory("inputs: { a: { type: string, ¦qqqq: 1 } }"), "type"),
        (factory("inputs: { a: { type: ¦qqqq } }"), ""),
        (factory("outputs: { a: { value: 1, ¦qqqq: 1 } }"), "value"),
        (factory("state-moves: [{ ¦qqqq: 1 }]"), ""),
        (factory("constraints: [{ kind: ¦qqqq }]"), ""),
        (("project.ub", "project: { ¦qqqq: 1 }".into()), ""),
        (("lib.ub", "a: ¦qqqq {}".into()), ""),
        (stack("¦qqqq: 1"), "state encryption"),
        (stack("factory: { ¦qqqq: 1 }"), ""),
        (stack("factory: { pin: { ¦qqqq: 1 } }"), ""),
        (stack("factory: { pin: { supported-versions: [{ ¦qqqq: 1 }] } }"), ""),
        (stack("upstream: { a: { ¦qqqq: 1 } }"), ""),
        (stack("state: ¦qqqq {}"), ""),
        (stack("state: local { ¦qqqq: 1 }"), ""),
        (stack("state: s3 { ¦qqqq: 1 }"), ""),
        (stack("encryption: ¦qqqq {}"), ""),
        (stack("encryption: kms { ¦qqqq: 1 }"), ""),
        (stack("encryption: env-key { ¦qqqq: 1 }"), ""),
        (stack("encryption: key-file { ¦qqqq: 1 }"), ""),
        (stack("grants: { 'gabion:std': { ¦qqqq: 1 } }"), ""),
        (stack("grants: { 'gabion:std': { aws: { services: ['s3'], ¦qqqq: 1 } } }"), "services"),
        (aws("¦qqqq: 1"), ""),
        (aws("endpoints: { ¦qqqq: 1 }"), ""),
        (aws("assume-role: { ¦qqqq: 1 }"), ""),
        (aws("assume-role-with-web-identity: { ¦qqqq: 1 }"), ""),
    ] {
        let faults = client.check(path, &text.replace('¦', ""));

        let listed = faults
            .iter()
            .find_map(|it| lists.captures(it))
            .unwrap_or_else(|| panic!("{text}: {faults:?}"));
        let listed = listed[1].split([',', ' ', '`']).filter(|it| !["", "or"].contains(it));
        let cursor = client.marked(path, &text);
        let offered = labels(&mut client, cursor);
        let offered = offered.iter().map(|it| &**it).chain(given.split_whitespace());
        assert_eq!(BTreeSet::from_iter(offered), BTreeSet::from_iter(listed), "{text}");
        client.close(path);
    }
}

#[test]
fn every_meta_key_is_offered_where_it_is_taken() {
    let world = World::empty();
    let mut client = Client::start(&world);
    for category in gabion_lang::Category::ALL {
        let cursor = client
            .marked("factory.ub", &format!("factory: {{ {}: {{ a: b.c {{ ¦", category.block()));
        assert_eq!(labels(&mut client, cursor), gabion_lang::body::meta_keys(category));
    }
}
