//! Turns signals into a drain or a cancellation of the running apply.
//!
//! Until something is locked, signals keep their default effect. SIGHUP always does, so that `nohup` works:
//! it is as safe as any kill, and the sandbox ends the programs that were running.

use std::convert::Infallible;
use std::time::Duration;

use gabion_driver::{Error, Result};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::Exit;
use super::terminal::Terminal;

const LONGEST_DRAIN: Duration = Duration::from_secs(60);

pub(super) struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    pub(super) fn catch() -> Result<Self> {
        let catch = |kind| {
            signal(kind).map_err(|error| {
                Error::new("gabion.start", format!("cannot catch signals: {error}"))
            })
        };
        Ok(Self {
            interrupt: catch(SignalKind::interrupt())?,
            terminate: catch(SignalKind::terminate())?,
        })
    }

    /// `stop` drains the apply, or with `true` cancels it.
    pub(super) async fn steer(
        mut self,
        stop: impl AsyncFn(bool),
        terminal: &Terminal,
    ) -> Infallible {
        if self.next().await == SignalKind::interrupt() {
            let draining = async {
                stop(false).await;
                terminal
                    .note("Waiting for the running steps to end. Interrupt again to cancel them.");
                tokio::time::sleep(LONGEST_DRAIN).await;
            };
            self.until_next(draining).await;
        }
        let cancelling = async {
            stop(true).await;
            terminal.note("Cancelling the running steps.");
            std::future::pending().await
        };

        // If even that hangs, leaving is as safe as any kill: the journal has every intent.
        self.until_next(cancelling).await;
        terminal.flush();
        std::process::exit(Exit::Interrupted as i32)
    }

    /// For `work` that may hold the lock, and calls nothing that changes an object. A signal drops it, which gives a lease back
    /// where a kill would leave it to run out, and then ends the program after `farewell`.
    pub(super) async fn guard<T>(
        &mut self,
        work: impl Future<Output = T>,
        terminal: &Terminal,
        farewell: impl FnOnce(),
    ) -> T {
        tokio::select! {
            biased;
            _ = self.next() => {}
            output = work => return output,
        }
        farewell();
        terminal.flush();
        // Returning would wait for the thread that reads an answer from the terminal.
        std::process::exit(Exit::Interrupted as i32)
    }

    async fn until_next(&mut self, work: impl Future<Output = ()>) {
        tokio::select! {
            biased;
            () = work => {}
            _ = self.next() => {}
        }
    }

    pub(super) async fn next(&mut self) -> SignalKind {
        tokio::select! {
            _ = self.interrupt.recv() => SignalKind::interrupt(),
            _ = self.terminate.recv() => SignalKind::terminate(),
        }
    }
}
