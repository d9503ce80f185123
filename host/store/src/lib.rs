//! Where state is kept and what encrypts it: the stores and encrypters that a stack file can name.
//!
//! A store here holds opaque objects and a lock. Snapshots, the journal and the envelope belong to
//! `gabion_state`. The caller hands in directories and variables, and runs a tokio runtime.
//! For WebAssembly, only the settings and the cipher are built.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

#[cfg(unix)]
mod blanks;
mod cipher;
#[cfg(unix)]
mod files;
mod keys;
#[cfg(unix)]
mod kms;
#[cfg(unix)]
mod local;
#[cfg(unix)]
mod lock;
#[cfg(unix)]
mod s3;
mod settings;
#[cfg(unix)]
pub mod temporary;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cipher::AesGcm;
use gabion_contract::grants::{Hidden, S3Prefix};
use gabion_state::{Backend, Encrypter, Noop, StackId, StateError, Store};
use settings::{EncrypterSettings, StoreSettings};

#[cfg(unix)]
pub use lock::this_process;
pub use settings::check_path;

/// What a store or an encrypter may need to find its place, its key or its credentials.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Where a relative `path` starts.
    pub root: &'a Path,
    /// Gabion's own directory in the user's configuration, such as `~/.config/gabion`.
    pub config_directory: Option<&'a Path>,
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// Whether a missing key file may be made. It must be false when the stack
    /// [has state](gabion_state::has_state), or when a saved plan is to be opened.
    pub may_create: bool,
}

pub struct OpenedEncrypter {
    pub encrypter: Rc<dyn Encrypter>,
    /// The key file, if this call made it. The user should be told to back it up.
    pub created_key: Option<PathBuf>,
}

/// Touches no file, and sends no request.
#[cfg(unix)]
pub fn open_store(
    backend: &Backend,
    id: &StackId,
    context: &Context,
) -> Result<Rc<dyn Store>, StateError> {
    Ok(match StoreSettings::read(backend, context.root)? {
        StoreSettings::Local { directory } => {
            Rc::new(local::LocalStore::new(directory.join(&id.factory).join(&id.stack)))
        }
        StoreSettings::S3(mut settings) => {
            let aws = settings.aws.take().unwrap_or_default();
            let connection = gabion_aws::Connection::new(aws, context.variable);
            Rc::new(s3::S3Store(s3::Bucket::new(*settings, id, connection)?.into()))
        }
    })
}

/// A store of its own under `path` in `store`.
pub fn beneath(store: &Backend, path: &str) -> Backend {
    let field = if store.name == "local" { "path" } else { "prefix" };
    let mut fields =
        store.fields.as_map().map(gabion_lang::value::Entries::to_map).unwrap_or_default();
    let inner = match fields.get(field).and_then(|it| it.as_str()) {
        Some(outer) => format!("{}/{path}", outer.trim_end_matches('/')),
        None => path.to_owned(),
    };
    fields.insert(field.into(), inner.as_str().into());
    Backend::new(&store.name, fields)
}

/// Reads the key, and makes a missing key file if the context allows it.
#[cfg(unix)]
pub fn open_encrypter(backend: &Backend, context: &Context) -> Result<OpenedEncrypter, StateError> {
    let (key, created_key) = match EncrypterSettings::read(backend)? {
        EncrypterSettings::Noop => {
            return Ok(OpenedEncrypter { encrypter: Rc::new(Noop), created_key: None });
        }
        EncrypterSettings::Kms(settings) => {
            let connection =
                gabion_aws::Connection::new(settings.aws.unwrap_or_default(), context.variable);
            let encrypter = Rc::new(kms::Kms::new(backend.clone(), settings.key_id, connection));
            return Ok(OpenedEncrypter { encrypter, created_key: None });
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
/// stacks may use even if this one does not. With S3 or KMS, AWS's credentials are the way in.
pub fn hidden(
    store: &Backend,
    encrypter: &Backend,
    id: &StackId,
    context: &Context,
) -> Result<Hidden, StateError> {
    let mut hidden = Hidden::default();
    let hide_credentials = |hidden: &mut Hidden, aws: Option<gabion_aws::Settings>| {
        hidden.variables.extend(gabion_aws::SECRET_VARIABLES.map(str::to_owned));
        let path = |name| (context.variable)(name).map(PathBuf::from);
        hidden.paths.extend(path("HOME").map(|home| home.join(".aws")));
        hidden.paths.extend(gabion_aws::SECRET_FILE_VARIABLES.into_iter().filter_map(path));
        let role = aws.and_then(|it| it.assume_role_with_web_identity);
        hidden.paths.extend(role.map(|it| it.web_identity_token_file.into()));
    };
    match StoreSettings::read(store, context.root)? {
        // With `path: '.'` the store's directory is the whole project.
        StoreSettings::Local { directory } if context.root.starts_with(&directory) => {
            hidden.paths.push(directory.join(&id.factory))
        }
        StoreSettings::Local { directory } => hidden.paths.push(directory),
        StoreSettings::S3(s3) => {
            // With no prefix, the rest of the bucket may have other uses.
            let prefix = s3.prefix.filter(|it| !it.trim_matches('/').is_empty());
            let prefix = prefix.unwrap_or_else(|| id.factory.clone());
            hidden.in_s3.push(S3Prefix { bucket: s3.bucket, prefix });
            hide_credentials(&mut hidden, s3.aws);
        }
    }
    hidden.paths.extend(keys::file_path(None, context).ok());
    match EncrypterSettings::read(encrypter)? {
        EncrypterSettings::EnvKey { variable } => hidden.variables.push(variable.to_owned()),
        EncrypterSettings::KeyFile { path: path @ Some(_) } => {
            hidden.paths.push(keys::file_path(path, context)?);
        }
        EncrypterSettings::Kms(kms) => hide_credentials(&mut hidden, kms.aws),
        EncrypterSettings::KeyFile { path: None } | EncrypterSettings::Noop => {}
    }
    Ok(hidden)
}
