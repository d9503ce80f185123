//! Turns signals into a drain or a cancellation of the running apply.
//!
//! Before an apply, signals keep their default effect: nothing has been changed or locked yet.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use gabion_engine::apply::Control;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::Exit;
use super::terminal::Terminal;

const LONGEST_DRAIN: Duration = Duration::from_secs(60);

pub(super) struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub(super) async fn steer(mut self, control: &Control, terminal: &Terminal) -> Infallible {
        if self.next().await == SignalKind::interrupt() {
            control.drain();
            terminal.note("Waiting for the running steps to end. Interrupt again to cancel them.");
            _ = tokio::time::timeout(LONGEST_DRAIN, self.next()).await;
        }
        control.cancel();
        terminal.note("Cancelling the running steps.");

        // If even that hangs, leaving is as safe as any kill: the journal has every intent.
        self.next().await;
        terminal.flush();
        std::process::exit(Exit::Interrupted as i32)
    }

    pub(super) async fn next(&mut self) -> SignalKind {
        tokio::select! {
            _ = self.interrupt.recv() => SignalKind::interrupt(),
            _ = self.terminate.recv() => SignalKind::terminate(),
        }
    }
}
