use std::rc::Rc;
use std::time::Duration;

use crate::history::{History, Origin};
use crate::objects::Objects;
use crate::pull::Pulled;
use crate::writer::Writer;
use crate::{
    Encrypter, ErrorKind, FactoryInfo, Holder, LastSnapshot, Lock, LockAttempt, Platform, Session,
    StackId, State, StateError, StateRevision, Store,
};

const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// One stack's state in one store.
#[derive(Clone)]
pub struct Repository(pub(crate) Rc<Objects>);

/// The snapshot with the journal replayed over it.
#[derive(Debug, Clone, Default)]
pub struct Loaded {
    pub state: State,
    /// `None` means that there is no state.
    pub revision: Option<StateRevision>,
    /// The factory that wrote the snapshot, if there is one.
    pub factory: Option<FactoryInfo>,
}

#[derive(Clone, Default)]
pub struct LockRequest {
    pub holder: Holder,
    /// How long to wait for another holder. Zero fails at once.
    pub timeout: Duration,
    pub on_wait: Option<OnWait>,
}

/// Called once, when waiting starts, with a sentence that names the holder.
pub type OnWait = Rc<dyn Fn(&str)>;

/// How work that was prepared beforehand comes by the lock.
#[derive(derive_more::From)]
pub enum Locking {
    Request(LockRequest),
    /// It was taken before the preparation, so that state could not change meanwhile.
    Held(Box<Session>),
}

impl Repository {
    /// `stack_file` is the stack file's path from the root. State written for another one is refused.
    pub fn new(
        store: Rc<dyn Store>,
        encrypter: Rc<dyn Encrypter>,
        platform: Rc<dyn Platform>,
        id: StackId,
        stack_file: String,
    ) -> Self {
        Self(Rc::new(Objects {
            store,
            encrypter,
            platform,
            id,
            stack_file,
            last: LastSnapshot::default(),
        }))
    }

    /// Shares the current snapshot, once it is decoded, with other repositories of the same store.
    #[must_use]
    pub fn sharing(self, last: &LastSnapshot) -> Self {
        Self(Rc::new(Objects { last: last.clone(), ..Objects::clone(&self.0) }))
    }

    pub fn id(&self) -> &StackId {
        &self.0.id
    }

    pub fn stack_file(&self) -> &str {
        &self.0.stack_file
    }

    pub fn encrypter(&self) -> &dyn Encrypter {
        &*self.0.encrypter
    }

    pub fn location(&self) -> String {
        self.0.store.location()
    }

    /// Takes no lock and writes nothing, and is safe beside a run that does both.
    pub async fn load(&self) -> Result<Loaded, StateError> {
        let History { state, origin, position, .. } = History::read(&self.0).await?;
        Ok(Loaded { state, revision: position.revision, factory: origin.map(|o| o.factory) })
    }

    /// The state of one snapshot, or the current state if `revision` is that.
    pub async fn load_revision(&self, revision: StateRevision) -> Result<State, StateError> {
        if let Some(snapshot) = self.0.snapshot(revision.0).await? {
            return Ok(snapshot.state);
        }
        let current = self.load().await?;
        if current.revision == Some(revision) {
            Ok(current.state)
        } else {
            Err(self.lacks(revision))
        }
    }

    fn lacks(&self, revision: StateRevision) -> StateError {
        let message = format!("the state in {} has no revision {revision}", self.location());
        StateError::new(ErrorKind::NoSuchRevision, message)
            .with_hint("leave the revision out to get the current state")
    }

    /// A revision (by default the current one) as indented JSON, secrets included. `None` means that
    /// there is no state.
    pub async fn pull(
        &self,
        revision: Option<StateRevision>,
    ) -> Result<Option<String>, StateError> {
        // An earlier snapshot can be pulled even when `current` or the journal is damaged.
        if let Some(revision) = revision
            && let Some(snapshot) = self.0.snapshot(revision.0).await?
        {
            let (factory, generated_at) = (snapshot.factory, snapshot.generated_at);
            let pulled = Pulled {
                id: self.id(),
                stack_file: &snapshot.stack_file,
                lineage: &snapshot.lineage,
                revision,
                origin: Some(Origin { factory, generated_at, parent: snapshot.parent }),
                state: &snapshot.state,
            };
            return pulled.to_json().map(Some);
        }

        let History { state, mut origin, position, .. } = History::read(&self.0).await?;
        if let Some(wanted) = revision.filter(|wanted| position.revision != Some(*wanted)) {
            return Err(self.lacks(wanted));
        }
        let Some(revision) = position.revision else { return Ok(None) };
        let head = &position.head;
        if let Some(origin) = origin.as_mut().filter(|_| head.snapshot != Some(revision.0)) {
            origin.parent = head.snapshot;
        }
        let (id, stack_file, lineage) = (self.id(), &head.stack_file, &head.lineage);
        Pulled { id, stack_file, lineage, revision, origin, state: &state }.to_json().map(Some)
    }

