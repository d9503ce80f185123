//! A store at which something goes wrong at a chosen write.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use async_trait::async_trait;
use gabion_state::{ErrorKind, Holder, LockAttempt, Platform, StateError, Store};

use super::clock::Clock;
use crate::memory_store::MemoryStore;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    CrashBefore,
    CrashAfter,
    /// The process dies with half of a journal batch on disk. Other writes are atomic.
    Tear,
    /// The sync fails, and the bytes are lost.
    LostSync,
    /// The sync fails, though the bytes are there.
    FailedSync,
}

impl Mishap {
    pub const ALL: [Self; 5] =
        [Self::CrashBefore, Self::CrashAfter, Self::Tear, Self::LostSync, Self::FailedSync];
}

#[derive(Default)]
pub struct Gremlin {
    /// How many writes it still lets pass.
    waiting: Cell<Option<(usize, Mishap)>>,
    has_crashed: Cell<bool>,
}

impl Gremlin {
    pub fn strike(&self, after_writes: usize, mishap: Mishap) {
        self.waiting.set(Some((after_writes, mishap)));
    }

    /// Tells whether it was still waiting for its write.
    pub fn dismiss(&self) -> bool {
        self.has_crashed.set(false);
        self.waiting.take().is_some()
    }

    /// Drops `work` at a crash, so that none of its code runs afterwards.
    pub async fn until_crash<F: Future>(&self, work: F) -> Option<F::Output> {
        let mut work = pin!(work);
        std::future::poll_fn(|context| match work.as_mut().poll(context) {
            _ if self.has_crashed.get() => Poll::Ready(None),
            poll => poll.map(Some),
        })
        .await
    }

    fn next(&self) -> Option<Mishap> {
        let (left, mishap) = self.waiting.take()?;
        self.waiting.set(left.checked_sub(1).map(|left| (left, mishap)));
        (left == 0).then_some(mishap)
    }
}

pub struct Haunted {
    pub store: MemoryStore,
    pub gremlin: Rc<Gremlin>,
    pub clock: Rc<Clock>,
    pub write_time: Duration,
}

impl Haunted {
    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        write: impl AsyncFn(&[u8]) -> Result<bool, StateError>,
    ) -> Result<bool, StateError> {
        if !self.write_time.is_zero() {
            self.clock.sleep(self.write_time).await;
        }
        let Some(mishap) = self.gremlin.next() else { return write(bytes).await };
        match mishap {
            Mishap::CrashAfter | Mishap::FailedSync => _ = write(bytes).await?,
            Mishap::Tear if key.starts_with("journal/") => {
                _ = write(&bytes[..bytes.len() / 2]).await?
            }
            _ => {}
        }
        if matches!(mishap, Mishap::LostSync | Mishap::FailedSync) {
            return Err(StateError::new(ErrorKind::Store, "the sync failed"));
        }
        self.gremlin.has_crashed.set(true);
        std::future::pending().await
    }
}

#[async_trait(?Send)]
impl Store for Haunted {
    fn location(&self) -> String {
        self.store.location()
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StateError> {
        self.store.get(key).await
    }

    async fn put_if_absent(&self, key: &str, bytes: &[u8]) -> Result<bool, StateError> {
        self.write(key, bytes, async |bytes| self.store.put_if_absent(key, bytes).await).await
    }

    async fn compare_and_swap(
        &self,
        key: &str,
        expected: &[u8],
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        self.write(key, bytes, async |bytes| {
            self.store.compare_and_swap(key, expected, bytes).await
        })
        .await
    }

    async fn list(&self, directory: &str) -> Result<Vec<String>, StateError> {
        self.store.list(directory).await
    }

    /// A sweep counts as one write, and a tear stops it half way.
    async fn delete(&self, keys: &[String]) -> Result<(), StateError> {
        let delete =
            async |share: &[u8]| self.store.delete(&keys[..share.len()]).await.map(|()| true);
        self.write("journal/", &vec![0; keys.len()], delete).await.map(drop)
    }

    async fn try_lock(&self, holder: &Holder) -> Result<LockAttempt, StateError> {
        self.store.try_lock(holder).await
    }

    async fn break_lock(&self) -> Result<(), StateError> {
        self.store.break_lock().await
    }
}
