//! One stack's life through the public library, in the program of `xtask/library`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Laps, project};
use crate::bench::project::Tool;
use crate::bench::{Suite, measure};
use crate::workspace;

const PROGRAM: &str = "time-library";

/// One that lies beside the `gabion` that was given is taken as it is.
pub(super) fn build(suite: &Suite) -> Result<PathBuf> {
    let beside = suite.gabion.program().with_file_name(PROGRAM);
    match suite.is_given && beside.exists() {
        true => Ok(beside),
        false => workspace::build_release_with(&["--package", "gabion", "--package", PROGRAM])
            .map(|it| it.with_file_name(PROGRAM)),
    }
}

pub(super) fn time(program: &Path, gabion: &Tool, sites: usize) -> Result<Laps> {
    let project = project(gabion, sites)?;
    let (_, printed) = measure::output(&mut project.command_of(program, &[]))?;
    let lap = |line: &str| {
        let (call, seconds) = line.split_once('\t').context("a line has no time")?;
        Ok((call.to_owned(), seconds.parse()?))
    };
    printed.lines().map(lap).collect()
}
