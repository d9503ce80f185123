//! Lets calls that change one directory share a sync of it, since the disk takes flushes one at a time.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Tells directories apart, whatever their paths.
type DirectoryId = (u64, u64);

#[derive(Default)]
pub(crate) struct SharedSyncs(Mutex<HashMap<DirectoryId, Weak<Turns>>>);

#[derive(Default)]
struct Turns {
    begun: AtomicU64,
    /// The number of the last sync that succeeded. It is locked while one runs.
    succeeded: tokio::sync::Mutex<u64>,
}

impl SharedSyncs {
    /// Returns once a sync that began after this call has succeeded: another's, or else `sync`.
    pub(super) async fn share<E>(
        &self,
        directory: DirectoryId,
        sync: impl Future<Output = Result<(), E>>,
    ) -> Result<(), E> {
        let turns = self.turns(directory);
        let too_early = turns.begun.load(Ordering::SeqCst);
        let mut succeeded = turns.succeeded.lock().await;
        if *succeeded <= too_early {
            let own = turns.begun.fetch_add(1, Ordering::SeqCst) + 1;
            sync.await?;
            *succeeded = own;
        }
        Ok(())
    }

    fn turns(&self, directory: DirectoryId) -> Arc<Turns> {
        let mut all = self.0.lock();
        all.get(&directory).and_then(Weak::upgrade).unwrap_or_else(|| {
            let turns = Arc::default();
            all.retain(|_, turns| turns.strong_count() > 0);
            all.insert(directory, Arc::downgrade(&turns));
            turns
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures::future::join_all;

    use super::*;

    /// Four calls ask at once, the last about another directory. Gives those that had to sync.
    async fn syncers(failing: Option<u64>) -> Vec<u64> {
        let (syncs, synced) = (SharedSyncs::default(), RefCell::new(Vec::new()));
        let sync = async |call| {
            tokio::task::yield_now().await;
            synced.borrow_mut().push(call);
            if Some(call) == failing { Err(()) } else { Ok(()) }
        };
        let outcomes = join_all((0..4).map(|call| syncs.share((call / 3, 0), sync(call)))).await;
        assert!(outcomes.iter().zip(0..).all(|(it, call)| it.is_err() == (Some(call) == failing)));
        synced.borrow_mut().sort_unstable();
        synced.into_inner()
    }

    #[tokio::test]
    async fn only_a_later_sync_of_the_same_directory_that_succeeds_is_shared() {
        assert_eq!(syncers(None).await, [0, 1, 3]);
        assert_eq!(syncers(Some(1)).await, [0, 1, 2, 3]);
    }
}
