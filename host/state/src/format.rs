//! The stored formats. A payload is compact JSON with its fields in the order declared here, and
//! those exact bytes are what is hashed: any change to these types needs a new [`VERSION`].

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::value::{Packed, PartId};
use gabion_lang::{Digest, LibraryPath, Name};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Subject;
use crate::{Address, FactoryInfo, Operation, PayloadType, Place, StateError};

pub(crate) const VERSION: u64 = 2;

/// Version 1 lacks only members that have a default.
const READABLE: RangeInclusive<u64> = 1..=VERSION;

/// Something that a store keeps in an envelope.
pub(crate) trait Payload: Serialize + DeserializeOwned {
    const TYPE: PayloadType;

    fn version(&self) -> u64;
}

/// The contents of `current`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Head {
    pub format_version: u64,
    pub lineage: String,
    pub stack_file: String,
    /// `None` until the first fold.
    pub snapshot: Option<Digest>,
    pub folded: Folded,
    /// New in every write, so that a former holder's compare-and-swap fails.
    pub salt: String,
}

/// The journal numbers that the last fold took in: those above `after`, up to `through`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Folded {
    pub after: u64,
    pub through: u64,
    /// The claims among them, which are never deleted.
    pub claims: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Snapshot<S = StoredState> {
    pub format_version: u64,
    pub lineage: String,
    pub parent: Option<Digest>,
    /// Keeps the revision from confirming a guess at a secret.
    pub salt: String,
    pub factory: FactoryInfo,
    pub stack_file: String,
    pub generated_at: Timestamp,
    pub state: S,
}

/// A snapshot's payload, told as it differs from that of an earlier one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Patch {
    /// It comes first, which is how a patch is told from a whole snapshot.
    pub base: Digest,
    pub format_version: u64,
    /// The digest of what the pieces add up to.
    pub revision: Digest,
    pub pieces: Vec<Piece>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Piece {
    /// A start and a length, in bytes of the base's payload.
    Old(usize, usize),
    New(String),
}

/// Something large that entries refer to, so that a file holds it once.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Part {
    Value(PartId, Rc<Packed>),
    Addresses(PartId, Arc<[Address]>),
}

/// An item of `depends-on`: an address, or `#` and the id of a part that lists many.
#[derive(Debug, Clone, PartialEq, derive_more::Display)]
pub enum Dependency {
    One(Address),
    #[display("#{_0}")]
    Many(PartId),
}

impl Serialize for Dependency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Dependency {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        gabion_lang::from_text(deserializer, |text| match text.strip_prefix('#') {
            Some(id) => id.parse().map(Self::Many),
            None => text.parse().map(Self::One).map_err(|error| error.to_string()),
        })
    }
}

/// One object of the journal. A batch without records is a *claim*, by which a holder fences out
/// the one before it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) struct Batch {
    pub format_version: u64,
    pub number: u64,
    /// The digest of the batch before this one, or of the snapshot if this is the first after it.
    pub previous: Digest,
    pub salt: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    pub records: Vec<StoredRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredState {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    pub(crate) entries: Vec<StoredEntry>,
    pub(crate) intents: Vec<StoredIntent>,
    pub(crate) outputs: BTreeMap<Name, Packed>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum StoredRecord {
    Intend(Box<StoredIntent>),
    Checkpoint { address: Address, outputs: Packed },
    Abandon(Address),
    Put(Box<StoredEntry>),
    Remove(Address),
    SetOutputs(BTreeMap<Name, Packed>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct StoredEntry {
    pub(crate) address: Address,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) composite: bool,
    #[serde(deserialize_with = "gabion_lang::interned_name")]
    pub(crate) alias: Name,
    pub(crate) library: LibraryPath,
    #[serde(deserialize_with = "gabion_lang::interned_name")]
    pub(crate) kind: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) schema_version: u32,
    pub(crate) config: Packed,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) place: Place,
    pub(crate) inputs: Packed,
    pub(crate) outputs: Packed,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) identity: Option<Name>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub(crate) depends_on: Vec<Dependency>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub(crate) outlived_moves: Arc<[Address]>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) protected: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) retained: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) trigger_hash: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) drifted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) unfinished: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct StoredIntent {
    pub(crate) operation: Operation,
    pub(crate) entry: StoredEntry,
    pub(crate) idempotency_token: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) was_absent: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) was_present: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) repeatable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) failed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) checkpoint: Option<Packed>,
}

impl<S> Snapshot<S> {
    pub fn with_state<T>(self, change: impl FnOnce(S) -> Option<T>) -> Option<Snapshot<T>> {
        let Self {
            format_version,
            lineage,
            parent,
            salt,
            factory,
            stack_file,
            generated_at,
            state,
        } = self;
        let state = change(state)?;
        Some(Snapshot {
            format_version,
            lineage,
            parent,
            salt,
            factory,
            stack_file,
            generated_at,
            state,
        })
    }
}

impl Head {
    /// Before any snapshot.
    pub fn first(lineage: String, stack_file: String) -> Self {
        let (folded, salt) = Default::default();
        Self { format_version: VERSION, lineage, stack_file, snapshot: None, folded, salt }
    }
}

pub(crate) fn decode<T: Payload>(subject: &Subject, bytes: &[u8]) -> Result<T, StateError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Versioned {
        format_version: u64,
    }

    match serde_json::from_slice::<T>(bytes) {
        Ok(payload) if READABLE.contains(&payload.version()) => Ok(payload),
        Ok(payload) => Err(subject.unsupported(payload.version(), VERSION)),
        Err(error) => Err(match serde_json::from_slice(bytes) {
            Ok(Versioned { format_version: found }) if !READABLE.contains(&found) => {
                subject.unsupported(found, VERSION)
            }
            // The parser's own message could quote a secret.
            _ => subject.damaged(format!("its payload is malformed at byte {}", error.column())),
        }),
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

macro_rules! payloads {
    ($($payload:ty => $payload_type:ident),*) => {$(
        impl Payload for $payload {
            const TYPE: PayloadType = PayloadType::$payload_type;

            fn version(&self) -> u64 {
                self.format_version
            }
        }
    )*};
}

payloads!(Head => Current, Snapshot => State, Snapshot<()> => State, Patch => State, Batch => Journal);
