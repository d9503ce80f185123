//! When to try again, and how to say why it did not help.

use std::error::Error;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The pauses between the attempts at one request.
pub struct Backoff {
    started: Instant,
    patience: Duration,
    attempts_left: u32,
    pause: Duration,
}

impl Backoff {
    pub fn new(patience: Duration, max_attempts: Option<NonZeroU32>) -> Self {
        let attempts_left = max_attempts.map_or(u32::MAX, NonZeroU32::get) - 1;
        Self { started: Instant::now(), patience, attempts_left, pause: FIRST_PAUSE }
    }

    /// Gives `false` at once if there is to be no other attempt.
    pub async fn wait(&mut self) -> bool {
        if self.attempts_left == 0 || self.started.elapsed() >= self.patience {
            return false;
        }
        self.attempts_left -= 1;
        tokio::time::sleep(self.pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        true
    }
}

/// An error with its causes, less those that only repeat what is said already.
pub fn causes(error: &(dyn Error + 'static)) -> String {
    let mut text = String::new();
    for cause in std::iter::successors(Some(error), |it| (*it).source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = if text.is_empty() { cause } else { format!("{text}: {cause}") };
        }
    }
    text
}
