//! Finding and reading a stack file, and the rules that tie it to a factory.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use gabion_engine::grants::Grants;
use gabion_engine::state::{Backend, FactoryInfo, StackId};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::source::{MAX_SOURCE_BYTES, SourceFile};
use gabion_lang::stack::{self, PinnedVersion, Selection};

use super::factory::SOURCE_VERSION;
use super::storage::Location;
use super::{DEFAULT_NAME, Error, Project, RESERVED_FILES, Result, paths, read_file};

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
        let written = stack::Stack::read(&file).map_err(|faults| self.redacted(&file, faults))?;
        self.check_library_path(&written)?;
        Ok(written)
    }

    pub(super) fn read_stack(&self, path: &Path) -> Result<Stack> {
        let written = self.read_written(path)?;
        let stack_file = written.file.name().to_owned();
        let state = written.state.as_ref().ok_or_else(|| {
            Error::new(
                "gabion.stack.no-state",
                format!("{stack_file} does not say where state is kept"),
            )
            .with_hint("add to its `stack` block: state: local { path: '.gabion/state' }")
        })?;
        let backend =
            |selection: &Selection| Backend::new(&*selection.name, selection.fields.clone());
        let (store, encrypter) = (backend(state), backend(&written.encryption));
        gabion_store::check(&store, &encrypter)?;

        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let id = StackId::new(self.factory_name(&written, state)?, name)?;
        Ok(Stack { written, location: Location { id, stack_file, store, encrypter } })
    }

    /// The stack files of the root, and those beside `file`.
    pub(super) fn stack_files_near(&self, file: &Path) -> Vec<PathBuf> {
        let mut files = stack_files_in(&self.root);
        files.extend(
            file.parent().filter(|it| *it != self.root).into_iter().flat_map(stack_files_in),
        );
        files
    }

    /// The name is part of the state's location, so it never comes from a directory, which may be
    /// renamed. It may be left out only where no other factory can share the store.
    fn factory_name(&self, written: &stack::Stack, state: &Selection) -> Result<String> {
        if let Some(name) = &written.factory_name {
            return Ok(name.clone());
        }
        if self.is_compiled() {
            let message = format!(
                "{} must name the factory, because it is a compiled one",
                written.file.name()
            );
            let by_pin = if self.library_path().is_some() { ", or run `pin`" } else { "" };
            return Err(Error::new("gabion.stack.factory-name", message).with_hint(format!(
                "add `name: 'my-app'` to its `factory` block{by_pin}; state that was made from source with no name is under '{DEFAULT_NAME}'"
            )));
        }
        let directory = state.fields.get("path").filter(|_| &*state.name == "local");
        if directory
            .and_then(|path| path.as_str())
            .is_some_and(|it| paths::is_inside(&self.root, it))
        {
            return Ok(DEFAULT_NAME.to_owned());
        }
        let message = "the factory needs a name, because its state is kept outside the project";
        Err(Diagnostic::error("gabion.stack.factory-name", message)
            .at(&written.file, state.span)
            .with_label("other factories may keep their state here too")
            .with_hint("name it in the stack file: factory: { name: 'my-app' }")
            .into())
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

/// The contents are not looked at, so that a typing error in one stack file never selects another.
fn stack_files_in(directory: &Path) -> Vec<PathBuf> {
    let is_stack = |name: &str| {
        name.ends_with(".ub") && !name.starts_with('.') && !RESERVED_FILES.contains(&name)
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| is_stack(&entry.file_name().to_string_lossy()))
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
        let Some((block, span)) = &self.written.grants else { return Ok(Grants::default()) };
        Grants::from_value(block).map_err(|errors| {
            let diagnostics = errors.into_iter().map(|error| {
                let mut diagnostic = Diagnostic::error("gabion.stack.grants", error.to_string());
                diagnostic.hint = error.hint;
                diagnostic.at(&self.written.file, *span)
            });
            diagnostics.collect::<Vec<_>>().into()
        })
    }

    /// A factory that runs from source has no version, so its content revision alone must be listed.
    pub(super) fn check_pin(&self, factory: &FactoryInfo) -> Result<()> {
        let Some(pin) = &self.written.pin else { return Ok(()) };
        let (revision, listed) = (&factory.content_revision, &pin.supported_versions);
        let is_own = |pinned: &PinnedVersion| {
            pinned.content_revision == *revision
                && [SOURCE_VERSION, &pinned.version].contains(&factory.version.as_str())
        };
        if listed.is_empty() || listed.iter().any(is_own) {
            return Ok(());
        }
        let message = format!(
            "the pin does not list this factory: {} with content revision {revision}",
            factory.version
        );
        Err(Diagnostic::error("gabion.stack.pin", message)
            .at(&self.written.file, pin.span)
            .with_hint("run `pin` to list it, or pass `--allow-version-mismatch`")
            .into())
    }

    /// An operator who sets `estate` counts on markers, so it must not be passed over in silence.
    pub(super) fn refuse_estate(&self) -> Result<()> {
        if self.written.estate.is_none() {
            return Ok(());
        }
        let message = "this version of Gabion cannot stamp the ownership markers of `estate`";
        Err(Error::new("gabion.stack.estate", message)
            .with_hint(format!("remove `estate` from {}", self.location.stack_file)))
    }
}
