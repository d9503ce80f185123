//! What `provider new` refuses, and what `provider build` says of a missing tool.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::harness::World;

#[test]
fn new_overwrites_nothing_and_checks_the_name() {
    let world = World::empty();
    world.write("taken/mine", "precious");
    world.fails("provider new taken").says("is not an empty directory");
    world.fails("provider new My_DNS").says("cannot be a provider's name");
    assert_eq!(world.names(""), ["taken/mine"]);

    world.ok("provider new My_DNS --name my-dns");
    assert!(world.read("My_DNS/src/lib.rs").contains("name: \"my-dns\""));
    assert!(world.read("My_DNS/factory.ub").contains("my-dns.note"));
    world.ok("-C My_DNS fmt --check");
}

#[test]
fn build_says_how_to_get_what_is_missing() {
    let world = World::empty();
    world.fails("provider build").says("gabion provider new");
    world.ok("provider new rust");
    world.ok("provider new python --language python");
    let build = |directory: &str| {
        let mut command = world.command(&format!("-C {directory} provider build"));
        world.execute(command.env("PATH", world.path("bin"))).exits(1)
    };
    build("python").says(".venv/bin/pip install componentize-py==0.25.1");
    build("rust").says("rustc is not installed").says("https://rustup.rs");

    // A compiler names the directory of a target whether or not it is installed.
    world.write("bin/rustc", "#!/bin/sh\necho /absent/rustlib/wasm32-unknown-unknown/lib\n");
    fs::set_permissions(world.path("bin/rustc"), Permissions::from_mode(0o755)).unwrap();
    build("rust/src")
        .says("rustup target add wasm32-unknown-unknown")
        .says("rust-std-wasm32-unknown-unknown=1.96.0");
}
