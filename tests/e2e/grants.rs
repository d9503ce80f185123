//! Grants from the stack file and from flags, and what no grant opens.

use insta::assert_snapshot;

use crate::harness::World;

const GRANT: &str = "grants: { 'gabion:std': { write: ['out'] } }";

#[test]
fn without_its_grant_the_example_fails_and_prints_the_line_to_add() {
    let world = World::hello();
    world.edit("dev.ub", GRANT, "# no grants");
    let sources = world.files("");
    let run = world.fails("up --yes --parallelism 1").says(GRANT);
    assert_snapshot!(run, @r"
    --- stderr
    error: resource.page['en']: could not create fs-file: 'gabion:std' has no grant to write 'out/en.txt'
      │ resource.page['fr']: could not create fs-file: 'gabion:std' has no grant to write 'out/fr.txt'
        ╭─[factory.ub:18:5]
     18 │     page: std.fs-file {
        ·     ────
        ╰────
      help: to allow it, add this to the stack file, or merge it with its `grants`:
            grants: { 'gabion:std': { write: ['out'] } }
    ");
    assert!(!world.path("out").exists());
    let mut files = world.files("");
    files.retain(|name, _| !name.starts_with(".gabion/state/"));
    assert_eq!(files, sources);

    world.edit("dev.ub", "# no grants", GRANT);
    world.ok("up --yes");
    assert_eq!(world.names("out"), ["en.txt", "fr.txt"]);
}

#[test]
fn a_flag_grants_for_one_command() {
    let world = World::hello();
    world.edit("dev.ub", GRANT, "");
    world.fails("up --yes --allow-read out");
    world.ok("up --yes --allow-write out");
    world.fails("plan").says("grants: {").never_says("no longer present");
    world.ok("plan --allow-all").says("No changes.");
}

#[test]
fn mistakes_in_grants_are_refused() {
    let world = World::hello();
    world.run("plan --allow-net example.com").exits(64).says("is not an origin");
    world.edit("dev.ub", "write:", "wirte:");
    assert_snapshot!(world.fails("plan"), @r"
    --- stderr
    error: grants['gabion:std']: there is no grant 'wirte'
      │ at dev.ub:10:29
      help: did you mean `write`?
    ");
}

#[test]
fn no_grant_opens_sources_stack_files_state_or_keys() {
    let world =
        World::with("resources: { file: std.fs-file { path: 'TARGET', content: 'x' } }", "");
    let other =
        "stack: { state: local { path: 'prod' }, encryption: key-file { path: 'prod.key' } }";
    world.write("prod.ub", other);
    for existing in ["prod.key", "prod/note", ".gabion/state/note"] {
        world.write(existing, "before");
    }
    let key = "../home/.config/gabion/state.key";
    world.edit("factory.ub", "TARGET", "allowed");
    world.ok("up --yes --allow-all -c dev.ub");
    world.ok("destroy --yes --allow-all -c dev.ub");

    let factory = world.read("factory.ub");
    for target in
        ["factory.ub", "dev.ub", "prod.ub", "prod.key", "prod/note", ".gabion/state/note", key]
    {
        world.write("factory.ub", factory.replace("allowed", target));
        let before = world.read(target);
        world.fails("up --yes --allow-all -c dev.ub").says("resource.file: ");
        assert_eq!(world.read(target), before, "{target}");
    }
}

#[test]
fn a_program_never_sees_the_key_variable() {
    let action = "actions: { env: std.exec-command { argv: ['env'] } }
                  outputs: { seen: { value: action.env.stdout } }";
    let world = World::with(action, "");
    world.edit("dev.ub", "key-file {}", "env-key { env-var: 'STATE_KEY' }");
    let mut command = world.command("up --yes --allow-all");
    command.env("STATE_KEY", "A".repeat(43) + "=").env("OTHER", "visible");
    world.execute(&mut command).exits(0).says("OTHER=visible").never_says("STATE_KEY");
}
