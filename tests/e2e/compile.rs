//! A factory as one executable.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::{LOCAL_STATE, World};
use crate::misbehaving;

const BODY: &str = "assets: { scripts: './scripts' }
resources: { site: lib.site { text: bad.perform('echo', 'hello') } }
actions: { greet: std.exec-command { argv: [asset.scripts['greet.sh'].path] } }
outputs: { said: { value: action.greet.stdout } }";

const LIBRARY: &str = "site: resource {
  inputs: { text: { type: string } }
  imports: { std: 'gabion:std' }
  resources: { page: std.fs-file { path: 'out/page', content: input.text } }
}";

fn sources() -> World {
    let world = misbehaving::world(BODY, "");
    world.edit("factory.ub", "imports: {", "imports: { lib: './lib',");
    world.write("lib/library.ub", LIBRARY);
    world.write("scripts/greet.sh", "#!/bin/sh\necho greetings\n");
    fs::set_permissions(world.path("scripts/greet.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    world
}

/// An empty directory but for a stack file, with the sources gone.
fn deployed(stack_file: &str) -> World {
    let (sources, mut world) = (sources(), World::empty());
    let program = world.path("../site");
    sources.ok(&format!(
        "compile -o {} --version v1.2.0 --library-path example.com/infra/site",
        program.display()
    ));
    world.program = Some(program);
    let grants = "grants: { 'gabion:std': { write: ['out'], exec: ['./scripts/greet.sh'] } }";
    world.write(
        stack_file,
        format!(
            "# Mine.\nstack: {{\n  {grants}\n\n  {LOCAL_STATE}\n\n  encryption: key-file {{}}\n}}\n"
        ),
    );
    world
}

#[test]
fn it_is_pinned_plans_and_applies_with_the_sources_gone() {
    let world = deployed("dev.ub");
    world.ok("version").says("site v1.2.0 (content-revision");
    world.ok("check");
    world.ok("schema show").says("said");
    world.fails("plan").says("must name the factory");
    world.ok("fmt dev.ub");
    world.ok("pin").says("now lists v1.2.0");
    world.ok("pin").says("already lists");
    insta::assert_snapshot!(crate::harness::normalise(&world.read("dev.ub")), @r"
    # Mine.
    stack: {
      factory: {
        pin: {
          library-path: 'example.com/infra/site'
          supported-versions: [
            { version: 'v1.2.0', content-revision: '[REVISION]' },
          ]
        }
      }
      grants: { 'gabion:std': { write: ['out'], exec: ['./scripts/greet.sh'] } }

      state: local {
        path: '.gabion/state'
      }

      encryption: key-file {}
    }
    ");

    world.ok("plan -o saved");
    world.ok("apply saved").says("said: 'greetings\\n'");
    assert_eq!(world.read("out/page"), "hello");
    assert!(world.path(".gabion/state/site/dev/current").exists());
    world.ok("up --yes").says("No changes.");

    world.edit("dev.ub", "v1.2.0", "v1.1.0");
    world.fails("plan").says("does not list this factory: v1.2.0");
    world.ok("plan --allow-version-mismatch");
    world.ok("pin");
    world.ok("destroy --yes");
    world.edit("dev.ub", "infra/site", "other/site");
    world
        .fails("plan --allow-version-mismatch")
        .says("is for the factory 'example.com/other/site'");
    world.fails("compile -o again").says("a compiled factory already");
}

#[test]
fn its_root_is_the_directory_of_its_stack_file_for_a_saved_plan_too() {
    let world = deployed("eu/dev.ub");
    world.ok("pin -c eu/dev.ub");
    world.ok("plan -c eu/dev.ub -o saved");
    world.write("us/dev.ub", world.read("eu/dev.ub"));
    world.fails("apply saved -c us/dev.ub").says("made for eu/dev.ub");
    world.ok("apply saved");
    assert_eq!(world.read("eu/out/page"), "hello");
    world.ok("-C eu plan").says("No changes.");
}

#[test]
fn a_damaged_one_refuses_to_run() {
    let world = deployed("dev.ub");
    let mut bytes = fs::read(world.path("../site")).unwrap();
    let position = bytes.len() - 5000;
    bytes[position] ^= 1;
    world.write("../site", bytes);
    world.fails("plan").says("the factory inside it is damaged");
}

#[test]
fn compile_checks_the_factory_and_overwrites_no_source() {
    let world = sources();
    for output in ["dev.ub", "bad.wasm", "scripts/greet.sh", "lib"] {
        world.fails(&format!("compile -o {output}")).says("cannot compile to");
    }
    world.edit("factory.ub", "lib.site", "lib.sight");
    world.fails("compile -o site").says("no resource kind `sight`");
    assert!(!world.path("site").exists());
}

#[test]
fn pin_keeps_the_rest_of_a_file_as_it_is_written() {
    let world = World::hello();
    world.write("dev.ub", format!("stack: {{ factory: {{ pin: {{ supported-versions: [ # why\n] }} }},   {LOCAL_STATE}, encryption: noop {{}} }}"));
    world.ok("pin --version v1 --content-revision abc");
    assert!(
        world
            .read("dev.ub")
            .contains("{ version: 'v1', content-revision: 'abc' }, # why\n] } },   state")
    );
}

#[test]
fn its_help_and_its_completions_have_its_own_name() {
    let world = deployed("dev.ub");
    world.ok("--help").says("Usage: site ");
    world.run("plan --nothing").exits(64).says("Usage: site plan");
    world.ok("completion fish").says("complete -c site ");
}
