//! No request at any offset of any prefix of the examples ends the server, or names a place outside its file.
//!
//! `GABION_PREFIXES=all` tries every prefix, and not a seeded sample.

use serde_json::{Value, json};

use super::client::Client;
use super::sample;
use crate::harness::{World, repository};

const METHODS: [&str; 10] = [
    "signatureHelp",
    "completion",
    "hover",
    "definition",
    "references",
    "documentSymbol",
    "formatting",
    "codeAction",
    "prepareRename",
    "rename",
];

/// Each range in `value` must lie between characters of its file.
fn check_ranges(client: &Client<'_>, path: &str, value: &Value) {
    let named = value["uri"].as_str().map(|it| client.name(it));
    let path = named.as_deref().unwrap_or(path);
    match value {
        Value::Object(_) if value["start"].is_object() => _ = client.under(path, value),
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| match key.starts_with("file:") {
                true => _ = client.edited(&client.name(key), member),
                false => check_ranges(client, path, member),
            })
        }
        Value::Array(items) => items.iter().take(30).for_each(|it| check_ranges(client, path, it)),
        _ => {}
    }
}

fn cut_everywhere(world: &World) {
    let (mut client, mut random) = (Client::start(world), fastrand::Rng::with_seed(21));
    let sources = Vec::from_iter(world.names("").into_iter().filter(|it| it.ends_with(".ub")));
    assert!(!sources.is_empty());
    for path in sources {
        let whole = world.read(&path);
        let mut ends = Vec::from_iter(whole.char_indices().map(|(at, _)| at));
        if std::env::var_os("GABION_PREFIXES").is_none() {
            ends = random.choose_multiple(ends, 20);
        }
        for end in ends.into_iter().chain([whole.len()]) {
            let text = &whole[..end];
            client.check(&path, text);
            for offset in [end, random.usize(..=end), random.usize(..=end)] {
                let mut cursor = client.cursor(&path, text.floor_char_boundary(offset));
                cursor["newName"] = json!("renamed");
                for method in METHODS {
                    match client.request(&format!("textDocument/{method}"), cursor.clone()) {
                        Ok(answer) => check_ranges(&client, &path, &answer),
                        Err(refusal) => assert!(method.ends_with("ename"), "{}", refusal.message),
                    }
                }
            }
        }
        client.close(&path);
    }
}

#[test]
fn in_a_project_with_text_beyond_ascii() {
    cut_everywhere(&sample());
}

#[test]
fn in_text_that_is_no_source() {
    let (world, mut random) = (World::empty(), fastrand::Rng::with_seed(21));
    let pieces = Vec::from_iter(
        "é|😀|for |x|in |:|{|}|[|]|(|)|'|'''|$'|{{|}}|\\|\n|\n  | |.|?.|,|#|@|if |\"".split('|'),
    );
    world.write("factory.ub", "");
    for number in 0..8 {
        let text = String::from_iter((0..60).map(|_| pieces[random.usize(..pieces.len())]));
        world.write(&format!("{number}.ub"), format!("é for x: {text}"));
    }
    cut_everywhere(&world);
}

#[test]
fn in_the_examples() {
    for directory in ["examples", "web-demo/examples"] {
        let world = World::empty();
        for (path, bytes) in world.files(repository().join(directory).to_str().unwrap()) {
            world.write(&path, bytes);
        }
        cut_everywhere(&world);
    }
}
