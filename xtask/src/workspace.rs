//! Where the workspace is, and how to run a program in it.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Every crate and package that is released has this version.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The directory of the workspace's `Cargo.toml`.
pub(crate) fn root() -> PathBuf {
    // The value at run time stays right when a build directory is copied to another checkout.
    let mut directory = env::var_os("CARGO_MANIFEST_DIR")
        .map_or_else(|| env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    directory.pop();
    directory
}

/// A command that starts in the workspace's root.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// The Cargo that started this chore.
pub(crate) fn cargo() -> Command {
    command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// The target that Cargo builds for when none is named.
pub(crate) fn host() -> Result<String> {
    let facts = output(cargo().args(["--version", "--verbose"]))?;
    let host = facts.lines().find_map(|line| line.strip_prefix("host: "));
    host.map(str::to_owned).context("Cargo does not name its host")
}

/// Builds the program as it is shipped, and gives its path.
pub(crate) fn build_release() -> Result<PathBuf> {
    build_release_with(&["--bin", "gabion"])
}

/// Gives the path of `gabion`, beside which are the other programs that were `chosen`.
pub(crate) fn build_release_with(chosen: &[&str]) -> Result<PathBuf> {
    // Naming the directory keeps Cargo's configuration from putting the program elsewhere.
    let target = root().join("target");
    let arguments = ["build", "--release", "--locked", "--target-dir"];
    run(cargo().args(arguments).arg(&target).args(chosen))?;
    Ok(target.join("release/gabion"))
}

/// Shows a command, runs it, and fails unless it succeeds.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let line = line(command);
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed ({status})");
    Ok(())
}

/// What a command prints, if it succeeds.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let line = line(command);
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed ({})", output.status);
    String::from_utf8(output.stdout).with_context(|| format!("`{line}` did not print UTF-8"))
}

fn line(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
