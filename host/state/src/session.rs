use std::cell::{Cell, Ref, RefCell};
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, join, select};

use crate::format::StoredState;
use crate::journal::Journal;
use crate::writer::Writer;
use crate::{
    Effects, ErrorKind, FactoryInfo, Intent, Lock, Record, State, StateError, StateRevision,
    Ticket, yield_now,
};

/// A locked stack, and the only way to change its state.
///
/// Dropping a session is like a crash: what was durable stays in the journal, and the lock comes free.
pub struct Session {
    loaded_revision: Option<StateRevision>,
    last_factory: FactoryInfo,
    state: RefCell<State>,
    journal: Rc<Journal>,
    /// The latest write. It lives here so that it outlasts whoever was waiting for it.
    write: RefCell<Option<Shared<LocalBoxFuture<'static, ()>>>>,
    drivers: Cell<usize>,
    lock: Box<dyn Lock>,
}

impl Session {
    pub(crate) fn new(writer: Writer, state: State, lock: Box<dyn Lock>) -> Self {
        Self {
            loaded_revision: writer.position.revision,
            last_factory: writer.factory.clone(),
            state: RefCell::new(state),
            journal: Rc::new(Journal::new(writer)),
            write: RefCell::default(),
            drivers: Cell::new(0),
            lock,
        }
    }

    /// The revision that was loaded under the lock. `None` means that there was no state.
    pub fn revision(&self) -> Option<StateRevision> {
        self.loaded_revision
    }

    pub(crate) async fn is_still_held(&self) -> Result<bool, StateError> {
        self.lock.is_still_held().await
    }

    /// The factory that wrote the snapshot, for a change that no factory makes.
    pub fn last_factory(&self) -> &FactoryInfo {
        &self.last_factory
    }

    /// The state with every appended record, durable or not. Let go of it before appending.
    pub fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub fn append(&self, record: Record) {
        self.append_together(vec![record]);
    }

    /// After a crash, either all of these records are there or none is.
    pub fn append_together(&self, records: Vec<Record>) {
        records.iter().for_each(|record| self.state.borrow_mut().apply(record.clone()));
        self.journal.add(|backlog| records.into_iter().for_each(|it| backlog.push(it)));
    }

    /// For the last record of a step, which the intents [ahead](Self::append_ahead) of other steps may pass.
    pub fn append_passable(&self, record: Record) {
        self.state.borrow_mut().apply(record.clone());
        self.journal.add(|backlog| backlog.push_passable(record));
    }

    /// Appends an intent that need not wait for passable records. Only [`Self::drive`] writes it so.
    pub fn append_ahead(&self, intent: Arc<Intent>) -> Ticket {
        self.state.borrow_mut().apply(Record::Intend(intent.clone()));
        self.journal.add(|backlog| backlog.push_ahead(intent))
    }

    pub fn has_written_ahead(&self, ticket: Ticket) -> bool {
        self.journal.backlog.borrow().has_written_ahead(ticket)
    }

    /// Says that work stands still until the intents ahead are durable.
    pub fn hurry_ahead(&self) {
        if self.journal.backlog.borrow_mut().want_those_ahead() {
            self.journal.hurry();
        }
    }

    /// Ends when a write next does, well or not.
    pub fn progress(&self) -> impl Future<Output = ()> + use<> {
        self.journal.on_progress.listen()
    }

    /// From now on, no record is durable before the `effects` that came before it.
    pub fn follow(&self, effects: Rc<dyn Effects>) {
        _ = self.journal.effects.set(effects);
    }

    /// Whether the lock is known to be held, which takes no request. A lease that was broken by force
    /// learns of it only late, so the journal must have taken a write just now.
    pub fn is_surely_held(&self) -> bool {
        self.lock.is_surely_held() && self.journal.was_just_written()
    }

