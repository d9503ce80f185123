//! One secret, sent every way that a value can travel, and looked for in all that Gabion prints or stores.

use crate::harness::{LOCAL_STATE, World};
use crate::misbehaving;

const CANARY: &str = "canary-5e6f";

const LIBRARY: &str = "vault: resource {
  inputs: { settings: { type: object({ password: string, port: integer }) } }
  imports: { std: 'gabion:std' }
  resources: { inner: std.fs-file { path: 'out/inner.txt', content: input.settings.password } }
  outputs: { echo: { value: resource.inner.content }, whole: { value: resource.inner } }
}";

const FACTORY: &str = "factory: {
  inputs: {
    secret: { type: string, @sensitive: true, max-length: 30 }
    login: { type: object({ user: string, password: string }), @sensitive: true }
  }
  imports: { std: 'gabion:std', bad: './bad.wasm', lib: './lib' }
  locals: {
    both: { open: 'open', shut: input.secret }
    pairs: { for n in [1] : 'a' => 'b' }
    by-secret: { for n in [1] : input.secret => resource.echoed.id }
  }
  resources: {
    direct: std.fs-file { path: 'out/direct.txt', content: input.secret }
    read-back: std.fs-file { path: 'out/read-back.txt', content: resource.direct.content }
    each: std.fs-file { @for-each: local.both, path: $'out/{{ @each.key }}.txt', content: @each.value }
    nested: std.fs-file { path: 'out/nested.txt', content: @core.to-json(input.login) }
    call: lib.vault { settings: { password: input.secret, port: 1 } }
    from-call: std.fs-file { path: 'out/from-call.txt', content: resource.call.echo }
    function: std.fs-file { path: 'out/function.txt', content: bad.perform('echo', input.secret) }
    printed: std.fs-file { path: 'out/printed.txt', content: action.print.stdout }
    echoed: std.random-id { byte-length: 1, prefix: input.secret, keepers: local.both }
    replaced: std.random-id { byte-length: 1, prefix: resource.echoed.hex }
    named: std.fs-file { path: $'out/{{ input.secret }}.txt', content: '' }
    logged: bad.attempt { operation: 'log', text: input.secret }
    # MORE
  }
  data-sources: {
    named: std.fs-file { path: resource.named.path }
    written: std.fs-file { path: resource.direct.path }
  }
  actions: {
    print: std.exec-command { argv: ['echo', input.secret] }
    variable: std.exec-command { argv: ['printenv', 'WORD'], environment: { WORD: input.secret } }
  }
  outputs: {
    node: { value: resource.direct }
    instances: { value: resource.each }
    call: { value: resource.call.whole }
    keyed: { value: { for name, text in local.both : text => name } }
    indexed: { value: local.by-secret[input.secret] }
    printed: { value: [action.print.stdout, action.variable.stdout] }
    echoed: { value: resource.echoed.b64-url }
    source: { value: [data-source.named, data-source.written] }
  }
}";

fn world() -> World {
    let world = misbehaving::world("", "");
    world.write("factory.ub", FACTORY);
    world.write("lib/library.ub", LIBRARY);
    let grants = "'gabion:std': { write: ['out'], exec: ['echo', 'printenv'], exec-env: ['WORD'] }";
    let inputs = format!("secret: '{CANARY}', login: {{ user: 'me', password: '{CANARY}' }}");
    world.write(
        "dev.ub",
        format!("stack: {{\nfactory: {{ inputs: {{ {inputs} }} }}\ngrants: {{ {grants} }}\n{LOCAL_STATE}\nencryption: key-file {{}}\n}}"),
    );
    world
}

/// Runs the command in both formats.
#[track_caller]
fn silent(world: &World, command: &str, code: i32) {
    for format in ["text", "json"] {
        world.run(&format!("{command} --format {format}")).exits(code).never_says(CANARY);
    }
}

#[track_caller]
fn plan_silently(world: &World, flags: &str) {
    silent(world, &format!("plan -o kept/plan {flags}"), 0);
    silent(world, "show kept/plan", 0);
    world.ok("show kept/plan --format yaml").never_says(CANARY);
}

/// Whether a file holds the canary, plainly or inside an envelope's base64.
fn is_stored(world: &World) -> bool {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let holds = |bytes: &[u8]| bytes.windows(CANARY.len()).any(|it| it == CANARY.as_bytes());
    let files = [".gabion", "kept", "../home"].map(|directory| world.files(directory));
    files.iter().flatten().any(|(name, bytes)| {
        let envelope: serde_json::Value = serde_json::from_slice(bytes).unwrap_or_default();
        let payload = envelope["ciphertext"].as_str().map(|it| BASE64_STANDARD.decode(it).unwrap());
        name.contains(CANARY) || holds(bytes) || payload.is_some_and(|it| holds(&it))
    })
}

