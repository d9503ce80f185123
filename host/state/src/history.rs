//! Reading state: `current`, the snapshot that it names, and the journal after that.

use gabion_lang::Digest;
use jiff::Timestamp;

use crate::format::{self, Batch, Head};
use crate::last::Known;
use crate::objects::{CURRENT, Objects, batch_key, has_history, journal_numbers, snapshot_key};
use crate::{ErrorKind, FactoryInfo, Packer, State, StateError, StateRevision, Unpacker, envelope};

/// A read starts again only when a run began or ended during it.
const READ_ATTEMPTS: usize = 20;

/// A stack's state as it was read.
pub(crate) struct History {
    pub state: State,
    /// `None` before the first snapshot.
    pub origin: Option<Origin>,
    pub position: Position,
    /// Has the parts of the batches so far.
    unpacker: Unpacker,
}

/// What a snapshot says of how it came about.
pub(crate) struct Origin {
    pub factory: FactoryInfo,
    pub generated_at: Timestamp,
    pub parent: Option<Digest>,
}

/// The end of the history, from which a writer goes on.
pub(crate) struct Position {
    pub head: Head,
    /// What `current` holds, if it exists.
    pub head_bytes: Option<Vec<u8>>,
    pub last_number: u64,
    pub last_digest: Digest,
    /// The claims since the snapshot.
    pub claims: Vec<u64>,
    /// What a write that was cut off left at the next number.
    pub torn: Option<Vec<u8>>,
    /// The batch of records whose write failed, and may have got through all the same.
    pub unconfirmed: Option<Digest>,
    pub revision: Option<StateRevision>,
    /// Knows the parts that this holder has written since the snapshot.
    pub packer: Packer,
}

impl History {
    /// Needs no lock. A fold deletes batches, but only after it has changed `current`, so whatever
    /// was read while `current` stayed the same is whole, and an error met meanwhile is real.
    pub async fn read(objects: &Objects) -> Result<Self, StateError> {
        Self::read_knowing(objects, None).await
    }

    /// If the current snapshot is the `known` one, it is not read again.
    pub async fn read_knowing(objects: &Objects, mut known: Known) -> Result<Self, StateError> {
        let mut before = objects.store.get(CURRENT).await?;
        for _ in 0..READ_ATTEMPTS {
            let outcome = Self::read_from(objects, before.clone(), known.take()).await;
            let after = objects.store.get(CURRENT).await?;
            if after == before {
                return outcome;
            }
            before = after;
        }
        Err(keeps_changing(objects))
    }

    async fn read_from(
        objects: &Objects,
        head_bytes: Option<Vec<u8>>,
        known: Known,
    ) -> Result<Self, StateError> {
        let Some(bytes) = &head_bytes else { return Self::empty(objects).await };
        let (head, _) = objects.open::<Head>(CURRENT, bytes).await?;
        let position = Position::at(head, head_bytes);
        let mut history =
            Self { state: State::default(), origin: None, position, unpacker: Unpacker::default() };

        if let Some(revision) = history.position.head.snapshot {
            let snapshot = match known.filter(|it| it.0 == revision) {
                Some((_, known)) => known,
                None => objects.snapshot(revision).await?.ok_or_else(|| {
                    objects.subject(&snapshot_key(revision)).missing("`current` names it")
                })?,
            };
            objects.last.0.replace(Some((revision, snapshot.clone())));
            let format::Snapshot { factory, generated_at, parent, state, .. } = snapshot;
            history.state = state;
            history.origin = Some(Origin { factory, generated_at, parent });
        }

        // The listing comes first, so that a batch written meanwhile is not taken for one past a gap.
        let highest = journal_numbers(&*objects.store).await?.into_iter().max().unwrap_or(0);
        while history.position.last_number < highest && history.read_next(objects).await? {}
        let next = history.position.next_number();
        let subject = objects.subject(&batch_key(next));
        match history.position.torn {
            _ if next >= highest => {}
            Some(_) => return Err(subject.damaged("it is cut short, and later batches follow it")),
            None => return Err(subject.missing("later batches exist")),
        }
        history.check_stack_file(objects)?;
        Ok(history)
    }

    async fn empty(objects: &Objects) -> Result<Self, StateError> {
        if has_history(&*objects.store).await? {
            return Err(objects.subject(CURRENT).missing("snapshots or a journal exist"));
        }
        let head = Head::first(objects.random_text(), objects.stack_file.clone());
        Ok(Self {
            state: State::default(),
            origin: None,
            position: Position::at(head, None),
            unpacker: Unpacker::default(),
        })
    }

    /// Replays the next batch, and tells whether there was a whole one.
    pub async fn read_next(&mut self, objects: &Objects) -> Result<bool, StateError> {
        let number = self.position.next_number();
        let key = batch_key(number);
        self.position.torn = None;
        let Some(bytes) = objects.store.get(&key).await? else { return Ok(false) };
        if envelope::is_torn(&bytes) {
            self.position.torn = Some(bytes);
            return Ok(false);
        }
        let (batch, digest) = objects.open::<Batch>(&key, &bytes).await?;
        if (batch.number, batch.previous) != (number, self.position.last_digest) {
            return Err(objects.subject(&key).damaged("it does not follow what comes before it"));
        }
        self.position.advance(digest, batch.records.is_empty());
        self.unpacker.learn(&batch.parts);
        for record in batch.records {
            let record = self.unpacker.record(record);
            self.state.apply(record.ok_or_else(|| objects.subject(&key).lacks_a_part())?);
        }
        Ok(true)
    }

    fn check_stack_file(&self, objects: &Objects) -> Result<(), StateError> {
        let (recorded, given) = (&self.position.head.stack_file, &objects.stack_file);
        if self.position.revision.is_none() || recorded == given {
            return Ok(());
        }
        let (location, recorded) = (objects.store.location(), recorded.escape_debug());
        let message =
            format!("the state in {location} belongs to the stack file {recorded}, not to {given}");
        Err(StateError::new(ErrorKind::OtherStackFile, message).with_hint(format!(
            "if these are two stacks, rename {given}; if the file moved, run `gabion state rebind`"
        )))
    }
}

impl Position {
    /// The position right after the snapshot that `head` names.
    pub fn at(head: Head, head_bytes: Option<Vec<u8>>) -> Self {
        Self {
            last_number: head.folded.through,
            last_digest: head.snapshot.unwrap_or_else(|| Digest::of(&head.lineage)),
            claims: Vec::new(),
            torn: None,
            unconfirmed: None,
            packer: Packer::default(),
            revision: head.snapshot.map(StateRevision),
            head,
            head_bytes,
        }
    }

    pub fn next_number(&self) -> u64 {
        self.last_number.saturating_add(1)
    }

    pub fn advance(&mut self, digest: Digest, is_claim: bool) {
        self.last_number = self.next_number();
        self.last_digest = digest;
        (self.torn, self.unconfirmed) = (None, None);
        if is_claim {
            self.claims.push(self.last_number);
        } else {
            self.revision = Some(StateRevision(digest));
        }
    }
}

pub(crate) fn keeps_changing(objects: &Objects) -> StateError {
    let message = format!("other runs keep changing the state in {}", objects.store.location());
    StateError::new(ErrorKind::Locked, message).with_hint("try again when they have ended")
}
