//! Where a server keeps things, and which of those places are nobody else's.

use std::path::{Component, Path, PathBuf};

use gabion_engine::grants::Grant;
use gabion_engine::state::{StackId, StateError};
use gabion_store::Hidden;
use serde::{Deserialize, Serialize};

use crate::project::{Vault, overlap};

/// The two directories of the store.
pub(in crate::server) const OWN_PART: &str = "server";
const TENANTS_PART: &str = "tenants";

/// Every path is absolute.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::server) struct Site {
    pub vault: Vault,
    pub cache: PathBuf,
    pub files: PathBuf,
    pub config_file: Option<PathBuf>,
}

impl Site {
    pub(in crate::server) fn vault_of(&self, tenant: &str) -> Vault {
        let store = gabion_store::beneath(&self.vault.store, &format!("{TENANTS_PART}/{tenant}"));
        Vault { store, ..self.vault.clone() }
    }

    pub(in crate::server) fn hidden(&self) -> Result<Hidden, StateError> {
        let Vault { store, encrypter, .. } = &self.vault;
        let hidden_of = |part| {
            let id = StackId::new(part, "any")?;
            self.vault.with_context(false, |it| gabion_store::hidden(store, encrypter, &id, it))
        };
        let (mut hidden, rest) = (hidden_of(OWN_PART)?, hidden_of(TENANTS_PART)?);
        hidden.paths.extend(rest.paths.into_iter().chain(self.config_file.clone()));
        hidden.in_s3.extend(rest.in_s3);
        Ok(hidden)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let hidden = self.hidden().map_err(|error| error.to_string())?;
        match hidden.paths.iter().chain([&self.cache]).find(|path| overlap(path, &self.files)) {
            Some(path) => Err(format!("`files` must be apart from {}", path.display())),
            None => Ok(()),
        }
    }

    /// Refuses a directory that would open one stack's files to another.
    pub(super) fn check_ceiling(&self, ceiling: &Grant) -> Result<(), String> {
        let reaches_others = |directory: &&String| {
            let path = Path::new(directory);
            path.components().any(|part| part == Component::ParentDir)
                || path.is_absolute() && (overlap(path, &self.files) || overlap(path, &self.cache))
        };
        match ceiling.read.iter().chain(&ceiling.write).find(reaches_others) {
            Some(directory) => Err(format!("`{directory}` would reach other stacks' files")),
            None => Ok(()),
        }
    }
}
