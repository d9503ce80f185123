//! Where a server keeps things, and which of those places are nobody else's.

use std::path::{Component, Path, PathBuf};

use gabion_contract::grants::{Grant, Hidden};
use gabion_state::{StackId, StateError};
use serde::{Deserialize, Serialize};

use super::Vault;
use gabion_project::paths::real;

/// The two directories of the store.
pub(crate) const OWN_PART: &str = "server";
const TENANTS_PART: &str = "tenants";

/// Every path is absolute.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Site {
    pub vault: Vault,
    pub cache: PathBuf,
    pub files: PathBuf,
    pub config_file: Option<PathBuf>,
}

impl Site {
    pub(crate) fn vault_of(&self, tenant: &str) -> Vault {
        let store = gabion_store::beneath(&self.vault.store, &format!("{TENANTS_PART}/{tenant}"));
        Vault { store, ..self.vault.clone() }
    }

    pub(crate) fn hidden(&self) -> Result<Hidden, StateError> {
        let Vault { store, encrypter, .. } = &self.vault;
        let hidden_of = |part| {
            let id = StackId::new(part, "any")?;
            self.vault.with_context(false, |it| gabion_store::hidden(store, encrypter, &id, it))
        };
        let (mut hidden, rest) = (hidden_of(OWN_PART)?, hidden_of(TENANTS_PART)?);
        hidden.paths.extend(self.config_file.clone());
        hidden.include(rest);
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

/// Whether one path is, or is under, the other once links are followed. Neither need exist.
fn overlap(a: &Path, b: &Path) -> bool {
    let (a, b) = (real(a), real(b));
    a.starts_with(&b) || b.starts_with(&a)
}
