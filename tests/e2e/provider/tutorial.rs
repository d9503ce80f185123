//! Follows the tutorial in `docs/providers.md` word for word, in an empty directory.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::harness::{World, repository};
use crate::manual::commands::TUTORIAL;
use crate::manual::reader::Reader;

#[test]
fn the_tutorial_works_as_written() {
    let mut reader = Reader::new(World::empty());
    reader.variables.extend(toolchain());
    for block in TUTORIAL.blocks() {
        reader.follow(&block);
        if block.language == "rust" {
            assert!(reader.read("src/lib.rs").contains(&block.text), "{}", block.text);
        }
    }
    assert_eq!(reader.read("out/first.txt"), "My first provider");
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
