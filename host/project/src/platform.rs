use std::rc::Rc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use gabion_state::Platform;
use jiff::Timestamp;

/// The operating system's clocks and randomness. Sleeping needs a tokio runtime.
pub struct System {
    start: Instant,
}

impl System {
    pub fn new() -> Rc<Self> {
        Rc::new(Self { start: Instant::now() })
    }
}

#[async_trait(?Send)]
impl Platform for System {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn uptime(&self) -> Duration {
        self.start.elapsed()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }

    fn random(&self) -> [u8; 16] {
        random_bytes()
    }
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the same source has already seeded every `HashMap`");
    bytes
}
