//! Notices when a file that an answer rests on changes on the disk, as at a switch of branches.
//!
//! Editors can watch files for a server, but not all do: Neovim does not on Linux.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use gabion_driver::host::Files;
use gabion_lang::program::FileInfo;

/// A file's length and time, if it exists.
pub(crate) type Stamp = Option<(u64, SystemTime)>;

pub(crate) fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

#[derive(Default)]
pub(crate) struct Watch(RefCell<HashMap<PathBuf, Stamp>>);

impl Watch {
    /// Call it before the file is read, so that no change falls between the two.
    pub fn note(&self, path: PathBuf) {
        self.0.borrow_mut().entry(path).or_insert_with_key(|path| stamp(path));
    }

    pub fn has_news(&self) -> bool {
        self.0.borrow().iter().any(|(path, known)| stamp(path) != *known)
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}

pub(crate) struct Watched {
    pub root: PathBuf,
    pub files: Rc<dyn Files>,
    pub watch: Rc<Watch>,
}

impl Files for Watched {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        self.watch.note(self.root.join(path));
        self.files.read(path, limit)
    }

    /// The files of an asset may be many, and one that goes shows in its directory's time.
    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String> {
        let info = self.files.inspect(path)?;
        if info.is_none() {
            self.watch.note(self.root.join(path));
        }
        Ok(info)
    }

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String> {
        self.watch.note(self.root.join(directory));
        self.files.list(directory)
    }
}
