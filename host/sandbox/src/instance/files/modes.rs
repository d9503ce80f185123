//! The `file-modes` import.

use cap_primitives::fs::{self, FollowSymlinks, MetadataExt, Permissions, PermissionsExt};
use gabion_contract::guard::{Intent, quote};

use super::FileError;
use crate::bindings::file_modes;
use crate::bindings::types::Failure;
use crate::instance::{Host, invalid};

const PERMISSION_BITS: u32 = 0o777;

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
        let parent = permit.open_parent()?;
        fs::set_permissions(&parent, permit.name().as_ref(), Permissions::from_mode(mode))?;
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
