//! Holds back a journal batch that nobody waits for. A step's result is mostly followed at once by another
//! step's intent, which would otherwise queue behind a write of its own.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use event_listener::Event;
use futures::future::select;

use crate::Platform;

/// A write that was slow once says little about the next.
const LONGEST_WAIT: Duration = Duration::from_millis(25);

pub(crate) struct Gathering {
    platform: Rc<dyn Platform>,
    is_urgent: Cell<bool>,
    on_urgent: Event,
    last_write: Cell<Duration>,
}

impl Gathering {
    pub fn new(platform: Rc<dyn Platform>) -> Self {
        Self {
            platform,
            is_urgent: Cell::new(false),
            on_urgent: Event::new(),
            last_write: Cell::default(),
        }
    }

    /// Someone waits for the next batch.
    pub fn hurry(&self) {
        self.is_urgent.set(true);
        self.on_urgent.notify(usize::MAX);
    }

    /// Ends when the next batch is urgent, or after as long as a write takes.
    pub async fn wait(&self) {
        let patience = self.last_write.get().min(LONGEST_WAIT);
        if !self.is_urgent.get() && !patience.is_zero() {
            select(self.on_urgent.listen(), self.platform.sleep(patience)).await;
        }
    }

    /// Runs `write`, which has all the records so far.
    pub async fn write<T>(&self, write: impl Future<Output = T>) -> T {
        self.is_urgent.set(false);
        let start = self.platform.uptime();
        let outcome = write.await;
        self.last_write.set(self.platform.uptime().saturating_sub(start));
        outcome
    }
}
