//! Measuring time and waiting. Needs no grant.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use wasip2::clocks::{monotonic_clock, wall_clock};

use crate::IN_SANDBOX;

/// The time of day.
pub fn now() -> SystemTime {
    if !IN_SANDBOX {
        return SystemTime::now();
    }
    let now = wall_clock::now();
    SystemTime::UNIX_EPOCH + Duration::new(now.seconds, now.nanoseconds)
}

/// A reading of a clock that never goes back. Only the difference of two readings has a meaning.
pub fn monotonic() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    if IN_SANDBOX { Duration::from_nanos(monotonic_clock::now()) } else { START.elapsed() }
}

/// Waits. The step's deadline still applies.
pub fn sleep(duration: Duration) {
    if IN_SANDBOX {
        let nanoseconds = duration.as_nanos().try_into().unwrap_or(u64::MAX);
        monotonic_clock::subscribe_duration(nanoseconds).block();
    } else {
        std::thread::sleep(duration);
    }
}
