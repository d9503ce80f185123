//! Turns a session's backlog into batches, as few as those who wait for them allow.

use std::cell::{Cell, OnceCell, RefCell};
use std::convert::Infallible;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use event_listener::Event;
use futures::future::{Either, select};
use futures::lock::Mutex;
use jiff::{SignedDuration, Timestamp};

use crate::backlog::Backlog;
use crate::writer::Writer;
use crate::{ErrorKind, Platform, Record, StateError, yield_now};

/// For a record that nobody waits for. A step's result is mostly followed at once by another step's intent,
/// which would otherwise queue behind a write of its own.
const LONGEST_WAIT: Duration = Duration::from_millis(25);
/// Within that, the wait is as long as this many writes take.
const WRITES_TO_WAIT: u32 = 8;
/// For so long after a write was sent, its success counts as a sign that no successor has fenced the run out.
const PROOF_LIFETIME: SignedDuration = SignedDuration::from_secs(2);

/// What the calls of a run have changed on this machine, which a power cut could still undo.
#[async_trait(?Send)]
pub trait Effects {
    fn are_durable(&self) -> bool;

    /// Covers all that was changed before it began.
    async fn make_durable(&self) -> Result<(), String>;
}

/// What a session shares with its write in flight.
pub(crate) struct Journal {
    pub writer: Mutex<Writer>,
    pub backlog: RefCell<Backlog>,
    pub effects: OnceCell<Rc<dyn Effects>>,
    pub failure: RefCell<Option<StateError>>,
    /// The records of the write that failed.
    pub unconfirmed: RefCell<Vec<Record>>,
    pub on_progress: Event,
    on_backlog: Event,
    on_hurry: Event,
    platform: Rc<dyn Platform>,
    last_write: Cell<Duration>,
    /// When the last write that succeeded was sent, by a clock that also runs while the machine sleeps.
    last_proof: Cell<Option<Timestamp>>,
}

impl Journal {
    pub fn new(writer: Writer) -> Self {
        Self {
            platform: writer.objects.platform.clone(),
            writer: Mutex::new(writer),
            backlog: RefCell::default(),
            effects: OnceCell::new(),
            failure: RefCell::default(),
            unconfirmed: RefCell::default(),
            on_progress: Event::new(),
            on_backlog: Event::new(),
            on_hurry: Event::new(),
            last_write: Cell::default(),
            last_proof: Cell::default(),
        }
    }

    pub fn add<T>(&self, push: impl FnOnce(&mut Backlog) -> T) -> T {
        let mut backlog = self.backlog.borrow_mut();
        let outcome = push(&mut backlog);
        if self.effects.get().is_none_or(|it| it.are_durable()) {
            backlog.cleared = backlog.appended;
        }
        self.on_backlog.notify(usize::MAX);
        outcome
    }

    /// After the backlog has been told what is wanted.
    pub fn hurry(&self) {
        self.on_hurry.notify(usize::MAX);
    }

    /// Frees the records so far, by making durable what they tell of.
    pub async fn clear(&self) -> Result<(), StateError> {
        let last = self.backlog.borrow().appended;
        if let Some(effects) = self.effects.get()
            && let Err(reason) = effects.make_durable().await
        {
            let message = format!("cannot sync the files that this run has written: {reason}");
            return Err(self.fail(StateError::new(ErrorKind::Unsynced, message).with_hint(
                "check the disk, then run the command again; it looks at each of those files anew",
            )));
        }
        let mut backlog = self.backlog.borrow_mut();
        backlog.cleared = backlog.cleared.max(last);
        self.on_backlog.notify(usize::MAX);
        self.hurry();
        Ok(())
    }

    pub async fn clear_forever(&self) -> Infallible {
        loop {
            self.until(Backlog::is_holding).await;
            self.gather(Backlog::is_holding_one_wanted, LONGEST_WAIT).await;
            _ = self.clear().await;
        }
    }

    /// Ends when the next batch is due.
    pub async fn batch_is_due(&self) {
        self.until(Backlog::has_batch).await;
        let patience = self.last_write.get().saturating_mul(WRITES_TO_WAIT).min(LONGEST_WAIT);
        self.gather(Backlog::is_batch_wanted, patience).await;
    }

    pub async fn write(self: Rc<Self>) {
        if !self.backlog.borrow().has_batch() || self.failure.borrow().is_some() {
            return;
        }
        let (records, start) = (self.backlog.borrow_mut().take_batch(), self.platform.uptime());
        let sent = self.platform.now();
        let outcome = self.writer.lock().await.append(&records).await;
        self.last_write.set(self.platform.uptime().saturating_sub(start));
        match outcome {
            Ok(()) => {
                self.last_proof.set(Some(sent));
                self.backlog.borrow_mut().note_written();
                self.on_progress.notify(usize::MAX);
            }
            Err(error) => {
                self.unconfirmed.replace(records);
                self.fail(error);
            }
        }
    }

    pub fn was_just_written(&self) -> bool {
        let age = self.last_proof.get().map(|sent| self.platform.now().duration_since(sent));
        age.is_some_and(|it| it.abs() < PROOF_LIFETIME)
    }

    /// Gives the first failure.
    fn fail(&self, error: StateError) -> StateError {
        self.on_progress.notify(usize::MAX);
        self.failure.borrow_mut().get_or_insert(error).clone()
    }

    /// Never ends after a failure.
    async fn until(&self, holds: fn(&Backlog) -> bool) {
        while !holds(&self.backlog.borrow()) || self.failure.borrow().is_some() {
            self.on_backlog.listen().await;
        }
    }

    async fn gather(&self, is_wanted: fn(&Backlog) -> bool, patience: Duration) {
        // Steps that became ready together get to share the batch.
        yield_now().await;
        let mut timer = pin!(self.platform.sleep(patience));
        while !patience.is_zero() && !is_wanted(&self.backlog.borrow()) {
            if let Either::Right(_) = select(self.on_hurry.listen(), &mut timer).await {
                return;
            }
        }
    }
}
