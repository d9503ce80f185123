use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use gabion_state::Backend;
use gabion_store::Context;
use serde::{Deserialize, Serialize};

/// The operator's store and key.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Vault {
    pub store: Backend,
    pub encrypter: Backend,
    /// Where their relative paths start.
    pub base: PathBuf,
    pub config_directory: Option<PathBuf>,
    /// The server's, which no tenant sees. Each process fills in its own.
    #[serde(skip)]
    pub variables: BTreeMap<OsString, OsString>,
}

impl Vault {
    pub(crate) fn with_context<T>(&self, may_create: bool, work: impl FnOnce(&Context) -> T) -> T {
        work(&Context {
            root: &self.base,
            config_directory: self.config_directory.as_deref(),
            variable: &|name| self.variables.get(std::ffi::OsStr::new(name)).cloned(),
            may_create,
        })
    }
}
