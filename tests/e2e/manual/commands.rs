//! Runs every shell block of the manual, but for what is listed here with its reason.

use std::thread;

use super::page::{Page, Section};
use super::reader::Reader;
use crate::harness::{World, repository};

pub const FIRST_STACK: Section = Section { page: "README.md", heading: "A first stack" };
pub const TUTORIAL: Section = Section { page: "docs/providers.md", heading: "Tutorial" };
pub const TRYING_A_SERVER: Section = Section { page: "docs/server.md", heading: "Try it" };
pub const SERVER_API: Section = Section { page: "docs/server.md", heading: "The API" };

const SECTIONS_LEFT_OUT: &[(Section, &str)] = &[
    (FIRST_STACK, "`readme.rs` runs it, and compares all that it prints"),
    (TUTORIAL, "`provider/tutorial.rs` runs it, with a Rust for WebAssembly"),
    (TRYING_A_SERVER, "`server/configuration.rs` runs it, with a server"),
    (SERVER_API, "`server/configuration.rs` runs it, with a server"),
    (
        Section { page: "docs/install.md", heading: "A release archive" },
        "it needs the archive, which `cargo xtask dist` builds, unpacks and tries",
    ),
    (
        Section { page: "docs/providers.md", heading: "Python" },
        "it downloads, and builds for minutes; `provider/python.rs` does the same with a cache",
    ),
];

/// By how they start.
const COMMANDS_LEFT_OUT: &[(&str, &str)] = &[
    ("cargo install ", "it builds the project itself"),
    ("cargo xtask ", "it builds the project itself, or runs these very tests"),
    ("npm install ", "it needs the tarball, which `js/tests` installs in the same way"),
];

/// Any other is refused, so that no commands can pass for something else.
const LANGUAGES: &[&str] =
    &["diff", "hcl", "js", "json", "kcl", "lua", "rust", "sh", "text", "toml", "ub", "yaml"];

#[test]
fn the_commands_of_each_page_work() {
    // Threads let one run report every page that is wrong, by its name.
    thread::scope(|scope| {
        for page in Page::all() {
            let thread = thread::Builder::new().name(page.path.clone());
            thread.spawn_scoped(scope, || follow(page)).unwrap();
        }
    });
}

fn follow(Page { path, mut blocks, .. }: Page) {
    for block in &mut blocks {
        let language = block.language.as_str();
        assert!(LANGUAGES.contains(&language), "mark as one of {LANGUAGES:?}:\n{}", block.text);
        if language == "sh" {
            let is_left_out =
                |line: &str| COMMANDS_LEFT_OUT.iter().any(|it| line.starts_with(it.0));
            let lines = block.text.lines().filter(|line| !is_left_out(line));
            block.text = lines.map(|line| line.replace("cargo run --", "gabion") + "\n").collect();
        }
    }
    blocks.retain(|block| {
        !SECTIONS_LEFT_OUT.iter().any(|(it, _)| it.page == path && it.heading == block.heading)
    });
    if blocks.iter().any(|block| block.language == "sh") {
        let mut reader = Reader::new(with_examples());
        blocks.iter().for_each(|block| reader.follow(block));
    }
}

/// Without what running an example in the checkout may have left there.
fn with_examples() -> World {
    let world = World::empty();
    for (name, bytes) in world.files(repository().join("examples").to_str().unwrap()) {
        if !name.contains("/.gabion/") && !name.contains("/out/") {
            world.write(&format!("examples/{name}"), bytes);
        }
    }
    world
}

#[test]
fn what_is_left_out_is_still_in_the_manual() {
    for (section, reason) in SECTIONS_LEFT_OUT {
        let has_commands = section.blocks().iter().any(|block| block.language == "sh");
        assert!(has_commands, "nothing is left out because {reason}");
    }
    let blocks: Vec<_> = Page::all().into_iter().flat_map(|page| page.blocks).collect();
    for (start, reason) in COMMANDS_LEFT_OUT {
        let is_shown = blocks.iter().flat_map(|it| it.text.lines()).any(|it| it.starts_with(start));
        assert!(is_shown, "no `{start}` is left out because {reason}");
    }
}
