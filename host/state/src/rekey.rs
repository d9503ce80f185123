//! Changing the key, so that at every moment one key alone opens the whole state.
//!
//! Resealed copies are staged first. Swapping `current` then commits: from there a reader that meets a
//! file under the old key takes its staged copy. Moving the copies into place needs only the new key, so
//! whoever takes the lock next finishes it.

use std::cell::LazyCell;
use std::rc::Rc;

use crate::format::Head;
use crate::history::History;
use crate::objects::{
    COPIES, CURRENT, Objects, SNAPSHOTS, STAGED, batch_key, copy_key, flat_key, journal_numbers,
    revisions_in, snapshot_key,
};
use crate::survey::Survey;
use crate::{
    Backend, Encrypter, LockRequest, PayloadType, Repository, StateError, Store, envelope,
};

/// The encrypter that a stack's state says it has. Nothing vouches for that but a key that opens it.
pub async fn sealed_by(store: &dyn Store) -> Result<Option<Backend>, StateError> {
    Ok(store.get(CURRENT).await?.and_then(|bytes| Some(envelope::peek(&bytes).ok()?.encrypter)))
}

impl Repository {
    /// Reseals all that `former` gives the key of under this repository's own, and counts the files.
    /// `former` is not called if that has been done already.
    pub async fn rekey(
        &self,
        former: impl FnOnce() -> Result<Rc<dyn Encrypter>, StateError>,
        lock: LockRequest,
    ) -> Result<usize, StateError> {
        let new = &*self.0;
        let old = LazyCell::new(|| former().map(|encrypter| Objects { encrypter, ..new.clone() }));
        self.under_lock_reading(
            lock,
            || old.clone().ok(),
            async || {
                if History::read(new).await.is_ok() {
                    finish_rekey(new).await?;
                    // Only opening every file shows whether one is under a former key.
                    Survey::take(new).await?;
                    if !new.encrypter.has_used_former_key() {
                        return Ok(0);
                    }
                }
                let old = old.clone()?;
                let position = History::read(&old).await?.position;
                finish_rekey(&old).await?;
                if let Some(fault) = Survey::take(&old).await?.faults.into_values().next() {
                    return Err(fault.with_hint(
                        "set `encryption` back, run `gabion state restore`, and then rekey",
                    ));
                }

                let mut resealed = 1;
                for (key, payload_type) in files(new).await? {
                    let Some(bytes) = new.store.get(&key).await? else { continue };
                    if envelope::is_torn(&bytes) {
                        new.store.delete(&[key]).await?;
                        continue;
                    }
                    let payload = old.unseal(&key, payload_type, &bytes).await?;
                    let sealed =
                        envelope::seal(&*new.encrypter, payload_type, &new.id, payload).await?;
                    new.require(new.write(&flat_key(STAGED, &key), None, &sealed).await?)?;
                    resealed += 1;
                }
                let head = new.seal(Head { salt: new.random_text(), ..position.head }).await?;
                new.require(
                    new.write(CURRENT, position.head_bytes.as_deref(), &head.bytes).await?,
                )?;
                finish_rekey(new).await.map(|()| resealed)
            },
        )
        .await
    }
}

/// Moves staged copies into place, or drops those of a rekey that never committed. The caller holds the
/// lock, and has opened `current`.
pub(crate) async fn finish_rekey(objects: &Objects) -> Result<(), StateError> {
    let staged = objects.store.list(STAGED).await?;
    if staged.is_empty() {
        return Ok(());
    }
    for (key, payload_type) in files(objects).await? {
        let Some(copy) = objects.store.get(&flat_key(STAGED, &key)).await? else { continue };
        if objects.unseal(&key, payload_type, &copy).await.is_ok() {
            let original = objects.store.get(&key).await?;
            objects.require(objects.write(&key, original.as_deref(), &copy).await?)?;
        }
    }
    let keys: Vec<_> = staged.iter().map(|name| format!("{STAGED}/{name}")).collect();
    objects.store.delete(&keys).await
}

async fn files(objects: &Objects) -> Result<Vec<(String, PayloadType)>, StateError> {
    let snapshots = revisions_in(&*objects.store, SNAPSHOTS).await?.into_iter().map(snapshot_key);
    let copies = revisions_in(&*objects.store, COPIES).await?.into_iter().map(copy_key);
    let batches = journal_numbers(&*objects.store).await?.into_iter();
    Ok((snapshots.chain(copies).map(|key| (key, PayloadType::State)))
        .chain(batches.map(|number| (batch_key(number), PayloadType::Journal)))
        .collect())
}
