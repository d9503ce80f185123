//! Follows the tutorial in `docs/providers.md` word for word, in an empty directory.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::harness::{World, repository};

#[test]
fn the_tutorial_works_as_written() {
    let page = fs::read_to_string(repository().join("docs/providers.md")).unwrap();
    let tutorial = page.split("\n## ").find(|it| it.starts_with("Tutorial")).unwrap();
    let mut reader =
        Reader { world: World::empty(), directory: PathBuf::new(), seen: String::new() };
    for block in tutorial.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => script.lines().for_each(|line| reader.enter(line)),
            ("diff", change) => reader.edit(change),
            ("text", shown) => {
                assert!(reader.seen.contains(shown), "{shown}\nis not in\n{}", reader.seen)
            }
            ("rust", listing) => assert!(reader.read("src/lib.rs").contains(listing), "{listing}"),
            (language, _) => panic!("this test cannot follow a `{language}` block"),
        }
    }
    assert_eq!(reader.read("out/first.txt"), "My first provider");
}

struct Reader {
    world: World,
    directory: PathBuf,
    /// What the last command printed.
    seen: String,
}

impl Reader {
    fn enter(&mut self, line: &str) {
        match line.split_once(' ').unwrap() {
            ("cd", name) => self.directory.push(name),
            ("gabion", arguments) => {
                let mut command = self.world.command(arguments);
                command.current_dir(self.world.path("").join(&self.directory)).envs(toolchain());
                self.seen = self.world.execute(&mut command).exits(0).stdout;
            }
            _ => panic!("this test cannot run `{line}`"),
        }
    }

    fn edit(&self, change: &str) {
        let (file, lines) = change.strip_prefix("--- ").unwrap().split_once('\n').unwrap();
        let without = |sign| -> String {
            let kept = lines.lines().filter(|line| !line.starts_with(sign));
            kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
        };
        self.world.edit(self.directory.join(file).to_str().unwrap(), &without('+'), &without('-'));
    }

    fn read(&self, file: &str) -> String {
        self.world.read(self.directory.join(file).to_str().unwrap())
    }
}

/// A Rust that has the target, the crates that are already fetched, and the last run's dependencies.
fn toolchain() -> [(&'static str, String); 4] {
    let tools = fs::read_dir(repository().join("target/tools")).expect("run `cargo xtask test`");
    let has_target = |it: &PathBuf| it.join("lib/rustlib/wasm32-unknown-unknown").is_dir();
    let rust = tools.map(|entry| entry.unwrap().path()).filter(has_target).max().unwrap();
    let home = env::var("CARGO_HOME").unwrap_or_else(|_| env::var("HOME").unwrap() + "/.cargo");
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial");
    [
        ("PATH", format!("{}:/usr/bin:/bin", rust.join("bin").display())),
        ("CARGO_HOME", home),
        ("CARGO_NET_OFFLINE", "true".to_owned()),
        ("CARGO_TARGET_DIR", target.display().to_string()),
    ]
}
