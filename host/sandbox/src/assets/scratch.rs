//! The directory that one run writes its assets to.
//!
//! No run reads another's, so a half-written or altered file is never lent. A run holds a lock on its
//! directory, and one that was left by a killed run is removed by the next.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;
use tempfile::TempDir;

use crate::settings::Settings;

const PREFIX: &str = "run-";

pub(super) struct Scratch {
    directory: TempDir,
    _lock: File,
    used: usize,
}

/// The directories that may hold the runs' own. They are Gabion's alone, so guests can be refused them
/// whichever directory the user named.
pub(crate) fn places(settings: &Settings) -> Vec<PathBuf> {
    let temporary = settings.variable("TMPDIR").map(Path::new).filter(|path| path.is_absolute());
    let parents = match settings.asset_directory.as_deref() {
        Some(chosen) => [Some(chosen), None],
        None => [settings.cache_directory.as_deref(), temporary.or(Some(Path::new("/tmp")))],
    };
    let name = format!("gabion-assets-{}", geteuid().as_raw());
    parents.into_iter().flatten().map(|parent| settings.root.join(parent).join(&name)).collect()
}

impl Scratch {
    pub(super) fn in_first_of(places: &[PathBuf]) -> io::Result<Self> {
        let mut reasons = Vec::new();
        for place in places {
            match Self::new(place) {
                Ok(scratch) => return Ok(scratch),
                Err(error) => reasons.push(format!("{}: {error}", place.display())),
            }
        }
        Err(io::Error::other(format!(
            "assets cannot be written to {}; name another place with --asset-cache-dir",
            reasons.join(", nor to ")
        )))
    }

    fn new(place: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(place)?;
        let found = fs::symlink_metadata(place)?;
        if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o077 != 0 {
            return Err(io::Error::other("it is not a directory that only this user can open"));
        }
        for entry in fs::read_dir(place)?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
                // What cannot be removed costs only space.
                let _ = remove_if_abandoned(&entry.path());
            }
        }
        let directory = tempfile::Builder::new().prefix(PREFIX).tempdir_in(place)?;
        let lock = File::open(directory.path())?;
        // Where locks do not work, no other run can take one to remove the directory either.
        let _ = lock.try_lock();
        Ok(Self { directory, _lock: lock, used: 0 })
    }

    /// A path inside that has not been given out before.
    pub(super) fn next_directory(&mut self) -> PathBuf {
        self.used += 1;
        self.directory.path().join(self.used.to_string())
    }
}

fn remove_if_abandoned(directory: &Path) -> io::Result<()> {
    // An empty one may have been made a moment ago, by a run that is about to lock it.
    if fs::read_dir(directory)?.next().is_some() {
        let lock = File::open(directory)?;
        lock.try_lock()?;
        fs::remove_dir_all(directory)?;
    }
    Ok(())
}