    /// Waits until everything appended so far is in the store. Concurrent callers share one write.
    pub async fn durable(&self) -> Result<(), StateError> {
        let backlog = &self.journal.backlog;
        let last = backlog.borrow().appended;
        let is_settled = || backlog.borrow().has_written(last) || self.failure().is_some();
        backlog.borrow_mut().want_all();
        self.journal.hurry();
        while !is_settled() {
            if self.drivers.get() > 0 {
                self.progress().await;
                continue;
            }
            yield_now().await;
            if backlog.borrow().is_holding() {
                self.journal.clear().await?;
            }
            if !is_settled() {
                self.write_pending().await;
            }
        }
        self.failure().map_or(Ok(()), Err)
    }

    /// Runs `work`, and beside it writes records as they are appended, whether or not anyone waits
    /// for them. It returns once they are all durable, or a write has [failed](Self::failure).
    pub async fn drive<F: Future>(&self, work: F) -> F::Output {
        let output = {
            let _driver = Driver::enter(self);
            let write_forever = async {
                loop {
                    self.journal.batch_is_due().await;
                    self.write_pending().await;
                }
            };
            let beside = pin!(join(write_forever, self.journal.clear_forever()));
            match select(pin!(work), beside).await {
                Either::Left((output, _)) => output,
                Either::Right((((), never), _)) => match never {},
            }
        };
        _ = self.durable().await;
        output
    }

    /// The first write that failed. Nothing is written after it.
    pub fn failure(&self) -> Option<StateError> {
        self.journal.failure.borrow().clone()
    }

    /// The whole state, sealed, if a remote store has failed to take the result of a call.
    pub async fn rescue(&self, factory: &FactoryInfo) -> Option<Vec<u8>> {
        self.failure().filter(|error| error.kind() == ErrorKind::Store)?;
        let is_result = |record: &Record| !matches!(record, Record::Intend(_) | Record::Abandon(_));
        let Journal { backlog, unconfirmed, .. } = &*self.journal;
        unconfirmed
            .borrow()
            .iter()
            .chain(backlog.borrow().waiting())
            .any(is_result)
            .then_some(())?;
        self.journal.clear().await.ok()?;
        let state = self.state().clone();
        crate::rescue::seal(&*self.journal.writer.lock().await, &state, factory).await
    }

    /// Folds the journal into a new snapshot if this session recorded anything, and unlocks.
    pub async fn commit(self, factory: &FactoryInfo) -> Result<Option<StateRevision>, StateError> {
        let outcome = self.fold(factory).await;
        self.lock.release().await;
        outcome
    }

    /// Makes a snapshot of what an earlier run left in the journal, so that a restore can come back to it.
    /// Nothing may have been appended yet.
    pub async fn preserve(&self) -> Result<(), StateError> {
        let mut writer = self.journal.writer.lock().await;
        if writer.is_ahead() {
            let state = StoredState::from(&*self.state());
            writer.fold(state, &self.last_factory).await?;
        }
        Ok(())
    }

    /// Unlocks, and leaves what was appended in the journal.
    pub async fn release(self) {
        _ = self.durable().await;
        self.lock.release().await;
    }

    async fn fold(&self, factory: &FactoryInfo) -> Result<Option<StateRevision>, StateError> {
        self.durable().await?;
        let mut writer = self.journal.writer.lock().await;
        if self.journal.backlog.borrow().appended > Ticket::default() {
            let state = StoredState::from(&self.state.take());
            writer.fold(state, factory).await?;
        }
        Ok(writer.position.revision)
    }

    /// The write in flight, or else a new one of all that is pending.
    fn write_pending(&self) -> impl Future<Output = ()> + use<> {
        let mut write = self.write.borrow_mut();
        write.take_if(|write| write.peek().is_some());
        write.get_or_insert_with(|| self.journal.clone().write().boxed_local().shared()).clone()
    }
}

/// Counts a running [`Session::drive`]. When it ends, those who waited for it write for themselves.
struct Driver<'a>(&'a Session);

impl<'a> Driver<'a> {
    fn enter(session: &'a Session) -> Self {
        session.drivers.set(session.drivers.get() + 1);
        Self(session)
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        self.0.drivers.set(self.0.drivers.get() - 1);
        self.0.journal.on_progress.notify(usize::MAX);
    }
}
