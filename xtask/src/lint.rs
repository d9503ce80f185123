//! The static checks. All of them run, so that one pass shows every problem.

use anyhow::{Result, ensure};

use crate::toolchain::Toolchain;
use crate::workspace::{self, cargo};
use crate::{borders, ci, crates, js, python};

/// The crates that must also run in a browser.
const PORTABLE: &[&str] = &[
    "gabion-marker",
    "gabion-lang",
    "gabion-contract",
    "gabion-state",
    "gabion-engine",
    "gabion-driver",
    "gabion-select",
    "gabion-kcl",
    "gabion-render",
];

pub(crate) fn run() -> Result<()> {
    let results = [
        formatting(),
        clippy(),
        portability(),
        borders::between_crates(),
        borders::between_modules(),
        js::lint_crates(),
        js::lint_scripts(),
        python::lint(),
        ci::lint(),
        crates::lint(),
    ];
    let failures: Vec<_> =
        results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), "these checks did not pass:\n  {}", failures.join("\n  "));
    Ok(())
}

fn formatting() -> Result<()> {
    workspace::run(cargo().args(["fmt", "--all", "--check"]))
}

fn clippy() -> Result<()> {
    let arguments = ["clippy", "--workspace", "--all-targets", "--locked", "--", "-D", "warnings"];
    workspace::run(cargo().args(arguments))
}

fn portability() -> Result<()> {
    let packages = PORTABLE.iter().flat_map(|package| ["--package", package]);
    workspace::run(Toolchain::fetch()?.cargo("check")?.args(packages))
}
