use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use gabion_contract::grants::Hidden;

/// What the sandbox knows of the host. Relative paths start at `root`.
#[derive(Clone, Default)]
pub struct Settings {
    /// The project's root: the working directory of guests and of the programs that they run.
    pub root: PathBuf,
    /// Where compiled code is kept between runs. It is hidden from guests.
    pub cache_directory: Option<PathBuf>,
    /// Where assets are written out for the length of a run. By default that is the cache directory or,
    /// failing that, the temporary one.
    pub asset_directory: Option<PathBuf>,
    pub hidden: Hidden,
    /// The host's environment. The process's own is read only by AWS's search for credentials.
    pub environment: BTreeMap<OsString, OsString>,
}

impl Settings {
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.environment.get(OsStr::new(name)).map(OsString::as_os_str)
    }
}
