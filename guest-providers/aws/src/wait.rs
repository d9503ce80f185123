//! Waiting for AWS, whose changes take a while to finish and to be seen everywhere.

use gabion_sdk::{Duration, Error, Result, clock, random, step};

use crate::client::{Failure, Reply};

/// How long a change may take to be seen by every server of a service.
const PROPAGATION: Duration = Duration::from_secs(120);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// Kept back from the step's deadline, so that the error can say what was awaited.
const MARGIN: Duration = Duration::from_secs(1);

/// Pauses that double, with jitter so that parallel steps spread out.
pub(crate) struct Backoff {
    next: Duration,
}

impl Backoff {
    pub fn new() -> Self {
        Self { next: FIRST_PAUSE }
    }

    /// False, at once, if the step has no time for another attempt.
    pub fn pause(&mut self) -> bool {
        let jitter = random::bytes(1).ok().and_then(|bytes| bytes.first().copied()).unwrap_or(0);
        let pause = self.next / 2 + self.next * u32::from(jitter) / 512;
        if step::remaining().is_some_and(|left| left < pause + MARGIN) {
            return false;
        }
        clock::sleep(pause);
        self.next = LONGEST_PAUSE.min(self.next * 2);
        true
    }
}

/// Asks until `poll` gives something, for as long as the step may take.
/// `what` completes "gave up waiting for".
pub(crate) fn until<T>(what: &str, poll: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    within(Duration::MAX, what, poll)
}

/// Asks until `read` finds nothing.
pub(crate) fn gone<T>(what: &str, mut read: impl FnMut() -> Result<Option<T>>) -> Result<()> {
    until(&format!("{what} to be deleted"), || Ok(read()?.is_none().then_some(())))
}

/// Asks until `read` finds an object that was just made.
pub(crate) fn visible<T>(what: &str, read: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    within(PROPAGATION, &format!("{what} to appear"), read)
}

/// Repeats a request while its failure `passes`, as when it names an object that was just made.
pub(crate) fn retrying<T>(
    passes: impl Fn(&Failure) -> bool,
    mut send: impl FnMut() -> Reply<T>,
) -> Reply<T> {
    let (started, mut backoff) = (clock::monotonic(), Backoff::new());
    let mut after_fault = false;
    loop {
        match send().map_err(|failure| failure.after_fault_if(after_fault)) {
            Err(failure) if passes(&failure) && since(started) < PROPAGATION && backoff.pause() => {
                after_fault = failure.is_after_fault();
            }
            reply => return reply,
        }
    }
}

fn within<T>(
    limit: Duration,
    what: &str,
    mut poll: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    let (started, mut backoff) = (clock::monotonic(), Backoff::new());
    loop {
        if let Some(found) = poll()? {
            return Ok(found);
        }
        if since(started) >= limit || !backoff.pause() {
            return Err(Error::failed(format!("gave up waiting for {what}")));
        }
    }
}

fn since(started: Duration) -> Duration {
    clock::monotonic().saturating_sub(started)
}
