use std::fs;

use crate::harness::World;

const FACTORY: &str = "
assets: { site: './site' }
resources: {
  note: std.fs-file { path: 'out/note', content: asset.site['a.txt'].path }
  zip: std.fs-file { path: 'out/zip', content: @core.b64-encode(asset.site.content) }
}
actions: {
  show: std.exec-command {
    argv: ['cat', 'a.txt', asset.site['a.txt'].path]
    working-dir: asset.site.path
  }
}
outputs: { shown: { value: action.show.stdout } }
";

fn world() -> World {
    let world = World::with(FACTORY, "write: ['.'], exec: ['cat']");
    world.write("site/a.txt", "one");
    fs::create_dir(world.path("out")).unwrap();
    world
}

#[test]
fn an_asset_goes_through_a_saved_plan_a_change_and_a_destroy() {
    let world = world();
    world.ok("plan -c dev.ub -o dev.plan").says("<asset 'site/a.txt' ");
    world.ok("apply dev.plan --asset-cache-dir ../lent").says("oneone");
    assert!(world.read("out/note").starts_with("/.gabion/assets/"));
    assert!(world.path("../lent").is_dir());
    assert_eq!(world.names("../lent"), [""; 0]);
    world.ok("plan -c dev.ub").says("No changes.");

    world.write("site/a.txt", "two");
    world.ok("plan -c dev.ub -o dev.plan").never_says("No changes.");
    world.ok("apply dev.plan").says("twotwo");

    fs::remove_dir_all(world.path("site")).unwrap();
    world.write("factory.ub", "factory: {}");
    world.ok("plan -c dev.ub --destroy -o dev.plan");
    world.ok("apply dev.plan");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn a_plan_is_refused_once_an_asset_has_changed() {
    let world = world();
    world.ok("plan -c dev.ub -o dev.plan");
    world.write("site/.new", "");
    world.fails("apply dev.plan").says("has changed");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn no_provider_writes_into_an_asset() {
    let world = world();
    world.edit("factory.ub", "out/note", "site/note");
    world.fails("up -c dev.ub --yes").says("no grant changes");
    assert_eq!(world.names("site"), ["a.txt"]);
}

#[test]
fn an_asset_cannot_hold_the_state() {
    let world = World::with("assets: { all: '.' }", "");
    world.fails("plan -c dev.ub").says("the state or its key");
}

#[test]
fn a_composite_runs_a_script_of_its_own() {
    let body = "assets: { own: './own' }
        actions: { hello: lib.greet { data: asset.own.content } }
        outputs: { said: { value: action.hello.text }, own: { value: asset.own.path } }";
    let world = World::with(body, "exec: [['sh', './lib/hello.sh']]");
    world.edit("factory.ub", "std: 'gabion:std'", "lib: './lib'");
    world.write("own", "");
    world.write("lib/hello.sh", "echo from-the-library");
    world.write(
        "lib/library.ub",
        "greet: action {
          imports: { std: 'gabion:std' }
          inputs: { data: { type: opaque } }
          assets: { script: './hello.sh' }
          actions: { run: std.exec-command { argv: ['sh', asset.script.path] } }
          outputs: { text: { value: action.run.stdout } }
        }",
    );
    world.ok("plan -c dev.ub -o dev.plan");
    world.ok("apply dev.plan").says("from-the-library");
    world.ok("plan -c dev.ub").says("No changes.");
    world.ok("output own -c dev.ub").says("/.gabion/assets/");
}

#[test]
fn nested_libraries_each_read_their_own_asset_of_the_same_name() {
    let body = |nodes: &str, imports: &str, below: &str| {
        format!(
            "imports: {{ std: 'gabion:std', {imports} }}
             assets: {{ note: './note.txt' }}
             resources: {{
               copy: std.fs-file {{
                 path: $'out/{{{{ input.name }}}}'
                 content: @core.b64-encode(asset.note.content)
               }}
               {nodes}
             }}
             actions: {{ show: std.exec-command {{ argv: ['cat', asset.note.path] }} }}
             outputs: {{ shown: {{ value: action.show.stdout + {below} }} }}
             inputs: {{ name: {{ type: string, default: 'top' }} }}"
        )
    };
    let world = world();
    let top = body("outer: lib.part { name: 'outer' }", "lib: './outer'", "resource.outer.shown");
    let outer = body("inner: lib.part { name: 'inner' }", "lib: './inner'", "resource.inner.shown");
    world.write("factory.ub", format!("factory: {{ {top} }}"));
    world.write("outer/library.ub", format!("part: resource {{ {outer} }}"));
    world.write("outer/inner/library.ub", format!("part: resource {{ {} }}", body("", "", "''")));
    world.write("note.txt", "first!");
    world.write("outer/note.txt", "second");
    world.write("outer/inner/note.txt", "third!");
    let copies = || ["out/top", "out/outer", "out/inner"].map(|path| world.read(path));

    world.ok("plan -o dev.plan");
    world.ok("apply dev.plan").says("first!secondthird!");
    assert_eq!(copies(), ["Zmlyc3Qh", "c2Vjb25k", "dGhpcmQh"]);
    world.ok("plan").says("No changes.");

    world.write("outer/inner/note.txt", "fourth");
    world.ok("up --yes").says("first!secondfourth").never_says("running action.show");
    assert_eq!(copies(), ["Zmlyc3Qh", "c2Vjb25k", "Zm91cnRo"]);

    world.ok("destroy --yes");
    assert_eq!(world.names("out"), [""; 0]);
    assert_eq!(world.ok("state list").stdout, "");
}
