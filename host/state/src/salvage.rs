//! The latest state that the sound files of a stack add up to.

use gabion_lang::Digest;

use crate::format::{Batch, Head};
use crate::objects::{Objects, batch_key};
use crate::survey::{SnapshotInfo, Survey};
use crate::{FactoryInfo, State, StateError, Unpacker};

pub(crate) struct Salvage {
    pub state: State,
    /// The snapshot that it starts from.
    pub base: Option<Digest>,
    pub factory: FactoryInfo,
    /// Whether the journal added anything to the snapshot.
    pub is_ahead: bool,
    /// Whether the snapshot that was current can neither be read nor be made again.
    pub lost_snapshot: bool,
    /// The keys of sound batches that fit nowhere.
    pub unused: Vec<String>,
}

impl Salvage {
    /// A call's intent and its result are never in one batch, so the replay goes on past a batch that is
    /// lost: either the result makes up for the intent, or the next plan resolves the intent.
    pub async fn of(objects: &Objects, survey: &Survey) -> Result<Self, StateError> {
        let (head, mut unpacker) = (survey.head.as_ref(), Unpacker::default());
        survey.batches.values().for_each(|(batch, _)| unpacker.learn(&batch.parts));
        // A record lacks a part only if two batches are lost, and then counts as lost with them.
        let replay = |state: &mut State, batch: &Batch| {
            let records = batch.records.iter().filter_map(|it| unpacker.record(it.clone()));
            records.for_each(|record| state.apply(record));
        };
        let recipe = head.and_then(|head| Recipe::of_lost_snapshot(head, survey));
        let newest = match &recipe {
            Some(recipe) => recipe.parent,
            None => {
                survey.snapshots.first().filter(|_| head.is_none_or(|it| it.snapshot.is_some()))
            }
        };
        let base = newest.map(|snapshot| snapshot.revision.0);
        let snapshot = match base {
            Some(revision) => objects.snapshot(revision).await?,
            None => None,
        };
        let mut salvage = Self {
            factory: newest.map_or_else(|| objects.unknown_factory(), |it| it.factory.clone()),
            state: snapshot.map(|snapshot| snapshot.state).unwrap_or_default(),
            base,
            is_ahead: recipe.is_some(),
            lost_snapshot: recipe.is_none() && head.is_some_and(|head| head.snapshot != base),
            unused: Vec::new(),
        };
        recipe
            .iter()
            .flat_map(|it| &it.batches)
            .for_each(|batch| replay(&mut salvage.state, batch));

        let follows_base =
            || survey.batches.iter().find(|(_, (batch, _))| Some(batch.previous) == base);
        let (first, start) = match (head, base) {
            (Some(head), _) => (
                head.folded.through.saturating_add(1),
                Some(head.snapshot.unwrap_or_else(|| Digest::of(&head.lineage))),
            ),
            (None, Some(_)) => (follows_base().map_or(u64::MAX, |(number, _)| *number), base),
            (None, None) => (1, None),
        };
        // The number and digest of the batch before, and whether it was used.
        let mut before = start.map(|digest| (first - 1, digest, true));
        for (&number, (batch, digest)) in
            survey.batches.range(if head.is_some() || first < u64::MAX { first } else { 0 }..)
        {
            let is_used = match before.filter(|(earlier, ..)| *earlier == number.wrapping_sub(1)) {
                Some((_, previous, was_used)) => (batch.previous == previous) == was_used,
                None => number >= first,
            };
            before = Some((number, *digest, is_used && number >= first));
            if is_used && number >= first {
                salvage.is_ahead |= !batch.records.is_empty();
                replay(&mut salvage.state, batch);
            } else if number >= first || !batch.records.is_empty() {
                salvage.unused.push(batch_key(number));
            }
        }
        if head.is_none() && first == u64::MAX {
            // Those that the snapshot was folded from add nothing to it, and need not be kept.
            let mut replayed = salvage.state.clone();
            survey.batches.values().for_each(|(batch, _)| replay(&mut replayed, batch));
            if replayed == salvage.state {
                salvage.unused.clear();
            }
        }
        // With no `current` and no snapshot, only a journal without a gap can tell all.
        let is_whole =
            salvage.is_ahead && survey.batches.keys().copied().eq(1..=survey.batches.len() as u64);
        salvage.lost_snapshot |=
            head.is_none() && base.is_none() && (survey.has_damaged_snapshot() || !is_whole);
        if salvage.lost_snapshot && head.is_some() {
            // They were folded into the snapshot that is lost, and may be all that is left of it.
            let folded =
                survey.batches.range(..first).filter(|(_, (batch, _))| !batch.records.is_empty());
            salvage.unused.extend(folded.map(|(number, _)| batch_key(*number)));
        }
        Ok(salvage)
    }
}

/// What a snapshot was folded from.
struct Recipe<'a> {
    parent: Option<&'a SnapshotInfo>,
    batches: Vec<&'a Batch>,
}

impl<'a> Recipe<'a> {
    /// `None` unless the current snapshot is lost and all of this is sound.
    fn of_lost_snapshot(head: &Head, survey: &'a Survey) -> Option<Self> {
        let find = |revision| survey.snapshots.iter().find(|it| it.revision.0 == revision);
        if find(head.snapshot?).is_some() {
            return None;
        }
        let numbers = head.folded.after.saturating_add(1)..=head.folded.through;
        let chain: Vec<_> = numbers.map(|it| survey.batches.get(&it)).collect::<Option<_>>()?;
        let start = chain.first()?.0.previous;
        let parent = if start == Digest::of(&head.lineage) { None } else { Some(find(start)?) };
        let is_linked = chain.windows(2).all(|pair| pair[1].0.previous == pair[0].1);
        // A push or a restore folds no record, and what it put in place is in no batch.
        let has_records = chain.iter().any(|(batch, _)| !batch.records.is_empty());
        let batches = chain.into_iter().map(|(batch, _)| batch).collect();
        (is_linked && has_records).then_some(Self { parent, batches })
    }
}
