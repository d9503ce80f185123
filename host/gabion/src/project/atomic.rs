//! Writes a file that appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use gabion_store::temporary;

/// Replaces `path` with what `fill` writes. The file has `mode`, less the umask, from the start.
pub(crate) fn write_atomically(
    path: &Path,
    mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    // Otherwise the error for an absent directory would name the temporary file.
    fs::metadata(directory)?;
    temporary::remove_abandoned(directory);
    let mut file = temporary::create(directory, mode)?;
    fill(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
