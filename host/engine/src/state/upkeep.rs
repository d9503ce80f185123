//! Changes to a stack's store that leave its state as it is.

use super::format::Head;
use super::history::History;
use super::objects::{CURRENT, Objects, snapshot_key};
use super::rekey::finish_rekey;
use super::survey::Survey;
use super::writer::{Writer, rewrite_head};
use super::{Holder, LockAttempt, LockRequest, Repository, StateError, StateRevision};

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
        self.under_lock(lock, async || {
            let mut position = History::read(&self.0).await?.position;
            let current = position.head.snapshot.map(StateRevision);
            finish_rekey(&self.0).await?;
            let snapshots = Survey::take(&self.0).await?.snapshots;
            // The oldest go first, so that a kill leaves an unbroken line of descent.
            let old = snapshots.iter().skip(keep).rev().filter(|snapshot| !snapshot.is_current);
            let keys: Vec<_> = old.map(|snapshot| snapshot_key(snapshot.revision.0)).collect();
            // If the lock was lost meanwhile, one of these may be a successor's current snapshot.
            if !keys.is_empty() && !rewrite_head(&self.0, &mut position).await? {
                return Err(self.0.lock_lost());
            }
            self.0.store.delete(&keys).await?;
            Ok(Collected { deleted: keys.len(), kept: snapshots.len() - keys.len(), current })
        })
        .await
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
                let head = position.head.clone();
                match super::writer::swap_head(&self.0, &mut position, head).await? {
                    true => Ok(()),
                    false => Err(self.0.lock_lost()),
                }
            },
        )
        .await
    }
}
