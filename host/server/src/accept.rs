//! Turns a request into a stored run, once however often it is repeated, and hands that to the queue.

use gabion_lang::Digest;
use gabion_project::random_bytes;
use gabion_state::StateError;
use jiff::Timestamp;

use super::Server;
use super::queue::Queue;
use super::records::{KeyRecord, Ticket};
use crate::protocol::{BundleDigest, Kind, Run, RunId, Status};

pub(super) struct Application {
    pub tenant: String,
    pub key: Option<String>,
    pub run: Run,
    /// The JSON of the request's body.
    pub body: Vec<u8>,
}

pub(super) enum Refusal {
    KeyReused,
    QueueFull,
    Stopping,
    Store(StateError),
}

impl From<StateError> for Refusal {
    fn from(error: StateError) -> Self {
        Self::Store(error)
    }
}

pub(super) fn new_run(
    kind: Kind,
    factory: &str,
    stack: &str,
    bundle: BundleDigest,
    actor: &str,
) -> Run {
    let now = Timestamp::now();
    Run {
        id: RunId::new(kind, now, random_bytes()),
        kind,
        status: Status::Queued,
        factory: factory.to_owned(),
        stack: stack.to_owned(),
        bundle,
        actor: actor.to_owned(),
        plan: None,
        planned_by: None,
        cancelled_by: None,
        created_at: now,
        started_at: None,
        finished_at: None,
        has_changes: None,
        summary: None,
        state_rev: None,
        error: None,
    }
}

/// It must be awaited to its end, and for one tenant by one caller at a time.
pub(super) async fn accept(
    server: &Server,
    queue: &dyn Queue,
    Application { tenant, key, mut run, body }: Application,
) -> Result<Run, Refusal> {
    let plan = run.plan.map(String::from).unwrap_or_default();
    let target = format!("{}/{}/{plan}\n", run.factory, run.stack);
    let request = Digest::of_parts([target.as_bytes(), &body]);
    loop {
        let first = match &key {
            Some(key) => server.records.key(&tenant, key).await?,
            None => None,
        };
        if let Some(first) = &first {
            if first.request != request {
                return Err(Refusal::KeyReused);
            }
            // Without a record, the first request was cut off or is under way, and this one completes it.
            run.id = first.run;
            if let Some(record) = server.records.run(&Ticket::new(&tenant, run.id)).await? {
                return Ok(record.run);
            }
        }
        if server.is_stopping() {
            return Err(Refusal::Stopping);
        }
        if !queue.has_room(&tenant).await {
            return Err(Refusal::QueueFull);
        }
        let Some(key) = key.as_ref().filter(|_| first.is_none()) else { break };
        if server.records.add_key(&tenant, key, &KeyRecord { run: run.id, request }).await? {
            break;
        }
    }

    let ticket = Ticket { tenant, run: run.id };
    let stored = async {
        let (duty, request) = tokio::join!(
            server.replica.take_on(&ticket),
            server.records.add_request(&ticket, body)
        );
        duty.and(request)?;
        server.ledger.open(&ticket, run.clone()).await
    };
    match stored.await {
        Ok(true) => queue.submit(ticket).await,
        Ok(false) => server.replica.discharge(&ticket).await,
        Err(error) => {
            server.replica.abandon(&ticket);
            return Err(error.into());
        }
    }
    Ok(run)
}
