use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::rc::Rc;

use gabion_driver::host::Observer;

/// All that a project may know of the machine and the person who runs it.
pub struct Surroundings {
    /// Where keys come from, and what providers see as far as they were granted it.
    pub variables: BTreeMap<OsString, OsString>,
    /// Holds the default key file.
    pub config_directory: Option<PathBuf>,
    /// Without one, components are compiled on every run.
    pub cache_directory: Option<PathBuf>,
    /// Where assets are written out for providers, if not in the cache.
    pub asset_directory: Option<PathBuf>,
    /// The running executable, which no provider may change.
    pub program: Option<PathBuf>,
    /// Named to whoever finds the lock taken.
    pub user: Option<String>,
    pub observer: Rc<dyn Observer>,
}

impl Surroundings {
    pub fn new(variables: BTreeMap<OsString, OsString>, observer: Rc<dyn Observer>) -> Self {
        // A relative path in either variable is ignored, as the XDG rules ask.
        let absolute = |name: &str| {
            variables.get(OsStr::new(name)).map(PathBuf::from).filter(|path| path.is_absolute())
        };
        let own_directory = |variable: &str, under_home: &str| {
            let base = absolute(variable).or_else(|| Some(absolute("HOME")?.join(under_home)))?;
            Some(base.join("gabion"))
        };
        Self {
            config_directory: own_directory("XDG_CONFIG_HOME", ".config"),
            cache_directory: own_directory("XDG_CACHE_HOME", ".cache"),
            asset_directory: None,
            program: None,
            user: variables.get(OsStr::new("USER")).and_then(|it| it.to_str()).map(str::to_owned),
            variables,
            observer,
        }
    }
}
