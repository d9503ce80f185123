//! Follows a run's events. They are read from the store, so every replica tells the same story.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Server;
use super::ledger::Listener;
use super::records::{Result, Ticket};
use crate::protocol::{Event, Run};

pub(super) struct Follower {
    server: Arc<Server>,
    ticket: Ticket,
    listener: Listener,
    /// The number of the last event that the client has.
    seen: u64,
    /// The number of the next batch's first event.
    next_batch: u64,
    /// Bounds how many batches are in memory. The last one keeps its place until the next is asked for.
    room: Arc<Semaphore>,
    place: Option<OwnedSemaphorePermit>,
}

pub(super) enum Step {
    Events(Vec<(u64, Event)>),
    /// With the number after that of the last event.
    End(u64, Box<Run>),
}

impl Follower {
    pub(super) async fn new(
        server: Arc<Server>,
        ticket: Ticket,
        seen: u64,
        room: Arc<Semaphore>,
    ) -> Result<Self> {
        let batches = if seen == 0 { Vec::new() } else { server.records.batches(&ticket).await? };
        let next_batch = batches.into_iter().filter(|first| *first <= seen).max().unwrap_or(1);
        let listener = server.ledger.listen(ticket.run);
        Ok(Self { listener, server, ticket, seen, next_batch, room, place: None })
    }

    /// Whether the client has the `end` too, of a run that had ended before this follower was made.
    pub(super) async fn has_seen_end(&self) -> Result<bool> {
        if self.seen == 0 {
            return Ok(false);
        }
        let _place = self.room.acquire().await;
        let last = self.server.records.events(&self.ticket, self.next_batch).await?;
        Ok(self.seen == self.next_batch + last.map_or(0, |batch| batch.len().max(1) as u64))
    }

    pub(super) fn free_room(&mut self) {
        self.place = None;
    }

    pub(super) async fn next(&mut self) -> Result<Step> {
        self.free_room();
        let records = &self.server.records;
        loop {
            let place = self.room.clone().acquire_owned().await.ok();
            // A run ends after its last batch is stored, so reading in this order misses nothing.
            let record = records.run(&self.ticket).await?;
            if let Some(batch) = records.events(&self.ticket, self.next_batch).await? {
                self.place = place;
                let first = self.next_batch;
                self.next_batch += batch.len().max(1) as u64;
                let numbered = (first..).zip(batch);
                return Ok(Step::Events(numbered.filter(|(id, _)| *id > self.seen).collect()));
            }
            drop(place);
            match record {
                Some(record) if record.run.status.has_ended() => {
                    return Ok(Step::End(self.next_batch, Box::new(record.run)));
                }
                _ => self.listener.changed().await,
            }
        }
    }
}
