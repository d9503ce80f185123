//! Compares `gabion-kcl` with `kcl-lib` on generated programs. The work is in `host/kcl/differential`.

use std::ffi::OsStr;

use anyhow::{Context, Result};

use crate::{python, workspace};

/// The options of the part that runs with the tests.
pub(crate) const SLICE: &[&str] = &["--count=300", "--show=3"];

pub(crate) fn run(options: &[impl AsRef<OsStr>]) -> Result<()> {
    let python = python::with_kcl()?;
    // Naming the directory keeps Cargo's configuration from putting the program elsewhere.
    let target = workspace::root().join("target");
    let mut cargo = workspace::cargo();
    cargo.args(["build", "--locked", "--package", "gabion-kcl", "--example", "batch"]);
    workspace::run(cargo.arg("--target-dir").arg(&target))?;

    let mut runner = workspace::command(python);
    runner.env("PYTHONPATH", "host/kcl").args(["-m", "differential"]);
    runner.arg(target.join("debug/examples/batch")).args(options);
    workspace::run(&mut runner).context("the comparison with kcl-lib did not pass")
}
