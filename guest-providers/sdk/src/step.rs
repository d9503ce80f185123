//! The call in progress. Needs no grant.
//!
//! A native build has no host. Each thread, and so each test, is one step with a token of its own
//! and no deadline, whose checkpoint [`last_checkpoint`] gives back.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde_json::Value;

use crate::bindings::step;
use crate::{IN_SANDBOX, Result, Shape};

thread_local! {
    static NATIVE_TOKEN: String = format!("{:016x}", RandomState::new().hash_one(()));
    static NATIVE_CHECKPOINT: RefCell<Option<Value>> = const { RefCell::new(None) };
}

/// A token that is the same for every attempt at one create, even across a crash. The calls that settle a
/// [repeatable](crate::Resource::REPEATABLE) create get its token. In other reads it is empty.
pub fn idempotency_token() -> String {
    if IN_SANDBOX { step::idempotency_token() } else { NATIVE_TOKEN.with(String::clone) }
}

/// The time left before the host ends this call, if it has a deadline.
pub fn remaining() -> Option<Duration> {
    if IN_SANDBOX { step::remaining_ms().map(Duration::from_millis) } else { None }
}

/// Durably records the outputs known so far, so that a create which fails later is not lost.
///
/// `read` and `delete` may then be given them, so an output that is not known yet is an `Option`.
pub fn checkpoint(outputs: &impl Shape) -> Result<()> {
    if IN_SANDBOX {
        return Ok(step::checkpoint(&outputs.encode().to_string())?);
    }
    NATIVE_CHECKPOINT.set(Some(outputs.encode()));
    Ok(())
}

pub(crate) fn finishes_create() -> bool {
    IN_SANDBOX && step::finishes_create()
}

pub(crate) fn kept_inputs() -> Vec<String> {
    if IN_SANDBOX { step::kept_inputs() } else { Vec::new() }
}

/// For native tests: what this thread last gave to [`checkpoint`], if it was an `S`.
#[cfg(not(target_family = "wasm"))]
pub fn last_checkpoint<S: Shape>() -> Option<S> {
    S::decode(NATIVE_CHECKPOINT.with_borrow(Option::clone)?).ok()
}
