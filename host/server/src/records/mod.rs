//! What a server stores besides state, and under which keys. `docs/server.md` has the layout.

mod sealed;

use gabion_lang::Digest;
use gabion_state::{ErrorKind, StateError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::sealed::record_store;
use crate::config::Vault;
use crate::protocol::{BundleDigest, Event, Run, RunId, StoredBundle};

pub(super) use self::sealed::{Records, own_store};

const FORMAT_VERSION: u64 = 1;
const FORMAT_KEY: &str = "format";

pub(super) type Result<T, E = StateError> = std::result::Result<T, E>;

/// Names one run of one tenant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Ticket {
    pub tenant: String,
    pub run: RunId,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct RunRecord {
    pub run: Run,
    /// The replica that has started it.
    pub replica: Option<String>,
    pub stop: Option<Stop>,
    /// Of a plan's stack file.
    pub library_path: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Stop {
    Drain,
    Force,
}

/// The request that first came with an idempotency key.
#[derive(Serialize, Deserialize)]
pub(super) struct KeyRecord {
    pub run: RunId,
    pub request: Digest,
}

/// A replica's note that it must see a run to its end.
#[derive(Clone)]
pub(super) struct Duty {
    pub replica: String,
    pub ticket: Ticket,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Format {
    format_version: u64,
}

impl Records {
    /// Makes the key only for an empty store, and refuses a wrong key or a newer format.
    pub(super) async fn create(vault: &Vault, threads: usize) -> Result<Self> {
        let is_new = record_store(vault)?.get(FORMAT_KEY).await?.is_none();
        let key =
            vault.with_context(is_new, |it| gabion_store::open_encrypter(&vault.encrypter, it));
        if let Some(path) = key?.created_key {
            tracing::warn!(path = %path.display(), "made the key; nothing can be read without it");
        }
        let records = Self::open(vault, threads);
        if is_new {
            records.add(FORMAT_KEY.into(), &Format { format_version: FORMAT_VERSION }).await?;
        }
        match records.read(FORMAT_KEY.into()).await? {
            Some(Format { format_version }) if format_version > FORMAT_VERSION => {
                let message = format!(
                    "the server's records have format version {format_version}, and this Gabion reads {FORMAT_VERSION}"
                );
                Err(StateError::new(ErrorKind::UnsupportedFormat, message)
                    .with_hint("use a newer Gabion"))
            }
            _ => Ok(records),
        }
    }

    /// The archive goes first, so that whoever finds the bundle finds that too.
    pub(super) async fn add_bundle(
        &self,
        tenant: &str,
        bundle: &StoredBundle,
        archive: Vec<u8>,
    ) -> Result<()> {
        self.put(key(tenant, "archives", bundle.digest.0), archive, None).await?;
        self.add(key(tenant, "bundles", bundle.digest.0), bundle).await.map(drop)
    }

    pub(super) async fn bundle(
        &self,
        tenant: &str,
        of: BundleDigest,
    ) -> Result<Option<StoredBundle>> {
        self.read(key(tenant, "bundles", of.0)).await
    }

    pub(super) async fn archive(&self, tenant: &str, of: BundleDigest) -> Result<Vec<u8>> {
        self.required(key(tenant, "archives", of.0)).await
    }

    pub(super) async fn add_key(
        &self,
        tenant: &str,
        text: &str,
        first: &KeyRecord,
    ) -> Result<bool> {
        self.add(key(tenant, "keys", Digest::of(text)), first).await
    }

    pub(super) async fn key(&self, tenant: &str, text: &str) -> Result<Option<KeyRecord>> {
        self.read(key(tenant, "keys", Digest::of(text))).await
    }

    /// `body` is the JSON of a `PlanBody` or an `ApplyBody`.
    pub(super) async fn add_request(&self, ticket: &Ticket, body: Vec<u8>) -> Result<()> {
        self.put(ticket.key("requests"), body, None).await.map(drop)
    }

    pub(super) async fn request<T: DeserializeOwned>(&self, ticket: &Ticket) -> Result<T> {
        decode(&self.required(ticket.key("requests")).await?)
    }

    pub(super) async fn add_plan(&self, ticket: &Ticket, plan: Vec<u8>) -> Result<()> {
        self.put(ticket.key("plans"), plan, None).await.map(drop)
    }

    pub(super) async fn plan(&self, ticket: &Ticket) -> Result<Vec<u8>> {
        self.required(ticket.key("plans")).await
    }

    pub(super) async fn add_run(&self, ticket: &Ticket, record: &RunRecord) -> Result<bool> {
        self.add(ticket.key("runs"), record).await
    }

    pub(super) async fn run(&self, ticket: &Ticket) -> Result<Option<RunRecord>> {
        self.read(ticket.key("runs")).await
    }

    /// Gives the record as it then stands, and whether `edit`, which says so, has changed it.
    pub(super) async fn edit_run(
        &self,
        ticket: &Ticket,
        mut edit: impl FnMut(&mut RunRecord) -> bool,
    ) -> Result<Option<(RunRecord, bool)>> {
        loop {
            let Some(found) = self.get(ticket.key("runs")).await? else { return Ok(None) };
            let mut record = decode(&found.payload)?;
            let is_changed = edit(&mut record);
            if !is_changed || self.put(ticket.key("runs"), encode(&record)?, Some(found)).await? {
                return Ok(Some((record, is_changed)));
            }
        }
    }

    pub(super) async fn run_ids(&self, tenant: &str) -> Result<Vec<RunId>> {
        let names = self.list(format!("tenants/{tenant}/runs")).await?;
        Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
    }

    /// A batch is named by the number of its first event.
    pub(super) async fn add_events(
        &self,
        ticket: &Ticket,
        first: u64,
        batch: &[Event],
    ) -> Result<()> {
        self.add(format!("{}/{first}", ticket.key("events")), &batch).await.map(drop)
    }

    pub(super) async fn events(&self, ticket: &Ticket, first: u64) -> Result<Option<Vec<Event>>> {
        self.read(format!("{}/{first}", ticket.key("events"))).await
    }

    pub(super) async fn batches(&self, ticket: &Ticket) -> Result<Vec<u64>> {
        let names = self.list(ticket.key("events")).await?;
        Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
    }

    pub(super) async fn add_duty(&self, duty: &Duty) -> Result<()> {
        self.put(duty.key(), [], None).await.map(drop)
    }

    pub(super) async fn remove_duty(&self, duty: &Duty) -> Result<()> {
        self.delete(duty.key()).await
    }

    pub(super) async fn duties(&self) -> Result<Vec<Duty>> {
        let duty = |name: &String| {
            let (replica, rest) = name.split_once('.')?;
            let (tenant, run) = rest.split_once('.')?;
            let ticket = Ticket { tenant: tenant.to_owned(), run: run.parse().ok()? };
            Some(Duty { replica: replica.to_owned(), ticket })
        };
        Ok(self.list("duties".to_owned()).await?.iter().filter_map(duty).collect())
    }

    async fn add(&self, key: String, record: &impl Serialize) -> Result<bool> {
        self.put(key, encode(record)?, None).await
    }

    async fn read<T: DeserializeOwned>(&self, key: String) -> Result<Option<T>> {
        self.get(key).await?.map(|found| decode(&found.payload)).transpose()
    }

    async fn required(&self, key: String) -> Result<Vec<u8>> {
        let missing = damaged(format_args!("{key} is missing"));
        self.get(key).await?.map(|found| found.payload).ok_or(missing)
    }
}

impl Ticket {
    pub(super) fn new(tenant: &str, run: RunId) -> Self {
        Self { tenant: tenant.to_owned(), run }
    }

    fn key(&self, directory: &str) -> String {
        key(&self.tenant, directory, self.run)
    }
}

impl Duty {
    fn key(&self) -> String {
        format!("duties/{}.{}.{}", self.replica, self.ticket.tenant, self.ticket.run)
    }
}

fn key(tenant: &str, directory: &str, name: impl std::fmt::Display) -> String {
    format!("tenants/{tenant}/{directory}/{name}")
}

fn encode(record: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(record).map_err(damaged)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(damaged)
}

fn damaged(reason: impl std::fmt::Display) -> StateError {
    StateError::new(ErrorKind::Damaged, format!("a record of the server is unusable: {reason}"))
}
