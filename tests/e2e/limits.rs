//! The limits of `docs/limits.md`, as a user meets them. Those of providers' replies are tested with
//! the sandbox, and that of instances with the engine.

use std::fs::File;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{WRITE_OUT, World};
use crate::misbehaving;

#[test]
fn files_over_their_limits_are_refused_by_name() {
    let world = World::empty();
    let sparse = |name, mebibytes: u64| {
        File::create(world.path(name)).unwrap().set_len((mebibytes << 20) + 1).unwrap();
    };
    sparse("factory.ub", 64);
    world.fails("check").says("limit of 64 MiB");
    sparse("big.wasm", 256);
    world.write("factory.ub", "factory: { imports: { big: './big.wasm' } }");
    world.fails("check").says("limit of 256 MiB");
}

#[test]
fn nesting_and_evaluation_are_bounded() {
    let world = World::with("", "");
    let refuses = |value: &str, limit: &str| {
        world.write("factory.ub", format!("factory: {{ outputs: {{ v: {{ value: {value} }} }} }}"));
        world.fails("plan").says(limit);
    };
    refuses(&"[".repeat(100_000), "limit of 256 levels");
    refuses("@core.range(9999999999)", "memory limit of 1024 MiB");
}

#[test]
fn composites_nest_only_so_deep() {
    let world = World::empty();
    let calls = |next: usize, up: &str| {
        format!(
            "imports: {{ next: '{up}/l{next}' }} data-sources: {{ d: next.d {{}} }} outputs: {{ v: {{ value: 1 }} }}"
        )
    };
    world.write("factory.ub", format!("factory: {{ {} }}", calls(0, ".")));
    for level in 0..300 {
        world.write(
            &format!("l{level}/d.ub"),
            format!("d: data-source {{ {} }}", calls(level + 1, "..")),
        );
    }
    world.fails("check").says("256");
}

#[cfg(target_os = "linux")]
#[test]
fn the_program_runs_in_four_gigabytes_of_address_space() {
    let world = World::with(
        "resources: { file: std.fs-file {
           @for-each: { for n in @core.range(40) : $'{{ n }}' => n }
           path: $'out/{{ @each.key }}', content: 'x', create-directory: true
         } }",
        WRITE_OUT,
    );
    let gabion = world.command("up --yes");
    let mut limited = Command::new("/bin/sh");
    limited.args(["-c", "ulimit -v 4000000 && exec \"$@\"", "sh"]);
    limited.arg(gabion.get_program()).args(gabion.get_args()).current_dir(world.path(""));
    limited.env_clear().envs(gabion.get_envs().filter_map(|(name, value)| Some((name, value?))));
    limited.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    world.execute(&mut limited).exits(0);
    assert_eq!(world.names("out").len(), 40);
}

/// With a small grant, so that small inputs stand for large ones.
#[test]
fn the_largest_object_that_up_accepts_can_be_planned_updated_and_destroyed() {
    let text = |size: usize| json!("a line of text, \"quoted\"\n".repeat(size / 25));
    let entries = |size: usize| {
        Value::from_iter((0..size / 400).map(|n| json!({ "name": format!("{n}"), "content": "" })))
    };
    let members = "list(object({ name: string, content: string }))";
    let kinds = [
        ("fs-file { content: input.v", "string", text as fn(usize) -> Value),
        ("archive-zipfile { entries: input.v", members, entries),
    ];
    for (node, input_type, value) in kinds {
        let body = format!(
            "inputs: {{ v: {{ type: {input_type} }} }}
             resources: {{ a: std.{node}, path: 'out/a', mode: 420 }} }}"
        );
        let world = World::with(&body, "write: ['out'], memory: '4MiB'");
        let run = |command: &str| world.run(&format!("{command} --inputs in.json"));
        let mut size = 2 << 20;
        let mut is_accepted = || {
            size = size * 3 / 4;
            world.write("in.json", json!({ "v": value(size) }).to_string());
            let up = run("up --yes");
            let is_accepted = up.code == Some(0);
            if !is_accepted {
                up.says("memory: '8MiB'").never_says("author");
            }
            is_accepted
        };
        assert!(!is_accepted(), "{node}");
        while !is_accepted() {}

        run("plan --detailed-exitcode").exits(0);
        world.edit("factory.ub", "420", "384");
        for command in ["up --yes", "refresh", "plan --detailed-exitcode", "destroy --yes"] {
            run(command).exits(0);
        }
        assert_eq!(world.names("out"), [""; 0]);
    }
}

#[test]
fn the_deepest_value_is_planned_saved_pushed_and_destroyed() {
    let locals: String = (1..=256).map(|n| format!("l{n}: [local.l{}]\n", n - 1)).collect();
    let body = format!(
        "locals: {{ l0: std.from-json('1')\n{locals} }}
         resources: {{ a: bad.attempt {{ operation: 'echo', text: 'one', cargo: local.l256 }} }}
         outputs: {{ v: {{ value: local.l256 }} }}"
    );
    let world = misbehaving::world(&body, "");
    world.ok("up --yes");
    world.ok("plan --detailed-exitcode");
    world.edit("factory.ub", "'one'", "'two'");
    for command in ["plan -o saved", "show saved --format json", "apply saved", "refresh"] {
        world.ok(command);
    }
    world.write("pulled", world.ok("state pull").stdout);
    for command in ["state push pulled", "output --format json", "destroy --yes"] {
        world.ok(command);
    }
}
