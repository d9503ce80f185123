//! Packages, tests and lints the VS Code extension in `editors/vscode`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::tools;
use crate::files;
use crate::workspace::{self, VERSION, run};

/// Writes the `.vsix` into `output`, and tries what it holds.
pub(crate) fn package(output: &Path) -> Result<()> {
    let (directory, vsix) = (installed()?, output.join(format!("gabion-{VERSION}.vsix")));
    check_version(&directory)?;
    run(tools::script(&directory, "package").args(["--", "--out"]).arg(&vsix))?;
    run(tools::script(&directory, "test-release").env("GABION_VSIX", vsix))
}

pub(super) fn test() -> Result<()> {
    run(&mut tools::script(&installed()?, "test"))
}

pub(crate) fn lint() -> Result<()> {
    let directory = installed()?;
    run(&mut tools::script(&directory, "lint")).and(check_version(&directory))
}

fn installed() -> Result<PathBuf> {
    let directory = workspace::root().join("editors/vscode");
    tools::install(&directory)?;
    Ok(directory)
}

fn check_version(directory: &Path) -> Result<()> {
    let manifest = files::read(&directory.join("package.json"))?;
    let is_same = serde_json::from_slice::<serde_json::Value>(&manifest)?["version"] == VERSION;
    ensure!(is_same, "run `npm version {VERSION}` in editors/vscode");
    Ok(())
}
