//! When to try again, and how to say why it did not help.

use std::error::Error;
use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};

use crate::Connection;

/// Jitter makes each up to twice as long.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(12))
    .with_max_delay(Duration::from_secs(1))
    .with_jitter();

impl Connection {
    /// Repeats `attempt` while its error `may_pass`, as far as `patience` and the settings allow.
    pub async fn retry<T, E, F: Future<Output = Result<T, E>>>(
        &self,
        patience: Duration,
        attempt: impl FnMut() -> F,
        may_pass: impl Fn(&E) -> bool,
    ) -> Result<T, E> {
        let repeats = self.settings.max_attempts.map_or(usize::MAX, |it| it.get() as usize - 1);
        let started = Instant::now();
        (attempt.retry(PAUSES.with_max_times(repeats)).sleep(tokio::time::sleep))
            .when(|error| may_pass(error) && started.elapsed() < patience)
            .await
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

pub fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}
