//! The memory of a process and its descendants, from Linux's `/proc`.

use std::fs;
use std::io::ErrorKind;

use anyhow::{Context, Result};

/// Sums over a process and its descendants.
#[derive(Default)]
pub(super) struct Memory {
    /// Divides each shared page among its users, in the family or outside it.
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

    pub(super) fn of_family(root: u32) -> Result<Self> {
        let parents = parents().context("this benchmark reads memory from Linux's /proc")?;
        let (mut pending, mut sum) = (vec![root], Self::default());
        while let Some(id) = pending.pop() {
            pending.extend(parents.iter().filter(|it| it.1 == id).map(|it| it.0));
            let path = format!("/proc/{id}/smaps_rollup");
            let rollup = match fs::read_to_string(&path) {
                // It may have ended since it was listed.
                Err(error) if error.kind() != ErrorKind::PermissionDenied => continue,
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
