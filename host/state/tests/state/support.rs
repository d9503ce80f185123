//! Helpers for these tests, and for those of `gabion-store`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gabion_lang::value::{Value, json};
use gabion_state::{
    Binding, Encrypter, Entry, ErrorKind, FactoryInfo, Holder, Intent, LockAttempt, LockRequest,
    Operation, Platform, Record, Repository, Session, StackId, StateError, Store,
};
use jiff::Timestamp;

use crate::memory::MemoryStore;

/// Time passes only in `sleep`, and random bytes count up.
#[derive(Default)]
pub struct FakePlatform {
    uptime: Cell<Duration>,
}

thread_local!(pub static DRAWS: Cell<u128> = const { Cell::new(0) });

#[async_trait(?Send)]
impl Platform for FakePlatform {
    fn now(&self) -> Timestamp {
        "2026-08-10T12:00:00Z".parse().unwrap()
    }

    fn uptime(&self) -> Duration {
        self.uptime.get()
    }

    async fn sleep(&self, duration: Duration) {
        self.uptime.set(self.uptime.get() + duration);
    }

    fn random(&self) -> [u8; 16] {
        DRAWS.replace(DRAWS.get() + 1).to_be_bytes()
    }
}

pub fn id(stack: &str) -> StackId {
    StackId::new("app", stack).unwrap()
}

pub fn factory() -> FactoryInfo {
    FactoryInfo { name: "app".into(), version: "v1".into(), content_revision: "69d4".into() }
}

pub fn repository(store: Rc<dyn Store>, encrypter: Rc<dyn Encrypter>) -> Repository {
    Repository::new(store, encrypter, Rc::new(FakePlatform::default()), id("dev"), "dev.ub".into())
}

pub fn request(name: &str) -> LockRequest {
    LockRequest { holder: Holder::new(name, "apply"), timeout: Duration::ZERO, on_wait: None }
}

pub async fn lock(repository: &Repository) -> Session {
    repository.lock(request("tester")).await.unwrap()
}

pub fn entry(key: impl std::fmt::Display) -> Entry {
    Entry {
        address: format!("resource.file['{key}']").parse().unwrap(),
        composite: false,
        binding: Binding {
            alias: "std".into(),
            library: "gabion:std".parse().unwrap(),
            kind: "fs-file".into(),
        },
        schema_version: 1,
        config: Value::NULL,
        inputs: json::parse(&format!(r#"{{"content": "hunter2", "path": "{key}.txt"}}"#)).unwrap(),
        outputs: json::parse(r#"{"size": 7}"#).unwrap(),
        identity: None,
        depends_on: Default::default(),
        protected: false,
        retained: false,
        trigger_hash: None,
        drifted: false,
        unfinished: false,
        place: <_>::default(),
        outlived_moves: Arc::new([]),
    }
}

pub fn put(key: impl std::fmt::Display) -> Record {
    Record::Put(Arc::new(entry(key)))
}

pub fn intend(key: impl std::fmt::Display) -> Record {
    Record::Intend(Arc::new(Intent {
        operation: Operation::Create,
        entry: Arc::new(entry(key)),
        idempotency_token: "token".into(),
        was_absent: true,
        was_present: false,
        repeatable: false,
        failed: false,
        checkpoint: None,
    }))
}

/// Appends the record and waits until it is durable.
pub async fn record(session: &Session, record: Record) -> Result<(), StateError> {
    session.append(record);
    session.durable().await
}

/// The `@for-each` keys of the entries that a fresh reader finds.
pub async fn keys(repository: &Repository) -> Vec<String> {
    let state = repository.load().await.unwrap().state;
    state
        .entries()
        .map(|it| &it.address)
        .map(|address| address.key().unwrap().to_string())
        .collect()
}

/// Lets other futures run for this many turns.
pub async fn idle(turns: usize) {
    for _ in 0..turns {
        MemoryStore::new().get("current").await.unwrap();
    }
}

/// What becomes of one write.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Succeeds,
    /// It fails, and nothing changed.
    Refused,
    /// It happens, but an error is returned.
    Unacknowledged,
    /// It happens, and a repeat of it reports a conflict.
    Repeated,
}

/// A store whose writes are logged, and meet the fate that is chosen for their number.
pub struct Unreliable {
    inner: Rc<dyn Store>,
    fate: Box<dyn Fn(usize) -> Fate>,
    /// It refuses every write that needs space, and still deletes.
    is_full: bool,
    /// The key and size of each write.
    pub writes: RefCell<Vec<(String, usize)>>,
}

impl Unreliable {
    pub fn new(inner: Rc<dyn Store>, fate: impl Fn(usize) -> Fate + 'static) -> Rc<Self> {
        Rc::new(Self { inner, fate: Box::new(fate), is_full: false, writes: RefCell::default() })
    }

    pub fn full(inner: Rc<dyn Store>) -> Rc<Self> {
        let fate = Box::new(|_| Fate::Succeeds);
        Rc::new(Self { inner, fate, is_full: true, writes: RefCell::default() })
    }

    async fn attempt(
        &self,
        key: &str,
        size: usize,
        write: impl Future<Output = Result<bool, StateError>>,
    ) -> Result<bool, StateError> {
        let fate = match self.is_full && size > 0 {
            true => Fate::Refused,
            false => (self.fate)(self.writes.borrow().len()),
        };
        self.writes.borrow_mut().push((key.to_owned(), size));
        let written = fate != Fate::Refused && write.await?;
        match fate {
            Fate::Succeeds => Ok(written),
            Fate::Repeated => Ok(false),
            Fate::Refused | Fate::Unacknowledged => Err(StateError::new(ErrorKind::Store, "down")),
        }
    }
}

#[async_trait(?Send)]
impl Store for Unreliable {
    fn location(&self) -> String {
        self.inner.location()
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StateError> {
        self.inner.get(key).await
    }

    async fn put_if_absent(&self, key: &str, bytes: &[u8]) -> Result<bool, StateError> {
        self.attempt(key, bytes.len(), self.inner.put_if_absent(key, bytes)).await
    }

    async fn compare_and_swap(
        &self,
        key: &str,
        expected: &[u8],
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        self.attempt(key, bytes.len(), self.inner.compare_and_swap(key, expected, bytes)).await
    }

    async fn list(&self, directory: &str) -> Result<Vec<String>, StateError> {
        self.inner.list(directory).await
    }

    async fn delete(&self, keys: &[String]) -> Result<(), StateError> {
        for key in keys {
            let delete =
                async { self.inner.delete(std::slice::from_ref(key)).await.map(|()| true) };
            self.attempt(key, 0, delete).await?;
        }
        Ok(())
    }

    async fn try_lock(&self, holder: &Holder) -> Result<LockAttempt, StateError> {
        self.inner.try_lock(holder).await
    }

    async fn break_lock(&self) -> Result<(), StateError> {
        self.inner.break_lock().await
    }
}
