//! Samples a server's memory and health in the background.

use std::fs;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::server;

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
            server::get(address, "/healthz", "")?;
            Ok(due.elapsed().as_secs_f64() * 1000.0)
        })
    }
}

impl Watch<Memory> {
    pub(super) fn memory(server: u32) -> Self {
        Self::start(Duration::from_millis(100), move |_| Memory::of_family(server))
    }
}

/// Sums over a process and its descendants.
#[derive(Default)]
pub(super) struct Memory {
    /// Divides each shared page among its users, of which the clients are some.
    pub pss_bytes: u64,
    /// Counts a shared page once for each process, and so is an upper bound.
    pub rss_bytes: u64,
    pub processes: usize,
}

impl Memory {
    pub(super) fn max(self, other: Self) -> Self {
        Self {
            pss_bytes: self.pss_bytes.max(other.pss_bytes),
            rss_bytes: self.rss_bytes.max(other.rss_bytes),
            processes: self.processes.max(other.processes),
        }
    }

    fn of_family(root: u32) -> Result<Self> {
        let (parents, mut pending, mut sum) = (parents()?, vec![root], Self::default());
        while let Some(id) = pending.pop() {
            pending.extend(parents.iter().filter(|it| it.1 == id).map(|it| it.0));
            let path = format!("/proc/{id}/smaps_rollup");
            let rollup = match fs::read_to_string(&path) {
                // A worker may have ended since it was listed.
                Err(error) if id != root && error.kind() != ErrorKind::PermissionDenied => continue,
                rollup => rollup.with_context(|| format!("cannot read {path}"))?,
            };
            let bytes = |field: &str| -> Result<u64> {
                let value = rollup.lines().find_map(|line| line.strip_prefix(field));
                let value = value.with_context(|| format!("{path} has no {field}"))?;
                Ok(value.trim_end_matches("kB").trim().parse::<u64>()? * 1024)
            };
            sum.pss_bytes += bytes("Pss:")?;
            sum.rss_bytes += bytes("Rss:")?;
            sum.processes += 1;
        }
        Ok(sum)
    }
}

/// The id of each process, with that of its parent.
fn parents() -> Result<Vec<(u32, u32)>> {
    let pair = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        // The name, in brackets, may hold spaces. The state and the parent follow it.
        Some((id, stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?))
    };
    Ok(fs::read_dir("/proc")?.flatten().filter_map(pair).collect())
}
