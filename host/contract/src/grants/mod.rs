//! What the operator lets each provider touch.

mod aws;
mod grant;
mod hidden;
mod origin;
mod stack_file;

use std::collections::BTreeMap;

use gabion_lang::LibraryPath;
use serde::{Deserialize, Serialize};

pub use aws::{AWS_SERVICES, AwsGrant, is_aws_region};
pub use grant::{DEFAULT_MEMORY, Grant, memory_text, quote};
pub use hidden::{Hidden, S3Prefix};
pub use origin::Origin;
pub use stack_file::{GrantError, size};

/// How much of its grants a call may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    /// None of them.
    Pure,
    /// Those that change nothing: `write` directories are read-only, and there is no `exec`.
    ReadOnly,
    Full,
}

/// The grants of one command: the stack file's, by provider, and those of the `--allow-*` flags.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    #[serde(skip_serializing_if = "Grant::is_empty")]
    everyone: Grant,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    libraries: BTreeMap<LibraryPath, Grant>,
}

impl Grants {
    pub fn allow(&mut self, library: &LibraryPath, grant: Grant) {
        self.libraries.entry(library.clone()).or_default().merge(grant);
    }

    pub fn allow_everyone(&mut self, grant: Grant) {
        self.everyone.merge(grant);
    }

    /// The providers that have a grant of their own.
    pub fn libraries(&self) -> impl Iterator<Item = &LibraryPath> {
        self.libraries.keys()
    }

    /// All that `library` holds, from the stack file and from flags.
    pub fn for_library(&self, library: &LibraryPath) -> Grant {
        let mut grant = self.libraries.get(library).cloned().unwrap_or_default();
        grant.merge(self.everyone.clone());
        grant
    }
}

#[cfg(test)]
mod tests;
