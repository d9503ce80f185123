//! Finding a project's root, and its stack files.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use gabion_driver::host::Unrestricted;
use gabion_driver::{Driver, Error, Result, Stack};
use gabion_lang::program::FACTORY_FILE;

use crate::bundle::Bundle;
use crate::disk::Disk;
use crate::machine::Machine;
use crate::paths;
use crate::surroundings::Surroundings;

/// A directory with a `factory.ub`, or one in which a compiled factory runs.
pub struct Project {
    pub driver: Driver,
    pub(crate) machine: Rc<Machine>,
    /// The sources of a compiled factory.
    pub(crate) bundle: Option<Rc<Bundle>>,
}

impl Project {
    /// Finds the nearest root from `directory` upwards.
    pub fn discover(directory: &Path, surroundings: Rc<Surroundings>) -> Result<Self> {
        let working_directory =
            directory.canonicalize().map_err(|error| Error::io("enter", directory, &error))?;
        let root = paths::nearest_root(&working_directory).ok_or_else(|| {
            let place = working_directory.display();
            Error::new(
                "gabion.project.none",
                format!("there is no {FACTORY_FILE} in or above {place}"),
            )
            .with_hint("name the project with `-C DIR`, or start one with `gabion init`")
        })?;
        Ok(Self::at(root.to_owned(), working_directory, surroundings))
    }

    /// The project that `file` is in, and its path from the root. Where no factory is above the file,
    /// the root is the working directory if that holds it, and else its own directory.
    pub fn around(
        working_directory: &Path,
        file: &Path,
        surroundings: Rc<Surroundings>,
    ) -> Result<(Self, String)> {
        let unreadable = |error| Error::io("read", file, &error);
        let mut path = working_directory.join(file);
        if path.metadata().map_err(unreadable)?.is_dir() {
            path.push(FACTORY_FILE);
        }
        let directory = path.parent().unwrap_or(&path).canonicalize().map_err(unreadable)?;
        let root = paths::nearest_root(&directory)
            .or(Some(working_directory).filter(|it| directory.starts_with(it)))
            .unwrap_or(&directory);
        let path = paths::from_root(root, &path).map_err(unreadable)?;
        Ok((Self::at(root.to_owned(), working_directory.to_owned(), surroundings), path))
    }

    /// Both paths must be canonical. The root need not have a factory.
    pub fn at(root: PathBuf, working_directory: PathBuf, surroundings: Rc<Surroundings>) -> Self {
        let disk = Rc::new(Disk(root.clone()));
        let observer = surroundings.observer.clone();
        let machine = Rc::new(Machine { root, working_directory, surroundings });
        let driver = Driver {
            sources: disk.clone(),
            packed: None,
            stack_files: disk,
            site: machine.clone(),
            backends: machine.clone(),
            policy: Rc::new(Unrestricted),
            observer,
        };
        Self { driver, machine, bundle: None }
    }

    /// Canonical.
    pub fn root(&self) -> &Path {
        &self.machine.root
    }

    /// The way from the working directory up to the root.
    pub fn way_to_root(&self) -> PathBuf {
        let below = self.machine.working_directory.ancestors().take_while(|it| *it != self.root());
        below.map(|_| "..").collect()
    }

    pub fn stack(&self, named: Option<&Path>) -> Result<Stack> {
        self.driver.stack(&self.find_stack(named)?)
    }

    /// The path from the root of the stack file `named`, from the working directory or else from the root.
    /// Without a name it is the root's only one.
    pub fn find_stack(&self, named: Option<&Path>) -> Result<String> {
        let Some(named) = named else {
            let only = <[_; 1]>::try_from(self.driver.stack_files_in(""));
            return only.map(|[only]| only).map_err(|_| self.no_stack(None));
        };
        let candidates =
            [&self.machine.working_directory, self.root()].map(|start| start.join(named));
        let path = candidates.iter().find(|path| path.symlink_metadata().is_ok());
        let path = path.ok_or_else(|| self.no_stack(Some(named)))?;
        paths::from_root(self.root(), path)
            .map_err(|error| Error::io("read the stack file", path, &error))
    }

    fn no_stack(&self, named: Option<&Path>) -> Error {
        let choices =
            Vec::from_iter(self.driver.stack_files_in("").iter().map(|it| format!("-c {it}")));
        let root = self.root().display();
        let message = match named {
            Some(named) => format!("there is no stack file {}", named.display()),
            None if choices.is_empty() => format!("there is no stack file in {root}"),
            None => format!("there are {} stack files in {root}", choices.len()),
        };
        Error::new("gabion.stack.not-found", message).with_hint(if choices.is_empty() {
            "name one with `-c FILE`; `gabion init DIR` writes an example".to_owned()
        } else {
            format!("choose one: {}", choices.join(", "))
        })
    }
}
