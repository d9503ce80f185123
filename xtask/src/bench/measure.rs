//! What one run of a program costs.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wait4::Wait4;

use super::watch::Watch;

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub wall: Duration,
    /// User and system time together, with that of the children that it waited for.
    pub cpu: Duration,
    pub peak_memory_bytes: u64,
}

impl Usage {
    /// Of programs that ran one after another.
    pub(super) fn total(parts: &[Self]) -> Self {
        parts.iter().fold(Self::default(), |sum, part| Self {
            wall: sum.wall + part.wall,
            cpu: sum.cpu + part.cpu,
            peak_memory_bytes: sum.peak_memory_bytes.max(part.peak_memory_bytes),
        })
    }
}

/// Runs `command` to its end. One that fails has no figures. The memory is its largest process's.
pub(super) fn usage(command: &mut Command) -> Result<Usage> {
    Ok(observe(command.stdout(Stdio::null()), drop)?.0)
}

/// Like [`usage`], with what the program printed.
pub(super) fn output(command: &mut Command) -> Result<(Usage, String)> {
    let printed = tempfile::tempfile()?;
    let (usage, ()) = observe(command.stdout(printed.try_clone()?), drop)?;
    Ok((usage, text(printed)?))
}

/// Like [`usage`], with the memory of the whole tree of processes.
pub(super) fn family_usage(command: &mut Command) -> Result<Usage> {
    let (mut usage, watch) = observe(command.stdout(Stdio::null()), Watch::memory)?;
    // Samples can miss a short peak, and the tree is never smaller than its largest process.
    usage.peak_memory_bytes = usage.peak_memory_bytes.max(watch.peak()?.pss_bytes);
    Ok(usage)
}

/// `started` is given the process's id.
fn observe<T>(command: &mut Command, started: impl FnOnce(u32) -> T) -> Result<(Usage, T)> {
    // Not a pipe: Linux counts this process's peak memory towards each later child's.
    let messages = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stderr(messages.try_clone()?);
    let start = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let observer = started(child.id());
    let ended = child.wait4()?;
    let (wall, used) = (start.elapsed(), ended.rusage);
    if !ended.status.success() {
        bail!("{}\n{command:?} failed ({})", text(messages)?, ended.status);
    }
    Ok((Usage { wall, cpu: used.utime + used.stime, peak_memory_bytes: used.maxrss }, observer))
}

fn text(mut file: File) -> io::Result<String> {
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok(text)
}

pub(super) fn repeat<T>(runs: usize, mut sample: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..runs).map(|_| sample()).collect()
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
