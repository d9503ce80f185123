//! Turns each crate in `js/crates` into WebAssembly and its bindings, in `js/generated`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::tools::{self, tool};
use crate::files::{holds, make_empty};
use crate::toolchain::{self, TARGET, Toolchain};
use crate::workspace::{self, run};

pub(super) const MANIFEST: [&str; 2] = ["--manifest-path", "js/Cargo.toml"];
/// A program can exhaust the engine's stack or memory, so these entries can replace their instance.
const RUNS_PROGRAMS: [&str; 2] = ["engine", "kcl"];

pub(super) fn generate() -> Result<()> {
    let toolchain = Toolchain::fetch()?;
    make_empty(&tools::directory().join("generated"))?;
    for entry in fs::read_dir(tools::directory().join("crates")).context("cannot list js/crates")? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            generate_entry(&toolchain, &entry.file_name().to_string_lossy())?;
        }
    }
    let std = workspace::root().join("host/sandbox/components/std.wasm");
    run(bindgen(&std, &tools::directory().join("generated/std")).arg("--component"))
}

fn bindgen(module: &Path, output: &Path) -> Command {
    let mut bindgen = host_cargo("run");
    bindgen.args(["--package", "gabion-bindgen", "--"]).args([module, output]);
    bindgen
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
    let mut cargo = toolchain.cargo("build", &[(&workspace::root(), "/gabion")])?;
    run(cargo.args(MANIFEST).args(["--release", "--package", &package]))?;

    let file = format!("{TARGET}/release/{}.wasm", package.replace('-', "_"));
    let module = toolchain::build_directory().join(file);
    let output = tools::directory().join("generated").join(name);
    run(bindgen(&module, &output).args(RUNS_PROGRAMS.contains(&name).then_some("--reset")))?;
    optimise(&output.join("bindings_bg.wasm"), &output.join("optimised.wasm"), name)
}

/// This takes a minute for a large module, so the result is kept beside the input that gave it.
fn optimise(input: &Path, output: &Path, name: &str) -> Result<()> {
    let kept = workspace::root().join("target/js/optimised").join(name);
    let (kept_input, kept_output) = (kept.join("input"), kept.join("output.wasm"));
    let tools = fs::read(tools::directory().join("package-lock.json"))?;
    let key = [fs::read(input)?, tools].concat();
    if !holds(&kept_input, &key) {
        make_empty(&kept)?;
        run(tool("wasm-opt")
            .args(["-Oz", "--strip-debug", "--strip-producers", "--strip-target-features"])
            .arg(input)
            .arg("--output")
            .arg(&kept_output))?;
        fs::write(kept_input, key)?;
    }
    fs::copy(kept_output, output).map(drop).context("cannot copy the optimised module")
}
