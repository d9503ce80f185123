//! The static checks. All of them run, so that one pass shows every problem.

use anyhow::{Result, ensure};

use crate::toolchain::Toolchain;
use crate::workspace::{self, cargo, command};
use crate::{borders, conda, crates, js, python};

/// The crates that must also run in a browser.
const PORTABLE: &[&str] = &[
    "gabion-marker",
    "gabion-lang",
    "gabion-contract",
    "gabion-state",
    "gabion-engine",
    "gabion-driver",
    "gabion-editor",
    "gabion-select",
    "gabion-kcl",
    "gabion-render",
];

pub(crate) fn run() -> Result<()> {
    let results = [
        workspace::run(cargo().args(["fmt", "--all", "--check"])),
        clippy(),
        portability(),
        borders::between_crates(),
        borders::between_modules(),
        js::lint_crates(),
        js::lint_scripts(),
        js::live::check(),
        js::vscode::lint(),
        python::lint(),
        workflows(),
        crates::lint(),
    ];
    let failures: Vec<_> =
        results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(failures.is_empty(), "these checks did not pass:\n  {}", failures.join("\n  "));
    Ok(())
}

/// Those of GitHub Actions, and the script that they call.
fn workflows() -> Result<()> {
    let actionlint = conda::fetch("actionlint", "actionlint=1.7.12", "bin/actionlint")?;
    let shellcheck = conda::fetch("shellcheck", "shellcheck=0.11.0", "bin/shellcheck")?;
    let workflows = workspace::run(command(actionlint).arg("-shellcheck").arg(&shellcheck));
    workspace::run(command(shellcheck).arg(".ci/run")).and(workflows)
}

fn clippy() -> Result<()> {
    let arguments = ["clippy", "--workspace", "--all-targets", "--locked", "--", "-D", "warnings"];
    workspace::run(cargo().args(arguments))
}

fn portability() -> Result<()> {
    let packages = PORTABLE.iter().flat_map(|package| ["--package", package]);
    workspace::run(Toolchain::fetch()?.cargo("check", &[])?.args(packages))
}
