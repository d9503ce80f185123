//! The `file-modes` import.

use std::sync::Arc;

use cap_primitives::fs::{self, FollowSymlinks, MetadataExt, Permissions, PermissionsExt};
use gabion_contract::guard::{Intent, quote};

use rustix::fs::{Mode, OFlags};

use super::FileError;
use super::resolve::file_id;
use crate::bindings::file_modes;
use crate::bindings::types::Failure;
use crate::instance::{Host, invalid};

const PERMISSION_BITS: u32 = 0o777;
const ALL_BITS: u32 = 0o7777;

fn mode_of(metadata: &std::fs::Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata)
}

impl file_modes::Host for Host {
    async fn get(&mut self, path: String) -> Result<u32, Failure> {
        self.mode(&path).map_err(|error| failure(error, "read", &path))
    }

    async fn set(&mut self, path: String, mode: u32) -> Result<(), Failure> {
        if mode > PERMISSION_BITS {
            return Err(invalid(format!("the mode 0o{mode:o} is beyond 0o777")));
        }
        self.set_mode(&path, mode).map_err(|error| failure(error, "set", &path))
    }
}

impl Host {
    fn mode(&mut self, path: &str) -> Result<u32, FileError> {
        let settings = self.policy.settings.clone();
        let permit = self.permit(&settings.root, path, true, Intent::Read)?;
        if let Some(file) = permit.metadata.as_ref().filter(|it| it.is_file() && !permit.is_lent) {
            return Ok(mode_of(file) & PERMISSION_BITS);
        }
        let metadata =
            fs::stat(&permit.open_parent()?, permit.name().as_ref(), FollowSymlinks::No)?;
        Ok(metadata.mode() & PERMISSION_BITS)
    }

    fn set_mode(&mut self, path: &str, mode: u32) -> Result<(), FileError> {
        let settings = self.policy.settings.clone();
        let permit = self.permit(&settings.root, path, true, Intent::Write)?;
        if permit.metadata.as_ref().is_some_and(|it| !it.is_file() && !it.is_dir()) {
            return Err(self.refuse_special(&permit, Intent::Write));
        }
        if permit.metadata.as_ref().is_none_or(|it| mode_of(it) & ALL_BITS != mode) {
            let (parent, name) = (permit.open_parent()?, permit.name());
            let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let open = || rustix::fs::openat(&parent, name, flags, Mode::empty());
            // The old mode or the new one may shut out the owner. If both do, it cannot be synced.
            let before = open();
            fs::set_permissions(&parent, name.as_ref(), Permissions::from_mode(mode))?;
            let is_known = permit.metadata.as_ref().is_some_and(|it| self.changes.has(file_id(it)));
            if !is_known && let Ok(file) = before.or_else(|_| open()) {
                self.changes.note_file(Arc::new(file.into()));
            }
        }
        self.conduct.note_change(&permit.path);
        Ok(())
    }
}

fn failure(error: FileError, verb: &str, path: &str) -> Failure {
    match error {
        FileError::Denied(failure) => failure,
        FileError::Io(error) => {
            Failure::Failed(format!("cannot {verb} the mode of {}: {error}", quote(path)))
        }
    }
}
