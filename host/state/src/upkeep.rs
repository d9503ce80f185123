//! Changes to a stack's store that leave its state as it is.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::iter::successors;

use gabion_lang::Digest;
use itertools::Itertools;

use crate::format::Head;
use crate::history::{History, Position};
use crate::objects::{COPIES, CURRENT, Objects, SNAPSHOTS, copy_key, revisions_in, snapshot_key};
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
        match collect().await {
            Ok(rest) => Ok(Collected { deleted: freed.deleted + rest.deleted, ..rest }),
            // What is left are bases of patches, and doing without those takes room first.
            Err(error) if error.kind() == ErrorKind::Store && freed.deleted > 0 => Ok(freed),
            Err(error) => Err(error),
        }
    }

    async fn collect(&self, keep: usize) -> Result<Collected, StateError> {
        let mut position = History::read(&self.0).await?.position;
        finish_rekey(&self.0).await?;
        let Survey { snapshots, faults, .. } = Survey::take(&self.0).await?;
        let is_sound = faults.is_empty();
        let old: Vec<_> = snapshots.iter().skip(keep).filter(|it| !it.is_current).collect();
        // If the lock was lost meanwhile, one of these may be a successor's current snapshot.
        self.0.require(old.is_empty() || rewrite_head(&self.0, &mut position).await?)?;
        let going: HashSet<_> = old.iter().map(|it| it.revision.0).collect();
        let is_stranded = |it: &&SnapshotInfo| {
            !going.contains(&it.revision.0) && it.base.is_some_and(|base| going.contains(&base))
        };
        if snapshots.iter().any(|it| is_stranded(&it)) {
            self.0
                .detach(snapshots.iter().rev().filter(is_stranded).map(|it| it.revision.0))
                .await?;
            // A reader that has seen a patch on a snapshot that goes then starts again.
            self.0.require(rewrite_head(&self.0, &mut position).await?)?;
        }
        let collected = self.discard(&old, &snapshots, keep, &position).await?;
        // A kill can leave a copy without its snapshot.
        let mut strays = revisions_in(&*self.0.store, COPIES).await?;
        let known: HashSet<_> =
            revisions_in(&*self.0.store, SNAPSHOTS).await?.into_iter().collect();
        strays.retain(|it| !known.contains(it));
        if !strays.is_empty() && is_sound && rewrite_head(&self.0, &mut position).await? {
            self.0.store.delete(&Vec::from_iter(strays.into_iter().map(copy_key))).await?;
        }
        Ok(collected)
    }

    /// Needs no lock and writes nothing. Every snapshot is salted, and a restore makes a new one, so one
    /// that a current snapshot descends from is never current again, whoever is writing.
    async fn collect_ancestors(&self, keep: usize) -> Result<Collected, StateError> {
        let position = History::read(&self.0).await?.position;
        let snapshots = Survey::take(&self.0).await?.snapshots;
        let by_revision: HashMap<_, _> = snapshots.iter().map(|it| (it.revision.0, it)).collect();
        let find = |revision: Option<Digest>| by_revision.get(&revision?).copied();
        let descent = successors(find(position.head.snapshot), |child| find(child.parent));
        let mut old: Vec<_> = descent.skip(keep.max(1)).collect();
        let going: HashSet<_> = old.iter().map(|it| it.revision.0).collect();
        let staying = snapshots.iter().filter(|it| !going.contains(&it.revision.0));
        let bases = staying.flat_map(|it| successors(Some(it), |patch| find(patch.base)));
        let needed: HashSet<_> = bases.map(|it| it.revision.0).collect();
        old.retain(|it| !needed.contains(&it.revision.0));
        self.discard(&old, &snapshots, keep, &position).await
    }

    /// Deletes `old`, which lists the newest first, of `all` snapshots.
    async fn discard(
        &self,
        old: &[&SnapshotInfo],
        all: &[SnapshotInfo],
        keep: usize,
        position: &Position,
    ) -> Result<Collected, StateError> {
        // A patch goes before its base, and otherwise the oldest first, so that a kill leaves all the rest whole.
        let bases: HashMap<_, _> =
            all.iter().filter_map(|it| Some((it.revision.0, it.base?))).collect();
        let depth = |it: &Digest| successors(Some(it), |patch| bases.get(patch)).count();
        let levels = old.iter().rev().map(|it| it.revision.0).into_group_map_by(depth);
        let copied: HashSet<_> = revisions_in(&*self.0.store, COPIES).await?.into_iter().collect();
        for (_, level) in levels.into_iter().sorted_by_key(|it| Reverse(it.0)) {
            let copies = level.iter().filter(|it| copied.contains(it)).map(|it| copy_key(*it));
            let keys = copies.chain(level.iter().map(|it| snapshot_key(*it)));
            self.0.store.delete(&Vec::from_iter(keys)).await?;
        }
        // The last run's batches are history too, and of no use without the snapshot that they follow.
        if keep <= 1 {
            sweep(&self.0, &position.head).await;
        }
        let current = position.head.snapshot.map(StateRevision);
        Ok(Collected { deleted: old.len(), kept: all.len() - old.len(), current })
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
