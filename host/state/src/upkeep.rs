//! Changes to a stack's store that leave its state as it is.

use std::collections::HashMap;
use std::iter::successors;

use gabion_lang::Digest;

use crate::format::Head;
use crate::history::{History, Position};
use crate::objects::{CURRENT, Objects, snapshot_key};
use crate::rekey::finish_rekey;
use crate::survey::{SnapshotInfo, Survey};
use crate::writer::{Writer, rewrite_head, sweep};
use crate::{ErrorKind, Holder, LockAttempt, LockRequest, Repository, StateError, StateRevision};

#[derive(Debug, Clone)]
pub struct Collected {
    pub deleted: usize,
    pub kept: usize,
    pub current: Option<StateRevision>,
}

impl Repository {
    /// Deletes all but the newest `keep` snapshots. The current one always stays.
    pub async fn collect_snapshots(
        &self,
        keep: usize,
        lock: LockRequest,
    ) -> Result<Collected, StateError> {
        let collect =
            async || self.under_lock(lock.clone(), async || self.collect(keep).await).await;
        let failure = match collect().await {
            Err(error) if error.kind() == ErrorKind::Store => error,
            outcome => return outcome,
        };
        // A store that is full may refuse the lock and the fence, and still delete.
        let Ok(freed) = self.collect_ancestors(keep).await else { return Err(failure) };
        if freed.kept <= keep.max(1) {
            return Ok(freed);
        }
        let rest = collect().await?;
        Ok(Collected { deleted: freed.deleted + rest.deleted, ..rest })
    }

    async fn collect(&self, keep: usize) -> Result<Collected, StateError> {
        let mut position = History::read(&self.0).await?.position;
        finish_rekey(&self.0).await?;
        let snapshots = Survey::take(&self.0).await?.snapshots;
        let old: Vec<_> = snapshots.iter().skip(keep).filter(|it| !it.is_current).collect();
        // If the lock was lost meanwhile, one of these may be a successor's current snapshot.
        self.0.require(old.is_empty() || rewrite_head(&self.0, &mut position).await?)?;
        self.discard(&old, snapshots.len(), keep, &position).await
    }

    /// Needs no lock and writes nothing. Every snapshot is salted, and a restore makes a new one, so one
    /// that a current snapshot descends from is never current again, whoever is writing.
    async fn collect_ancestors(&self, keep: usize) -> Result<Collected, StateError> {
        let position = History::read(&self.0).await?.position;
        let snapshots = Survey::take(&self.0).await?.snapshots;
        let by_revision: HashMap<_, _> = snapshots.iter().map(|it| (it.revision.0, it)).collect();
        let find = |revision: Option<Digest>| by_revision.get(&revision?).copied();
        let descent = successors(find(position.head.snapshot), |child| find(child.parent));
        let old: Vec<_> = descent.skip(keep.max(1)).collect();
        self.discard(&old, snapshots.len(), keep, &position).await
    }

    /// Deletes `old`, which lists the newest first, of `total` snapshots.
    async fn discard(
        &self,
        old: &[&SnapshotInfo],
        total: usize,
        keep: usize,
        position: &Position,
    ) -> Result<Collected, StateError> {
        // The oldest go first, so that a kill leaves an unbroken line of descent.
        let keys: Vec<_> = old.iter().rev().map(|it| snapshot_key(it.revision.0)).collect();
        self.0.store.delete(&keys).await?;
        // The last run's batches are history too, and of no use without the snapshot that they follow.
        if keep <= 1 {
            sweep(&self.0, &position.head).await;
        }
        let current = position.head.snapshot.map(StateRevision);
        Ok(Collected { deleted: keys.len(), kept: total - keys.len(), current })
    }

    /// Takes the lock from a holder that is still running, which can then record nothing more. `None`
    /// means that the lock was free.
    pub async fn force_unlock(
        &self,
        request: LockRequest,
    ) -> Result<Option<Option<Holder>>, StateError> {
        let holder = match self.0.store.try_lock(&request.holder).await? {
            LockAttempt::Acquired(mut lock) => {
                let fenced = self.fence(&mut *lock, || None).await;
                lock.release().await;
                return fenced.map(|()| None);
            }
            LockAttempt::Held(holder) => holder,
        };
        // With a wrong key the holder could not be fenced out afterwards.
        History::read(&self.0).await?;
        self.0.store.break_lock().await?;
        self.under_lock(request, async || Writer::take_over(self.0.clone()).await).await?;
        Ok(Some(holder))
    }

    /// The stack file that the state was written for, from the root.
    pub async fn recorded_stack_file(&self) -> Result<Option<String>, StateError> {
        let Some(bytes) = self.0.store.get(CURRENT).await? else { return Ok(None) };
        Ok(Some(self.0.open::<Head>(CURRENT, &bytes).await?.0.stack_file))
    }

    /// Makes the state that was written for the stack file `former` that of this repository's.
    pub async fn adopt_stack_file(
        &self,
        former: String,
        lock: LockRequest,
    ) -> Result<(), StateError> {
        let as_former = Objects { stack_file: former, ..Objects::clone(&self.0) };
        self.under_lock_reading(
            lock,
            || Some(as_former.clone()),
            async || {
                let mut position = History::read(&as_former).await?.position;
                self.0.require(rewrite_head(&self.0, &mut position).await?)
            },
        )
        .await
    }
}

/// A change that an operator has made to entries.
#[derive(Debug, Clone, Copy)]
pub struct Edited {
    /// How many addresses were affected.
    pub count: usize,
    pub revision: Option<StateRevision>,
}
