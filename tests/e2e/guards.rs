//! Each grant allowed and refused, for a provider that tries whatever it is told to.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::harness::{Run, World};
use crate::misbehaving::{set_body, world};

const KEY: &str = "../home/.config/gabion/state.key";
const HIDDEN: &str = "no grant opens the key, the state, the compile cache or /proc";
const PROTECTED: &str = "no grant changes the factory's sources";
const PLANNING: &str = "nothing may be changed while planning";

/// Makes the factory one action for each attempt, named `a0`, `a1` and so on, with its result as an output.
fn attempt(world: &World, attempts: &[impl AsRef<str>]) {
    let (mut actions, mut outputs) = (String::new(), String::new());
    for (index, fields) in attempts.iter().map(AsRef::as_ref).enumerate() {
        actions += &format!("a{index}: bad.attempt {{ {fields} }}\n");
        outputs += &format!("a{index}: {{ value: action.a{index}.result }}\n");
    }
    set_body(world, &format!("actions: {{\n{actions}}}\noutputs: {{\n{outputs}}}"));
}

fn on(operation: &str, path: &str) -> String {
    format!("operation: '{operation}', path: '{path}', text: 'changed', amount: 384")
}

/// Asserts that every attempt is refused, each with its own message.
#[track_caller]
fn refused(world: &World, flags: &str, attempts: &[(String, &str)]) {
    attempt(world, &attempts.iter().map(|(fields, _)| fields).collect::<Vec<_>>());
    assert_refusals(&world.fails(&format!("up --yes --format json {flags}")), attempts);
}

#[track_caller]
fn assert_refusals(run: &Run, attempts: &[(String, &str)]) {
    let end = run.json().pop().unwrap();
    let failures = end["failures"].as_array().unwrap_or_else(|| panic!("{run}"));
    for (index, (fields, message)) in attempts.iter().enumerate() {
        let failure = failures.iter().find(|it| it["address"] == format!("action.a{index}"));
        let text = failure.unwrap_or_else(|| panic!("{fields} was allowed")).to_string();
        assert!(text.contains("'./bad.wasm' ") && text.contains(message), "{fields}: {text}");
    }
}

fn mode(world: &World, path: &str) -> u32 {
    fs::metadata(world.path(path)).unwrap().permissions().mode() & 0o777
}

#[test]
fn read_covers_its_directory_and_no_way_out_of_it() {
    let world = world("", "read: ['in']");
    world.write("in/file", "granted");
    world.write("in-2/file", "sibling");
    symlink("file", world.path("in/near")).unwrap();
    symlink("../in-2", world.path("in/up")).unwrap();

    let read = |path| on("read-verbatim", path);
    attempt(&world, &["in/file", "in/near", "in/../in/file"].map(read));
    world.ok("up --yes").says("a0: 'granted'\na1: 'granted'\na2: 'granted'\n");

    let outside = ["in-2/file", "in/../in-2/file", "in/up/file", "in-2/absent"];
    refused(&world, "", &outside.map(|path| (read(path), "has no grant to read")));
    world.fails("up --yes").says("grants: { './bad.wasm': { read: ['in-2'] } }");
    refused(&world, "", &[(on("write", "in/file"), "has no grant to write 'in/file'")]);
}

#[test]
fn write_and_modes_cover_their_directory_and_make_no_links() {
    let world = world("", "write: ['out'], read: ['.']");
    for file in ["out/mode", "out/holder/file", "out-2/file", "good/file"] {
        world.write(file, "original");
    }
    symlink("../../out-2/file", world.path("out/holder/leak")).unwrap();
    let before = mode(&world, "out-2/file");

    attempt(&world, &[on("write", "out/new"), on("set-mode", "out/mode")]);
    world.ok("up --yes");
    assert_eq!((world.read("out/new"), mode(&world, "out/mode")), ("changed".into(), 0o600));

    let to = |operation, path| (on(operation, path) + ", to: 'out/made'", "make or move links");
    let mut attempts = vec![
        to("symlink", "new"),
        to("link", "out/new"),
        to("rename", "out/holder"),
        // Another provider's grant is not this one's.
        (on("write", "good/file"), "has no grant to write"),
    ];
    for path in ["out-2/file", "out/../out-2/file", "out/holder/leak"] {
        attempts.extend(["write", "set-mode"].map(|it| (on(it, path), "has no grant to write")));
    }
    refused(&world, "", &attempts);
    assert_eq!((world.read("out-2/file"), mode(&world, "out-2/file")), ("original".into(), before));
    assert!(world.path("out/made").symlink_metadata().is_err());
}

