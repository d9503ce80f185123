//! The README's commands work as written, and its listings are those of `gabion init`.

use std::fs;

use crate::harness::{World, repository};

/// The text of each fenced block with this language, which may be none.
fn blocks(language: &str) -> Vec<String> {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let fenced = readme.split("```").skip(1).step_by(2);
    let texts = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    texts.map(str::to_owned).collect()
}

/// Every shell command, without its comment.
fn commands() -> Vec<String> {
    let script = blocks("sh").concat();
    script.lines().map(|line| line.split('#').next().unwrap().trim().to_owned()).collect()
}

/// What the README's `cargo run` passes to the program in `examples/hello`.
pub fn example_arguments() -> String {
    let arguments = commands().into_iter().find_map(|command| {
        command.strip_prefix("cargo run -- -C examples/hello ").map(str::to_owned)
    });
    arguments.unwrap()
}

#[test]
fn the_first_project_works_as_written() {
    let world = World::empty();
    let (mut directory, mut transcript) = (world.path(""), String::new());
    for command in commands() {
        match command.split_once(' ').unwrap() {
            ("cargo", _) => {}
            ("cd", name) => directory.push(name),
            ("gabion", arguments) => {
                let run = world.execute(world.command(arguments).current_dir(&directory)).exits(0);
                transcript += &format!("$ {command}\n{run}\n");
            }
            _ => panic!("this test cannot run `{command}`"),
        }
    }
    insta::assert_snapshot!(transcript, @r"
    $ gabion init site
    created site/factory.ub
    created site/dev.ub
    created site/.gitignore
    --- stderr
    Next, run `gabion up` in the project.

    $ gabion plan -o dev.plan
    There is no state at [TMP]/project/site/.gabion/state/factory/dev.

      + resource.greeting
          content: 'Hello, world!\n'
          create-directory: true
          mode: 420
          path: 'out/greeting.txt'

    Changes to outputs:
      + path: 'out/greeting.txt'

    Grants:
      gabion:std  write: ['out']

    Plan: 1 to create, 0 to update, 0 to replace, 0 to destroy, 0 to rerun.
    --- stderr
    Made the key [TMP]/home/.config/gabion/state.key. Back it up: state and plans cannot be read without it.
    Saved the plan as dev.plan; `gabion apply` carries it out.

    $ gabion apply dev.plan
    path: 'out/greeting.txt'
    --- stderr
    [TIME] creating resource.greeting
    [TIME] created resource.greeting ([ELAPSED])
    Applied 1 step in [ELAPSED].

    $ gabion output path
    'out/greeting.txt'

    $ gabion state show resource.greeting
    resource.greeting
      kind: std.fs-file (gabion:std)
      inputs:
        content: 'Hello, world!\n'
        create-directory: true
        mode: 420
        path: 'out/greeting.txt'
      outputs:
        sha256: '[SHA256]'
        size: 14

    $ gabion up
    No changes.
    path: 'out/greeting.txt'

    $ gabion destroy --yes
      - resource.greeting
          content: 'Hello, world!\n'
          create-directory: true
          mode: 420
          path: 'out/greeting.txt'

    Changes to outputs:
      - path

    Grants:
      gabion:std  write: ['out']

    Plan: 0 to create, 0 to update, 0 to replace, 1 to destroy, 0 to rerun.
      destroy resource.greeting
    --- stderr
    [TIME] destroying resource.greeting
    [TIME] destroyed resource.greeting ([ELAPSED])
    Applied 1 step in [ELAPSED].
    ");
}

#[test]
fn the_listings_are_what_init_writes() {
    let world = World::empty();
    world.ok("init");
    let [factory, stack] = blocks("").try_into().unwrap();
    assert!(world.read("factory.ub").ends_with(&factory), "{factory}");
    assert!(world.read("dev.ub").contains(&stack), "{stack}");
}
