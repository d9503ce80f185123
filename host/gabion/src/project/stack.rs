//! Finding and reading a stack file.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use gabion_engine::grants::Grants;
use gabion_engine::stack as rules;
use gabion_engine::state::{FactoryInfo, StackId};
use gabion_lang::source::{MAX_SOURCE_BYTES, SourceFile};
use gabion_lang::stack;

use super::storage::Location;
use super::{DEFAULT_NAME, Error, Project, Result, paths, read_file};

/// One deployment of a project's factory.
pub(crate) struct Stack {
    pub(super) written: stack::Stack,
    pub(super) location: Location,
}

impl Project {
    /// Reads the stack file `named`, from the working directory or else from the root. Without a name
    /// it is the root's only one.
    pub(crate) fn stack(&self, named: Option<&Path>) -> Result<Stack> {
        self.read_stack(&self.find_stack(named)?)
    }

    pub(super) fn find_stack(&self, named: Option<&Path>) -> Result<PathBuf> {
        let found = match named {
            Some(named) => [&self.working_directory, &self.root]
                .map(|start| start.join(named))
                .into_iter()
                .find(|path| path.symlink_metadata().is_ok()),
            None => <[_; 1]>::try_from(stack_files_in(&self.root)).ok().map(|[only]| only),
        };
        found.ok_or_else(|| self.no_stack(named))
    }

    /// What the file says, with no look at its store. The result's file is named from the root.
    pub(super) fn read_written(&self, path: &Path) -> Result<stack::Stack> {
        let unreadable = |error| Error::io("read the stack file", path, &error);
        let bytes = read_file(path, MAX_SOURCE_BYTES).map_err(unreadable)?;
        let stack_file = paths::from_root(&self.root, path).map_err(unreadable)?;
        let file = SourceFile::decode(&stack_file, bytes)?;
        let written = stack::Stack::read(&file)?;
        self.check_library_path(&written)?;
        Ok(written)
    }

    pub(super) fn read_stack(&self, path: &Path) -> Result<Stack> {
        let written = self.read_written(path)?;
        let stack_file = written.file.name().to_owned();
        let (store, encrypter) = rules::backends(&written)?;
        gabion_store::check(&store, &encrypter)?;

        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let id = StackId::new(self.factory_name(&written)?, name)?;
        Ok(Stack { written, location: Location { id, stack_file, store, encrypter } })
    }

    /// The stack files of the root, and those beside `file`.
    pub(super) fn stack_files_near(&self, file: &Path) -> Vec<PathBuf> {
        // What lies in a hosted root, providers have written.
        if self.hosting.is_some() {
            return Vec::new();
        }
        let mut files = stack_files_in(&self.root);
        files.extend(
            file.parent().filter(|it| *it != self.root).into_iter().flat_map(stack_files_in),
        );
        files
    }

    fn factory_name(&self, written: &stack::Stack) -> Result<String> {
        if self.is_compiled() && written.factory_name.is_none() {
            let message = format!(
                "{} must name the factory, because it is a compiled one",
                written.file.name()
            );
            let by_pin = if self.library_path().is_some() { ", or run `pin`" } else { "" };
            return Err(Error::new("gabion.stack.factory-name", message).with_hint(format!(
                "add `name: 'my-app'` to its `factory` block{by_pin}; state that was made from source with no name is under '{DEFAULT_NAME}'"
            )));
        }
        Ok(rules::factory_name(written, |path| paths::is_inside(&self.root, path))?)
    }

    /// The stack file's grants, as far as a server's policy lets them stand.
    pub(super) fn grants_of(&self, stack: &Stack) -> Result<Grants> {
        match &self.hosting {
            Some(hosting) => hosting.admit(stack.grants()?, &stack.written),
            None => stack.grants(),
        }
    }

    fn no_stack(&self, named: Option<&Path>) -> Error {
        let files = stack_files_in(&self.root);
        let choices: Vec<String> = (files.iter().filter_map(|path| path.file_name()))
            .map(|name| format!("-c {}", name.display()))
            .collect();
        let root = self.root.display();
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

fn stack_files_in(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| rules::is_stack_file(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .filter(|path| !path.is_dir())
        .collect();
    files.sort();
    files
}

impl Stack {
    pub(crate) fn factory_name(&self) -> &str {
        &self.location.id.factory
    }

    pub(crate) fn name(&self) -> &str {
        &self.location.id.stack
    }

    pub(crate) fn library_path(&self) -> Option<&str> {
        self.written.pin.as_ref()?.library_path.as_deref()
    }

    pub(super) fn parallelism(&self) -> Option<NonZeroUsize> {
        self.written.parallelism
    }

    pub(super) fn grants(&self) -> Result<Grants> {
        Ok(rules::grants(&self.written)?)
    }

    pub(super) fn check_pin(&self, factory: &FactoryInfo) -> Result<()> {
        Ok(rules::check_pin(&self.written, factory)?)
    }

    pub(super) fn estate(&self) -> Option<String> {
        self.written.estate.clone()
    }
}