#[test]
fn a_program_gets_only_the_variables_and_directory_that_were_granted() {
    let world =
        world("", "exec: ['pwd', ['printenv', 'STAGE']], exec-env: ['STAGE'], read: ['in']");
    world.write("in/file", "");
    world.write("elsewhere/file", "");
    let run = |fields| format!("operation: 'run', {fields}");

    let stage = run("argv: ['printenv', 'STAGE'], environment: { STAGE: 'blue' }");
    attempt(&world, &[stage, run("argv: ['pwd'], path: 'in'")]);
    world.ok("up --yes").says("blue").says("[TMP]/project/in");

    let attempts = [
        (run("argv: ['pwd'], environment: { PATH: 'in' }"), "run 'pwd' with 'PATH' set"),
        (run("argv: ['pwd'], environment: { 'LD_PRELOAD': 'x' }"), "with 'LD_PRELOAD' set"),
        (run("argv: ['pwd'], path: 'elsewhere'"), "run 'pwd' in '[TMP]/project/elsewhere'"),
        (run("argv: ['printenv', 'HOME']"), "run 'printenv' with these arguments"),
        (run("argv: ['touch', 'ran']"), "run 'touch'"),
    ];
    refused(&world, "", &attempts);
    assert!(!world.path("ran").exists());
}

#[test]
fn a_provider_sees_the_granted_variables_and_never_the_key_or_an_input() {
    let body = "inputs: { word: { type: string } }
                data-sources: { seen: bad.attempt { operation: 'environment' } }
                outputs: { seen: { value: data-source.seen.result } }";
    let world = world(body, "env: ['TOKEN', 'STATE_KEY', 'UB_INPUT_word']");
    world.edit("dev.ub", "key-file {}", "env-key { env-var: 'STATE_KEY' }");
    let seen = |flags: &str| {
        let mut command = world.command(&format!("up --yes {flags}"));
        command.env("STATE_KEY", "A".repeat(43) + "=").env("UB_INPUT_word", "w");
        command.env("TOKEN", "t").env("OTHER", "o");
        let run = world.execute(&mut command).exits(0);
        run.says("TOKEN=t").never_says("STATE_KEY=").never_says("UB_INPUT_word=")
    };
    seen("").never_says("OTHER=").never_says("PATH=");
    seen("--allow-env OTHER").says("OTHER=o").never_says("PATH=");
    seen("--allow-all").says("OTHER=o").says("PATH=");

    attempt(&world, &["TOKEN", "OTHER"].map(|it| format!("operation: 'variable', text: '{it}'")));
    let mut command = world.command("up --yes");
    command.env("STATE_KEY", "A".repeat(43) + "=").envs([("TOKEN", "t"), ("OTHER", "o")]);
    world.execute(&mut command).exits(0).says("a0: 't'\na1: 'unset'");
}

#[test]
fn memory_moves_the_cap() {
    let world = world("", "memory: '16MiB'");
    attempt(&world, &["operation: 'hog-memory', amount: 20000000"]);
    world.fails("up --yes --allow-all").says("{ './bad.wasm': { memory: '32MiB' } }");
    world.edit("dev.ub", "16MiB", "32MiB");
    world.ok("up --yes");
}

#[test]
fn a_plan_neither_writes_nor_runs_under_any_grant() {
    let world = world("", "");
    for fields in [on("write", "made"), "operation: 'run', argv: ['touch', 'made']".to_owned()] {
        set_body(&world, &format!("data-sources: {{ early: bad.attempt {{ {fields} }} }}"));
        world.fails("plan --allow-all").says("data-source.early: ").says(PLANNING);
        assert!(!world.path("made").exists());

        attempt(&world, &[fields]);
        world.ok("up --yes --allow-all");
        fs::remove_file(world.path("made")).unwrap();
    }
}

