//! Waiting for AWS, whose changes take a while to finish and to be seen everywhere.

use gabion_sdk::{Duration, Error, Result, clock, random, step};

use crate::client::{Failure, Reply};

/// How long a change may take to be seen by every server of a service.
pub(crate) const PROPAGATION: Duration = Duration::from_secs(120);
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
        self.next = LONGEST_PAUSE.min(self.next * 2);
        sleep(pause)
    }
}

/// False, at once, if the step has no time for that and another attempt.
pub(crate) fn sleep(pause: Duration) -> bool {
    let has_time = step::remaining().is_none_or(|left| left >= pause + MARGIN);
    if has_time {
        clock::sleep(pause);
    }
    has_time
}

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
    let (started, mut backoff) = (clock::monotonic(), Backoff::new());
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

pub(crate) fn retrying_for<T>(
    limit: Duration,
    passes: impl Fn(&Failure) -> bool,
    mut send: impl FnMut() -> Reply<T>,
) -> Reply<T> {
    let (started, mut backoff) = (clock::monotonic(), Backoff::new());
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
