//! A store's layout, and its objects as sealed and typed payloads.

use std::rc::Rc;

use gabion_lang::Digest;

use crate::error::{Subject, unencodable};
use crate::format::{self, Payload, Snapshot, StoredState};
use crate::last::LastSnapshot;
use crate::{
    Encrypter, ErrorKind, FactoryInfo, PayloadType, Platform, StackId, StateError, Store, envelope,
};

pub(crate) const CURRENT: &str = "current";
/// The directory of the batches, whose names sort as their numbers do.
pub const JOURNAL: &str = "journal";
pub(crate) const SNAPSHOTS: &str = "snapshots";
pub(crate) const COPIES: &str = "copies";
const SET_ASIDE: &str = "damaged";
/// Holds the resealed copies of a rekey that is under way.
pub(crate) const STAGED: &str = "rekeyed";

/// One stack's store, seen through its encrypter.
#[derive(Clone)]
pub(crate) struct Objects {
    pub store: Rc<dyn Store>,
    pub encrypter: Rc<dyn Encrypter>,
    pub platform: Rc<dyn Platform>,
    pub id: StackId,
    pub stack_file: String,
    pub last: LastSnapshot,
}

pub(crate) struct Sealed {
    /// Of the payload and not of the envelope, so that a change of key keeps it.
    pub digest: Digest,
    pub bytes: Vec<u8>,
}

/// Whether anything was ever written to this store, which takes no key to tell.
pub async fn has_state(store: &dyn Store) -> Result<bool, StateError> {
    Ok(store.get(CURRENT).await?.is_some() || has_history(store).await?)
}

pub(crate) async fn has_history(store: &dyn Store) -> Result<bool, StateError> {
    Ok(!journal_numbers(store).await?.is_empty()
        || !revisions_in(store, SNAPSHOTS).await?.is_empty())
}

pub(crate) async fn revisions_in(
    store: &dyn Store,
    directory: &str,
) -> Result<Vec<Digest>, StateError> {
    Ok(store.list(directory).await?.iter().filter_map(|name| name.parse().ok()).collect())
}

/// The key of a copy of `key` in another directory.
pub(crate) fn flat_key(directory: &str, key: &str) -> String {
    format!("{directory}/{}", key.replace('/', ""))
}

/// Files that others left in the directory, such as a file manager's, are passed over.
pub(crate) async fn journal_numbers(store: &dyn Store) -> Result<Vec<u64>, StateError> {
    Ok(store.list(JOURNAL).await?.iter().filter_map(|name| name.parse().ok()).collect())
}

pub(crate) fn batch_key(number: u64) -> String {
    format!("{JOURNAL}/{number:012}")
}

pub(crate) fn snapshot_key(digest: Digest) -> String {
    format!("{SNAPSHOTS}/{digest}")
}

pub(crate) fn copy_key(digest: Digest) -> String {
    format!("{COPIES}/{digest}")
}

impl Objects {
    pub fn subject(&self, key: &str) -> Subject {
        Subject::state(format!("the state file {}/{key}", self.store.location()))
    }

    pub fn random_text(&self) -> String {
        hex::encode(self.platform.random())
    }

    pub async fn seal<T: Payload>(&self, payload: T) -> Result<Sealed, StateError> {
        let plaintext = serde_json::to_vec(&payload).map_err(unencodable)?;
        drop(payload);
        let digest = Digest::of(&plaintext);
        let bytes = envelope::seal(&*self.encrypter, T::TYPE, &self.id, plaintext).await?;
        Ok(Sealed { digest, bytes })
    }

    /// Gives the payload and its digest.
    pub async fn open<T: Payload>(
        &self,
        key: &str,
        bytes: &[u8],
    ) -> Result<(T, Digest), StateError> {
        let plaintext = self.plaintext(key, T::TYPE, bytes).await?;
        Ok((format::decode(&self.subject(key), &plaintext)?, Digest::of(&plaintext)))
    }

    pub async fn plaintext(
        &self,
        key: &str,
        payload_type: PayloadType,
        bytes: &[u8],
    ) -> Result<Vec<u8>, StateError> {
        use ErrorKind::{EncryptionMismatch, KeyUnavailable, WrongKey};
        match self.unseal(key, payload_type, bytes).await {
            // KMS may answer another account's or region's key with a refusal.
            Err(error)
                if matches!(error.kind(), WrongKey | EncryptionMismatch | KeyUnavailable) =>
            {
                self.resealed(key, payload_type, bytes).await?.ok_or(error)
            }
            outcome => outcome,
        }
    }

    pub async fn unseal(
        &self,
        key: &str,
        payload_type: PayloadType,
        bytes: &[u8],
    ) -> Result<Vec<u8>, StateError> {
        envelope::open_subject(&self.subject(key), &*self.encrypter, payload_type, &self.id, bytes)
            .await
    }

    /// The payload of the copy that a rekey has staged, or has moved into place just now.
    async fn resealed(
        &self,
        key: &str,
        payload_type: PayloadType,
        tried: &[u8],
    ) -> Result<Option<Vec<u8>>, StateError> {
        for place in [&flat_key(STAGED, key), key] {
            if let Some(bytes) = self.store.get(place).await?.filter(|it| it != tried)
                && let Ok(plaintext) = self.unseal(key, payload_type, &bytes).await
            {
                return Ok(Some(plaintext));
            }
        }
        Ok(None)
    }

    pub fn new_snapshot(
        &self,
        lineage: String,
        parent: Option<Digest>,
        factory: FactoryInfo,
        state: StoredState,
    ) -> Snapshot {
        Snapshot {
            format_version: format::VERSION,
            lineage,
            parent,
            salt: self.random_text(),
            factory,
            stack_file: self.stack_file.clone(),
            generated_at: self.platform.now(),
            state,
        }
    }

    /// Keeps a copy of a file that cannot be used, and gives its place.
    pub async fn set_aside(&self, key: &str) -> Result<Option<String>, StateError> {
        let Some(bytes) = self.store.get(key).await? else { return Ok(None) };
        let place = flat_key(SET_ASIDE, key) + "x" + &Digest::of(&bytes).short();
        self.store.put_if_absent(&place, &bytes).await?;
        Ok(Some(format!("{}/{place}", self.store.location())))
    }

    /// For a snapshot that is written before any apply has folded one.
    pub fn unknown_factory(&self) -> FactoryInfo {
        FactoryInfo { name: self.id.factory.clone(), ..FactoryInfo::default() }
    }

    /// Under the lock, a conditional write fails only if the lock was lost.
    pub fn require(&self, is_written: bool) -> Result<(), StateError> {
        if is_written { Ok(()) } else { Err(self.lock_lost()) }
    }

    pub fn lock_lost(&self) -> StateError {
        let message = format!("another run took over the state in {}", self.store.location());
        StateError::new(ErrorKind::LockLost, message)
            .with_hint("this run can record nothing more; plan again when the other has ended")
    }

    /// Writes `bytes` if the key still holds `expected`, and tells whether the key now holds them.
    pub async fn write(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        let written = match expected {
            Some(expected) => self.store.compare_and_swap(key, expected, bytes).await?,
            None => self.store.put_if_absent(key, bytes).await?,
        };
        // A store that repeats a request whose reply was lost collides with its own write. Every
        // payload is salted, so equal bytes can only be ours.
        Ok(written || self.store.get(key).await?.is_some_and(|found| found == bytes))
    }
}
