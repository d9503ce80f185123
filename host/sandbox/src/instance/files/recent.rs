//! What a call has just seen of the file system. A guest names one path several times in a row.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wasmtime_wasi::filesystem::Dir;

use super::resolve::FileId;

/// No longer than a thread may be held up between any look and its use.
const LIFETIME: Duration = Duration::from_millis(1);
const MOST_LOOKS: usize = 16;

#[derive(Default)]
pub(crate) struct Recent {
    /// `None` for a path at which nothing is.
    looks: Vec<(PathBuf, Option<Metadata>)>,
    since: Option<Instant>,
    /// The guest may then change a file by its handle at any time.
    has_opened_to_write: bool,
}

/// The handle of the directory that a provider last used. It outlasts the call, since a look at its path must vouch for it.
#[derive(Default)]
pub(crate) struct LastDirectory(Mutex<Option<(FileId, Dir)>>);

impl LastDirectory {
    pub(super) fn get(&self, wanted: FileId) -> Option<Dir> {
        self.0.lock().as_ref().filter(|(id, _)| *id == wanted).map(|(_, it)| it.clone())
    }

    pub(super) fn set(&self, id: FileId, directory: Dir) {
        *self.0.lock() = Some((id, directory));
    }
}

impl Recent {
    /// Like [`fs::symlink_metadata`].
    pub(super) fn look(&mut self, path: &Path) -> io::Result<Metadata> {
        if let Some((_, found)) = self.looks.iter().find(|it| it.0.as_os_str() == path.as_os_str())
        {
            return found.clone().ok_or(ErrorKind::NotFound.into());
        }
        let found = fs::symlink_metadata(path);
        let is_kept = match &found {
            Ok(metadata) => metadata.is_dir() || !self.has_opened_to_write,
            Err(error) => error.kind() == ErrorKind::NotFound,
        };
        if is_kept && self.looks.len() < MOST_LOOKS {
            self.looks.push((path.to_owned(), found.as_ref().ok().cloned()));
        }
        found
    }

    /// Before each path is resolved.
    pub(super) fn expire(&mut self) {
        let now = Instant::now();
        if self.since.is_none_or(|since| now - since > LIFETIME) {
            self.looks.clear();
            self.since = Some(now);
        }
    }

    /// What is at a path changes, which is a directory or not.
    pub(super) fn forget_for_change(&mut self, is_of_directory: bool) {
        self.looks.retain(|it| !is_of_directory && it.1.as_ref().is_some_and(Metadata::is_dir));
    }

    pub(super) fn note_opening_to_write(&mut self) {
        self.has_opened_to_write = true;
    }

    /// After anything outside the sandbox has had its turn.
    pub(crate) fn forget(&mut self) {
        self.since = None;
    }
}
