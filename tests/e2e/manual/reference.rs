//! Keeps the reference pages true: generates the end of `docs/commands.md`, and checks `docs/unobin.md`.

use std::{env, fs};

use crate::harness::{World, repository};

const MARKER: &str =
    "<!-- The rest is generated: UPDATE_DOCS=1 cargo test --workspace --test e2e reference -->\n";

#[test]
fn the_command_reference_is_current() {
    let path = repository().join("docs/commands.md");
    let written = fs::read_to_string(&path).unwrap();
    let (prose, _) = written.split_once(MARKER).unwrap();
    let current = format!("{prose}{MARKER}{}", sections(&World::empty(), ""));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &current).unwrap();
    } else {
        assert!(written == current, "docs/commands.md is stale: run this test with UPDATE_DOCS=1");
    }
}

/// The help of one command, followed by that of each command under it.
fn sections(world: &World, command: &str) -> String {
    let help = world.ok(&format!("{command} --help")).stdout;
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    let mut text = format!("\n## `gabion{command}`\n\n```text\n{}\n```\n", lines.join("\n"));
    let listed = lines.iter().skip_while(|line| **line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !matches!(*name, "" | "help")) {
        text += &sections(world, &format!("{command} {name}"));
    }
    text
}

#[test]
fn each_difference_from_unobin_names_a_test_that_exists() {
    let page = fs::read_to_string(repository().join("docs/unobin.md")).unwrap();
    let mut sources = String::new();
    for directory in ["host/engine/tests/engine", "tests/e2e"] {
        let files = fs::read_dir(repository().join(directory)).unwrap();
        sources.extend(files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()));
    }
    let section = page.split("\n## ").find(|it| it.starts_with("What differs")).unwrap();
    let rows = section.lines().filter(|it| it.ends_with("` |"));
    let names: Vec<_> = rows
        .flat_map(|row| row.rsplit(" | ").next().unwrap().split('`').skip(1).step_by(2))
        .collect();
    assert!(names.len() > 30);
    for name in names {
        assert!(sources.contains(&format!("fn {name}()")), "there is no test `{name}`");
    }
}
