//! Where state is kept and what encrypts it: the stores and encrypters that a stack file can name.
//!
//! A store here holds opaque objects and a lock. Snapshots, the journal and the envelope belong to
//! `gabion_engine::state`. The caller hands in directories and variables, and runs a tokio runtime.
//! For WebAssembly, only the settings and the cipher are built.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

mod cipher;
#[cfg(unix)]
mod files;
mod keys;
#[cfg(unix)]
mod local;
#[cfg(unix)]
mod lock;
mod settings;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gabion_engine::state::{Backend, Encrypter, Noop, StackId, StateError, Store};

use cipher::AesGcm;
#[cfg(unix)]
use local::LocalStore;
#[cfg(unix)]
pub use lock::this_process;
use settings::{EncrypterSettings, StoreSettings};

/// What an encrypter may need to find its key.
#[derive(Clone, Copy)]
pub struct KeyContext<'a> {
    /// Where a relative `path` starts.
    pub root: &'a Path,
    /// Gabion's own directory in the user's configuration, such as `~/.config/gabion`.
    pub config_directory: Option<&'a Path>,
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// Whether a missing key file may be made. It must be false when the stack
    /// [has state](gabion_engine::state::has_state), or when a saved plan is to be opened.
    pub may_create: bool,
}

#[non_exhaustive]
pub struct OpenedEncrypter {
    pub encrypter: Rc<dyn Encrypter>,
    /// The key file, if this call made it. The user should be told to back it up.
    pub created_key: Option<PathBuf>,
}

/// What no provider may see, whatever it was granted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hidden {
    /// Files and directories, which may not exist yet.
    pub paths: Vec<PathBuf>,
    pub variables: Vec<String>,
}

/// Touches no file. A relative `path` starts at `root`.
#[cfg(unix)]
pub fn open_store(
    backend: &Backend,
    id: &StackId,
    root: &Path,
) -> Result<Rc<dyn Store>, StateError> {
    let StoreSettings::Local { directory } = StoreSettings::read(backend, root)?;
    Ok(Rc::new(LocalStore::new(directory.join(&id.factory).join(&id.stack))))
}

/// Reads the key, and makes a missing key file if the context allows it.
#[cfg(unix)]
pub fn open_encrypter(
    backend: &Backend,
    context: &KeyContext,
) -> Result<OpenedEncrypter, StateError> {
    let (key, created_key) = match EncrypterSettings::read(backend)? {
        EncrypterSettings::Noop => {
            return Ok(OpenedEncrypter { encrypter: Rc::new(Noop), created_key: None });
        }
        EncrypterSettings::EnvKey { variable } => (keys::from_variable(variable, context)?, None),
        EncrypterSettings::KeyFile { path } => {
            let path = keys::file_path(path, context)?;
            let created = context.may_create && keys::create_file(&path)?;
            (keys::from_file(&path)?, created.then_some(path))
        }
    };
    Ok(OpenedEncrypter { encrypter: Rc::new(AesGcm::new(backend.clone(), &key)), created_key })
}

/// The encrypter that `backend` names, under a key that the caller has at hand, as a key file holds it.
pub fn encrypter_with_key(backend: &Backend, key: &str) -> Result<Rc<dyn Encrypter>, StateError> {
    Ok(Rc::new(AesGcm::new(backend.clone(), &keys::parse(key.as_bytes(), "`key`")?)))
}

/// Checks a stack file's `state` and `encryption` without touching a file or needing a key.
pub fn check(store: &Backend, encrypter: &Backend) -> Result<(), StateError> {
    StoreSettings::read(store, Path::new(""))?;
    EncrypterSettings::read(encrypter).map(drop)
}

/// The store's whole directory, the key's file or variable, and the default key file, which other
/// stacks may use even if this one does not.
pub fn hidden(
    store: &Backend,
    encrypter: &Backend,
    id: &StackId,
    context: &KeyContext,
) -> Result<Hidden, StateError> {
    let StoreSettings::Local { mut directory } = StoreSettings::read(store, context.root)?;
    if context.root.starts_with(&directory) {
        // With `path: '.'` the store's directory is the whole project.
        directory.push(&id.factory);
    }
    let mut hidden = Hidden { paths: vec![directory], variables: Vec::new() };
    hidden.paths.extend(keys::file_path(None, context).ok());
    match EncrypterSettings::read(encrypter)? {
        EncrypterSettings::EnvKey { variable } => hidden.variables.push(variable.to_owned()),
        EncrypterSettings::KeyFile { path: path @ Some(_) } => {
            hidden.paths.push(keys::file_path(path, context)?);
        }
        EncrypterSettings::KeyFile { path: None } | EncrypterSettings::Noop => {}
    }
    Ok(hidden)
}
