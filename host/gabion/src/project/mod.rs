//! A project on disk, wired to the engine, a store and the sandbox.
//!
//! Nothing here prints or looks at the process's environment: the caller describes both in
//! [`Surroundings`]. A [`Project`] reads a [`Stack`] and makes a [`Planned`] run of it, or opens a saved
//! one; the run can then be saved or applied.

mod adoption;
mod archive;
mod atomic;
mod bundle;
mod check;
mod compile;
mod error;
mod factory;
mod files;
pub(crate) mod formatting;
mod hosted;
mod init;
mod inputs;
pub(crate) mod kcl;
mod paths;
mod pin;
mod planned;
mod platform;
mod recorded;
mod rescue;
mod sandbox;
mod saved;
mod stack;
mod standalone;
mod storage;
mod upkeep;
mod upload;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use gabion_engine::stack::{DEFAULT_NAME, RESERVED_FILES};
use gabion_engine::state::LockRequest;
use gabion_engine::{Address, Problem};
use gabion_lang::LibraryPath;

pub(crate) use self::archive::ArchiveError;
pub(crate) use self::atomic::write_atomically;
pub(crate) use self::bundle::Bundle;
pub(crate) use self::check::Findings;
pub(crate) use self::error::{Error, Result};
pub(crate) use self::hosted::{Hosted, Hosting, Vault, hosted_location};
pub(crate) use self::init::{create_file, init};
pub(crate) use self::inputs::GivenInputs;
pub(crate) use self::paths::overlap;
pub(crate) use self::pin::Pinned;
pub(crate) use self::planned::{ApplyRequest, PlanRequest, Planned, RunRequest};
pub(crate) use self::platform::random_bytes;
pub(crate) use self::recorded::{NO_SUCH_OUTPUT, Recorded};
pub(crate) use self::saved::{Receipt, WrittenPlan, decode_plan};
pub(crate) use self::stack::Stack;
pub(crate) use self::standalone::Standalone;
pub(crate) use self::storage::no_state;
pub(crate) use self::upkeep::read_pulled;
pub(crate) use self::upload::StackName;

const FACTORY_FILE: &str = "factory.ub";

/// A directory with a `factory.ub`, or one in which a compiled or uploaded factory runs.
#[derive(Clone)]
pub(crate) struct Project {
    /// Canonical, like `working_directory`.
    root: PathBuf,
    working_directory: PathBuf,
    surroundings: Rc<Surroundings>,
    /// The sources of a compiled or uploaded factory, which are not on disk.
    bundle: Option<Rc<Bundle>>,
    /// What a server decides in the stack file's place.
    hosting: Option<Rc<Hosting>>,
}

/// All that a project may know of the machine and the person who runs it.
pub(crate) struct Surroundings {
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
    pub(crate) fn new(variables: BTreeMap<OsString, OsString>, observer: Rc<dyn Observer>) -> Self {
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

    fn lock_request(&self, operation: &str, timeout: Duration) -> LockRequest {
        let holder = gabion_store::this_process(self.user.as_deref(), operation);
        let observer = self.observer.clone();
        LockRequest {
            holder,
            timeout,
            on_wait: Some(Rc::new(move |sentence| observer.notice(sentence))),
        }
    }
}

/// Hears what is neither a result nor an error. The texts may hold any character.
pub(crate) trait Observer {
    fn notice(&self, message: &str);

    fn warn(&self, warnings: &[Problem]);

    fn provider_log(&self, library: &LibraryPath, address: Option<&Address>, text: &str);
}

impl Project {
    /// Finds the nearest root from `directory` upwards.
    pub(crate) fn discover(directory: &Path, surroundings: Surroundings) -> Result<Self> {
        let working_directory =
            directory.canonicalize().map_err(|error| Error::io("enter", directory, &error))?;
        // A broken link counts too: passing over it would run the factory of an outer project.
        let has_factory =
            |directory: &&Path| directory.join(FACTORY_FILE).symlink_metadata().is_ok();
        let root = working_directory.ancestors().find(has_factory).ok_or_else(|| {
            let place = working_directory.display();
            Error::new(
                "gabion.project.none",
                format!("there is no {FACTORY_FILE} in or above {place}"),
            )
            .with_hint("name the project with `-C DIR`, or start one with `gabion init`")
        })?;
        Ok(Self {
            root: root.to_owned(),
            working_directory,
            surroundings: Rc::new(surroundings),
            bundle: None,
            hosting: None,
        })
    }
}

/// Reads a file of at most `limit` bytes. Pipes and devices are refused, since they may never end.
pub(crate) fn read_file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
