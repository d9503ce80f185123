//! The one way to change a run's record, so that each change is counted, audited and announced.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::broadcast;

use super::metrics::Metrics;
use super::records::{Records, Result, RunRecord, Stop, Ticket};
use super::replica::Turn;
use crate::protocol::{Fault, Kind, Run, RunId, Status, spelling};

/// Another replica's changes are not announced here, so listeners also look this often.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const ANNOUNCEMENTS_KEPT: usize = 1024;

pub(super) struct Ledger {
    records: Records,
    metrics: Arc<Metrics>,
    changes: broadcast::Sender<RunId>,
}

pub(super) struct Listener {
    run: RunId,
    changes: broadcast::Receiver<RunId>,
}

impl Ledger {
    pub(super) fn new(records: Records, metrics: Arc<Metrics>) -> Self {
        Self { records, metrics, changes: broadcast::Sender::new(ANNOUNCEMENTS_KEPT) }
    }

    /// Gives `false` if the run has a record already.
    pub(super) async fn open(&self, ticket: &Ticket, run: Run) -> Result<bool> {
        let record = RunRecord { run, replica: None, stop: None, library_path: None };
        let is_new = self.records.add_run(ticket, &record).await?;
        if is_new {
            self.note_status(ticket, &record.run);
        }
        Ok(is_new)
    }

    /// Starts a waiting run on this replica, and gives its record if it is running there. So a claim whose
    /// answer was lost may be repeated, and the turn keeps any other task from passing for that.
    pub(super) async fn claim(&self, turn: &Turn<'_>) -> Result<Option<RunRecord>> {
        let replica = &turn.replica.id;
        let record = self.change(turn.ticket, |record| {
            let is_free = record.run.status == Status::Queued;
            if is_free {
                record.run.status = Status::Running;
                record.run.started_at = Some(Timestamp::now());
                record.replica = Some(replica.to_owned());
            }
            is_free
        });
        Ok(record.await?.filter(|record| record.runs_on(replica)))
    }

    /// Ends a waiting run, and asks a running one to stop.
    pub(super) async fn cancel(
        &self,
        ticket: &Ticket,
        actor: &str,
        stop: Stop,
    ) -> Result<Option<Run>> {
        let record = self.change(ticket, |record| {
            let is_news = record.stop < Some(stop);
            if is_news {
                record.stop = Some(stop);
                record.run.cancelled_by = Some(actor.to_owned());
            }
            if record.run.status == Status::Queued {
                record.end(Status::Cancelled, Some(cancelled()));
            }
            is_news
        });
        Ok(record.await?.map(|record| record.run))
    }

    /// `edit` says whether it has changed the record. It never sees a run that has ended.
    pub(super) async fn change(
        &self,
        ticket: &Ticket,
        mut edit: impl FnMut(&mut RunRecord) -> bool,
    ) -> Result<Option<RunRecord>> {
        let mut before = Status::Queued;
        let edited = self.records.edit_run(ticket, |record| {
            before = record.run.status;
            !before.has_ended() && edit(record)
        });
        let Some((record, is_changed)) = edited.await? else { return Ok(None) };
        if is_changed {
            if record.run.status != before {
                self.note_status(ticket, &record.run);
            }
            self.announce(ticket.run);
        }
        Ok(Some(record))
    }

    /// Its record or its events have changed.
    pub(super) fn announce(&self, run: RunId) {
        _ = self.changes.send(run);
    }

    pub(super) fn listen(&self, run: RunId) -> Listener {
        Listener { run, changes: self.changes.subscribe() }
    }

    fn note_status(&self, ticket: &Ticket, run: &Run) {
        self.metrics.note_run(run);
        let (tenant, id, status) = (&ticket.tenant, run.id.to_string(), spelling(run.status));
        let Run { factory, stack, actor, planned_by, cancelled_by, state_rev, .. } = run;
        let error = run.error.as_ref().map(|fault| &fault.code);
        match run.kind {
            Kind::Plan => {
                tracing::info!(tenant, run = id, status, factory, stack, actor, error, "plan")
            }
            Kind::Apply => {
                let (bundle, plan) = (run.bundle.to_string(), run.plan.map(String::from));
                tracing::info!(
                    target: "audit", tenant, run = id, status, factory, stack, actor, error, bundle, plan,
                    planned_by, cancelled_by, state_rev, "apply"
                );
            }
        }
    }
}

impl Listener {
    /// Returns when the run may have changed.
    pub(super) async fn changed(&mut self) {
        let announced =
            async { while self.changes.recv().await.is_ok_and(|run| run != self.run) {} };
        _ = tokio::time::timeout(POLL_INTERVAL, announced).await;
    }
}

impl RunRecord {
    pub(super) fn runs_on(&self, replica: &str) -> bool {
        self.run.status == Status::Running && self.replica.as_deref() == Some(replica)
    }

    pub(super) fn end(&mut self, status: Status, error: Option<Fault>) {
        self.run.status = status;
        self.run.finished_at = Some(Timestamp::now());
        self.run.error = error;
    }
}

pub(super) fn cancelled() -> Fault {
    Fault::new("gabion.server.cancelled", "the run was cancelled")
}
