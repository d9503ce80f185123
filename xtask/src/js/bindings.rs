//! Turns each crate in `js/crates` into WebAssembly and its bindings, in `js/generated`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::tools::{self, tool};
use crate::toolchain::{self, TARGET, Toolchain};
use crate::workspace::{self, run};

pub(super) const MANIFEST: [&str; 2] = ["--manifest-path", "js/Cargo.toml"];
/// A program can exhaust the engine's stack or memory, so these entries can replace their instance.
const RUNS_PROGRAMS: [&str; 1] = ["kcl"];

pub(super) fn generate() -> Result<()> {
    let toolchain = Toolchain::fetch()?;
    super::make_empty(&tools::directory().join("generated"))?;
    for entry in fs::read_dir(tools::directory().join("crates")).context("cannot list js/crates")? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            generate_entry(&toolchain, &entry.file_name().to_string_lossy())?;
        }
    }
    Ok(())
}

/// A Cargo subcommand that builds the `js` workspace for this machine.
pub(super) fn host_cargo(subcommand: &str) -> Command {
    let mut cargo = workspace::cargo();
    cargo.args([subcommand, "--locked", "--target-dir", "target/tools/bindgen"]).args(MANIFEST);
    cargo
}

/// Builds one crate alone, so that no other entry's choice of features adds to its size.
fn generate_entry(toolchain: &Toolchain, name: &str) -> Result<()> {
    let package = format!("gabion-js-{name}");
    // The host's crates lie outside that workspace, so panics would name them by absolute paths.
    let mut cargo = toolchain.cargo_hiding("build", &[(&workspace::root(), "/gabion")])?;
    run(cargo.args(MANIFEST).args(["--release", "--package", &package]))?;

    let file = format!("{TARGET}/release/{}.wasm", package.replace('-', "_"));
    let module = toolchain::build_directory().join(file);
    let output = tools::directory().join("generated").join(name);
    let mut bindgen = host_cargo("run");
    bindgen.args(["--package", "gabion-bindgen", "--"]).args([&module, &output]);
    run(bindgen.args(RUNS_PROGRAMS.contains(&name).then_some("--reset")))?;
    run(tool("wasm-opt")
        .args(["-Oz", "--strip-debug", "--strip-producers", "--strip-target-features"])
        .arg(output.join("bindings_bg.wasm"))
        .arg("--output")
        .arg(output.join("optimised.wasm")))
}
