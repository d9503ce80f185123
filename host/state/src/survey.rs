//! Every file of a stack, opened one by one, so that a fault in one hides none of the others.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use gabion_lang::Digest;
use jiff::Timestamp;

use crate::format::{Batch, Head};
use crate::history::History;
use crate::objects::{
    COPIES, CURRENT, Objects, SNAPSHOTS, STAGED, batch_key, copy_key, journal_numbers,
    revisions_in, snapshot_key,
};
use crate::{ErrorKind, FactoryInfo, Repository, StateError, StateRevision, envelope};

pub(crate) struct Survey {
    /// What `current` holds, sound or not.
    pub head_bytes: Option<Vec<u8>>,
    /// `None` unless it is sound, and of the same history as the snapshots.
    pub head: Option<Head>,
    /// The sound ones, newest first.
    pub snapshots: Vec<SnapshotInfo>,
    /// The sound ones, with their digests.
    pub batches: BTreeMap<u64, (Batch, Digest)>,
    sound_copies: usize,
    pub highest_number: u64,
    /// By key.
    pub faults: BTreeMap<String, StateError>,
}

#[derive(Debug, Clone)]
pub struct SnapshotInfo {
    pub revision: StateRevision,
    pub is_current: bool,
    pub generated_at: Timestamp,
    pub factory: FactoryInfo,
    pub(crate) lineage: String,
    pub(crate) stack_file: String,
    pub(crate) parent: Option<Digest>,
    /// The snapshot that it is stored as a patch on.
    pub(crate) base: Option<Digest>,
}

/// What a look at every file has found.
#[derive(Debug, Clone)]
pub struct Inventory {
    /// The sound ones, newest first.
    pub snapshots: Vec<SnapshotInfo>,
    pub sound_files: usize,
    pub faults: Vec<StateError>,
}

impl Repository {
    /// Checks every file, and that they add up to a state. It takes no lock.
    pub async fn inventory(&self) -> Result<Inventory, StateError> {
        let survey = Survey::take(&self.0).await?;
        let mut faults: Vec<_> = survey.faults.values().cloned().collect();
        faults.extend(History::read(&self.0).await.err().filter(|error| !faults.contains(error)));
        Ok(Inventory { sound_files: survey.sound_files(), snapshots: survey.snapshots, faults })
    }
}

impl Survey {
    /// Fails only if the store does, or if the key opens nothing.
    pub async fn take(objects: &Objects) -> Result<Self, StateError> {
        let mut survey = Self {
            head_bytes: objects.store.get(CURRENT).await?,
            head: None,
            snapshots: Vec::new(),
            batches: BTreeMap::new(),
            sound_copies: 0,
            highest_number: 0,
            faults: BTreeMap::new(),
        };
        if let Some(bytes) = survey.head_bytes.clone() {
            survey.head =
                survey.keep(CURRENT, objects.open::<Head>(CURRENT, &bytes).await)?.map(|it| it.0);
        }
        // The copies of a rekey that never committed open with the new key, and must not pass for the state.
        if let Some(fault) = survey.fault_of_configuration()
            && !objects.store.list(STAGED).await?.is_empty()
        {
            return Err(fault.clone());
        }
        survey.read_snapshots(objects).await?;
        survey.read_journal(objects).await?;
        if let Some(fault) = survey.fault_of_configuration().filter(|_| survey.sound_files() == 0) {
            return Err(fault.clone());
        }
        survey.order_snapshots();
        survey.set_strangers_apart(objects);
        Ok(survey)
    }

    /// A fault that another key or a newer Gabion would mend, so that the file may well be sound.
    pub fn fault_of_configuration(&self) -> Option<&StateError> {
        use ErrorKind::{EncryptionMismatch, UnsupportedFormat, WrongKey};
        self.faults
            .values()
            .find(|it| matches!(it.kind(), WrongKey | EncryptionMismatch | UnsupportedFormat))
    }

    pub fn has_damaged_snapshot(&self) -> bool {
        self.faults.keys().any(|key| key.starts_with(SNAPSHOTS))
    }

    fn sound_files(&self) -> usize {
        usize::from(self.head.is_some())
            + self.snapshots.len()
            + self.sound_copies
            + self.batches.len()
    }

