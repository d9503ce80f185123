//! Builds, tests and lints the npm package, whose source is in `js`.

mod bindings;
pub(crate) mod live;
pub(crate) mod playground;
mod tools;
pub(crate) mod vscode;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files::make_empty;
use crate::notices::{self, Build};
use crate::toolchain::TARGET;
use crate::workspace::{self, VERSION, cargo, run};
use tools::{in_js, tool};

/// All the WebAssembly that the package embeds.
const EMBEDDED: [Build; 2] = [
    Build { manifest: "js/Cargo.toml", packages: &["gabion-js-*"], target: TARGET },
    Build { manifest: "Cargo.toml", packages: &["gabion-std"], target: TARGET },
];

/// Builds the package, and returns the path of its tarball.
pub(crate) fn pack() -> Result<PathBuf> {
    tools::install(&tools::directory())?;
    bindings::generate()?;
    run(tool("tsc").args(["--project", "tsconfig.types.json"]))?;

    let output = workspace::root().join("target/js");
    let package = output.join("package");
    make_empty(&package)?;
    run(in_js("node").arg("assemble.js").arg(&package).arg(VERSION))?;
    notices::copy_own(&package)?;
    notices::write_third_party(&package, &EMBEDDED)?;
    run(in_js("npm").args(["pack", "--silent", "--pack-destination"]).args([&output, &package]))?;
    Ok(output.join(tarball_name()))
}

pub(crate) fn tarball_name() -> String {
    format!("gabion-{VERSION}.tgz")
}

/// Installs the tarball in an empty directory, and uses each entry there.
pub(crate) fn try_release(tarball: &Path) -> Result<()> {
    run(in_js("node")
        .args(["--test", "--test-reporter=spec", "tests/release.js"])
        .env("GABION_TARBALL", tarball))
}

/// Tests the tarball as its users get it, and the playground on it. The conformance cases run if `corpus` exists.
pub(crate) fn test(corpus: &Path) -> Result<()> {
    let tarball = pack()?;
    let target = workspace::root().join("target");
    // This builds the program as Cargo's tests do. `cargo build` would pick other features, and start anew.
    let build = ["test", "--workspace", "--test", "e2e", "--no-run", "--locked", "--target-dir"];
    run(cargo().args(build).arg(&target))?;
    let program = target.join("debug/gabion");
    let files = ["package", "parity", "providers"].map(|name| format!("tests/{name}.test.js"));
    let package = run(in_js("node").args(["--test", "--test-reporter=spec"]).args(files).envs([
        ("GABION_TARBALL", &*tarball),
        ("GABION_CORPUS", corpus),
        ("GABION_PROGRAM", &program),
    ]));
    playground::test(&tarball, &program).and(package).and(vscode::test())
}

pub(crate) fn lint_scripts() -> Result<()> {
    let tarball = pack()?;
    let types = run(&mut tool("tsc"));
    run(tool("biome").args(["ci", "--error-on-warnings"]))
        .and(types)
        .and(playground::lint(&tarball))
}

pub(crate) fn lint_crates() -> Result<()> {
    let formatting = run(cargo().args(["fmt", "--all", "--check"]).args(bindings::MANIFEST));
    let mut clippy = bindings::host_cargo("clippy");
    run(clippy.args(["--workspace", "--all-targets", "--", "-D", "warnings"])).and(formatting)
}
