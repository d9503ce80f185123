//! `gabion marker`, which needs no project.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use crate::harness::{World, pseudo_terminal};

#[test]
fn one_argument_gives_one_line() {
    let world = World::empty();
    for (arguments, line) in [
        ("encode a+(é).b", "a+++000028é+000029.b"),
        ("decode a+++000028é+000029.b", "a+(é).b"),
        ("encode -1", "-1"),
        ("encode --all!", "--all+000021"),
        ("encode -Cool", "-Cool"),
        ("encode -- -h", "-h"),
        ("decode -+000021", "-!"),
        ("check eu-west-1", "valid"),
        ("check m²", r#"valid; needs encoding, first for "²" (U+00B2)"#),
        (r#"address module.m["x.y"].t.n[2]"#, "module.m:x@dy.t.n:2"),
        ("address resource.page['en']", "resource.page:en"),
        ("address resource.net['eu']/resource.subnet['a.1']", "module.net:eu.resource.subnet:a@d1"),
        ("address --reverse module.m:x@dy.t.n:2", r#"module.m["x.y"].t.n[2]"#),
        ("address --tags t.n[2]", r#"{"tofu-address":"t.n:2"}"#),
    ] {
        assert_eq!(world.ok(&format!("marker {arguments}")).stdout, format!("{line}\n"));
    }
}

#[test]
fn a_long_marker_is_split_over_tags() {
    let (first, second) = ("é".repeat(252), "ü");
    let flags = "--tags --estate prod --slot 7";
    let run = World::empty().ok(&format!("marker address {flags} t.n[\"{first}{second}\"]"));
    let expected = serde_json::json!({
        "tofu-estate": "prod",
        "tofu-address": format!("t.n:{first}"),
        "tofu-address-2": second,
        "tofu-slot": "7",
    });
    assert_eq!(serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap(), expected);
}

#[test]
fn a_refusal_names_its_cause_and_prints_no_result() {
    let world = World::empty();
    for (arguments, cause) in [
        ("encode 50%", r#""%" (U+0025)"#),
        ("check a\u{200d}b", "cannot contain U+200D"),
        (r#"address t.n["a]b"]"#, r#""]" (U+005D)"#),
        (r#"address t.n[""]"#, "an empty key"),
        ("address t.n[a]", "an address is"),
        (&format!("address t.n[\"{}\"]", "😀".repeat(147)), "1033 characters"),
        ("address --tags --estate Prod t.n", "an estate name"),
        ("address --reverse t", "a marker is"),
        ("address --reverse data.t.n", "does not name a resource"),
    ] {
        assert_eq!(world.run(&format!("marker {arguments}")).exits(1).says(cause).stdout, "");
    }
    world.run("marker address --tags --estate a --slot 01 t.n").exits(64).says("a slot is");
    world.run("marker address --reverse --tags t.n").exits(64);
}

#[test]
fn an_argument_that_is_not_utf8_is_refused() {
    let world = World::empty();
    for name in ["encode", "decode", "check", "address"] {
        let mut command = world.command(&format!("marker {name}"));
        world.execute(command.arg(OsStr::from_bytes(b"caf\xe9"))).exits(1).says("not valid UTF-8");
    }
}

#[test]
fn control_characters_reach_a_pipe_but_not_a_terminal() {
    let (world, arguments) = (World::empty(), "marker decode +00001B[2J");
    assert_eq!(world.ok(arguments).stdout, "\u{1b}[2J\n");

    let (mut screen, terminal) = pseudo_terminal();
    let mut command = world.command(arguments);
    assert!(command.stdout(terminal).status().unwrap().success());
    let mut shown = [0; 64];
    let length = screen.read(&mut shown).unwrap();
    assert!(shown[..length].starts_with(br"\u{1b}[2J"));
}
