use std::cell::{Cell, Ref, RefCell};
use std::pin::pin;
use std::rc::Rc;

use event_listener::Event;
use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, select};
use futures::lock::Mutex;

use crate::format::StoredState;
use crate::gather::Gathering;
use crate::writer::Writer;
use crate::{ErrorKind, FactoryInfo, Lock, Record, State, StateError, StateRevision, yield_now};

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

/// What a session shares with its write in flight.
struct Journal {
    writer: Mutex<Writer>,
    /// After a failure, all that is not known to be durable, in no order.
    pending: RefCell<Vec<Record>>,
    appended: Cell<usize>,
    written: Cell<usize>,
    failure: RefCell<Option<StateError>>,
    gathering: Gathering,
    on_append: Event,
    on_progress: Event,
}

impl Session {
    pub(crate) fn new(writer: Writer, state: State, lock: Box<dyn Lock>) -> Self {
        Self {
            loaded_revision: writer.position.revision,
            last_factory: writer.factory.clone(),
            state: RefCell::new(state),
            journal: Rc::new(Journal {
                gathering: Gathering::new(writer.objects.platform.clone()),
                writer: Mutex::new(writer),
                pending: RefCell::default(),
                appended: Cell::new(0),
                written: Cell::new(0),
                failure: RefCell::default(),
                on_append: Event::new(),
                on_progress: Event::new(),
            }),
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
        let journal = &self.journal;
        journal.appended.set(journal.appended.get() + records.len());
        let mut state = self.state.borrow_mut();
        records.iter().for_each(|record| state.apply(record.clone()));
        journal.pending.borrow_mut().extend(records);
        journal.on_append.notify(usize::MAX);
    }

    /// Waits until everything appended so far is in the store. Concurrent callers share one write.
    pub async fn durable(&self) -> Result<(), StateError> {
        let target = self.journal.appended.get();
        let is_settled = || self.journal.written.get() >= target || self.failure().is_some();
        if !self.journal.pending.borrow().is_empty() {
            self.journal.gathering.hurry();
        }
        while !is_settled() {
            if self.drivers.get() > 0 {
                self.journal.on_progress.listen().await;
                continue;
            }
            yield_now().await;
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
            match select(pin!(work), pin!(self.write_forever())).await {
                Either::Left((output, _)) => output,
                Either::Right((never, _)) => match never {},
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
        self.journal.pending.borrow().iter().any(is_result).then_some(())?;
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
        if self.journal.appended.get() > 0 {
            let state = StoredState::from(&self.state.take());
            writer.fold(state, factory).await?;
        }
        Ok(writer.position.revision)
    }

    async fn write_forever(&self) -> std::convert::Infallible {
        let journal = &self.journal;
        loop {
            if journal.written.get() == journal.appended.get() || self.failure().is_some() {
                journal.on_append.listen().await;
            } else {
                // Steps that became ready together get to share the batch.
                yield_now().await;
                journal.gathering.wait().await;
                self.write_pending().await;
            }
        }
    }

    /// The write in flight, or else a new one of all that is pending.
    fn write_pending(&self) -> impl Future<Output = ()> + use<> {
        let mut write = self.write.borrow_mut();
        write.take_if(|write| write.peek().is_some());
        write.get_or_insert_with(|| self.journal.clone().write().boxed_local().shared()).clone()
    }
}

impl Journal {
    async fn write(self: Rc<Self>) {
        if self.pending.borrow().is_empty() || self.failure.borrow().is_some() {
            return;
        }
        let records = self.pending.take();
        let write = async { self.writer.lock().await.append(&records).await };
        match self.gathering.write(write).await {
            Ok(()) => self.written.set(self.written.get() + records.len()),
            Err(error) => {
                self.pending.borrow_mut().extend(records);
                *self.failure.borrow_mut() = Some(error);
            }
        }
        self.on_progress.notify(usize::MAX);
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
