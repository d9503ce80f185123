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
fn a_doubtful_value_is_a_warning_or_in_a_flag_an_error() {
    let world = world(
        "n: { type: integer }, pin: { type: optional(integer), @sensitive: true }",
        "input.n",
    );
    world.fails("plan --input n=0644").says("`420`");
    let variables = [("UB_INPUT_n", "0644")];
    run(&world, "plan", &variables).exits(0).says("warning: in `n`, a leading zero").says("v: 644");
    let checked = run(&world, "validate --format json", &variables).exits(0).json();
    assert_eq!(checked[0]["diagnostics"][0]["code"], "gabion.syntax.leading-zero");

    world.edit("dev.ub", "stack: {", "stack: { factory: { inputs: { n: 1, pin: 07531 } }");
    world.ok("plan").says("not make a number octal (dev.ub:").never_says("7531");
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
