//! For these tests, and for those of `gabion-store` and `gabion-engine`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::{Rc, Weak};
use std::task::Poll;

use async_trait::async_trait;
use gabion_state::{ErrorKind, Holder, Lock, LockAttempt, StateError, Store};

/// A store in memory. Clones share its contents.
///
/// It is less forgiving than a real store: every call lets other work run first, listings come in
/// descending order, and a key outside the contract is refused.
#[derive(Clone, Default)]
pub struct MemoryStore(Rc<RefCell<Contents>>);

#[derive(Default)]
struct Contents {
    objects: BTreeMap<String, Vec<u8>>,
    holder: Weak<Holder>,
    lock_was_broken: bool,
}

struct MemoryLock {
    /// The store's weak reference dies with this one.
    holder: Rc<Holder>,
    taken_over: bool,
}

impl MemoryStore {
    pub fn new() -> Self {
        Self::default()
    }

    /// A copy of every object, by key.
    pub fn objects(&self) -> BTreeMap<String, Vec<u8>> {
        self.0.borrow().objects.clone()
    }

    /// Frees the lock without telling its holder, as the end of a lease does.
    pub fn expire_lock(&self) {
        let mut contents = self.0.borrow_mut();
        contents.holder = Weak::new();
        contents.lock_was_broken = true;
    }

    async fn write(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        admit(key).await?;
        let objects = &mut self.0.borrow_mut().objects;
        let matches = objects.get(key).map(Vec::as_slice) == expected;
        if matches {
            objects.insert(key.to_owned(), bytes.to_vec());
        }
        Ok(matches)
    }
}

async fn yield_now() {
    poll_fn(|context| Poll::Ready(context.waker().clone())).await.wake();
    futures::pending!();
}

async fn admit(key: &str) -> Result<(), StateError> {
    yield_now().await;
    let plain = |part: &str| {
        !part.is_empty() && part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    if key.splitn(2, '/').all(plain) {
        return Ok(());
    }
    Err(StateError::new(ErrorKind::Store, format!("{key:?} is not a key of a store")))
}

#[async_trait(?Send)]
impl Store for MemoryStore {
    fn location(&self) -> String {
        "memory".into()
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StateError> {
        admit(key).await?;
        Ok(self.0.borrow().objects.get(key).cloned())
    }

    async fn put_if_absent(&self, key: &str, bytes: &[u8]) -> Result<bool, StateError> {
        self.write(key, None, bytes).await
    }

    async fn compare_and_swap(
        &self,
        key: &str,
        expected: &[u8],
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        self.write(key, Some(expected), bytes).await
    }

    async fn list(&self, directory: &str) -> Result<Vec<String>, StateError> {
        admit(directory).await?;
        let prefix = format!("{directory}/");
        let contents = self.0.borrow();
        let names = contents.objects.keys().rev().filter_map(|key| key.strip_prefix(&prefix));
        Ok(names.map(str::to_owned).collect())
    }

    async fn delete(&self, keys: &[String]) -> Result<(), StateError> {
        for key in keys {
            admit(key).await?;
            self.0.borrow_mut().objects.remove(key);
        }
        Ok(())
    }

    async fn try_lock(&self, holder: &Holder) -> Result<LockAttempt, StateError> {
        yield_now().await;
        let mut contents = self.0.borrow_mut();
        if let Some(other) = contents.holder.upgrade() {
            return Ok(LockAttempt::Held(Some(Holder::clone(&other))));
        }
        let holder = Rc::new(holder.clone());
        contents.holder = Rc::downgrade(&holder);
        let taken_over = std::mem::take(&mut contents.lock_was_broken);
        Ok(LockAttempt::Acquired(Box::new(MemoryLock { holder, taken_over })))
    }

    async fn break_lock(&self) -> Result<(), StateError> {
        self.expire_lock();
        Ok(())
    }
}

#[async_trait(?Send)]
impl Lock for MemoryLock {
    fn was_taken_over(&self) -> bool {
        self.taken_over
    }

    fn is_surely_held(&self) -> bool {
        Rc::weak_count(&self.holder) > 0
    }

    async fn release(self: Box<Self>) {}
}
