use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

/// Time and randomness, which the engine never takes for itself.
#[async_trait(?Send)]
pub trait Platform {
    /// The time of day, for records that people read.
    fn now(&self) -> Timestamp;

    /// Time since some fixed moment. It never goes back.
    fn uptime(&self) -> Duration;

    async fn sleep(&self, duration: Duration);

    /// Cryptographically secure bytes.
    fn random(&self) -> [u8; 16];
}
