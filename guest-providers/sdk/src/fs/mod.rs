//! The host's files. Needs a `read` or `write` grant.
//!
//! Paths are the host's, and a relative one starts at the project's root. A missing grant is
//! always [`ErrorKind::Denied`], and never looks like a missing file. Gabion syncs all that a call has
//! changed before it records the result, so a sync of your own is needed only for an order within a call.

mod error;
mod path;
// Native builds compile this too, so that their checks cover it.
#[cfg_attr(not(target_family = "wasm"), expect(dead_code))]
mod wasi;

#[cfg(not(target_family = "wasm"))]
mod native;

use std::time::SystemTime;

pub use self::error::{Error, ErrorKind};
#[cfg(not(target_family = "wasm"))]
use self::native as system;
#[cfg(target_family = "wasm")]
use self::wasi as system;

const CHUNK: usize = 64 * 1024;
const FIRST_CHUNK: usize = 4 * 1024;

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    pub file_type: FileType,
    pub size: u64,
    /// `None` where the host keeps no such time.
    pub modified: Option<SystemTime>,
    /// Of the last change to its content, name, mode or times. Nobody can set it.
    pub changed: Option<SystemTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    File,
    Directory,
    /// A symbolic link, which only [`link_metadata`] and [`list`] report.
    Link,
    /// A device, a pipe or a socket.
    Special,
}

/// One name in a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DirectoryEntry {
    pub name: String,
    pub file_type: FileType,
}

/// A new file, open for writing.
pub struct File {
    path: String,
    handle: system::File,
}

impl File {
    /// Creates an empty file, and fails if anything is at the path.
    pub fn create_new(path: &str) -> Result<Self, Error> {
        let handle = attempt("create", path, system::File::create_new)?;
        Ok(Self { path: path.to_owned(), handle })
    }

    /// Adds all of `bytes` to the end of the file.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.handle.write(bytes).map_err(|cause| cause.during("write", &self.path))
    }

    /// Sets the time of the last change. Not every host can.
    pub fn set_modified(&self, time: SystemTime) -> Result<(), Error> {
        self.handle.set_modified(time).map_err(|cause| cause.during("set the time of", &self.path))
    }

    /// Waits until what was written is on the disk.
    pub fn sync(&self) -> Result<(), Error> {
        self.handle.sync().map_err(|cause| cause.during("sync", &self.path))
    }
}

/// The absolute path, without `.`, `..` or repeated slashes. Needs no grant.
///
/// Links are not followed: `a/..` is dropped whatever `a` is. Every function here does the same.
pub fn absolute(path: &str) -> Result<String, Error> {
    attempt("resolve", path, |path| Ok(path.to_owned()))
}

/// Like [`absolute`], but a path inside the project starts at its root. So it can be an
/// [identity](crate::Resource::identity), which must stay the same when the project is moved.
pub fn normalize(path: &str) -> Result<String, Error> {
    let (path, root) = (absolute(path)?, absolute(".")?);
    let inside = path.strip_prefix(root.trim_end_matches('/')).and_then(|it| it.strip_prefix('/'));
    Ok(inside.unwrap_or(&path).to_owned())
}

/// What is at the path, following links; `None` when there is nothing.
pub fn metadata(path: &str) -> Result<Option<Metadata>, Error> {
    unless_absent(attempt("inspect", path, system::metadata))
}

/// Like [`metadata`], but a link at the end of the path is reported and not followed.
pub fn link_metadata(path: &str) -> Result<Option<Metadata>, Error> {
    unless_absent(attempt("inspect", path, system::link_metadata))
}

/// Where a link leads, as it is written.
pub fn read_link(path: &str) -> Result<String, Error> {
    attempt("read the link", path, system::read_link)
}

/// What a directory holds, sorted by name. A name that is not UTF-8 is an error.
pub fn list(path: &str) -> Result<Vec<DirectoryEntry>, Error> {
    let mut entries = attempt("list", path, system::list)?;
    entries.sort_unstable_by(|one, other| one.name.cmp(&other.name));
    Ok(entries)
}

/// A file's whole content.
pub fn read(path: &str) -> Result<Vec<u8>, Error> {
    let mut content = Vec::new();
    read_chunks(path, |chunk| content.extend_from_slice(chunk))?;
    Ok(content)
}

/// Hands over a file's content piece by piece, for files that may not fit in memory.
pub fn read_chunks(path: &str, mut take: impl FnMut(&[u8])) -> Result<(), Error> {
    attempt("read", path, |path| {
        let mut file = system::File::open(path)?;
        // The host clears a buffer of the size that is asked for, and most files are small.
        let mut most = FIRST_CHUNK;
        while let Some(chunk) = file.read(most)? {
            most = if chunk.len() < most { most } else { CHUNK };
            take(&chunk);
        }
        Ok(())
    })
}

/// Creates or overwrites a file in place. A kill can leave it half written.
pub fn write(path: &str, content: &[u8]) -> Result<(), Error> {
    attempt("write", path, |path| system::File::create(path)?.write(content))
}

/// Moves `from` over `to` in one step.
pub fn rename(from: &str, to: &str) -> Result<(), Error> {
    let from = absolute(from)?;
    attempt("move a file to", to, |to| system::rename(&from, to))
}

/// Removes a file or a link, and tells whether there was one.
pub fn remove_file(path: &str) -> Result<bool, Error> {
    Ok(unless_absent(attempt("remove", path, system::remove_file))?.is_some())
}

/// Makes one directory, whose parent must exist.
pub fn create_directory(path: &str) -> Result<(), Error> {
    attempt("make the directory", path, system::create_directory)
}

/// Removes a directory, which must be empty.
pub fn remove_directory(path: &str) -> Result<(), Error> {
    attempt("remove the directory", path, system::remove_directory)
}

/// Waits until the names in a directory are on the disk.
pub fn sync_directory(path: &str) -> Result<(), Error> {
    attempt("sync", path, |path| system::File::open(path)?.sync())
}

/// The Unix permission bits, 0o777 at most.
pub fn mode(path: &str) -> Result<u32, Error> {
    attempt("read the mode of", path, system::mode)
}

/// Sets the Unix permission bits, whatever the umask.
pub fn set_mode(path: &str, mode: u32) -> Result<(), Error> {
    attempt("set the mode of", path, |path| system::set_mode(path, mode))
}

/// Runs an operation on the absolute path, and names the path as given if it fails.
fn attempt<T>(
    verb: &str,
    path: &str,
    operation: impl FnOnce(&str) -> Result<T, error::Cause>,
) -> Result<T, Error> {
    let base = if path.starts_with('/') { Ok(String::new()) } else { system::root() };
    base.and_then(|base| operation(&path::normalize(&base, path)))
        .map_err(|cause| cause.during(verb, path))
}

fn unless_absent<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
