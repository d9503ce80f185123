//! Pauses between attempts, within the step's deadline.

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use gabion_sdk::{Duration, clock, random, step};

pub(crate) const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// Kept back from the step's deadline, so that the error can say what was awaited.
const MARGIN: Duration = Duration::from_secs(1);

/// Pauses that double, with jitter so that parallel steps spread out.
#[derive(Default)]
pub(crate) struct Backoff(Option<ExponentialBackoff>);

impl Backoff {
    /// False, at once, if the step has no time for another attempt.
    pub fn pause(&mut self) -> bool {
        let pauses = self.0.get_or_insert_with(|| {
            // The library has no entropy here, and its jitter adds up to as much again.
            let seed = random::bytes(8).ok().and_then(|it| it.try_into().ok()).unwrap_or_default();
            let jittered =
                ExponentialBuilder::new().with_jitter().with_jitter_seed(u64::from_le_bytes(seed));
            jittered
                .with_min_delay(FIRST_PAUSE / 2)
                .with_max_delay(LONGEST_PAUSE / 2)
                .without_max_times()
                .build()
        });
        pauses.next().is_some_and(sleep)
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