    /// Takes the lock, and loads the state under it.
    pub async fn lock(&self, request: LockRequest) -> Result<Session, StateError> {
        let mut lock = self.acquire(request).await?;
        let opened = async {
            let opened = match lock.was_taken_over() {
                true => Writer::take_over(self.0.clone()).await?,
                false => Writer::open(self.0.clone(), self.0.last.0.take()).await?,
            };
            lock.note_fenced();
            // After a pause, what was read may be a successor's, whose fence would then not hold us.
            if lock.is_still_held().await? { Ok(opened) } else { Err(self.0.lock_lost()) }
        };
        match opened.await {
            Ok((writer, state)) => Ok(Session::new(writer, state, lock)),
            Err(error) => {
                lock.release().await;
                Err(error)
            }
        }
    }

    pub async fn enter(&self, locking: Locking) -> Result<Session, StateError> {
        match locking {
            Locking::Request(request) => self.lock(request).await,
            // The fence would stop it in any case, but only at its first record.
            Locking::Held(session) if session.is_still_held().await? => Ok(*session),
            Locking::Held(_) => Err(self.0.lock_lost()),
        }
    }

    /// For work that does not go through the journal, and may have to do without a state that loads.
    pub(crate) async fn under_lock<T>(
        &self,
        request: LockRequest,
        work: impl AsyncFnOnce() -> Result<T, StateError>,
    ) -> Result<T, StateError> {
        self.under_lock_reading(request, || None, work).await
    }

    /// For work that changes how the state is read. `former` gives the way that it may still be read.
    pub(crate) async fn under_lock_reading<T>(
        &self,
        request: LockRequest,
        former: impl FnOnce() -> Option<Objects>,
        work: impl AsyncFnOnce() -> Result<T, StateError>,
    ) -> Result<T, StateError> {
        let mut lock = self.acquire(request).await?;
        let outcome = match self.fence(&mut *lock, former).await {
            Ok(()) => work().await,
            Err(error) => Err(error),
        };
        lock.release().await;
        outcome
    }

    /// Fences out the last holder of `lock`, if it may still be running.
    pub(crate) async fn fence(
        &self,
        lock: &mut dyn Lock,
        former: impl FnOnce() -> Option<Objects>,
    ) -> Result<(), StateError> {
        use ErrorKind::*;
        if !lock.was_taken_over() {
            return Ok(());
        }
        let mut outcome = Writer::take_over(self.0.clone()).await;
        if outcome.as_ref().is_err_and(|error| error.kind() != Store)
            && let Some(objects) = former()
        {
            outcome = Writer::take_over(Rc::new(objects)).await;
        }
        match outcome.map(drop).map_err(|error| (error.kind(), error)) {
            Ok(()) => lock.note_fenced(),
            // A state that cannot be read cannot be fenced. The work meets the same error, or replaces it.
            Err((
                Damaged | Misplaced | WrongKey | EncryptionMismatch | UnsupportedFormat
                | OtherStackFile,
                _,
            )) => {}
            Err((_, error)) => return Err(error),
        }
        Ok(())
    }

    async fn acquire(&self, mut request: LockRequest) -> Result<Box<dyn Lock>, StateError> {
        let platform = &self.0.platform;
        let started = platform.uptime();
        let mut pause = FIRST_PAUSE;
        loop {
            request.holder.since = Some(platform.now());
            let holder = match self.0.store.try_lock(&request.holder).await? {
                LockAttempt::Acquired(lock) => return Ok(lock),
                LockAttempt::Held(Some(holder)) => holder.to_string(),
                LockAttempt::Held(None) => "another run".to_owned(),
            };
            let message = format!("the state in {} is locked by {holder}", self.location());
            let left = request.timeout.saturating_sub(platform.uptime().saturating_sub(started));
            if left.is_zero() {
                return Err(StateError::new(ErrorKind::Locked, message)
                    .with_hint("try again when that run has ended, or wait with --lock-timeout"));
            }
            if let Some(on_wait) = request.on_wait.take() {
                on_wait(&message);
            }
            platform.sleep(pause.min(left)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
