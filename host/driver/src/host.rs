//! What a front end gives a [`Driver`](crate::Driver). Relative paths start at the project's root.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gabion_contract::Provider;
use gabion_contract::description::Library;
use gabion_contract::grants::{Grant, Grants, Hidden};
use gabion_engine::Problem;
use gabion_lang::assets::Asset;
use gabion_lang::program::FileInfo;
use gabion_lang::stack::{Link, Stack as Written};
use gabion_lang::value::MAX_SIZE;
use gabion_lang::{LibraryPath, LibrarySource};
use gabion_state::{Address, Backend, Encrypter, Holder, Platform, StackId, StateError, Store};

use crate::error::{Error, Result};

/// A tree of files. An error is the reason alone, without the path.
pub trait Files {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, String>;

    fn read_asset(&self, path: &str) -> Result<Vec<u8>, String> {
        self.read(path, MAX_SIZE)
    }

    /// Does not follow a link at the end of `path`.
    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String>;

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String>;
}

pub fn within_limit(bytes: Vec<u8>, limit: usize) -> Result<Vec<u8>, String> {
    match bytes.len() > limit {
        true => Err(format!("it is over the limit of {} MiB", limit >> 20)),
        false => Ok(bytes),
    }
}

/// The place where providers run.
pub trait Site {
    fn platform(&self) -> Rc<dyn Platform>;

    /// Those that providers work on.
    fn files(&self) -> Rc<dyn Files>;

    /// The absolute path with its links followed, as far as it exists.
    fn real_path(&self, path: &Path) -> PathBuf;

    fn sandbox(&self, hidden: &Hidden) -> Result<Box<dyn Sandbox>>;

    /// The names and values of the variables that set inputs.
    fn input_variables(&self) -> Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }

    /// The JSON or YAML that a file of inputs gives, and the files that were read for it.
    fn input_file(&self, name: &Path, _has_secrets: bool) -> Result<(Vec<u8>, Vec<String>)> {
        Err(Error::new("gabion.inputs.file", format!("cannot read {} here", name.display())))
    }

    /// Keeps the results that a store could not take, and says where.
    fn keep_rescue(&self, _sealed: &[u8]) -> Result<PathBuf, String> {
        Err("there is no disk".to_owned())
    }
}

pub trait Sandbox {
    /// Reads the component at `source`. Messages call it `library`.
    fn load(
        &self,
        library: &LibraryPath,
        source: LibrarySource<'_>,
        sources: &dyn Files,
    ) -> Result<Rc<dyn Component>, String>;

    /// Lets every provider read these, with no grant.
    fn lend(&self, assets: &[Arc<Asset>]);
}

pub trait Component {
    fn description(&self) -> &Arc<Library>;

    /// The provider cannot change what is `protected`, whatever `grant` says.
    fn with_grant(&self, grant: Grant, protected: &[PathBuf]) -> Rc<dyn Provider>;
}

/// Where one stack's state is kept, and what encrypts it.
#[derive(Clone)]
pub struct Location {
    pub id: StackId,
    pub stack_file: String,
    pub store: Backend,
    pub encrypter: Backend,
}

/// Opens the stores and encrypters that stack files name.
pub trait Backends {
    /// Judges their settings, with no look at a file or a key.
    fn check(&self, store: &Backend, encrypter: &Backend) -> Result<(), StateError>;

    fn hidden(&self, location: &Location) -> Result<Hidden, StateError>;

    fn store(&self, location: &Location) -> Result<Rc<dyn Store>>;

    /// With `may_create`, a missing key is made.
    fn encrypter(
        &self,
        backend: &Backend,
        may_create: bool,
    ) -> Result<Rc<dyn Encrypter>, StateError>;

    /// Those of the stack that `link` leads to, whose relative paths start at the real path `root`.
    fn linked(self: Rc<Self>, link: &str, root: &Path) -> Rc<dyn Backends>;

    /// Named to whoever finds the lock taken.
    fn holder(&self, operation: &str) -> Holder;

    /// Where the state is, for people.
    fn describe(&self, _location: &Location, store: &dyn Store) -> String {
        store.location()
    }

    /// The stack file that state records as its owner.
    fn owner(&self, location: &Location) -> String {
        location.stack_file.clone()
    }
}

/// What the host decides over a stack file's head. By default that is nothing.
pub trait Policy {
    /// Where the stack's state is kept, if not where its file says.
    fn relocate(&self, _stack: &Written) -> Result<Option<Location>> {
        Ok(None)
    }

    /// Where the state of a linked stack is kept, if the link does not name a stack file.
    fn relocate_link(&self, _link: &Link) -> Result<Option<Location>> {
        Ok(None)
    }

    /// The grants that stand, of those that `stack` asks for.
    fn admit(&self, grants: Grants, _stack: &Written) -> Result<Grants> {
        Ok(grants)
    }

    fn most_parallelism(&self) -> NonZeroUsize {
        NonZeroUsize::MAX
    }

    /// Whether variables beat every other source of inputs, and not the reverse.
    fn imposes_variables(&self) -> bool {
        false
    }
}

pub struct Unrestricted;

impl Policy for Unrestricted {}

/// Hears what is neither a result nor an error. The texts may hold any character.
pub trait Observer {
    fn notice(&self, message: &str);

    fn warn(&self, warnings: &[Problem]);

    fn provider_log(&self, library: &LibraryPath, address: Option<&Address>, text: &str);
}
