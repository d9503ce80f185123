use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::harness::{Run, World, repository};

const UNTIDY: &str = "a:1, long:[ 1,2 ] # é";
const TIDY: &str = "a:    1\nlong: [1, 2]  # é\n";

fn filter(world: &World, arguments: &str, input: &str) -> Run {
    world.write(".input", input);
    world.execute(world.command(arguments).stdin(File::open(world.path(".input")).unwrap()))
}

#[test]
fn the_whole_project_is_formatted_but_for_links_and_hidden_files() {
    let world = World::empty();
    let untouched = [".hidden/a.ub", ".b.ub", "notes.txt", "../outside/c.ub"];
    for path in ["factory.ub", "lib/deep/x.ub"].iter().chain(&untouched) {
        world.write(path, UNTIDY);
    }
    symlink("../outside", world.path("linked")).unwrap();
    symlink("../outside/c.ub", world.path("link.ub")).unwrap();

    assert_eq!(world.ok("-C lib fmt").stdout, "../factory.ub\n../lib/deep/x.ub\n");
    assert_eq!([world.read("factory.ub"), world.read("lib/deep/x.ub")], [TIDY; 2]);
    assert_eq!(untouched.map(|path| world.read(path)), [UNTIDY; 4]);

    assert_eq!(world.ok("fmt link.ub notes.txt").stdout, "link.ub\nnotes.txt\n");
    assert!(world.path("link.ub").is_symlink());
    assert_eq!(world.read("../outside/c.ub"), TIDY);
}

#[test]
fn check_lists_each_file_once_and_writes_nothing() {
    let world = World::empty();
    world.ok("fmt").says("no .ub files");
    world.write("a.ub", UNTIDY);
    world.write("b.ub", TIDY);
    assert_eq!(world.fails("fmt --check").says("1 file would change").stdout, "a.ub\n");
    assert_eq!(world.fails("fmt --check a.ub .").stdout, "a.ub\n");
    assert_eq!(world.read("a.ub"), UNTIDY);
    assert_eq!(world.ok("fmt --check b.ub").stdout, "");
}

#[test]
fn a_file_keeps_its_mode_and_is_replaced_only_if_it_changes() {
    let world = World::empty();
    world.write("a.ub", UNTIDY);
    fs::set_permissions(world.path("a.ub"), Permissions::from_mode(0o640)).unwrap();
    world.ok("fmt");
    let first = world.path("a.ub").metadata().unwrap();
    assert_eq!(first.mode() & 0o7777, 0o640);
    assert_eq!(world.ok("fmt").stdout, "");
    assert_eq!(world.path("a.ub").metadata().unwrap().ino(), first.ino());
    assert_eq!(world.names(""), ["a.ub"]);
}

#[test]
fn faulty_files_are_reported_and_left_while_the_others_go_on() {
    let world = World::empty();
    world.write("a.ub", "a:1\nb: \"x\"");
    world.write("b.ub", b"a: '\xff'");
    world.write("c.ub", UNTIDY);
    let run = world.fails("fmt missing.ub a.ub b.ub c.ub");
    let run = run.says("cannot read missing.ub").says("a.ub:2:4").says("b.ub is not valid UTF-8");
    assert_eq!(run.stdout, "c.ub\n");
    assert_eq!([world.read("a.ub"), world.read("c.ub")], ["a:1\nb: \"x\"", TIDY]);
}

#[test]
fn every_encoding_becomes_plain_utf8_with_line_feeds() {
    let world = World::empty();
    let marked = format!("\u{feff}{TIDY}");
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [marked.into(), TIDY.replace('\n', "\r\n").into(), little, big] {
        world.write("a.ub", bytes);
        world.fails("fmt --check");
        world.ok("fmt");
        assert_eq!(world.read("a.ub"), TIDY);
    }
}

#[test]
fn a_dash_filters_standard_input() {
    let world = World::empty();
    assert_eq!(filter(&world, "fmt -", UNTIDY).exits(0).stdout, TIDY);
    assert_eq!(filter(&world, "fmt --check -", UNTIDY).exits(1).stdout, "-\n");
    assert_eq!(filter(&world, "fmt --check -", TIDY).exits(0).stdout, "");
    assert_eq!(filter(&world, "fmt -", "a: [").exits(1).says("standard input:1").stdout, "");
    world.run("fmt - a.ub").exits(64);
}

#[test]
fn the_repository_is_formatted() {
    let world = World::empty();
    let mut check = world.command("fmt --check examples host/project/src host/toolkit/src");
    world.execute(check.current_dir(repository())).exits(0).never_says("no .ub files");
}
