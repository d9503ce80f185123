//! Reading and writing files.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use gabion_driver::host::{Files, within_limit};
use gabion_lang::program::{FileInfo, FileKind};
use gabion_store::temporary;

/// The files under a root.
pub(crate) struct Disk(pub PathBuf);

impl Files for Disk {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        read_file(&self.0.join(path), limit).map_err(|error| error.to_string())
    }

    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String> {
        // The root itself may be reached through a link.
        match self.0.join(if path.is_empty() { "." } else { path }).symlink_metadata() {
            Ok(metadata) => Ok(Some(file_info(&metadata))),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => Err(error.to_string()),
        }
    }

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String> {
        let entries = fs::read_dir(self.0.join(directory)).map_err(|error| error.to_string())?;
        let names = entries.map(|entry| Ok(entry?.file_name()));
        names.collect::<io::Result<_>>().map_err(|error| error.to_string())
    }
}

fn file_info(metadata: &Metadata) -> FileInfo {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Directory,
        kind if kind.is_symlink() => FileKind::Link,
        _ => FileKind::Special,
    };
    FileInfo { kind, mode: std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777 }
}

/// Reads a file of at most `limit` bytes. Pipes and devices are refused, since they may never end.
pub fn read_file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_stream(File::open(path)?, limit)
}

/// Takes a pipe too, so that secrets need never touch the disk.
pub fn read_stream(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    within_limit(bytes, limit).map_err(io::Error::other)
}

/// Replaces `path`, whole or not at all, with what `fill` writes.
/// The file has `mode`, less the umask, from the start.
pub fn write_atomically(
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
