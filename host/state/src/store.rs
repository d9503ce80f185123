use std::fmt;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::StateError;

/// The objects and the lock of one stack.
///
/// A key is a path of names, which have lower-case letters, digits, `-` and `.`. A write is atomic,
/// and durable once it returns; one that fails may still have happened. Only a journal batch may be seen or left
/// in part. Reading never creates anything.
#[async_trait(?Send)]
pub trait Store {
    /// Where the stack's objects are, for people: a directory or a URL.
    fn location(&self) -> String;

    /// Whether it can be out of reach while this machine's disk is not.
    fn is_remote(&self) -> bool {
        false
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StateError>;

    /// Gives `false`, and changes nothing, if the key is taken.
    async fn put_if_absent(&self, key: &str, bytes: &[u8]) -> Result<bool, StateError>;

    /// Gives `false`, and changes nothing, unless the key holds exactly `expected`.
    async fn compare_and_swap(
        &self,
        key: &str,
        expected: &[u8],
        bytes: &[u8],
    ) -> Result<bool, StateError>;

    /// Says that these journal batches are about to be written one by one, in case that can be prepared.
    async fn reserve(&self, _keys: Vec<String>) {}

    /// The names of all objects in a directory, without the directory and in any order.
    async fn list(&self, directory: &str) -> Result<Vec<String>, StateError>;

    /// An absent key is no error. A deletion need not be durable.
    async fn delete(&self, keys: &[String]) -> Result<(), StateError>;

    /// Takes the lock if it is free or has expired. It does not wait for a live holder.
    async fn try_lock(&self, holder: &Holder) -> Result<LockAttempt, StateError>;

    /// Frees the lock without telling its holder. The next holder learns that it was taken over.
    async fn break_lock(&self) -> Result<(), StateError>;
}

pub enum LockAttempt {
    Acquired(Box<dyn Lock>),
    /// By this holder, if its name could be read.
    Held(Option<Holder>),
}

/// A held lock. If it is dropped without being released, it must come free by itself.
#[async_trait(?Send)]
pub trait Lock {
    /// Whether the last holder may still be running, and so has to be fenced out at once.
    fn was_taken_over(&self) -> bool;

    /// The last holder has been fenced out. Until then, a lock that can expire passes that duty on.
    fn note_fenced(&mut self) {}

    /// A lock that can expire looks whether another has taken it.
    async fn is_still_held(&self) -> Result<bool, StateError> {
        Ok(true)
    }

    /// Whether it is known, without a request, to be held at this moment.
    fn is_surely_held(&self) -> bool;

    async fn release(self: Box<Self>);
}

/// Who has a lock, for whoever finds it taken.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    /// Such as `deploy@ci-7, process 4121`.
    pub name: String,
    /// Such as `apply`.
    pub operation: String,
    /// Set when the lock is taken.
    pub since: Option<Timestamp>,
    /// How long the lock outlasts its holder, if it does.
    #[serde(default, rename = "lease-seconds", skip_serializing_if = "Option::is_none")]
    pub lease_seconds: Option<u64>,
}

impl Holder {
    pub fn new(name: impl Into<String>, operation: impl Into<String>) -> Self {
        Self { name: name.into(), operation: operation.into(), ..Self::default() }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}", self.name.escape_debug(), self.operation.escape_debug())?;
        if let Some(since) = self.since {
            write!(f, ", since {since:.0}")?;
        }
        if let Some(seconds) = self.lease_seconds {
            write!(f, "; if it has crashed, its lease ends within {}s", seconds.saturating_add(2))?;
        }
        f.write_str(")")
    }
}
