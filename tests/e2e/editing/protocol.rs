use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::client::Client;
use super::{FACTORY, sample};

#[test]
fn it_ends_when_it_is_told_to_or_the_editor_has_gone() {
    let world = sample();
    let mut client = Client::start(&world);
    assert_eq!(client.request("shutdown", Value::Null).unwrap(), Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.child.wait().unwrap().code(), Some(0));

    let mut client = Client::start(&world);
    client.notify("exit", Value::Null);
    assert_eq!(client.child.wait().unwrap().code(), Some(1));
    // Waiting closes its input.
    assert_eq!(Client::start(&world).child.wait().unwrap().code(), Some(0));

    let mut child = world.command("lsp").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"hello\n").unwrap();
    world.finish(child).exits(1).says("cannot talk to the editor");
}

#[test]
fn odd_messages_get_an_answer_and_leave_it_running() {
    let world = sample();
    let mut client = Client::start(&world);
    assert_eq!(client.request("textDocument/other", json!({})).unwrap_err().code, -32601);
    assert_eq!(client.request("textDocument/hover", json!({ "a": 1 })).unwrap_err().code, -32602);
    client.notify("textDocument/didOpen", json!(1));
    client.notify("$/cancelRequest", json!({ "id": 1 }));
    for uri in ["untitled:Untitled-1", "file:///", &client.uri("absent.ub"), &client.uri("site")] {
        assert_eq!(
            client.ask("completion", json!({ "textDocument": { "uri": uri } })),
            Value::Null
        );
    }
    for (line, character) in [(u32::MAX, u32::MAX), (0, 999), (3, 30)] {
        let mut cursor = client.cursor("factory.ub", 0);
        cursor["position"] = json!({ "line": line, "character": character });
        assert!(client.ask("completion", cursor)["items"].is_array());
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let world = sample();
    world.edit("site/page.ub", "\n", "\r");
    let mut client = Client::start(&world);
    let location = client.ask("definition", client.at("factory.ub", "home.¦path"));
    assert_eq!(location["range"]["start"], json!({ "line": 11, "character": 13 }));
}

#[test]
fn paths_with_spaces_and_links_stay_as_the_editor_spells_them() {
    let world = sample();
    std::fs::create_dir(world.path("dépôt 1")).unwrap();
    std::os::unix::fs::symlink(world.path(""), world.path("dépôt 1/link")).unwrap();
    let (mut client, path) = (Client::start(&world), "dépôt 1/link/factory.ub");
    assert_eq!(client.check(path, &FACTORY.replace("home.path", "home.none")).len(), 1);
    let location = client.ask("definition", client.at(path, "site.¦page"));
    assert_eq!(client.place(&location), "dépôt 1/link/site/page.ub:1 page");
}
