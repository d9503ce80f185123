//! The records that are not durable yet, and which of them the next batch may take.
//!
//! A record is held until all that providers had written by its time is durable. An intent that is written
//! *ahead* may pass the results of calls like its own, so that a chain of them need not wait for that.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::{Intent, Operation, Record};

/// The place of a record among all of its session, from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(usize);

#[derive(Default)]
pub(crate) struct Backlog {
    in_order: VecDeque<(Ticket, Record)>,
    /// Each with the last record that it may not pass.
    ahead: VecDeque<(Ticket, Arc<Intent>, Ticket)>,
    /// The last record that the intent of a create or an update may not pass, and that of a delete.
    obstacles: [Ticket; 2],
    pub appended: Ticket,
    /// Nothing holds the records up to this one.
    pub cleared: Ticket,
    /// Somebody waits for all up to this one, and for the intents ahead up to that one.
    wanted: Ticket,
    wanted_ahead: Ticket,
    /// The first record of the batch that is being written, and its first intent ahead.
    in_flight: [Option<Ticket>; 2],
}

impl Backlog {
    pub fn push(&mut self, record: Record) {
        self.obstacles = [self.enqueue(record); 2];
    }

    /// A delete never passes a create, or the reverse: their order may be what keeps an object.
    pub fn push_passable(&mut self, record: Record) {
        let stops_deletes = !matches!(record, Record::Remove(_));
        self.obstacles[usize::from(stops_deletes)] = self.enqueue(record);
    }

    pub fn push_ahead(&mut self, intent: Arc<Intent>) -> Ticket {
        self.appended.0 += 1;
        let obstacle = self.obstacles[usize::from(intent.operation == Operation::Delete)];
        self.ahead.push_back((self.appended, intent, obstacle));
        self.appended
    }

    fn enqueue(&mut self, record: Record) -> Ticket {
        self.appended.0 += 1;
        self.in_order.push_back((self.appended, record));
        self.appended
    }

    pub fn want_all(&mut self) {
        self.wanted = self.appended;
    }

    /// Tells whether that is news.
    pub fn want_those_ahead(&mut self) -> bool {
        let Some(&(last, ..)) = self.ahead.back().filter(|it| it.0 > self.wanted_ahead) else {
            return false;
        };
        self.wanted = self.ahead.iter().map(|it| it.2).fold(self.wanted, Ticket::max);
        self.wanted_ahead = last;
        true
    }

    pub fn is_holding(&self) -> bool {
        self.in_order.back().is_some_and(|it| it.0 > self.cleared)
    }

    pub fn is_holding_one_wanted(&self) -> bool {
        self.wanted > self.cleared
    }

    pub fn has_batch(&self) -> bool {
        self.first_free().is_some() || self.first_free_ahead().is_some()
    }

    pub fn is_batch_wanted(&self) -> bool {
        self.first_free().is_some_and(|it| it <= self.wanted)
            || self.first_free_ahead().is_some_and(|it| it <= self.wanted.max(self.wanted_ahead))
    }

    /// In the order in which they were appended.
    pub fn take_batch(&mut self) -> Vec<Record> {
        self.in_flight = [self.first_free(), self.first_free_ahead()];
        let mut batch = Vec::new();
        loop {
            let (plain, ahead) = (self.first_free(), self.first_free_ahead());
            let next = match ahead {
                Some(ahead) if plain.is_none_or(|it| ahead < it) => {
                    self.ahead.pop_front().map(|it| Record::Intend(it.1))
                }
                _ => plain.and_then(|_| self.in_order.pop_front()).map(|it| it.1),
            };
            let Some(record) = next else { return batch };
            batch.push(record);
        }
    }

    pub fn note_written(&mut self) {
        self.in_flight = [None; 2];
    }

    /// Whether all up to `last` are durable.
    pub fn has_written(&self, last: Ticket) -> bool {
        let first = self.in_flight[0].or(self.in_order.front().map(|it| it.0));
        first.is_none_or(|it| it > last) && self.has_written_ahead(last)
    }

    pub fn has_written_ahead(&self, ticket: Ticket) -> bool {
        self.in_flight[1].or(self.ahead.front().map(|it| it.0)).is_none_or(|it| it > ticket)
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Record> {
        self.in_order.iter().map(|it| &it.1)
    }

    fn first_free(&self) -> Option<Ticket> {
        self.in_order.front().map(|it| it.0).filter(|it| *it <= self.cleared)
    }

    fn first_free_ahead(&self) -> Option<Ticket> {
        self.ahead.front().filter(|it| it.2 <= self.cleared).map(|it| it.0)
    }
}
