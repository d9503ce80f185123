//! `gabion select`, and `-S` on `output` and `state show`.

use std::fs::File;
use std::io::Read;

use crate::harness::{WRITE_OUT, World, pseudo_terminal};

#[test]
fn files_and_standard_input_need_no_project() {
    let world = World::empty();
    world.write("d/a.yaml", "z: [1.0, {k: 'no'}]\n");
    assert_eq!(world.ok("-C d select a.yaml -S z.0").stdout, "1.0\n");
    assert_eq!(world.ok("select d/a.yaml --format yaml").stdout, "z:\n- 1.0\n- k: 'no'\n");
    for arguments in ["select -S z.1.k --format raw", "select - -S z.1.k --format raw"] {
        let input = File::open(world.path("d/a.yaml")).unwrap();
        assert_eq!(world.execute(world.command(arguments).stdin(input)).exits(0).stdout, "no");
    }
    assert_eq!(world.run("select d/a.yaml -S y").exits(3).says(r#"it has "z""#).stdout, "");
    world.fails("select d/a.yaml -S z..0").says("malformed");
    world.fails("select d/a.yaml --format raw").says("--format json");
    world.run("select d/a.yaml --format xml").exits(64).says("json, yaml, raw");
    world.fails("select missing.json").says("cannot read missing.json");
    world.write("b.json", "a: 1");
    world.fails("select b.json").says("b.json: line 1, column 1: invalid JSON");
}

#[test]
fn control_characters_reach_a_pipe_but_no_terminal() {
    let world = World::empty();
    world.write("a.json", r#""\u001b[2J\u009b""#);
    assert_eq!(world.ok("select a.json --format raw").stdout, "\x1b[2J\u{9b}");
    for (format, expected) in [("raw", r"\u{1b}[2J\u{9b}"), ("json", r#""\u001b[2J\u009b""#)] {
        let (mut screen, terminal) = pseudo_terminal();
        let mut command = world.command(&format!("select a.json --format {format}"));
        world.execute(command.stdout(terminal)).exits(0);
        let mut shown = vec![0; expected.len()];
        let count = screen.read(&mut shown).unwrap();
        assert_eq!(String::from_utf8_lossy(&shown[..count]), expected);
    }
}

#[test]
fn recorded_values_are_selected_and_secrets_stay_masked() {
    let body = "inputs: { token: { type: string, @sensitive: true } }
        resources: { file: std.fs-file { path: 'out/a', content: input.token, create-directory: true } }
        outputs: { both: { value: { open: 2.0, token: input.token } } }";
    let world = World::with(body, WRITE_OUT);
    world.edit("dev.ub", "stack: {", "stack: {\nfactory: { inputs: { token: 'canary' } }");
    world.ok("up --yes");
    for (arguments, expected) in [
        ("output -S both.open", "2.0\n"),
        ("output both -S open --format json", "2.0\n"),
        ("output both --format yaml", "open: 2.0\ntoken: <sensitive>\n"),
        ("output both -S token -S open --format yaml", "token: <sensitive>\nopen: 2.0\n"),
        ("output -S both.token --format raw --reveal", "canary"),
        ("state show resource.file -S inputs.path --format raw", "out/a"),
        ("state show resource.file -S inputs.content", "\"<sensitive>\"\n"),
    ] {
        assert_eq!(world.ok(arguments).stdout, expected, "{arguments}");
    }
    for arguments in [
        "output -S both.token --format raw",
        "output -S both.token.inner",
        "state show resource.file -S inputs.content --format raw",
    ] {
        assert_eq!(world.fails(arguments).says("--reveal").never_says("canary").stdout, "");
    }
    assert_eq!(world.run("output -S nope --format json").exits(3).stdout, "");
    assert_eq!(world.run("output nope --format json").exits(3).json()[0]["kind"], "command-error");
    world.run("state show resource.file -S outputs.nope").exits(3);
}
