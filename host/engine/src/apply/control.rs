use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use event_listener::Event;
use futures::future::{Either, select};

const DRAINING: u8 = 1;
const CANCELLED: u8 = 2;

/// Stops an apply from outside, on any thread. Clones control the same run.
#[derive(Debug, Clone, Default)]
pub struct Control(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    level: AtomicU8,
    raised: Event,
}

impl Control {
    /// Starts nothing more, and lets running steps finish.
    pub fn drain(&self) {
        self.raise(DRAINING);
    }

    /// Also ends the running calls. Their intents stay in state for the next plan to resolve.
    pub fn cancel(&self) {
        self.raise(CANCELLED);
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.0.level.load(Ordering::SeqCst) >= DRAINING
    }

    /// `None` if a drain or a cancellation comes first.
    pub(super) async fn unless_stopped<F: Future>(&self, work: F) -> Option<F::Output> {
        self.unless(DRAINING, work).await
    }

    pub(super) async fn unless_cancelled<F: Future>(&self, work: F) -> Option<F::Output> {
        self.unless(CANCELLED, work).await
    }

    fn raise(&self, level: u8) {
        self.0.level.fetch_max(level, Ordering::SeqCst);
        self.0.raised.notify(usize::MAX);
    }

    async fn unless<F: Future>(&self, level: u8, work: F) -> Option<F::Output> {
        let reached = async {
            loop {
                let raised = self.0.raised.listen();
                if self.0.level.load(Ordering::SeqCst) >= level {
                    return;
                }
                raised.await;
            }
        };
        match select(pin!(reached), pin!(work)).await {
            Either::Left(_) => None,
            Either::Right((output, _)) => Some(output),
        }
    }
}
