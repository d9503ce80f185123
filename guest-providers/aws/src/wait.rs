//! Waiting for AWS, whose changes take a while to finish and to be seen everywhere.

use gabion_sdk::{Duration, Error, Result, clock};

use crate::backoff::{Backoff, FIRST_PAUSE, sleep};
use crate::client::{Failure, Reply};

/// How long a change may take to be seen by every server of a service.
pub(crate) const PROPAGATION: Duration = Duration::from_secs(120);

/// Asks until `poll` gives something, for as long as the step may take.
/// `what` completes "gave up waiting for".
pub(crate) fn until<T>(what: &str, poll: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    steadily(1, Duration::MAX, what, poll)
}

/// Asks until `read` finds nothing.
pub(crate) fn gone<T>(what: &str, mut read: impl FnMut() -> Result<Option<T>>) -> Result<()> {
    until(&format!("{what} to be deleted"), || Ok(read()?.is_none().then_some(())))
}

/// Asks until `read` finds an object that was just made.
pub(crate) fn visible<T>(what: &str, read: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    steadily(1, PROPAGATION, &format!("{what} to appear"), read)
}

/// Asks until `poll` gives something `times` in a row, for a service whose servers answer differently
/// while a change spreads. Once one has been seen to lag, the answers must also be some time apart.
pub(crate) fn steadily<T>(
    times: u32,
    limit: Duration,
    what: &str,
    mut poll: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    let (started, mut backoff) = (clock::monotonic(), Backoff::default());
    let (mut streak, mut has_lagged) = (0, false);
    loop {
        if let Some(found) = poll()? {
            streak += 1;
            if streak >= times || (has_lagged && !sleep(FIRST_PAUSE)) {
                return Ok(found);
            }
        } else if since(started) < limit && backoff.pause() {
            (streak, has_lagged) = (0, true);
        } else {
            return Err(Error::failed(format!("gave up waiting for {what}")));
        }
    }
}

/// Repeats a request while its failure `passes`, as when it names an object that was just made.
pub(crate) fn retrying<T>(
    passes: impl Fn(&Failure) -> bool,
    send: impl FnMut() -> Reply<T>,
) -> Reply<T> {
    retrying_for(PROPAGATION, passes, send)
}

/// The same while the service answers with one of `codes`.
pub(crate) fn retrying_on<T>(codes: &[&str], send: impl FnMut() -> Reply<T>) -> Reply<T> {
    retrying(|failure| failure.is(codes), send)
}

pub(crate) fn retrying_for<T>(
    limit: Duration,
    passes: impl Fn(&Failure) -> bool,
    mut send: impl FnMut() -> Reply<T>,
) -> Reply<T> {
    let (started, mut backoff) = (clock::monotonic(), Backoff::default());
    loop {
        match send() {
            Err(failure) if passes(&failure) && since(started) < limit && backoff.pause() => {}
            reply => return reply,
        }
    }
}

fn since(started: Duration) -> Duration {
    clock::monotonic().saturating_sub(started)
}
