//! The commands that change state.

use std::fs;

use gabion_lang::Digest;
use serde_json::{Value, json};

use crate::harness::{WRITE_OUT, World};
use crate::misbehaving;

const SITE: &str = "inputs: { word: { type: string, @sensitive: true, default: 'hunter-two' } }
resources: {
  id: std.random-id { byte-length: 4 }
  page: std.fs-file { @for-each: { a: 1 }, path: 'out/a', content: resource.id.hex + input.word }
}
outputs: { id: { value: resource.id.hex } }";

fn applied() -> World {
    let world = World::with(SITE, WRITE_OUT);
    world.ok("up --yes");
    world
}

fn result(world: &World, command: &str) -> Value {
    world.ok(&format!("{command} --format json")).json().remove(0)
}

fn pulled(world: &World) -> Value {
    serde_json::from_str(&world.ok("state pull").stdout).unwrap()
}

#[test]
fn move_checks_its_destination_and_keeps_the_order() {
    let world = applied();
    world.fails("state move resource.id resource.seed").says("does not declare");
    world.edit("factory.ub", "  id: std", "  seed: std");
    world.edit("factory.ub", "resource.id", "resource.seed");
    for (arguments, message) in [
        ("resource.idd resource.seed", "did you mean `resource.id`?"),
        ("resource.page resource.seed", "such as resource.page['a']"),
        ("resource.id resource.id", "there already"),
        ("resource.id resource.page['b']", "it is the resource `random-id`"),
    ] {
        world.fails(&format!("state move {arguments}")).says(message);
    }
    let moved = result(&world, "state move resource.id resource.seed");
    assert_eq!(
        (&moved["kind"], &moved["moved"], &moved["to"]),
        (&json!("state-move-result"), &json!(1), &json!("resource.seed"))
    );
    world.ok("state show resource.page['a']").says("depends-on: resource.seed");
    world.ok("plan").says("No changes.");
}

#[test]
fn remove_forgets_one_entry_and_needs_no_source() {
    let world = applied();
    world.write("factory.ub", "broken");
    world.ok("state remove resource.page['a']").says("nothing was destroyed");
    world.fails("state remove resource.page['a']").says("state has no");
    assert_eq!(
        (world.ok("state list").stdout, world.names("out")),
        ("resource.id\n".into(), vec!["a".into()])
    );
    World::with(SITE, "").fails("state remove resource.id").says("there is no state");
}

#[test]
fn a_pulled_state_is_pushed_whole_to_an_empty_store_and_otherwise_only_onto_its_ancestor() {
    let world = applied();
    let first = pulled(&world);
    world.write("first.json", first.to_string());
    fs::remove_dir_all(world.path(".gabion")).unwrap();
    world.ok("state push first.json").says("Pushed 2 entries.");
    let second = pulled(&world);
    for field in ["entries", "outputs", "lineage", "factory"] {
        assert_eq!(first[field], second[field]);
    }
    world.ok("plan").says("No changes.");

    let mut edited = second;
    edited["entries"][0]["protected"] = true.into();
    world.write("edited.json", edited.to_string());
    world.ok("state push edited.json");
    world.fails("plan --destroy").says("protected");
    world.fails("state push first.json").says("does not descend").says("--force");
    world.ok("state push first.json --force");
    world.ok("plan --destroy").never_says("hunter-two");
}

#[test]
fn a_faulty_file_is_not_pushed() {
    let world = applied();
    let (good, stored) = (pulled(&world), world.files(".gabion"));
    for (pointer, value, message) in [
        ("/format-version", json!(4), "format version 4"),
        ("/entries/0/address", json!("resource.page['a']"), "two entries"),
        ("/entries/0/address", json!("page"), "entry 1: its `address` is malformed"),
        ("/entries/0/category", json!("action"), "`category` does not fit"),
        ("/entries/0/entry-kind", json!("action"), "`entry-kind` does not fit"),
        ("/entries/1/binding", json!(null), "entry 2: it has no `binding`"),
        ("/entries/1/binding/library-path", json!("github.com/a/b"), "no provider for"),
        ("/entries/1/inputs", json!("hunter-two"), "`inputs` is not an object"),
    ] {
        let mut bad = good.clone();
        *bad.pointer_mut(pointer).unwrap() = value;
        world.write("bad.json", bad.to_string());
        world.fails("state push bad.json --force").says(message).never_says("hunter-two");
    }
    world.write("bad.json", good.to_string().replace("sensitive-inputs", "sensitive-input"));
    world.fails("state push bad.json").says("unknown member `sensitive-input`");
    world.fails("state push .gabion/state/factory/dev/current").says("sealed file");
    world.fails("state push dev.ub").says("no JSON object");
    assert_eq!(world.files(".gabion"), stored);
}

