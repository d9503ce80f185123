//! Whether a step may have changed anything, which decides what its failure promises the host.

use std::cell::Cell;

use gabion_sdk::{Error, Result};

thread_local! {
    /// An instance serves one call at a time, and [`tracked`] starts each afresh.
    static MAY_HAVE_ACTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a create, an update or a delete. If it fails and AWS has plainly refused every change that it
/// asked for, the host is told that nothing was changed, and otherwise never.
pub(crate) fn tracked<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    MAY_HAVE_ACTED.set(false);
    step().map_err(|error| match error {
        error if may_have_acted() => Error::failed(error),
        Error::Failed(message) => Error::Invalid { field: None, message },
        other => other,
    })
}

/// For a request that was carried out, or that met a fault and may have been.
pub(crate) fn note(operation: &str) {
    if !["Describe", "Get", "Head", "List"].iter().any(|verb| operation.starts_with(verb)) {
        MAY_HAVE_ACTED.set(true);
    }
}

pub(crate) fn may_have_acted() -> bool {
    MAY_HAVE_ACTED.get()
}

/// For a failed search for what an earlier attempt at a create has made. Were the inputs blamed, the
/// host would conclude that the earlier attempt was refused too, and forget it.
pub(crate) fn undecided(error: Error) -> Error {
    match error {
        Error::Failed(message) | Error::Invalid { message, .. } => Error::Unsupported(message),
        other => other,
    }
}
