//! Samples memory, or a server's health, in the background.

use std::net::SocketAddr;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::http;
use super::memory::Memory;

/// It stops when it is dropped.
pub(super) struct Watch<T> {
    stop: Sender<()>,
    thread: JoinHandle<Result<Vec<T>>>,
}

impl<T: Send + 'static> Watch<T> {
    /// Calls `sample` at once and then every `period`, with the time at which the call was due.
    fn start(period: Duration, sample: impl Fn(Instant) -> Result<T> + Send + 'static) -> Self {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            let (mut samples, mut due) = (Vec::new(), Instant::now());
            loop {
                samples.push(sample(due)?);
                due += period;
                let pause = due.saturating_duration_since(Instant::now());
                if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    return Ok(samples);
                }
            }
        });
        Self { stop, thread }
    }

    pub(super) fn finish(self) -> Result<Vec<T>> {
        drop(self.stop);
        self.thread.join().expect("a sampler panicked")
    }
}

impl Watch<f64> {
    /// Milliseconds from when each request was due, so that a stall counts against all that it held up.
    pub(super) fn health(address: SocketAddr) -> Self {
        Self::start(Duration::from_millis(20), move |due| {
            http::get(address, "/healthz", "")?;
            Ok(due.elapsed().as_secs_f64() * 1000.0)
        })
    }
}

impl Watch<Memory> {
    pub(super) fn memory(root: u32) -> Self {
        Self::start(Duration::from_millis(100), move |_| Memory::of_family(root))
    }

    pub(super) fn peak(self) -> Result<Memory> {
        Ok(self.finish()?.into_iter().fold(Memory::default(), Memory::max))
    }
}
