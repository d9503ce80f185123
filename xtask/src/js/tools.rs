//! Node, and the tools that `js/package-lock.json` pins.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::files;
use crate::workspace::{self, run};

pub(super) fn directory() -> PathBuf {
    workspace::root().join("js")
}

/// A command that starts in `js`.
pub(super) fn in_js(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory());
    command
}

/// One of the programs that [`install`] provides.
pub(super) fn tool(name: &str) -> Command {
    in_js(directory().join("node_modules/.bin").join(name))
}

/// One of the scripts in a directory's `package.json`.
pub(super) fn script(directory: &Path, name: &str) -> Command {
    let mut npm = Command::new("npm");
    npm.args(["run", name]).current_dir(directory);
    npm
}

/// Installs a directory's packages, unless they came from this very lock file.
pub(super) fn install(directory: &Path) -> Result<()> {
    let lock = files::read(&directory.join("package-lock.json"))?;
    let stamp = directory.join("node_modules/.installed-lock");
    if files::holds(&stamp, &lock) {
        return Ok(());
    }
    run(Command::new("npm").args(["ci", "--ignore-scripts"]).current_dir(directory))
        .context("the npm package needs npm, and Node 20.19 or later, on PATH")?;
    files::write(&stamp, lock)
}
