//! Every write to a store, in the order that keeps state whole and former holders out.
//!
//! Before its first record, a holder rewrites `current` and writes a claim at the journal's next
//! number. The first makes a former holder's fold fail. The second takes the only number that a
//! former holder could append at, and since claims are never deleted it stays taken.

use std::rc::Rc;

use crate::format::{self, Batch, Folded, Head, StoredState};
use crate::history::{History, Position, keeps_changing};
use crate::last::Known;
use crate::objects::{CURRENT, Objects, batch_key, journal_numbers};
use crate::rekey::finish_rekey;
use crate::{FactoryInfo, Record, State, StateError};

/// How many times a takeover may lose a race against a former holder that is still writing.
const TAKEOVER_ATTEMPTS: usize = 1000;

/// A run that has written this many batches is likely to write many more.
const BATCHES_OF_A_LONG_RUN: usize = 16;
const RESERVED_AT_ONCE: u64 = 64;

pub(crate) struct Writer {
    pub objects: Rc<Objects>,
    pub position: Position,
    has_claimed: bool,
    batches: usize,
    last_reserved: u64,
    /// That of the snapshot which was read.
    pub factory: FactoryInfo,
}

impl Writer {
    /// Reads the state under a lock that was free. Nothing is written until there is a record.
    pub async fn open(objects: Rc<Objects>, known: Known) -> Result<(Self, State), StateError> {
        let history = History::read_knowing(&objects, known).await?;
        objects.last.0.take();
        Self::after(objects, history, false).await
    }

    async fn after(
        objects: Rc<Objects>,
        history: History,
        has_claimed: bool,
    ) -> Result<(Self, State), StateError> {
        finish_rekey(&objects).await?;
        let History { state, origin, position, .. } = history;
        let factory = origin.map_or_else(|| objects.unknown_factory(), |origin| origin.factory);
        Ok((Self { objects, position, has_claimed, batches: 0, last_reserved: 0, factory }, state))
    }

    /// Fences out a holder that may still be running, and reads all that it wrote until then.
    pub async fn take_over(objects: Rc<Objects>) -> Result<(Self, State), StateError> {
        let mut history = History::read(&objects).await?;
        let mut owns_head = false;
        for _ in 0..TAKEOVER_ATTEMPTS {
            owns_head = owns_head || rewrite_head(&objects, &mut history.position).await?;
            if !owns_head {
                history = History::read(&objects).await?;
            } else if write_batch(&objects, &mut history.position, &[]).await? {
                return Self::after(objects, history, true).await;
            } else {
                history.read_next(&objects).await?;
            }
        }
        Err(keeps_changing(&objects))
    }

    /// Whether the journal holds records that no snapshot has.
    pub fn is_ahead(&self) -> bool {
        self.position.revision.map(|revision| revision.0) != self.position.head.snapshot
    }

    /// Writes one batch. There must be records, since a batch without any is a claim.
    pub async fn append(&mut self, records: &[Record]) -> Result<(), StateError> {
        let (objects, position) = (&*self.objects, &mut self.position);
        self.has_claimed = self.has_claimed
            || (rewrite_head(objects, position).await?
                && write_batch(objects, position, &[]).await?);
        self.batches += 1;
        let next = position.next_number();
        if self.has_claimed && self.batches > BATCHES_OF_A_LONG_RUN && next > self.last_reserved {
            self.last_reserved = next.saturating_add(RESERVED_AT_ONCE);
            objects.store.reserve((next..=self.last_reserved).map(batch_key).collect()).await;
        }
        objects.require(self.has_claimed && write_batch(objects, position, records).await?)
    }

    /// Makes `state`, which must be what the journal adds up to, the current snapshot. Its batches stay
    /// until the next fold, so that it can be made again if it is damaged.
    pub async fn fold(
        &mut self,
        state: StoredState,
        factory: &FactoryInfo,
    ) -> Result<(), StateError> {
        let (objects, old) = (&*self.objects, &self.position.head);
        sweep(objects, old).await;
        let snapshot =
            objects.new_snapshot(old.lineage.clone(), old.snapshot, factory.clone(), state);
        let revision = objects.put_snapshot(snapshot).await?;
        let folded = Folded {
            after: old.folded.through,
            through: self.position.last_number,
            claims: self.position.claims.clone(),
        };
        let head = Head { snapshot: Some(revision), folded, ..old.clone() };
        objects.require(swap_head(objects, &mut self.position, head).await?)?;
        self.position = Position::at(self.position.head.clone(), self.position.head_bytes.take());
        Ok(())
    }
}

/// Deletes the batches that `head`'s fold took in. The state does not need them, so a failure costs only space.
pub(crate) async fn sweep(objects: &Objects, head: &Head) {
    let Folded { after, through, claims } = &head.folded;
    let Ok(numbers) = journal_numbers(&*objects.store).await else { return };
    let is_spent = |number: &u64| after < number && number <= through && !claims.contains(number);
    let keys: Vec<_> = numbers.into_iter().filter(is_spent).map(batch_key).collect();
    if !keys.is_empty() {
        _ = objects.store.delete(&keys).await;
    }
}

pub(crate) async fn rewrite_head(
    objects: &Objects,
    position: &mut Position,
) -> Result<bool, StateError> {
    swap_head(objects, position, position.head.clone()).await
}

pub(crate) async fn swap_head(
    objects: &Objects,
    position: &mut Position,
    head: Head,
) -> Result<bool, StateError> {
    let head = Head {
        format_version: format::VERSION,
        salt: objects.random_text(),
        stack_file: objects.stack_file.clone(),
        ..head
    };
    let sealed = objects.seal(head.clone()).await?;
    let swapped = objects.write(CURRENT, position.head_bytes.as_deref(), &sealed.bytes).await?;
    if swapped {
        position.head = head;
        position.head_bytes = Some(sealed.bytes);
    }
    Ok(swapped)
}

pub(crate) async fn write_batch(
    objects: &Objects,
    position: &mut Position,
    records: &[Record],
) -> Result<bool, StateError> {
    let number = position.next_number();
    let batch = Batch {
        format_version: format::VERSION,
        number,
        previous: position.last_digest,
        salt: objects.random_text(),
        records: records.iter().map(|it| position.packer.record(it)).collect(),
        parts: position.packer.finish_file(),
    };
    let sealed = objects.seal(batch).await?;
    position.unconfirmed = (!records.is_empty()).then_some(sealed.digest);
    let written =
        objects.write(&batch_key(number), position.torn.as_deref(), &sealed.bytes).await?;
    if written {
        position.advance(sealed.digest, records.is_empty());
    }
    Ok(written)
}
