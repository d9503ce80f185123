//! Installs programs from conda-forge into `target/tools`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::workspace::{self, command, run};

/// The path of `file` in the environment `name`, which gets `package` unless it has that file.
pub(crate) fn fetch(name: &str, package: &str, file: &str) -> Result<PathBuf> {
    let prefix = workspace::root().join("target/tools").join(name);
    let path = prefix.join(file);
    if !path.exists() {
        let install = |installer| create(installer, &prefix, &[package]);
        install("micromamba").or_else(|error| install("conda").map_err(|_| error)).with_context(
            || format!("install micromamba or conda, or put {package} at {}", path.display()),
        )?;
        ensure!(path.exists(), "{package} has no {file}");
    }
    Ok(path)
}

pub(crate) fn create(installer: &str, prefix: &Path, packages: &[&str]) -> Result<()> {
    run(command(installer)
        .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"])
        .arg("--prefix")
        .arg(prefix)
        .args(packages)
        // Standard output is kept for what a chore reports.
        .stdout(std::io::stderr()))
}