    fn keep<T>(
        &mut self,
        key: &str,
        outcome: Result<T, StateError>,
    ) -> Result<Option<T>, StateError> {
        match outcome {
            Err(error) if error.is_of_one_file() => {
                self.faults.insert(key.to_owned(), error);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    async fn read_snapshots(&mut self, objects: &Objects) -> Result<(), StateError> {
        for (revision, heading) in objects.headings().await? {
            let Some((snapshot, base)) = self.keep(&snapshot_key(revision), heading)? else {
                continue;
            };
            self.snapshots.push(SnapshotInfo {
                revision: StateRevision(revision),
                is_current: self.head.as_ref().is_some_and(|head| head.snapshot == Some(revision)),
                generated_at: snapshot.generated_at,
                factory: snapshot.factory,
                lineage: snapshot.lineage,
                stack_file: snapshot.stack_file,
                parent: snapshot.parent,
                base,
            });
        }
        let bases = BTreeSet::from_iter(self.snapshots.iter().filter_map(|it| it.base));
        let copied = BTreeSet::from_iter(revisions_in(&*objects.store, COPIES).await?);
        for &revision in copied.union(&bases) {
            let key = copy_key(revision);
            let found = objects.snapshot_file(&key, revision).await.and_then(|file| match file {
                None if bases.contains(&revision) => {
                    Err(objects.subject(&key).missing("later snapshots are patches on it"))
                }
                file => Ok(usize::from(file.is_some())),
            });
            self.sound_copies += self.keep(&key, found)?.unwrap_or(0);
        }
        Ok(())
    }

    async fn read_journal(&mut self, objects: &Objects) -> Result<(), StateError> {
        let numbers = journal_numbers(&*objects.store).await?;
        let folded = self.head.as_ref().map(|head| head.folded.through);
        self.highest_number = numbers.iter().copied().chain(folded).max().unwrap_or(0);
        for number in numbers {
            let key = batch_key(number);
            let Some(bytes) = objects.store.get(&key).await? else { continue };
            if number == self.highest_number && envelope::is_torn(&bytes) {
                continue;
            }
            let checked = |(batch, digest): (Batch, Digest)| match batch.number {
                own if own == number => Ok((batch, digest)),
                other => Err(objects.subject(&key).damaged(format!("it holds batch {other}"))),
            };
            let opened = self.keep(&key, objects.open(&key, &bytes).await.and_then(checked))?;
            self.batches.extend(opened.map(|batch| (number, batch)));
        }
        Ok(())
    }

    /// Descent counts for more than time, since clocks can be wrong.
    fn order_snapshots(&mut self) {
        let parents: HashSet<_> = self.snapshots.iter().filter_map(|it| it.parent).collect();
        let newest = self
            .snapshots
            .iter()
            .max_by_key(|it| (it.is_current, !parents.contains(&it.revision.0), it.generated_at));
        let mut next = newest.map(|it| it.revision.0);
        let mut rest: BTreeMap<_, _> =
            self.snapshots.drain(..).map(|it| (it.revision.0, it)).collect();
        while let Some(snapshot) = next.and_then(|revision| rest.remove(&revision)) {
            next = snapshot.parent;
            self.snapshots.push(snapshot);
        }
        let mut rest: Vec<_> = rest.into_values().collect();
        rest.sort_by_key(|it| std::cmp::Reverse(it.generated_at));
        self.snapshots.append(&mut rest);
    }

    /// Two stacks may have the same name and key, and then only the lineage tells their files apart.
    fn set_strangers_apart(&mut self, objects: &Objects) {
        let stranger = |key: &str| {
            let error = objects
                .subject(key)
                .error(ErrorKind::Misplaced, "belongs to another stack of the same name");
            (key.to_owned(), error)
        };
        let Some(newest) = self.snapshots.first() else {
            let first = self.batches.get(&1).filter(|_| !self.has_damaged_snapshot());
            let is_foreign = |head: &mut Head| {
                first.is_some_and(|(batch, _)| {
                    ![Some(Digest::of(&head.lineage)), head.snapshot]
                        .contains(&Some(batch.previous))
                })
            };
            self.faults.extend(self.head.take_if(is_foreign).map(|_| stranger(CURRENT)));
            return;
        };
        let is_known = |head: &&Head| self.snapshots.iter().any(|it| it.lineage == head.lineage);
        let lineage = self
            .head
            .as_ref()
            .filter(is_known)
            .map_or(&newest.lineage, |head| &head.lineage)
            .clone();
        if self.head.take_if(|head| head.lineage != lineage).is_some() {
            self.faults.extend([stranger(CURRENT)]);
        }
        let strangers = self.snapshots.extract_if(.., |it| it.lineage != lineage);
        self.faults.extend(strangers.map(|it| stranger(&snapshot_key(it.revision.0))));
    }
}
