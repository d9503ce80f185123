//! Builds, serves, tests and lints the playground in `web-demo`, on the packed npm package.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::tools;
use crate::workspace::{self, run};

pub(crate) fn build() -> Result<PathBuf> {
    run(&mut script(&super::pack()?, "build")?).map(|()| directory().join("dist"))
}

pub(crate) fn serve() -> Result<()> {
    run(&mut script(&super::pack()?, "serve")?)
}

/// The tests compare the page with the program, and drop the test components on it.
pub(super) fn test(tarball: &Path) -> Result<()> {
    let target = workspace::root().join("target");
    // This builds the program as Cargo's tests do. `cargo build` would pick other features, and start anew.
    let build = ["test", "--workspace", "--test", "e2e", "--no-run", "--locked", "--target-dir"];
    run(workspace::cargo().args(build).arg(&target))?;
    run(script(tarball, "test")?
        .env("GABION_PROGRAM", target.join("debug/gabion"))
        .env("GABION_COMPONENTS", target.join("test-components")))
}

pub(super) fn lint(tarball: &Path) -> Result<()> {
    run(&mut script(tarball, "lint")?)
}

fn directory() -> PathBuf {
    workspace::root().join("web-demo")
}

/// The package is unpacked and not installed, since its digest in the lock file would never last.
fn script(tarball: &Path, name: &str) -> Result<Command> {
    tools::install_in(&directory())?;
    let package = directory().join("node_modules/gabion");
    super::make_empty(&package)?;
    run(Command::new("tar")
        .arg("xzf")
        .arg(tarball)
        .arg("--strip-components=1")
        .current_dir(package))?;
    let mut npm = Command::new("npm");
    npm.args(["run", name]).current_dir(directory());
    Ok(npm)
}
