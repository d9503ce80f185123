//! Starting a project, finding its root and stack, and the rules of the stack file.

use std::fs;

use insta::assert_snapshot;

use crate::harness::{LOCAL_STATE, World};

#[test]
fn init_writes_a_project_that_applies_at_once() {
    let world = World::empty();
    assert_snapshot!(world.ok("init site"), @r"
    created site/factory.ub
    created site/dev.ub
    created site/.gitignore
    --- stderr
    Next, run `gabion up` in the project.
    ");
    world.ok("-C site up --yes");
    assert_eq!(world.read("site/out/greeting.txt"), "Hello, world!\n");
    assert!(world.read("site/.gitignore").contains(".gabion"));
}

#[test]
fn init_overwrites_nothing() {
    let world = World::empty();
    world.write("dev.ub", "mine");
    world.fails("init").says("dev.ub exists");
    assert_eq!((world.names(""), world.read("dev.ub")), (vec!["dev.ub".into()], "mine".into()));

    world.write("other/.gitignore", "mine");
    world.ok("init other").says("The .gitignore was left as it is");
    assert_eq!(world.read("other/.gitignore"), "mine");
}

#[test]
fn every_subdirectory_gives_the_same_answer() {
    let world = World::hello();
    fs::create_dir_all(world.path("a/b")).unwrap();
    let below = |arguments| world.execute(world.command(arguments).current_dir(world.path("a/b")));
    below("plan -o dev.plan").exits(0);
    world.ok("-C a apply b/dev.plan");
    assert_eq!(world.names("out"), ["en.txt", "fr.txt"]);
    assert_eq!(world.names("a"), ["b/dev.plan"]);
    for arguments in ["plan", "plan -c ../../dev.ub", "plan -c dev.ub", "plan -C ../.. -c ./dev.ub"]
    {
        assert_eq!(below(arguments).exits(0).stdout, "No changes.\n");
    }
}

#[test]
fn a_renamed_project_keeps_its_state() {
    let world = World::empty();
    world.ok("init old");
    world.ok("-C old up --yes");
    fs::rename(world.path("old"), world.path("new")).unwrap();
    world.ok("-C new plan").says("No changes.");
}

#[test]
fn looking_writes_nothing_not_even_a_key() {
    let world = World::hello();
    let before = world.files("..");
    for command in ["plan", "output", "state list"] {
        world.ok(command).says("There is no state at [TMP]/project/.gabion/state/hello/dev.");
    }
    world.fails("state pull").says("there is no state at");
    world.fails("up").says("pass `--yes`");
    assert_eq!(world.files(".."), before);
}

#[test]
fn the_stack_must_be_plain_to_see() {
    let world = World::hello();
    world.write("prod.ub", "stack: { broken");
    assert_snapshot!(world.fails("plan"), @r"
    --- stderr
    error: there are 2 stack files in [TMP]/project
      help: choose one: -c dev.ub, -c prod.ub
    ");
    world.fails("plan -c dev").says("there is no stack file dev").says("-c dev.ub");
    world.ok("plan -c dev.ub");
    World::empty().fails("plan").says("there is no factory.ub in or above [TMP]/project");
    world.fails("-C missing plan").says("cannot enter missing");
}

#[test]
fn a_store_outside_the_project_needs_a_factory_name() {
    let world = World::with("", "");
    world.ok("plan").says(".gabion/state/factory/dev");
    world.edit("dev.ub", ".gabion/state", "../shared");
    assert_snapshot!(world.fails("plan"), @r"
    --- stderr
    error: the factory needs a name, because its state is kept outside the project
      │ at dev.ub:3:8: other factories may keep their state here too
      help: name it in the stack file: factory: { name: 'my-app' }
    ");

    std::os::unix::fs::symlink(world.path("../home"), world.path("link")).unwrap();
    world.edit("dev.ub", "../shared", "link/state");
    world.fails("plan").says("the factory needs a name");
    world.edit("dev.ub", "state:", "factory: { pin: { library-path: 'example.com/app' } }\nstate:");
    world.ok("plan").says("link/state/app/dev");
}

#[test]
fn a_pin_must_list_the_factory() {
    let world = World::with("", "");
    let pin =
        "factory: { pin: { supported-versions: [{ version: 'v1', content-revision: 'old' }] } }";
    world.edit("dev.ub", LOCAL_STATE, &format!("{pin}\n{LOCAL_STATE}"));
    world.fails("plan").says("the pin does not list");
    world.ok("plan --allow-version-mismatch");

    let version = world.ok("version --format json").json();
    world.edit("dev.ub", "old", version[0]["factory"]["content-revision"].as_str().unwrap());
    world.ok("plan");
}

#[test]
fn faults_in_inputs_point_to_their_place() {
    let world = World::hello();
    world.edit("dev.ub", "greetings:", "greeting:");
    assert_snapshot!(world.fails("plan"), @r"
    --- stderr
    error: `greetings` is required
       ╭─[factory.ub:5:5]
     5 │     greetings: { type: map(string), description: 'The text of each page, by language' }
       ·     ─────────
       ╰────
      help: set it in dev.ub: factory: { inputs: { greetings: … } }, or with `--input greetings=…` or UB_INPUT_greetings

    error: `greeting` is not declared
      │ at dev.ub:5:7
      help: did you mean `greetings`?
    ");
}

#[test]
fn state_can_be_read_while_the_factory_is_broken() {
    let world = World::hello();
    world.ok("up --yes");
    world.edit("factory.ub", "'txt'", "\"txt\"");
    assert_snapshot!(world.fails("plan"), @r#"
    --- stderr
    error: double quotes do not make a string
       ╭─[factory.ub:6:41]
     6 │     extension: { type: string, default: "txt" }
       ·                                         ─────
       ╰────
      help: use single quotes: 'text'
    "#);
    world.ok("output").says("site-id: ");
    world.ok("version").says("gabion ").says("warning:");
}

#[test]
fn a_component_of_the_project_runs_under_its_own_grant() {
    let world = World::hello();
    let component = crate::harness::repository().join("host/sandbox/components/std.wasm");
    world.write("providers/own.wasm", fs::read(component).unwrap());
    world.edit("factory.ub", "gabion:std", "./providers/own.wasm");
    world.fails("up --yes").says("grants: { './providers/own.wasm':");
    world.edit("dev.ub", "gabion:std", "./providers/own.wasm");
    world.ok("up --yes");
    assert_eq!(world.names("out"), ["en.txt", "fr.txt"]);

    world.write("providers/own.wasm", "not a component");
    world.fails("plan").says("providers/own.wasm");
}
