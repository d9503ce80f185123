//! Loads a factory's sources and components, and puts each provider in the sandbox.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use gabion_engine::grants::Grants;
use gabion_engine::provider::Provider;
use gabion_engine::stack::SOURCE_VERSION;
use gabion_engine::{Address, Engine, Host};
use gabion_lang::LibraryPath;
use gabion_lang::program::{self, Loader, Program};
use gabion_store::Hidden;

use super::files::Files;
use super::platform::System;
use super::storage::Location;
use super::{Bundle, FACTORY_FILE, Project, RESERVED_FILES, Result, Stack};

/// A factory whose providers have been compiled, and granted nothing yet.
pub(super) struct Factory {
    pub program: Program,
    name: String,
    files: Files,
}

impl Project {
    /// The stack's factory, with no grant.
    pub(crate) fn engine_for(&self, stack: &Stack) -> Result<Engine> {
        Factory::load(self, &stack.location)?.into_engine(Grants::default())
    }

    /// The factory, and all that was read to load it.
    pub(super) fn record_factory(&self, name: &str) -> Result<(Engine, Bundle)> {
        let stacks = self.stack_files_near(&self.root.join(FACTORY_FILE));
        let mut hidden = Hidden::default();
        hidden.paths = self.hidden_by(&stacks).paths;
        let mut files = Files::new(self, hidden, Vec::new())?;
        files.recording = Some(Bundle::default());
        let program = program::load(&mut files)?;
        let bundle = files.recording.take().unwrap_or_default();
        Ok((
            Factory { program, name: name.to_owned(), files }.into_engine(Grants::default())?,
            bundle,
        ))
    }

    /// For work that asks providers only to describe themselves, which they do with no grant.
    pub(super) fn loader(&self) -> Result<impl Loader> {
        Files::new(self, Hidden::default(), Vec::new())
    }

    pub(crate) fn program(&self) -> Result<Program> {
        Ok(program::load(&mut self.loader()?)?)
    }

    /// The factory under `name`, with no stack and so with no grant.
    pub(crate) fn engine_alone(&self, name: &str) -> Result<Engine> {
        let mut files = Files::new(self, Hidden::default(), Vec::new())?;
        let program = program::load(&mut files)?;
        Factory { program, name: name.to_owned(), files }.into_engine(Grants::default())
    }
}

impl Factory {
    pub(super) fn load(project: &Project, location: &Location) -> Result<Self> {
        let own_file = project.root.join(&location.stack_file);
        let mut protected = project.stack_files_near(&own_file);
        let mut hidden = project.hidden(location)?;
        // A provider that runs for one stack has no business with the state or key of another.
        let others = project.hidden_by(&protected);
        hidden.paths.extend(others.paths);
        hidden.variables.extend(others.variables);
        hidden.in_s3.extend(others.in_s3);
        hidden.paths.sort();
        hidden.paths.dedup();
        protected.push(own_file);
        protected.extend(project.surroundings.program.clone());
        protected.extend(RESERVED_FILES.map(|name| project.root.join(name)));

        let mut files = Files::new(project, hidden, protected)?;
        let program = program::load(&mut files)?;
        Ok(Self { program, name: location.id.factory.clone(), files })
    }

    /// Keeps providers from changing these files too. Relative paths start at the root.
    pub(super) fn protect(&mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) {
        self.files.protected.extend(paths.into_iter().map(Into::into));
    }

    pub(super) fn into_engine(mut self, grants: Grants) -> Result<Engine> {
        // A component that is no longer imported is opened late, to delete what state still holds.
        let granted = grants.libraries().filter_map(|key| key.parse::<LibraryPath>().ok());
        self.protect(granted.filter_map(|library| library.file().map(PathBuf::from)));
        self.files.sandbox.lend(self.program.assets());
        let bundle = self.files.project.bundle.as_ref();
        let version = bundle.map_or(SOURCE_VERSION, |bundle| &bundle.version).to_owned();
        let host = Rc::new(Providers { files: RefCell::new(self.files), grants });
        Ok(Engine::new(self.program, self.name, version, host, System::new())?)
    }
}

struct Providers {
    files: RefCell<Files>,
    grants: Grants,
}

impl Host for Providers {
    fn open(&self, library: &LibraryPath) -> Result<Rc<dyn Provider>, String> {
        let mut files = self.files.borrow_mut();
        Ok(files.component(library)?.with_grant(self.grants.for_library(library), &files.protected))
    }

    fn log(&self, library: &LibraryPath, address: Option<&Address>, text: &str) {
        self.files.borrow().project.surroundings.observer.provider_log(library, address, text);
    }
}
