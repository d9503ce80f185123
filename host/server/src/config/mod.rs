//! What the operator has decided, checked and with its defaults filled in.

mod file;
mod site;
mod vault;

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gabion_contract::grants::{Grant, memory_text};
use gabion_driver::{Error, Result};
use gabion_lang::Digest;
use gabion_lang::value::Map;
use gabion_project::Surroundings;
use gabion_state::Backend;
use serde::{Deserialize, Serialize};

use self::file::{File, Variable};
use super::tokens::{Holder, Scope};

pub(super) use self::site::{OWN_PART, Site};
pub(crate) use self::vault::Vault;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8420";
const DEFAULT_DIRECTORY: &str = ".gabion/server";
const DEFAULT_WORKERS: usize = 8;
const MOST_WORKERS: usize = 10_000;
const LEAST_MEMORY: u64 = 64 << 20;
const LONGEST_TENANT_NAME: usize = 63;

pub struct Config {
    pub(super) listen: String,
    pub(super) site: Site,
    pub(super) workers: usize,
    pub(super) tenants: BTreeMap<String, Tenant>,
    pub(super) tokens: HashMap<Digest, Holder>,
    /// What a worker is started from.
    pub(super) program: PathBuf,
}

/// What the command line says. Its paths start at `working_directory`.
pub struct Overrides {
    pub listen: Option<String>,
    pub directory: Option<PathBuf>,
    pub working_directory: PathBuf,
    pub program: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tenant {
    pub name: String,
    pub policy: Policy,
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Policy {
    pub grants: Grant,
    pub memory: u64,
    pub time: Duration,
    pub parallelism: NonZeroUsize,
    pub concurrent_runs: usize,
    pub queued_runs: usize,
    pub bundle_size: u64,
}

impl Config {
    pub fn read(path: &Path, overrides: Overrides, own: Surroundings) -> Result<Self> {
        let whole = overrides.working_directory.join(path);
        File::read(&whole)
            .and_then(|file| Self::resolve(file, Some(whole), overrides, own))
            .map_err(|reason| unusable(&path.display().to_string(), &reason))
    }

    /// One tenant with the default policy, whose token has this digest.
    pub fn for_one(token: Digest, overrides: Overrides, own: Surroundings) -> Result<Self> {
        let tokens =
            vec![file::Token { name: "local".to_owned(), scope: Scope::Apply, sha256: token }];
        let tenant = file::Tenant { tokens, ..file::Tenant::default() };
        let file = File { tenants: [("default".to_owned(), tenant)].into(), ..File::default() };
        Self::resolve(file, None, overrides, own).map_err(|reason| unusable("the flags", &reason))
    }

    fn resolve(
        file: File,
        config_file: Option<PathBuf>,
        overrides: Overrides,
        own: Surroundings,
    ) -> Result<Self, String> {
        let Overrides { listen, directory, working_directory, program } = overrides;
        let base = config_file.as_deref().and_then(Path::parent).unwrap_or(&working_directory);
        let directory = match directory {
            Some(directory) => working_directory.join(directory),
            None => base.join(file.directory.unwrap_or_else(|| DEFAULT_DIRECTORY.into())),
        };
        let place = directory.to_str().ok_or("the directory's path is not UTF-8")?;
        let in_directory = |kind: &str, name: &str| {
            let path = format!("{place}/{name}");
            Backend::new(kind, Map::from([("path".into(), path.as_str().into())]))
        };
        let vault = Vault {
            store: file.state.unwrap_or_else(|| in_directory("local", "store")),
            encrypter: file.encryption.unwrap_or_else(|| in_directory("key-file", "state.key")),
            base: base.to_owned(),
            config_directory: own.config_directory,
            variables: own.variables,
        };
        let files = file.files.map_or_else(|| directory.join("files"), |files| base.join(files));
        let site = Site { vault, cache: directory.join("cache"), files, config_file };
        site.check()?;

        let mut config = Self {
            listen: listen.or(file.listen).unwrap_or_else(|| DEFAULT_ADDRESS.to_owned()),
            site,
            workers: file.workers.map_or(DEFAULT_WORKERS, NonZeroUsize::get).min(MOST_WORKERS),
            tenants: BTreeMap::new(),
            tokens: HashMap::new(),
            program,
        };
        let (shared, has_rivals) = (file.policy.unwrap_or_default(), file.tenants.len() > 1);
        if file.tenants.is_empty() {
            return Err("`tenants` is empty, so nobody could use the server".to_owned());
        }
        let mut shared_writes = shared.grants.iter().flat_map(|grant| &grant.write);
        if let Some(directory) = shared_writes.find(|it| has_rivals && it.starts_with('/')) {
            return Err(format!(
                "all tenants could write `{directory}`; put it in one's own `policy`"
            ));
        }
        for (name, tenant) in file.tenants {
            (config.add_tenant(&name, tenant, shared.clone(), has_rivals))
                .map_err(|reason| format!("the tenant `{name}`: {reason}"))?;
        }
        Ok(config)
    }

    fn add_tenant(
        &mut self,
        name: &str,
        written: file::Tenant,
        shared: file::Policy,
        has_rivals: bool,
    ) -> Result<(), String> {
        let is_fit = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if !(1..=LONGEST_TENANT_NAME).contains(&name.len()) || !name.bytes().all(is_fit) {
            return Err("a name has 1 to 63 lower-case letters, digits and `-`".to_owned());
        }
        let policy = Policy::new(written.policy.unwrap_or_default(), shared);
        self.site.check_ceiling(&policy.grants)?;
        if policy.memory < LEAST_MEMORY {
            return Err(format!(
                "no run fits in a `memory` of less than {}",
                memory_text(LEAST_MEMORY)
            ));
        }
        if has_rivals && policy.concurrent_runs >= self.workers {
            let (runs, workers) = (policy.concurrent_runs, self.workers);
            return Err(format!(
                "with `concurrent-runs` of {runs} it could take all {workers} `workers` from the others"
            ));
        }
        for file::Token { name: actor, scope, sha256 } in written.tokens {
            let holder = Holder { tenant: name.to_owned(), name: actor.clone(), scope };
            if self.tokens.insert(sha256, holder).is_some() {
                return Err(format!("the token `{actor}` has the same `sha256` as another"));
            }
        }
        let variables = (written.variables.into_iter().flatten())
            .map(|(name, variable)| Ok((name, resolve(variable, &self.site.vault.variables)?)))
            .collect::<Result<_, String>>()?;
        self.tenants.insert(name.to_owned(), Tenant { name: name.to_owned(), policy, variables });
        Ok(())
    }
}

impl Policy {
    fn new(own: file::Policy, shared: file::Policy) -> Self {
        const PARALLELISM: NonZeroUsize = NonZeroUsize::new(16).unwrap();
        let own_directory = || Grant { write: [".".to_owned()].into(), ..Grant::default() };
        let concurrent_runs = own.concurrent_runs.or(shared.concurrent_runs);
        Self {
            grants: own.grants.or(shared.grants).unwrap_or_else(own_directory),
            memory: own.memory.or(shared.memory).unwrap_or(1 << 30),
            time: own.time.or(shared.time).unwrap_or(Duration::from_secs(30 * 60)),
            parallelism: own.parallelism.or(shared.parallelism).unwrap_or(PARALLELISM),
            concurrent_runs: concurrent_runs.map_or(4, NonZeroUsize::get).min(MOST_WORKERS),
            queued_runs: own.queued_runs.or(shared.queued_runs).unwrap_or(100),
            bundle_size: own.bundle_size.or(shared.bundle_size).unwrap_or(64 << 20),
        }
    }
}

fn resolve(variable: Variable, own: &BTreeMap<OsString, OsString>) -> Result<String, String> {
    match variable {
        Variable::Text(text) => Ok(text),
        Variable::From(name) => (own.get(OsStr::new(&name)).and_then(|value| value.to_str()))
            .map(str::to_owned)
            .ok_or_else(|| format!("the server has no variable {name}, or it is not UTF-8")),
    }
}

fn unusable(source: &str, reason: &str) -> Error {
    Error::new("gabion.server.configuration", format!("cannot use {source}: {reason}"))
}
