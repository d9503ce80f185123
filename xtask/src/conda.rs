//! Installs programs from conda-forge.

use std::path::Path;

use anyhow::Result;

use crate::workspace::{command, run};

/// The first of these that works is used.
const INSTALLERS: [&str; 2] = ["micromamba", "conda"];

pub(crate) fn install(prefix: &Path, packages: &[&str]) -> Result<()> {
    let [preferred, other] = INSTALLERS;
    install_with(preferred, prefix, packages)
        .or_else(|error| install_with(other, prefix, packages).map_err(|_| error))
}

pub(crate) fn install_with(installer: &str, prefix: &Path, packages: &[&str]) -> Result<()> {
    run(command(installer)
        .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"])
        .arg("--prefix")
        .arg(prefix)
        .args(packages))
}
