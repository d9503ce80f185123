//! Finding, reading and making keys. A key is written as the base64 of 32 bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use gabion_state::{ErrorKind, StateError};
use zeroize::Zeroizing;

use crate::{Context, settings};

#[cfg(unix)]
use crate::{files, temporary};

const DEFAULT_FILE: &str = "state.key";
const HOW_TO_MAKE: &str = "a key is the base64 of 32 bytes, as `openssl rand -base64 32` prints";

/// Far more than a key takes, and little enough that a path to the wrong file costs nothing.
const LONGEST_FILE: usize = 1024;

pub(crate) type Key = Zeroizing<[u8; 32]>;

pub(crate) fn from_variable(name: &str, context: &Context) -> Result<Key, StateError> {
    let value = (context.variable)(name).filter(|value| !value.is_empty()).ok_or_else(|| {
        unavailable(format!("the variable {name}, which holds the state's key, is not set"))
            .with_hint(format!("set it to this stack's key; {HOW_TO_MAKE}"))
    })?;
    parse(&Zeroizing::new(value.into_encoded_bytes()), &format!("the variable {name}"))
}

pub(crate) fn file_path(path: Option<&str>, context: &Context) -> Result<PathBuf, StateError> {
    match (path, context.config_directory) {
        (Some(path), _) => Ok(settings::resolve(context.root, path)),
        (None, Some(directory)) => Ok(directory.join(DEFAULT_FILE)),
        (None, None) => Err(unavailable("there is no configuration directory for the key file")
            .with_hint("set HOME, or write `encryption: key-file { path: '…' }`")),
    }
}

pub(crate) fn from_file(path: &Path) -> Result<Key, StateError> {
    let source = format!("the key file {}", path.display());
    let mut text = Zeroizing::new(Vec::with_capacity(LONGEST_FILE));
    match File::open(path).and_then(|file| file.take(LONGEST_FILE as u64).read_to_end(&mut text)) {
        Ok(_) => parse(&text, &source),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(unavailable(format!("{source} does not exist")).with_hint(
                "copy the key there from the machine or the backup that has it; a new key would \
                 not open the existing state or plan; to change the key, run `gabion state rekey`",
            ))
        }
        Err(error) => Err(unavailable(format!("cannot read {source}: {error}"))
            .with_hint("check the path and its permissions")),
    }
}

/// Makes a key unless there is one, and tells whether it did. The file appears whole or not at all,
/// so of many processes one wins and all read its key.
#[cfg(unix)]
pub(crate) fn create_file(path: &Path) -> Result<bool, StateError> {
    if !path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        return Ok(false);
    }
    let mut key = Key::default();
    fill_random(&mut *key)?;
    let text = Zeroizing::new(BASE64.encode(&key[..]) + "\n");
    let directory = files::parent(path);
    temporary::remove_abandoned(directory);
    files::create_directories(directory)
        .and_then(|()| files::create_new(directory, path, text.as_bytes()))
        .map_err(|error| {
            unavailable(format!("cannot make the key file {}: {error}", path.display()))
                .with_hint("name a place that can be written: `encryption: key-file { path: '…' }`")
        })
}

pub(crate) fn fill_random(bytes: &mut [u8]) -> Result<(), StateError> {
    getrandom::fill(bytes)
        .map_err(|error| unavailable(format!("the system gives no random bytes: {error}")))
}

pub(crate) fn parse(text: &[u8], source: &str) -> Result<Key, StateError> {
    let refuse = |reason: &str| {
        unavailable(format!("{source} does not hold a key: {reason}")).with_hint(HOW_TO_MAKE)
    };
    // PowerShell's `>` writes UTF-16.
    let text = gabion_select::decode(text).map_err(|_| refuse("it is not base64"))?;
    let text = Zeroizing::new(text.into_owned());
    // The decoder's own message would quote a byte of the key.
    let bytes = Zeroizing::new(BASE64.decode(text.trim()).map_err(|_| refuse("it is not base64"))?);
    let key = bytes[..].try_into().map_err(|_| refuse(&format!("it has {} bytes", bytes.len())))?;
    Ok(Key::new(key))
}

fn unavailable(message: impl Into<String>) -> StateError {
    StateError::new(ErrorKind::KeyUnavailable, message)
}
