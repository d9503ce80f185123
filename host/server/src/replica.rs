//! This server among others on one store: which runs it answers for, and what it does for the dead.
//!
//! A replica writes a [`Duty`] before it accepts or starts a run, and holds a lock for as long as it lives.
//! Whoever can take that lock settles its duties. The lock keeps no apply from another: each stack's own
//! does that.

use std::collections::{BTreeMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use gabion_project::random_bytes;
use gabion_state::{Lock, LockAttempt};
use parking_lot::Mutex;

use super::Server;
use super::queue::Queue;
use super::records::{Duty, Records, Result, Ticket, own_store};
use crate::protocol::{Fault, Status};

const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
/// A store that takes longer does not count as answering.
const LONGEST_READY_SWEEP: Duration = Duration::from_secs(15);

pub(super) struct Replica {
    pub id: String,
    records: Records,
    /// The runs that some task of this process is attending to.
    attended: Mutex<HashSet<Ticket>>,
    /// Those among them that a task is claiming or executing.
    executing: Mutex<HashSet<Ticket>>,
    reaches_store: AtomicBool,
}

/// The sole right, in this process, to claim a run. Its record names the replica, and not the task.
pub(super) struct Turn<'a> {
    pub replica: &'a Replica,
    pub ticket: &'a Ticket,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.replica.executing.lock().remove(self.ticket);
    }
}

impl Replica {
    pub(super) fn new(records: Records) -> Self {
        let id = hex::encode(random_bytes::<8>());
        let (attended, executing) = Default::default();
        Self { id, records, attended, executing, reaches_store: true.into() }
    }

    pub(super) fn reaches_store(&self) -> bool {
        self.reaches_store.load(Ordering::Relaxed)
    }

    pub(super) fn attends(&self, ticket: &Ticket) -> bool {
        self.attended.lock().contains(ticket)
    }

    /// `None` if the ticket was delivered twice, and another task has it.
    pub(super) fn take_turn<'a>(&'a self, ticket: &'a Ticket) -> Option<Turn<'a>> {
        let is_first = self.executing.lock().insert(ticket.clone());
        is_first.then(|| Turn { replica: self, ticket })
    }

    /// Whether `duty` is this replica's, and one of its tasks is at it.
    fn executes(&self, duty: &Duty) -> bool {
        duty.replica == self.id && self.executing.lock().contains(&duty.ticket)
    }

    /// Whether it fails or not, [`Self::discharge`] or [`Self::abandon`] must follow.
    pub(super) async fn take_on(&self, ticket: &Ticket) -> Result<()> {
        self.attended.lock().insert(ticket.clone());
        self.records.add_duty(&self.duty(ticket)).await
    }

    /// The run has ended, or another answers for it.
    pub(super) async fn discharge(&self, ticket: &Ticket) {
        // If this fails, a sweep does it.
        _ = self.records.remove_duty(&self.duty(ticket)).await;
        self.abandon(ticket);
    }

    /// Leaves the run to the next sweep, this replica's or its successor's.
    pub(super) fn abandon(&self, ticket: &Ticket) {
        self.attended.lock().remove(ticket);
    }

    fn duty(&self, ticket: &Ticket) -> Duty {
        Duty { replica: self.id.clone(), ticket: ticket.clone() }
    }
}

/// Holds the replica's lock, and sweeps.
pub(super) struct Presence {
    server: Arc<Server>,
    queue: Arc<dyn Queue>,
    lock: Option<Box<dyn Lock>>,
}

impl Presence {
    pub(super) async fn begin(server: Arc<Server>, queue: Arc<dyn Queue>) -> Result<Self> {
        let mut presence = Self { server, queue, lock: None };
        presence.sweep().await?;
        Ok(presence)
    }

    pub(super) async fn keep(&mut self) -> Infallible {
        let server = self.server.clone();
        let set_ready = |is_ready| server.replica.reaches_store.store(is_ready, Ordering::Relaxed);
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            let mut sweep = std::pin::pin!(self.sweep());
            let swept = match tokio::time::timeout(LONGEST_READY_SWEEP, &mut sweep).await {
                Ok(swept) => swept,
                Err(_) => {
                    set_ready(false);
                    sweep.await
                }
            };
            set_ready(swept.inspect_err(|error| tracing::error!(%error, "cannot sweep")).is_ok());
        }
    }

    /// Lets a successor take over the waiting runs at once.
    pub(super) async fn end(self) {
        if let Some(lock) = self.lock {
            lock.release().await;
        }
    }

    async fn sweep(&mut self) -> Result<()> {
        let is_held = match &self.lock {
            Some(lock) => lock.is_still_held().await?,
            None => false,
        };
        if !is_held {
            self.lock = self.try_lock(&self.server.replica.id).await?;
        }

        let mut duties: BTreeMap<String, Vec<Duty>> = BTreeMap::new();
        for duty in self.server.records.duties().await? {
            duties.entry(duty.replica.clone()).or_default().push(duty);
        }
        for (replica, mut duties) in duties {
            duties.sort_by_key(|duty| duty.ticket.run);
            if replica == self.server.replica.id {
                duties.retain(|duty| !self.server.replica.attends(&duty.ticket));
                self.settle_all(&duties).await;
            } else if let Some(lock) = self.try_lock(&replica).await? {
                self.settle_all(&duties).await;
                lock.release().await;
            }
        }
        Ok(())
    }

    async fn try_lock(&self, replica: &str) -> Result<Option<Box<dyn Lock>>> {
        let store = own_store(&self.server.config.site.vault, &format!("replica-{replica}"))?;
        Ok(match store.try_lock(&gabion_store::this_process(None, "serve")).await? {
            LockAttempt::Acquired(lock) => Some(lock),
            LockAttempt::Held(_) => None,
        })
    }

    /// One damaged record must not keep the others waiting.
    async fn settle_all(&self, duties: &[Duty]) {
        for duty in duties {
            if let Err(error) = self.settle(duty).await {
                tracing::error!(%error, run = %duty.ticket.run, "cannot take over a run");
            }
        }
    }

    /// Nobody attends to `duty` any longer.
    async fn settle(&self, duty: &Duty) -> Result<()> {
        let (server, ticket) = (&self.server, &duty.ticket);
        let record = server.ledger.change(ticket, |record| {
            // A delivery may have started it since the duties were listed.
            let was_cut_off = record.runs_on(&duty.replica) && !server.replica.executes(duty);
            if was_cut_off {
                record.end(Status::Crashed, Some(crashed("the server died during the run")));
            }
            was_cut_off
        });
        match record.await?.map(|record| (record.run.status, record.replica)) {
            Some((Status::Queued, _)) => {
                if server.is_stopping() || !server.config.tenants.contains_key(&ticket.tenant) {
                    return Ok(());
                }
                let taken = server.replica.take_on(ticket).await;
                taken.inspect_err(|_| server.replica.abandon(ticket))?;
                self.queue.submit(ticket.clone()).await;
                if duty.replica == server.replica.id {
                    return Ok(());
                }
            }
            // Its runner's own duty is gone if that was once taken for dead.
            Some((Status::Running, Some(replica))) => {
                if replica == duty.replica {
                    return Ok(());
                }
                server.records.add_duty(&Duty { replica, ticket: ticket.clone() }).await?;
            }
            _ => {}
        }
        server.records.remove_duty(duty).await
    }
}

pub(super) fn crashed(message: impl Into<String>) -> Fault {
    Fault::new("gabion.server.crashed", message)
        .with_hint("plan again: the plan finds out what was done")
}
