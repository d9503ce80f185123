//! The hand-over from a run that was accepted to a run that is executed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Server;
use super::execute::execute;
use super::records::Ticket;
use crate::protocol::RunId;

/// Has [`execute`] called, on any replica, for each ticket. All else about a run is in the store by then.
/// A ticket may be delivered twice, since only one caller can claim its run.
#[async_trait]
pub(super) trait Queue: Send + Sync {
    async fn has_room(&self, tenant: &str) -> bool;

    /// Takes the ticket even when there is no room: its run has been promised. This replica answers for the
    /// run until then, so a queue that outlives it calls `Replica::discharge` once it has the ticket safe.
    async fn submit(&self, ticket: Ticket);

    /// The run was cancelled as it waited. Delivering it all the same does no harm.
    async fn withdraw(&self, ticket: &Ticket);
}

/// Executes in this process. A run first waits for one of its tenant's slots and then for a worker, so a
/// tenant's backlog is never ahead of another tenant.
pub(super) struct LocalQueue {
    server: Arc<Server>,
    workers: Arc<Semaphore>,
    lanes: BTreeMap<String, Arc<Lane>>,
}

struct Lane {
    slots: Semaphore,
    capacity: usize,
    /// Waiting or running, each with what withdraws it.
    runs: Mutex<HashMap<RunId, CancellationToken>>,
}

impl LocalQueue {
    pub(super) fn new(server: Arc<Server>) -> Self {
        let lanes = server.config.tenants.iter().map(|(name, tenant)| {
            let slots = tenant.policy.concurrent_runs.min(server.config.workers);
            let capacity = slots.saturating_add(tenant.policy.queued_runs);
            let lane = Lane { slots: Semaphore::new(slots), capacity, runs: Mutex::default() };
            (name.clone(), Arc::new(lane))
        });
        let workers = Arc::new(Semaphore::new(server.config.workers));
        Self { lanes: lanes.collect(), workers, server }
    }
}

#[async_trait]
impl Queue for LocalQueue {
    async fn has_room(&self, tenant: &str) -> bool {
        self.lanes.get(tenant).is_some_and(|lane| lane.runs.lock().len() < lane.capacity)
    }

    async fn submit(&self, ticket: Ticket) {
        let Some(lane) = self.lanes.get(&ticket.tenant).cloned() else { return };
        let (server, workers) = (self.server.clone(), self.workers.clone());
        let withdrawn = CancellationToken::new();
        lane.runs.lock().insert(ticket.run, withdrawn.clone());
        server.metrics.waiting.inc();
        tokio::spawn(async move {
            let turn = async { (lane.slots.acquire().await, workers.acquire().await) };
            let turn = withdrawn.run_until_cancelled(turn).await;
            server.metrics.waiting.dec();
            if turn.is_some() {
                execute(&server, &ticket).await;
            }
            lane.runs.lock().remove(&ticket.run);
        });
    }

    async fn withdraw(&self, ticket: &Ticket) {
        let run =
            self.lanes.get(&ticket.tenant).and_then(|lane| lane.runs.lock().remove(&ticket.run));
        run.iter().for_each(CancellationToken::cancel);
    }
}