#[test]
fn it_stays_hidden_through_create_drift_replace_and_destroy() {
    let world = world();
    world.write("kept/plan", "");
    plan_silently(&world, "");
    world.ok("apply kept/plan").never_says(CANARY).says("resource.logged| <sensitive>");
    assert_eq!(world.read("out/printed.txt"), format!("{CANARY}\n"));
    for command in
        ["output", "output keyed", "state list", "schema show", "print-graph", "up --yes"]
    {
        silent(&world, command, 0);
    }
    for address in world.ok("state list").stdout.lines() {
        silent(&world, &format!("state show {address}"), 0);
    }

    world.write("out/direct.txt", format!("{CANARY}\nand a long second line {}\n", "x".repeat(99)));
    plan_silently(&world, "");
    silent(&world, "refresh", 0);
    world.edit("dev.ub", CANARY, &format!("{CANARY}-new"));
    plan_silently(&world, "");
    world.ok("show kept/plan --reveal").says(CANARY);
    world.ok("apply kept/plan --format json").never_says(CANARY);

    world.ok("output --reveal").says(CANARY);
    world.ok("state show resource.direct --reveal").says(CANARY);
    world.ok("state pull").says(CANARY);
    plan_silently(&world, "--destroy");
    let (inputs, _) = FACTORY.split_once("imports:").unwrap();
    world.write("factory.ub", format!("{inputs}}}"));
    plan_silently(&world, "");
    world.ok("apply kept/plan").never_says(CANARY);
    assert!(!is_stored(&world) && world.names("out").is_empty());
}

#[test]
fn it_stays_out_of_errors() {
    for (node, says) in [
        ("bad.attempt { operation: 'fail', text: input.secret }", "could not create"),
        ("bad.attempt { operation: 'panic', text: input.secret }", "crashed"),
        (
            "bad.attempt { operation: 'ill-typed', text: @core.to-json({ for n in [1] : input.secret => n }) }",
            "breaks its own schema",
        ),
        ("bad.attempt { operation: input.secret }", "must be one of"),
        ("std.fs-file { path: $'{{ input.secret }}/a', content: '' }", "no grant"),
        ("std.fs-file { path: $'out/{{ input.secret }}/a', content: '' }", "create-directory"),
        ("std.fs-file { path: resource.named.path, content: '' }", "the same object"),
        (
            "std.fs-file { path: 'out/a', content: bad.perform('fail', input.secret) }",
            "could not call",
        ),
        (
            "std.fs-file { path: 'out/a', content: @core.to-json(std.from-json(input.secret)) }",
            "could not call",
        ),
        ("std.fs-file { path: 'out/a', content: local.pairs[input.secret] }", "error"),
        (
            "std.fs-file { @for-each: { for n in [1] : input.secret => n }, path: 'out/a', content: '' }",
            "sensitive",
        ),
    ] {
        let world = world();
        world.edit("factory.ub", "# MORE", &format!("broken: {node}"));
        world
            .fails("up --yes --target resource.broken")
            .never_says(CANARY)
            .says(says)
            .says("resource.broken");
        world.fails("up --yes --target resource.broken --format json").never_says(CANARY);
        assert!(!is_stored(&world));
    }
}

#[test]
fn a_faulty_input_does_not_quote_it() {
    for (old, new) in [
        ("secret: '", "secret: 'this is much too long to be let in "),
        ("user: 'me'", "user: 1"),
        ("user:", "usr:"),
        ("user:", "user ="),
        ("secret: '", "secret: "),
        ("secret: '", "secret: '\\"),
        ("secret: '", "secret: '', secret: '"),
        ("'", "\""),
    ] {
        let world = world();
        world.edit("dev.ub", old, new);
        world.fails("plan").says("dev.ub");
        silent(&world, "plan", 1);
        silent(&world, "validate", 1);
    }
    silent(&world(), &format!("plan --input secret={}", CANARY.repeat(3)), 1);
    silent(&world(), &format!("plan --input login={{password:'{CANARY}'}}"), 1);
}

#[test]
fn only_noop_encryption_stores_it_in_the_clear() {
    let world = world();
    world.edit("dev.ub", "key-file {}", "noop {}");
    world.ok("up --yes --target resource.direct").never_says(CANARY);
    assert!(is_stored(&world));
}

#[test]
fn an_input_that_becomes_sensitive_is_hidden_in_what_was_recorded_and_line_by_line() {
    let body = "inputs: { key: { type: string } }
        resources: { file: std.fs-file { path: 'out/key', content: input.key } }
        actions: { last: std.exec-command { @trigger: 'always', argv: ['tail', '-n1', resource.file.path] } }
        outputs: { last: { value: action.last.stdout } }";
    let world = World::with(body, "write: ['out'], exec: ['tail']");
    world.write("key.json", format!(r#"{{"key": "first line\n{CANARY}\n"}}"#));
    world.ok("up --yes --inputs key.json").says(CANARY);
    world.edit("factory.ub", "type: string", "type: string, @sensitive: true");
    world.write("kept/plan", "");
    plan_silently(&world, "--inputs key.json --destroy");
    silent(&world, "up --yes --inputs key.json", 0);
}
