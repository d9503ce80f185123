//! Gabion and OpenTofu, and the temporary projects in which they are measured.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::measure::{self, Usage};
use super::process::isolated;

/// The commands of a [`Cycle`], as tables name them.
pub(super) const STEPS: [&str; 3] = ["Plan", "Apply", "Plan again"];

/// What it cost to save a plan, to apply it, and to find that nothing is left to do.
pub(super) type Cycle = [Usage; 3];

/// A program, with a home directory that keeps its caches from one project to the next.
pub(super) struct Tool {
    program: PathBuf,
    home: TempDir,
    /// The arguments of each step. The last must fail if it finds a change.
    cycle: [&'static [&'static str]; 3],
}

impl Tool {
    pub(super) fn new(program: PathBuf, cycle: [&'static [&'static str]; 3]) -> Result<Self> {
        Ok(Self { program, home: tempfile::tempdir()?, cycle })
    }

    pub(super) fn gabion(program: PathBuf) -> Result<Self> {
        let last = &["plan", "--detailed-exitcode"];
        Self::new(program, [&["plan", "-o", "saved"], &["apply", "saved"], last])
    }

    pub(super) fn program(&self) -> &Path {
        &self.program
    }

    /// `files` are names and their texts.
    pub(super) fn project(&self, files: &[(&str, &str)]) -> Result<Project<'_>> {
        // It stays until the end, since on ext4 new files are slow to make just after many were deleted.
        let directory = tempfile::tempdir_in(&self.home)?.keep();
        write(&directory, files)?;
        // Otherwise the first sync that is timed would pay for what came before.
        File::open(&directory)?.sync_all()?;
        Ok(Project { tool: self, directory })
    }

    /// A Gabion project with encrypted local state, in its directory `state`.
    pub(super) fn stack(&self, factory: &str, grants: &str) -> Result<Project<'_>> {
        let stack = format!(
            "stack: {{
               grants: {{ {grants} }}
               state: local {{ path: 'state' }}
               encryption: key-file {{}}
             }}"
        );
        self.project(&[("factory.ub", factory), ("bench.ub", &stack)])
    }
}

pub(super) struct Project<'a> {
    tool: &'a Tool,
    directory: PathBuf,
}

impl Project<'_> {
    pub(super) fn root(&self) -> &Path {
        &self.directory
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(&self.tool.program, arguments)
    }

    pub(super) fn command_of(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = isolated(program, self.tool.home.path());
        command.args(arguments).current_dir(self.root());
        command
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<Usage> {
        measure::usage(&mut self.command(arguments))
    }

    pub(super) fn cycle(&self, measure: fn(&mut Command) -> Result<Usage>) -> Result<Cycle> {
        let step = |number: usize| measure(&mut self.command(self.tool.cycle[number]));
        Ok([step(0)?, step(1)?, step(2).context("the second plan failed, or found changes")?])
    }
}

pub(super) fn write(directory: &Path, files: &[(&str, &str)]) -> Result<()> {
    files.iter().try_for_each(|(name, text)| crate::files::write(&directory.join(name), text))
}
