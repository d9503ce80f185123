//! `check` and `validate`, and how their diagnostics are drawn.

use serde_json::{Value, json};

use crate::harness::World;

fn codes(answer: &Value) -> Vec<&str> {
    answer["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["code"].as_str().unwrap())
        .collect()
}

#[test]
fn a_file_of_any_kind_is_checked_without_a_factory() {
    let files = [
        ("lib/a.ub", "library", "a: data-source { outputs: { v: { value: 1 } } }"),
        ("dev.ub", "stack", "stack: { encryption: noop {} }"),
        ("project.ub", "project", "project: { }"),
        (
            "project-lock.ub",
            "project-lock",
            "project-lock: { version: 1, toolchain: { unobin-version: 'v1.0.0' }, deps: {} }",
        ),
        ("app/factory.ub", "factory", "factory: { }"),
    ];
    for (path, kind, text) in files {
        let world = World::empty();
        world.write(path, text);
        let answer = &world.ok(&format!("check {path} --format json")).json()[0];
        assert_eq!((&answer["ok"], &answer["target"]["type"]), (&json!(true), &json!(kind)));
        world.write(path, text.replacen("{ ", "{\nnonsense: 1 ", 1));
        world.fails(&format!("check {path}")).says(".ub:2:1");
    }
    World::empty().fails("check").says("there is no factory.ub");
    World::empty().fails("check absent.ub").says("cannot read absent.ub");
}

#[test]
fn validating_writes_nothing() {
    let world = World::hello();
    let before = world.files("..");
    world.ok("check").says("factory.ub is valid.");
    world.ok("check -c dev.ub").says("dev.ub is valid.");
    assert_eq!(
        world.ok("validate --format json").json(),
        [json!({
            "kind": "validation-result", "format-version": 1, "ok": true,
            "target": { "path": "dev.ub", "type": "stack" }, "diagnostics": [],
        })]
    );
    assert_eq!(world.files(".."), before);
}

#[test]
fn the_faults_of_a_stack_come_in_one_run() {
    let world = World::with("inputs: { size: { type: integer } }", "wirte: ['out']");
    world.ok("check");
    for command in ["check -c dev.ub", "validate"] {
        let answer = &world.fails(&format!("{command} --format json")).json()[0];
        assert_eq!(answer["ok"], false);
        assert_eq!(codes(answer), ["gabion.stack.grants", "gabion.stack.input"]);
    }
    world.edit("dev.ub", "state: local", "state: locl");
    world.edit("factory.ub", "integer", "intger");
    world.fails("validate").says("`local`").says("`integer`");
}

#[test]
fn only_validate_holds_the_factory_to_the_pin() {
    let world = World::with("", "");
    let pin =
        "factory: { pin: { supported-versions: [{ version: 'v1', content-revision: 'x' }] } }";
    world.edit("dev.ub", "grants:", &format!("{pin}\ngrants:"));
    world.fails("validate").says("the pin does not list");
    world.ok("validate --allow-version-mismatch");
    world.ok("check -c dev.ub");
}

#[test]
fn warnings_do_not_fail_a_check() {
    let world = World::with("", "");
    world.edit("dev.ub", "'gabion:std'", "'./gone.wasm'");
    let answer = &world.ok("validate --format json").json()[0];
    assert_eq!(codes(answer), ["gabion.stack.unused-grant"]);
}

#[test]
fn a_value_that_would_be_misread_fails_all_but_the_formatter() {
    let world = World::with("locals: { mode: 0644 }", "");
    for command in ["check", "validate", "plan"] {
        world.fails(command).says("error: a number cannot start with a zero").says("`420`");
    }
    world.ok("fmt");
    world.fails("check");
}

#[test]
fn a_related_place_may_be_in_another_file() {
    let world = World::empty();
    world.write("factory.ub", "factory: { imports: { lib: './lib' } }");
    for name in ["lib/a.ub", "lib/b.ub"] {
        world.write(name, "same: data-source { outputs: { v: { value: 1 } } }");
    }
    world.fails("check").says("lib/b.ub:1:1").says("note:").says("lib/a.ub:1:1");
    let diagnostic = &world.fails("check --format json").json()[0]["diagnostics"][0];
    assert_eq!(diagnostic["path"], "lib/b.ub");
    assert_eq!(diagnostic["related"][0]["path"], "lib/a.ub");
    assert_eq!(
        diagnostic["related"][0]["span"]["end"],
        json!({ "line": 1, "column": 5, "offset": 4 })
    );
}

#[test]
fn many_faults_and_long_lines_do_not_flood_the_terminal() {
    let world = World::empty();
    let faults: String = (0..2000).map(|n| format!("l{n}: local.absent-{n} ")).collect();
    let long = "x".repeat(100_000);
    world.write("factory.ub", format!("factory: {{ locals: {{ a: {long} {faults} }} }}"));
    let drawn = world.fails("check").says("1951 more problems not shown").stderr;
    assert!(drawn.len() < 20_000, "{} bytes", drawn.len());
    assert_eq!(codes(&world.fails("check --format json").json()[0]).len(), 2001);
}

#[test]
fn constraints_are_checked_on_inputs_from_every_source() {
    let world = World::with(
        "inputs: { a: { type: optional(string) }, b: { type: optional(string) } }
         constraints: [{ kind: exactly-one-of, fields: [input.a, input.b] }]",
        "",
    );
    world.write("b.yaml", "b: x");
    world.ok("check");
    world.fails("check -c dev.ub --format json").says("gabion.constraint.");
    world.ok("check -c dev.ub --input a=x");
    world.ok("validate --inputs b.yaml");
    world.fails("check --input a=x --inputs b.yaml");
}

#[test]
fn no_advice_leads_to_another_object() {
    let world = World::empty();
    let check = |import: &str, body: &str| {
        let head = format!("imports: {{ aws: '{import}' }} library-configs: {{ aws: {{}} }}");
        world.write("factory.ub", format!("factory: {{ {head} {body} }}"));
        world.fails("check")
    };
    let run = check("gabion:aws", "data-sources: { net: aws.ec2-vpc {} }");
    run.says("makes an object of its own")
        .says("`sts-caller-identity`")
        .never_says("belongs under");
    let run = check("github.com/cloudboss/unobin-library-aws//service/ecs", "");
    run.says("does not support the service `ecs`").never_says("did you mean");
}

#[test]
fn a_composite_is_told_to_take_its_callers_configuration() {
    let world = World::empty();
    let factory = "factory: {
        imports: { aws: 'gabion:aws', lib: './lib' }
        locals: { aws: { region: 'eu-west-1' } }
        library-configs: { aws: local.aws }
        resources: { jobs: lib.queue {} }
    }";
    world.write("factory.ub", factory);
    let nodes = "resources: { it: aws.sqs-queue { name: 'jobs' } }";
    world.write(
        "lib/queue.ub",
        format!("queue: resource {{ imports: {{ aws: 'gabion:aws' }} {nodes} }}"),
    );
    let input = "aws-config: { type: library-config('gabion:aws') }";
    let config = "library-configs: { aws: input.aws-config }";
    world.fails("check").says(input).says(config).never_says("aws: {}");

    world.edit("lib/queue.ub", "resources:", &format!("inputs: {{ {input} }} {config} resources:"));
    world.edit("factory.ub", "lib.queue {}", "lib.queue { aws-config: local.aws }");
    world.ok("check");
}
