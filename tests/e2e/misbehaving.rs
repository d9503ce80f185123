//! A provider that misbehaves fails its own step, and leaves the other steps and the state whole.

use crate::harness::{LOCAL_STATE, World, component};

/// A factory that imports the misbehaving provider as `bad`, with `grant`, beside `gabion:std`.
pub fn world(body: &str, grant: &str) -> World {
    let world = World::empty();
    world.write("bad.wasm", component("misbehaving"));
    set_body(&world, body);
    let grants =
        format!("grants: {{ 'gabion:std': {{ write: ['good'] }}, './bad.wasm': {{ {grant} }} }}");
    world.write(
        "dev.ub",
        format!("stack: {{\n{grants}\n{LOCAL_STATE}\nencryption: key-file {{}}\n}}\n"),
    );
    world
}

pub fn set_body(world: &World, body: &str) {
    let imports = "imports: { std: 'gabion:std', bad: './bad.wasm' }";
    world.write("factory.ub", format!("factory: {{\n{imports}\n{body}\n}}\n"));
}

/// The culprit, a step that needs it, and two that do not: one of its own provider and one of another.
fn among_others(fields: &str) -> String {
    format!(
        "resources: {{
           culprit: bad.attempt {{ {fields} }}
           dependent: std.fs-file {{ path: 'good/dependent', content: resource.culprit.result }}
           neighbour: bad.attempt {{ operation: 'echo', text: 'well' }}
           other: std.fs-file {{ path: 'good/other', content: resource.neighbour.result }}
         }}"
    )
}

#[track_caller]
fn fails_alone(fields: &str, grant: &str, messages: &[&str]) {
    let world = world(&among_others(fields), grant);
    // One at a time, the culprit goes first, so the others run in a host that has seen it.
    let mut run = world.fails("up --yes --parallelism 1");
    for message in ["error: resource.culprit: ", "'./bad.wasm'"].iter().chain(messages) {
        run = run.says(message);
    }
    run.says("2 steps done, 1 failed, 1 skipped");
    assert_eq!(world.names("good"), ["other"]);
    assert_eq!(world.read("good/other"), "well");
    world.ok("state list").says("resource.neighbour").says("resource.other");

    set_body(&world, &among_others("operation: 'echo', text: 'mended'"));
    world.ok("up --yes").says("Plan: 2 to create, 0 to update, 0 to replace, 0 to destroy");
    assert_eq!(world.read("good/dependent"), "mended");
    world.ok("plan").says("No changes.");
}

#[test]
fn an_endless_loop() {
    fails_alone("@timeout: '1s', operation: 'loop'", "", &["1s", "raise the node's @timeout"]);
}

#[test]
fn an_endless_sleep() {
    fails_alone("@timeout: '1s', operation: 'sleep'", "", &["1s", "raise the node's @timeout"]);
}

#[test]
fn a_memory_hog() {
    let remedy = "grants: { './bad.wasm': { memory: '512MiB' } }";
    fails_alone("operation: 'hog-memory'", "", &["more than its `memory` grant of 256MiB", remedy]);
    let world = world(&among_others("operation: 'hog-memory'"), "");
    world.fails("up --yes").never_says("author");
}

#[test]
fn a_stack_overflow() {
    fails_alone("operation: 'overflow-stack'", "", &["crashed in `create`: stack overflow"]);
}

#[test]
fn a_panic() {
    let messages = ["crashed in `create`: panicked at ", "out of cheese"];
    fails_alone("operation: 'panic', text: 'out of cheese'", "", &messages);
}

#[test]
fn an_oversized_reply() {
    fails_alone("operation: 'huge-reply'", "memory: '1GiB'", &["too much data is being copied"]);
}

#[test]
fn an_ill_typed_reply() {
    fails_alone("operation: 'ill-typed'", "", &["its reply breaks its own schema", "result"]);
}

#[test]
fn a_flooded_log_is_cut_and_the_run_goes_on() {
    let world = world(&among_others("operation: 'flood-log'"), "");
    let run = world.ok("up --yes").says("bytes of the log were left out]");
    assert!(run.stderr.len() < 80 << 10, "{} bytes", run.stderr.len());
    assert_eq!(world.names("good"), ["dependent", "other"]);
    world.ok("plan").says("No changes.");
}

#[test]
fn a_secret_and_an_escape_sequence_do_not_get_out_through_a_log_or_a_panic() {
    let body = "inputs: { text: { type: string }, word: { type: string } }
        resources: {
          logs: bad.attempt { operation: 'log', secret: input.word }
          panics: bad.attempt { operation: 'panic', secret: input.word }
          clears: bad.attempt { operation: 'panic', text: input.text }
        }";
    (world(body, "").fails("up --yes --input word=hunter-two --input text=\u{1b}[2J"))
        .says("resource.logs| <sensitive>")
        .says("2 failed")
        .never_says("hunter-two")
        .never_says("\u{1b}");
}

#[test]
fn a_crash_in_an_update_or_a_delete_keeps_the_object_in_state() {
    let object = |fields| format!("resources: {{ kept: bad.attempt {{ {fields} }} }}");
    let world = world(&object("operation: 'panic', during: 'delete'"), "");
    world.ok("up --yes");
    world.fails("destroy --yes").says("crashed in `delete`");
    world.ok("state list").says("resource.kept");

    set_body(&world, &object("operation: 'panic', during: 'update'"));
    world.fails("up --yes").says("crashed in `update`");
    world.ok("state list").says("resource.kept");

    set_body(&world, &object("operation: 'echo'"));
    world.ok("up --yes").says("0 to create, 1 to update");
    world.ok("destroy --yes");
    world.ok("state list").never_says("resource.kept");
}

#[test]
fn what_is_no_provider_is_refused_at_its_import_and_nothing_changes() {
    let world = world(&among_others("operation: 'echo'"), "");
    world.ok("up --yes");
    let before = (world.files(".gabion"), world.files("good"));

    // A name of the same length leaves the component valid.
    let contract = regex::bytes::Regex::new(r"(gabion:provider/[a-z-]+)@1\.").unwrap();
    let newer = contract.replace_all(&component("minimal"), &b"$1@2."[..]).into_owned();
    for (bytes, reason) in [
        (&newer[..], "it was built for version 2.1.0 of the provider contract"),
        (b"\0asm\x01\0\0\0", "it is a core WebAssembly module, not a component"),
        (b"<html>Not found</html>", "it is not a WebAssembly file"),
        (b"", "it is not a WebAssembly file"),
    ] {
        world.write("bad.wasm", bytes);
        for command in ["check", "up --yes", "destroy --yes"] {
            world.fails(command).says("'./bad.wasm'").says(reason).says("factory.ub:2:");
        }
        world.ok("state list").says("resource.culprit");
        assert_eq!((world.files(".gabion"), world.files("good")), before);
    }
    world.write("bad.wasm", component("misbehaving"));
    world.ok("plan").says("No changes.");
}

#[test]
fn a_reply_with_a_number_that_would_be_rounded_is_refused() {
    let reply = r#"operation: 'ill-typed', text: '{"result": "", "id": 17000000000000000123}'"#;
    let world = world(&format!("data-sources: {{ it: bad.attempt {{ {reply} }} }}"), "");
    world.fails("plan").says("more digits than 64 bits hold");
}