#[test]
fn unobins_state_is_pushed_and_plans_nothing() {
    const STD: &str = "github.com/cloudboss/unobin-library-std";
    let body = "inputs: { word: { type: string, @sensitive: true, default: 'hunter-two' } }
        resources: { file: std.fs-file { path: 'out/a', content: input.word } }
        actions: { once: std.exec-command { argv: ['echo', 'a<b'] } }
        outputs: { word: { value: input.word }, size: { value: @core.length(resource.file.path) * 2 } }";
    let world = World::with(body, WRITE_OUT);
    world.edit("factory.ub", "gabion:std", STD);
    world.write("out/a", "hunter-two");
    fs::set_permissions(world.path("out/a"), std::os::unix::fs::PermissionsExt::from_mode(0o644))
        .unwrap();
    let binding = |kind| json!({ "alias": "std", "library-path": STD, "kind": kind });
    let hashed = format!(
        r#"{{"binding":{{"alias":"std","library-path":"{STD}","kind":"exec-command"}},"value":{{"argv":["echo","a\u003cb"]}}}}"#
    );
    let document = json!({
        "format-version": 1,
        "factory": { "name": "app", "version": "v1.0.0", "content-revision": "69d40702e919" },
        "stack": "dev", "generated-at": "2026-08-10T12:00:00.626778124Z",
        "entries": [
            { "address": "resource.file", "entry-kind": "leaf", "category": "resource",
              "binding": binding("fs-file"), "schema-version": 1, "sensitive-inputs": ["content"],
              "inputs": { "content": "hunter-two", "mode": 420, "path": "out/a" },
              "outputs": { "sha256": Digest::of("hunter-two"), "size": 10 } },
            { "address": "action.once", "entry-kind": "action", "category": "action",
              "binding": binding("exec-command"), "trigger-hash": Digest::of(hashed),
              "inputs": { "argv": ["echo", "a<b"] },
              "outputs": { "stdout": "a<b\n", "stderr": "", "exit-code": 0, "duration": 3e12 } },
        ],
        "outputs": { "word": "hunter-two", "size": 10 },
    });
    world.write("unobin.json", document.to_string());
    world.ok("state push unobin.json");
    assert_eq!(world.ok("output").stdout, "size: <sensitive>\nword: <sensitive>\n");
    world.ok("state show action.once").says("duration: 3000000000000\n");
    world.ok("up --yes").says("No changes.");
    assert_eq!(world.ok("output").stdout, "size: 10\nword: <sensitive>\n");
    world.ok("destroy --yes");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn snapshots_are_listed_restored_and_collected() {
    let world = applied();
    let (first, id) =
        (pulled(&world)["revision"].as_str().unwrap().to_owned(), world.ok("output id").stdout);
    world.ok("up --yes --replace resource.id");
    let listed = result(&world, "state snapshots list");
    assert_eq!(
        (&listed["snapshots"][0]["revision"], &listed["snapshots"][1]["revision"]),
        (&listed["current"], &json!(first))
    );

    world.fails("state restore 0000aaaa").says("has no snapshot");
    world.ok(&format!("state restore {}", &first[..8])).says("2 entries");
    assert_eq!(world.ok("output id").stdout, id);
    world.ok("plan").says("Drift detected");

    let collected = result(&world, "state snapshots gc --keep 2");
    assert_eq!((&collected["deleted"], &collected["kept"]), (&json!(1), &json!(2)));
    world.fails(&format!("state pull {first}"));
    world.ok("state snapshots gc --keep 0").says("kept 1");
    assert_eq!(world.ok("output id").stdout, id);
    world.ok("state verify");
}

#[test]
fn rekey_keeps_revisions_and_leaves_nothing_for_the_old_key() {
    const KEY: &str = "../home/.config/gabion/state.key";
    let world = applied();
    world.ok("up --yes --replace resource.id");
    let (listed, state) = (world.ok("state snapshots list").stdout, pulled(&world));
    let check = || {
        assert_eq!(
            (world.ok("state snapshots list").never_says("warning").stdout, pulled(&world)),
            (listed.clone(), state.clone())
        )
    };

    world.edit("dev.ub", "key-file {}", "noop {}");
    world.fails("plan").says("gabion state rekey");
    let stored = world.files(".gabion/state").keys().filter(|it| !it.ends_with("lock")).count();
    world.ok("state rekey").says(&format!("Resealed {stored} files"));
    check();
    world.edit("dev.ub", "noop {}", "key-file { path: 'own.key' }");
    world.ok("state rekey").says("Made the key");
    world.ok("state rekey").says("is under the key");
    check();
    assert!(
        world
            .files(".gabion")
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("noop"))
    );

    // The new key takes the place of the old.
    fs::rename(world.path("own.key"), world.path("old.key")).unwrap();
    world.fails("state rekey").says("own.key does not exist");
    fs::copy(world.path(KEY), world.path("own.key")).unwrap();
    world.fails("state rekey").says("--from");
    world.ok("state rekey --from key-file{path:'old.key'}");
    fs::remove_file(world.path("old.key")).unwrap();
    check();
}

#[test]
fn rebind_follows_a_component_without_replacing_or_running_anything() {
    let world = misbehaving::world(
        "resources: { a: bad.attempt { operation: 'echo' } }\nactions: { b: bad.attempt { operation: 'echo' } }",
        "",
    );
    world.ok("up --yes");
    fs::rename(world.path("bad.wasm"), world.path("new.wasm")).unwrap();
    ["factory.ub", "dev.ub"].iter().for_each(|file| world.edit(file, "bad.wasm", "new.wasm"));
    world.fails("plan").says("gabion state rebind ./bad.wasm ./new.wasm");
    world.fails("state rebind ./bad.wasm ./neww.wasm").says("cannot rebind");
    world.fails("state rebind ./badd.wasm ./new.wasm").says("did you mean `./bad.wasm`?");
    world.ok("state rebind bad.wasm new.wasm").says("Rebound 2 entries");
    world.ok("plan").says("No changes.");
}

#[test]
fn rebind_follows_the_stack_file_once_the_old_one_is_gone() {
    let world = applied();
    world.write("stacks/dev.ub", world.read("dev.ub"));
    world.fails("plan -c stacks/dev.ub").says("gabion state rebind");
    world.fails("state rebind -c stacks/dev.ub").says("still there");
    fs::remove_file(world.path("dev.ub")).unwrap();
    world.ok("state rebind -c stacks/dev.ub").says("now belongs to stacks/dev.ub");
    world.ok("plan -c stacks/dev.ub").says("No changes.");
}
