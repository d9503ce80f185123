//! Private files that appear whole or not at all, and that survive a power cut once written.
//!
//! A write takes two syncs: the data before the rename, so that the name never stands for less than
//! all of it, and the directory after, so that the name is kept.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::temporary;

/// Gives `false`, and changes nothing, if `path` exists. `staging` is on the same file system.
pub(crate) fn create_new(staging: &Path, path: &Path, bytes: &[u8]) -> io::Result<bool> {
    match stage(staging, bytes)?.persist_noclobber(path) {
        Ok(_) => sync_directory(parent(path)).map(|()| true),
        Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(refusal) => Err(refusal.error),
    }
}

pub(crate) fn replace(staging: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(staging, bytes)?.persist(path)?;
    sync_directory(parent(path))
}

/// Makes each missing directory with mode 0700, and syncs its parent.
pub(crate) fn create_directories(directory: &Path) -> io::Result<()> {
    let missing: Vec<_> =
        directory.ancestors().take_while(|d| !d.as_os_str().is_empty() && !d.is_dir()).collect();
    for directory in missing.into_iter().rev() {
        match DirBuilder::new().mode(0o700).create(directory) {
            Err(error) if !directory.is_dir() => return Err(error),
            _ => sync_directory(parent(directory))?,
        }
    }
    Ok(())
}

pub(crate) fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The names in a directory, which need not exist.
pub(crate) fn names(directory: &Path) -> io::Result<Vec<String>> {
    let entries = unless_absent(std::fs::read_dir(directory))?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A synced file with mode 0600, which is removed again unless it is given its name.
fn stage(staging: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let file = temporary::create(staging, 0o600)?;
    file.as_file().write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}

pub(crate) fn sync_directory(directory: &Path) -> io::Result<()> {
    match File::open(directory).and_then(|directory| directory.sync_all()) {
        // Some network and virtual-machine file systems cannot sync a directory at all.
        Err(e) if matches!(e.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}
