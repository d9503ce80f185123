//! A `gabion` program, tried as a new user would: outside the checkout, with an empty home.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::files;
use crate::workspace::{self, VERSION, run};

/// Files that `provider new` can write only if the build saw through the links in `embedded`.
const SCAFFOLDS: [(&str, &str); 2] = [
    ("rust", "gabion-sdk/sdk/wit/provider.wit"),
    ("python", "gabion_sdk/wit/deps/gabion/provider.wit"),
];

pub(crate) struct Installed {
    program: PathBuf,
    home: TempDir,
}

impl Installed {
    pub(crate) fn new(program: &Path) -> Result<Self> {
        Ok(Self { program: program.to_owned(), home: tempfile::tempdir()? })
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(&self.home).env_clear().env("HOME", self.home.path());
        command
    }

    pub(crate) fn check(&self) -> Result<()> {
        let version = workspace::output(&mut self.command(&["version"]))?;
        let version = version.trim_end();
        ensure!(version == format!("gabion {VERSION}"), "this is {version}, and not {VERSION}");

        run(&mut self.command(&["init", "site"]))?;
        run(&mut self.command(&["-C", "site", "up", "--yes"]))?;
        let greeting = files::read(&self.home.path().join("site/out/greeting.txt"))?;
        ensure!(greeting == b"Hello, world!\n", "`gabion up` wrote the wrong greeting");

        let contract = files::read(&workspace::root().join("wit/provider.wit"))?;
        for (language, file) in SCAFFOLDS {
            run(&mut self.command(&["provider", "new", language, "--language", language]))?;
            let copy = files::read(&self.home.path().join(language).join(file))?;
            ensure!(copy == contract, "a new provider's {file} is not this checkout's contract");
        }
        Ok(())
    }
}
