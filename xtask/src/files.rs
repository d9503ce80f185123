//! File operations whose errors name their paths.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) fn make_empty(directory: &Path) -> Result<()> {
    let emptied = if directory.exists() { fs::remove_dir_all(directory) } else { Ok(()) };
    emptied
        .and_then(|()| fs::create_dir_all(directory))
        .with_context(|| format!("cannot make {} anew", directory.display()))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == bytes)
}

/// Makes the file's directory if need be.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, contents))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Makes the copy's directory if need be.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    (to.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::copy(from, to).map(drop))
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// Every file under `top`, in order, by its path from there. Links are followed.
pub(crate) fn under(top: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(directory) = pending.pop() {
        let place = top.join(&directory);
        let entries =
            fs::read_dir(&place).with_context(|| format!("cannot list {}", place.display()))?;
        for entry in entries {
            let path = directory.join(entry?.file_name());
            if top.join(&path).is_dir() { pending.push(path) } else { files.push(path) }
        }
    }
    files.sort();
    Ok(files)
}
