//! What one run of a program costs.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub(super) struct Usage {
    /// User and system time together.
    pub cpu: Duration,
    pub peak_memory_bytes: u64,
}

/// Runs `command` to its end. One that fails has no figures.
pub(super) fn usage(command: &mut Command) -> Result<Usage> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let mut messages = String::new();
    child.stderr.take().context("standard error is no pipe")?.read_to_string(&mut messages)?;
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "{messages}\n{command:?} failed ({})", ended.status);
    let used = ended.rusage;
    Ok(Usage { cpu: used.utime + used.stime, peak_memory_bytes: used.maxrss })
}

/// The size of each file under `directory`, which need not exist.
pub(super) fn file_sizes(directory: &Path) -> io::Result<Vec<u64>> {
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut sizes = Vec::new();
    for entry in entries {
        let entry = entry?;
        match entry.metadata()? {
            metadata if metadata.is_dir() => sizes.extend(file_sizes(&entry.path())?),
            metadata => sizes.push(metadata.len()),
        }
    }
    Ok(sizes)
}

/// Of an even number of samples, the higher of the middle two. There must be at least one.
pub(super) fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
