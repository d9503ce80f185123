//! What a stack has recorded, and how it is kept safe.
//!
//! A [`Store`] holds opaque objects and a lock, and an [`Encrypter`] holds a key. Everything else
//! (snapshots, the journal, fencing and repair) is written once, here. `docs/state.md` has the formats.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

mod address;
mod backend;
mod backlog;
mod copies;
mod dependencies;
mod encrypter;
pub mod envelope;
mod error;
pub mod format;
mod history;
mod identity;
mod journal;
mod last;
mod model;
mod moves;
mod objects;
mod packing;
mod patch;
mod place;
mod platform;
mod pull;
mod push;
mod rekey;
mod repository;
mod rescue;
mod reset;
mod salvage;
mod session;
mod snapshots;
mod store;
mod survey;
mod upkeep;
mod writer;

pub use address::{Address, AddressError, Segment};
pub use backend::Backend;
pub use backlog::Ticket;
pub use dependencies::{Dependencies, Group};
pub use encrypter::{DecryptError, Encrypter, Noop};
pub use envelope::PayloadType;
pub use error::{ErrorKind, StateError};
pub use identity::{FactoryInfo, StackId, StateRevision};
pub use journal::Effects;
pub use last::LastSnapshot;
pub use model::{Binding, Entry, Identity, Intent, Operation, Record, State};
pub use moves::Move;
pub use objects::{JOURNAL, has_state};
pub use packing::{Packer, Unpacker};
pub use place::Place;
pub use platform::Platform;
pub use push::Pushed;
pub use rekey::sealed_by;
pub use repository::{Loaded, LockRequest, Locking, OnWait, Repository};
pub use rescue::is_rescue;
pub use reset::Reset;
pub use session::Session;
pub use store::{Holder, Lock, LockAttempt, Store};
pub use survey::{Inventory, SnapshotInfo};
pub use upkeep::{Collected, Edited};

/// Lets whatever else is ready on this thread run first.
async fn yield_now() {
    let mut yielded = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return std::task::Poll::Ready(());
        }
        context.waker().wake_by_ref();
        std::task::Poll::Pending
    })
    .await;
}
