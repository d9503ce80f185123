//! Where input values come from.

use crate::harness::{Run, World};

fn world(inputs: &str, value: &str) -> World {
    World::with(&format!("inputs: {{ {inputs} }}\noutputs: {{ v: {{ value: {value} }} }}"), "")
}

fn run(world: &World, arguments: &str, variables: &[(&str, &str)]) -> Run {
    world.execute(world.command(arguments).envs(variables.iter().copied()))
}

#[test]
fn each_source_beats_the_ones_below_it() {
    let names = ["a", "b", "c", "d", "my-e", "f"];
    let inputs = names.map(|name| format!("{name}: {{ type: string, default: 'default' }}"));
    let values = names.map(|name| format!("input.{name}")).join(", ");
    let world = world(&inputs.join("\n"), &format!("@core.join([{values}], ' ')"));
    let stack = "stack: { factory: { inputs: { a: 'stack', b: 'stack', c: 'stack', d: 'stack' } }";
    world.edit("dev.ub", "stack: {", stack);
    world.write("one.json", r#"{"a": "json", "b": "json", "c": "json"}"#);
    world.write("two.yaml", "a: yaml\nb: yaml\n");
    let arguments = "up -y --input a=first --input a=x=1 --inputs one.json --inputs two.yaml";
    run(&world, arguments, &[("UB_INPUT_d", "env"), ("UB_INPUT_my_e", "env")]).exits(0);
    world.ok("output v").says("x=1 yaml json stack env default");
}

#[test]
fn errors_name_the_source_and_hide_secrets() {
    let inputs = "size: { type: integer, default: 1 }
        my-zone: { type: optional(string) }
        pin: { type: optional(integer), @sensitive: true }";
    let world = world(inputs, "input.size");
    world.write("in.yaml", "size: big\n");
    run(&world, "plan --inputs in.yaml --input pin=hunter2", &[("UB_INPUT_MY_ZONE", "a")])
        .exits(1)
        .says("(from in.yaml)")
        .says("(from `--input`)")
        .says("did you mean `UB_INPUT_my_zone`?")
        .never_says("hunter2");
    world.fails("destroy --input sise=1").says("did you mean `size`?");
    world.fails("plan --input hunter2").says("NAME=VALUE").never_says("hunter2");
    world.write("in.yaml", "pin: !hunter2 x\n");
    world.fails("plan --inputs in.yaml").says("line 1").never_says("hunter2");
    world.fails("plan --inputs absent.json").says("cannot read the inputs file absent.json");
}

#[test]
fn input_variables_never_reach_a_program() {
    let body = "inputs: { token: { type: string } }
        actions: { show: std.exec-command { argv: ['sh', '-c', 'env > seen'] } }";
    let world = World::with(body, "");
    let variables = [("UB_INPUT_token", "hunter2"), ("OTHER", "passed")];
    run(&world, "up -y --allow-all --allow-env UB_INPUT_token", &variables).exits(0);
    let seen = world.read("seen");
    assert!(seen.contains("OTHER=passed") && !seen.contains("hunter2"), "{seen}");
}

#[test]
fn a_saved_plan_keeps_its_inputs_and_constraints_see_them() {
    let world = world("n: { type: integer }", "input.n * 111");
    let rule = "{ kind: predicate, when: true, require: input.n > 1, message: 'n is too small' }";
    world.edit("factory.ub", "outputs:", &format!("constraints: [{rule}]\noutputs:"));
    world.fails("plan --input n=1").says("n is too small");
    world.ok("plan --input n=2 -o saved");
    run(&world, "apply saved", &[("UB_INPUT_n", "3")]).exits(0);
    world.ok("output v").says("222");
}

#[test]
fn a_value_that_would_be_misread_is_refused_in_every_source() {
    let world = world("n: { type: integer }", "input.n");
    world.fails("plan --input n=0644").says("`420`");
    let variables = [("UB_INPUT_n", "0644")];
    run(&world, "plan", &variables).exits(1).says("in `n`, a number cannot start with a zero");
    let checked = run(&world, "validate --format json", &variables).exits(1).json();
    assert_eq!(checked[0]["diagnostics"][0]["code"], "gabion.syntax.leading-zero");

    world.edit("dev.ub", "stack: {", "stack: { factory: { inputs: { n: 07531 } }");
    world.fails("plan").says("at dev.ub:1:34").never_says("7531");
}

#[test]
fn no_command_quotes_a_stack_file() {
    for value in [
        "\"hunter2\"",
        "hunter2",
        "['hunter2']",
        "'hunter2' } } grants: { 'gabion:std': { net: ['https://a:hunter2@b'] ",
    ] {
        for factory in ["factory: { inputs: { pw: { type: string } } }", "factory: {"] {
            let world = World::empty();
            world.write("factory.ub", factory);
            let rest = "state: local { path: 's' } encryption: noop {}";
            world.write(
                "dev.ub",
                format!("stack: {{ factory: {{ inputs: {{ pw: {value} }} }} {rest} }}"),
            );
            let commands =
                ["plan", "validate --format json", "check dev.ub", "fmt --check", "pin", "output"];
            let said = commands.map(|command| world.run(command).never_says("hunter2").stderr);
            assert!(!factory.ends_with('}') || said[0].contains("at dev.ub:1:"), "{said:?}");
        }
    }
}

#[test]
fn nor_does_an_error_about_its_store() {
    let world = World::with("", "");
    for field in ["endpoints", "retry-mode"] {
        let store = format!("s3 {{ bucket: 'abc', aws: {{ {field}: 'hunter2' }} }}");
        world.write("dev.ub", format!("stack: {{ state: {store} encryption: noop {{}} }}"));
        world.fails("validate").says(&format!("aws.{field}")).never_says("hunter2");
    }
}

#[test]
fn a_value_that_a_space_has_cut_off_is_not_echoed() {
    let world = world("pw: { type: string, @sensitive: true }", "1");
    for arguments in ["--input pw hunter2", "--input pw=my hunter2", "--input=pw= --hunter2"] {
        for command in ["plan", "up -y", "validate", "check", "refresh"] {
            let run = world.run(&format!("{command} {arguments}"));
            run.says("`--input` takes one argument").never_says("hunter2");
        }
    }
    world.run("plan --input pw hunter2").exits(64).says("argument number 4");
    world.run("plan --input pw=a --destory").exits(64).says("'--destroy'");
}

#[test]
fn a_destroy_and_a_refresh_do_without_the_inputs_of_objects() {
    let body = "inputs: { pw: { type: string, @sensitive: true, min-length: 3 } }
        constraints: [{ kind: predicate, when: true, require: input.pw != 'abc' }]
        resources: { note: std.fs-file { path: 'out/note', content: input.pw } }
        outputs: { pw: { value: input.pw } }";
    let world = World::with(body, "write: ['out']");
    world.ok("up -y --input pw=hunter2-hunter2");
    world.fails("plan").says("`pw` is required");
    world.ok("refresh");
    world.ok("state show resource.note").never_says("hunter2");
    world.fails("plan --destroy --input pw=a").says("at least 3");
    world.ok("plan --destroy -o saved").never_says("hunter2");
    world.ok("show saved --format json").never_says("hunter2");
    world.ok("apply saved");
    assert_eq!(world.names("out"), [""; 0]);
    world.ok("up -y --input pw=hunter2-hunter2");
    world.ok("destroy -y");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn a_destroy_asks_for_the_inputs_that_configure_a_library() {
    let body = "inputs: { a: { type: string }, b: { type: string }, c: { type: map(string) }, d: { type: string } }
        locals: { config: { region: local.a }, a: input.a }
        library-configs: { aws: local.config }
        data-sources: { part: lib.part { @for-each: input.c, region: input.b, secret: input.d } }";
    let world = World::with(body, "");
    world.edit("factory.ub", "imports: {", "imports: { aws: 'gabion:aws', lib: './lib',");
    let library = "part: data-source {
        inputs: { region: { type: string }, secret: { type: string } }
        imports: { aws: 'gabion:aws' }
        library-configs: { aws: { region: input.region } }
        outputs: { secret: { value: input.secret } }
    }";
    world.write("lib/part.ub", library);
    let run = world.fails("plan --destroy").never_says("`d`");
    run.says("`a` is required").says("`b` is required").says("`c` is required");
}

#[test]
fn a_number_in_json_text_keeps_its_digits_or_is_refused() {
    let world = world("", r#"std.json-string('{"id": 17000000000000000123}', '/id')"#);
    world.ok("up -y");
    assert_eq!(world.ok("output v --format raw").stdout, "17000000000000000123");
    world.edit("factory.ub", "json-string", "from-json");
    world.edit("factory.ub", ", '/id'", "");
    world.fails("plan").says("more digits than 64 bits hold");
}

#[test]
fn a_mistaken_flag_is_told_the_right_one() {
    let world = world("n: { type: integer }", "input.n");
    world.fails("plan --inputs=~/in.yaml").says("`$HOME`");
    world.fails("plan --inputs -").says("`/dev/stdin`");
    world.fails("plan --inputs n=hunter2").says("`--input NAME=VALUE`").never_says("hunter2");
    world.fails("plan --input in.yaml").says("`--inputs`");
}

#[test]
fn a_count_is_told_of_for_each() {
    let node = "std.fs-file { path: 'a', content: each.key, @for-each: { a: 1 } }";
    let world = World::with(&format!("resources: {{ a: {node} }}"), "");
    world.fails("check").says("did you mean `@each`?");
    world.edit("factory.ub", "each.key, @for-each: { a: 1 }", "'a', count: 2");
    world.fails("check").says("did you mean `@for-each`?");
}
