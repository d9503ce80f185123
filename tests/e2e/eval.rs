//! `gabion eval`, and KCL as `--inputs`.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::harness::{World, program, repository};

const RAW: &str = "-S a --format raw";

#[test]
fn the_example_selects_and_renders() {
    let world = World::empty();
    for name in ["kcl.mod", "main.k", "models/service.k"] {
        world.write(name, std::fs::read(repository().join("examples/kcl").join(name)).unwrap());
    }
    let before = world.files("");
    assert_eq!(
        world.ok("eval main.k -S services.0.host --format raw").stdout,
        "web-dev.example.com"
    );
    assert_eq!(world.ok("eval main.k -D env=dev -D env=prod -S services.1.replicas").stdout, "3\n");
    assert_eq!(
        world.ok("eval main.k -S services.1 --format yaml").stdout,
        "name: api-dev\nreplicas: 1\nhost: api-dev.example.com\n"
    );
    assert_eq!(
        world.run("eval main.k -S service").exits(3).says(r#"it has "services""#).stdout,
        ""
    );
    world.fails("eval main.k --format raw").says("--format json");
    world.run("eval main.k -D env").exits(64).says("a name, then `=`");
    assert_eq!(world.files(""), before);
}

#[test]
fn every_subdirectory_gives_the_same_answer() {
    for marker in ["factory.ub", "project.ub", ".git/HEAD", "kcl.mod"] {
        let world = World::empty();
        world.write(marker, "");
        world.write("word.txt", "root");
        world.write("conf/word.txt", "conf");
        world.write("conf/kcl.mod", "");
        world.write("conf/lib.k", "mark = '!'");
        world
            .write("conf/dev/a.k", "import file\nimport lib\na = file.read('word.txt') + lib.mark");
        for directory in [".", "conf", "conf/dev"] {
            assert_eq!(
                world.ok(&format!("-C {directory} eval conf/dev/a.k {RAW}")).stdout,
                "root!"
            );
        }
    }
}

#[test]
fn a_name_starts_at_the_working_directory_or_the_root_and_means_one_file() {
    let world = World::empty();
    world.write(".git/HEAD", "");
    for name in ["main", "top", "sub/main", "sub/only"] {
        world.write(&format!("{name}.k"), format!("a = '{name}'"));
    }
    world.write("../main.k", "a = 'outside'");
    symlink("../top.k", world.path("sub/top.k")).unwrap();
    let absolute = world.path("sub/main.k").display().to_string();
    for (name, found) in [
        ("only.k", "sub/only"),
        ("./only.k", "sub/only"),
        ("sub/main.k", "sub/main"),
        ("../main.k", "main"),
        ("top.k", "top"),
        (&absolute, "sub/main"),
    ] {
        assert_eq!(world.ok(&format!("-C sub eval {name} {RAW}")).stdout, found);
    }
    for name in ["main.k", "./main.k"] {
        assert_eq!(world.fails(&format!("-C sub eval {name}")).says("names two files").stdout, "");
    }
}

#[test]
fn each_wrong_entry_has_its_own_error() {
    let world = World::empty();
    world.write("d.k/a.txt", "a = 1");
    world.write("..x.k", "a = 1");
    world.write("../outer.k", "a = 1");
    symlink("../outer.k", world.path("link.k")).unwrap();
    assert!(Command::new("mkfifo").arg(world.path("pipe.k")).status().unwrap().success());
    world.execute(world.command("eval").arg("")).exits(1).says("no file to evaluate");
    for outside in ["../outer.k", "../absent.k", "link.k"] {
        world.fails(&format!("eval {outside}")).says("outside the project");
    }
    world.fails("eval absent.k").says("does not exist");
    world.fails("eval d.k").says("is a directory");
    world.fails("eval d.k/a.txt").says("not a KCL file");
    world.fails("eval pipe.k").says("not a regular file");
    for inside in ["d.k/../..x.k", world.path("..x.k").to_str().unwrap()] {
        assert_eq!(world.ok(&format!("eval {inside} {RAW}")).stdout, "1");
    }
}

#[test]
fn imports_and_reads_leave_the_root_only_for_a_named_package() {
    let world = World::empty();
    world.write("../shared/base/a.k", "import names\nword = names.word");
    world.write("../shared/names.k", "word = 'hunter2'");
    world.write("kcl.mod", "[dependencies]\nshared = { path = '../shared' }");
    symlink("../shared", world.path("link")).unwrap();
    let outside = world.path("../shared/names.k").canonicalize().unwrap();
    for source in [
        "import shared.base\na = base.word",
        "import link.names\na = names.word",
        "import file\na = file.read('link/names.k')[8:15]",
        &format!("import file\na = file.read({outside:?})[8:15]"),
    ] {
        world.write("a.k", source);
        world.fails("eval a.k").says("outside the project").never_says("hunter2");
        assert_eq!(world.ok(&format!("eval a.k -E shared=../shared {RAW}")).stdout, "hunter2");
    }
    world.fails("eval a.k -E shared=a.k").says("cannot read the package a.k");
}

#[test]
fn errors_have_an_excerpt_related_places_and_a_hint() {
    let world = World::empty();
    world.write("a.k", "a = [\n    1,\n}\n");
    let run = world.fails("eval a.k").says("a.k:3:1").says("the bracket opens here").says("a = [");
    assert_eq!(run.stdout, "");
    world.write("a.k", "a = 1\nb = a && a\n");
    world.fails("eval a.k").says("a.k:2:7").says("b = a && a").says("write `and`");
}

#[test]
fn print_goes_to_standard_error_escaped() {
    let world = World::empty();
    world.write("a.k", "print('x', end='')\nprint('\\x1b[2J')\na = 1");
    let run = world.ok(&format!("eval a.k {RAW}"));
    assert_eq!((&*run.stdout, &*run.stderr), ("1", "x\\u{1b}[2J\n"));
}

#[test]
fn recursion_runs_deep_and_ends_in_little_address_space() {
    let world = World::empty();
    let run = |start: i32| {
        world.write(
            "a.k",
            format!("f = lambda n {{ 0 if n == 0 else 1 + f(n - 1) }}\na = f({start})"),
        );
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -v 4000000 && exec \"$0\" eval a.k -S a"]).arg(program());
        shell.current_dir(world.path("")).output().unwrap()
    };
    assert_eq!(run(2000).stdout, b"2000\n");
    let endless = run(-1);
    assert_eq!(endless.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&endless.stderr).contains("too deep"));
}