#[test]
fn no_grant_opens_a_socket() {
    let attempts = [
        ("operation: 'make-socket'".to_owned(), "may not open a TCP socket"),
        ("operation: 'make-udp-socket'".to_owned(), "may not open a UDP socket"),
        ("operation: 'look-up', text: '127.0.0.1'".to_owned(), "address of '127.0.0.1'"),
    ];
    refused(&world("", ""), "--allow-all", &attempts);
}

#[test]
fn allow_all_leaves_the_key_the_state_and_the_sources_shut() {
    let world = world("", "");
    world.write("../outside", "open");
    attempt(&world, &[on("read", "../outside"), on("write", "made")]);
    world.ok("up --yes --allow-all").says("a0: 'open'");
    symlink(KEY, world.path("shortcut")).unwrap();
    let guarded = || [KEY, "dev.ub", "bad.wasm"].map(|it| fs::read(world.path(it)).unwrap());
    let before = guarded();

    let current = ".gabion/state/factory/dev/current";
    let rename = |from, to: &str| on("rename", from) + &format!(", to: '{to}'");
    let attempts = [
        (on("read", KEY), HIDDEN),
        (on("read", "shortcut"), HIDDEN),
        (on("read", current), HIDDEN),
        (on("read", "/proc/self/environ"), HIDDEN),
        (on("write", KEY), HIDDEN),
        (on("write", current), HIDDEN),
        (on("remove", current), HIDDEN),
        (on("write", "dev.ub"), PROTECTED),
        (on("write", "factory.ub"), PROTECTED),
        (on("write", "bad.wasm"), PROTECTED),
        (rename("made", "dev.ub"), PROTECTED),
        (rename("dev.ub", "moved"), PROTECTED),
        (rename(".gabion", "moved"), "it leads to the project, its key or its state"),
    ];
    refused(&world, "--allow-all", &attempts);
    assert!(guarded() == before);
    world.ok("state list").says("action.a1");
}

#[test]
fn inputs_files_the_plan_and_a_second_stack_file_are_guarded_like_sources() {
    let world = world("", "write: ['.']");
    world.write("values/dev.json", "{}");
    world.write("copy/dev.ub", world.read("dev.ub"));
    let writes =
        ["values/dev.json", "dev.plan", "copy/dev.ub"].map(|it| (on("write", it), PROTECTED));
    refused(&world, "-C values --inputs dev.json", &writes[..1]);

    attempt(&world, &writes.each_ref().map(|(fields, _)| fields));
    world.ok("plan -o dev.plan --inputs values/dev.json");
    assert_refusals(&world.fails("apply dev.plan -c copy/dev.ub --format json"), &writes);
    assert_eq!(world.read("values/dev.json"), "{}");
}

#[test]
fn all_that_a_kcl_inputs_file_reads_is_guarded() {
    let world = world("", "write: ['.']");
    world.write("in.k", "import lib\nn = 1");
    world.write("lib/a.k", "");
    let writes = ["in.k", "lib/a.k", "lib/new.k"].map(|it| (on("write", it), PROTECTED));
    attempt(&world, &writes.each_ref().map(|(fields, _)| fields));
    world.edit("factory.ub", "actions:", "inputs: { n: { type: integer } } actions:");
    assert_refusals(&world.fails("up --yes --format json --inputs in.k"), &writes);
}

#[test]
fn the_plan_lists_what_each_provider_may_touch() {
    let world = world("", "read: ['in'], exec: [['git', 'describe']], memory: '1GiB'");
    attempt(&world, &["operation: 'echo'"]);
    let plan = "plan --allow-env TOKEN --allow-exec cat";
    world.ok(plan).says(
        "./bad.wasm  read: ['in'], exec: [['git', 'describe']], env: ['TOKEN'], memory: '1GiB', \
         --allow-exec 'cat'\n",
    );
    assert_eq!(
        world.ok(&format!("{plan} --format json")).json()[0]["grants"]["./bad.wasm"],
        json!({
            "read": ["in"], "write": [], "exec": [["git", "describe"]], "exec-env": [], "net": [],
            "net-query": [], "env": ["TOKEN"], "memory-bytes": 1 << 30, "allow-exec": [["cat"]],
            "allow-all": false,
        })
    );
}