fn factory(extra: &str) -> World {
    let inputs = format!("inputs: {{ size: {{ type: integer }} {extra} }}");
    World::with(&format!("{inputs}\noutputs: {{ v: {{ value: input.size }} }}"), "")
}

#[test]
fn a_kcl_file_feeds_a_stack_and_a_compiled_factory() {
    let mut world = factory("");
    world.write("conf/lib.k", "base = 20");
    world.write("conf/in.k", "import lib\nprint('sizing')\nsize = lib.base + 1");
    world.ok("-C conf up --yes --inputs in.k").says("sizing");
    assert_eq!(world.ok("output v").stdout.trim(), "21");
    world.write("../elsewhere/in.k", "size = 'big'");
    world.fails("validate --inputs ../elsewhere/in.k").says("(from ../elsewhere/in.k)");
    world.write("bad.k", "size = 1\nassert size > 1, 'too small'");
    world.fails("plan --inputs bad.k").says("bad.k:2").says("too small");

    world.ok("compile -o ../site --version v1.0.0 --library-path example.com/site");
    world.program = Some(world.path("../site"));
    world.edit("dev.ub", "stack: {", "stack: { factory: { name: 'site' }");
    let plan = "up --yes -c dev.ub --allow-version-mismatch --inputs conf/in.k";
    world.ok(plan).says("21");
}

#[test]
fn a_kcl_file_that_gives_nothing_is_refused() {
    let world = factory("");
    world.edit("factory.ub", "type: integer", "type: integer, default: 1");
    for source in
        ["", "\u{feff}\r\n", "# size = 2", "_size = 2", "size = Undefined", "schema A:\n  size = 2"]
    {
        world.write("in.k", source);
        world.fails("plan --inputs in.k").says("in.k: it gives no value");
    }
}

#[test]
fn what_eval_warns_of_is_refused_as_inputs() {
    let world = factory("");
    world.edit("factory.ub", "type: integer", "type: number");
    for source in [
        "size = 0.12345678901234567890123",
        "import json\nsize = json.decode('17000000000000000123')",
    ] {
        world.write("in.k", source);
        world.ok("eval in.k").says("warning: in.k:");
        world.fails("plan --inputs in.k").says("digits");
    }
    world.write("in.k", "size = 0.1");
    world.ok("plan --inputs in.k").says("0.1");
}

#[test]
fn a_factory_with_secrets_quotes_nothing_of_a_kcl_file() {
    let world = factory("\npin: { type: string, @sensitive: true }");
    for source in
        ["pin = 'hunter2' +", "pin = 'hunter2'\nassert False, pin", "pin: int = 'hunter2'"]
    {
        world.write("in.k", source);
        for format in ["text", "json"] {
            let run = world.fails(&format!("plan --inputs in.k --format {format}"));
            run.says("at in.k:").never_says("hunter2");
        }
    }
    world.write("in.k", "size = 1\npin = 'hunter2'\nprint(pin)");
    world.ok("up --yes --inputs in.k").never_says("hunter2");
}
