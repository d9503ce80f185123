//! Describes the machine, as far as Linux's `/proc` tells.

use std::env::{self, consts};
use std::{fs, thread};

use super::figure::MEBIBYTE;

pub(super) fn describe() -> String {
    let facts = [
        field("/proc/cpuinfo", "model name"),
        thread::available_parallelism().ok().map(|cores| format!("{cores} cores")),
        memory_bytes().map(|bytes| format!("{:.0} GiB", bytes / MEBIBYTE / 1024.0)),
        Some(format!("{} on {}", consts::OS, consts::ARCH)),
        file_system().map(|kind| format!("projects on {kind}")),
        load().map(|load| format!("load average {load} at the start")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn field(path: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let line = text.lines().find(|line| line.starts_with(name))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

fn memory_bytes() -> Option<f64> {
    Some(field("/proc/meminfo", "MemTotal")?.strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0)
}

/// That of the temporary directory. It decides what a sync costs.
fn file_system() -> Option<String> {
    let directory = env::temp_dir().canonicalize().ok()?;
    let mounts = fs::read_to_string("/proc/mounts").ok()?;
    let mounts = mounts.lines().filter_map(|line| {
        let mut words = line.split(' ').skip(1);
        words.next().zip(words.next())
    });
    let above = mounts.filter(|(point, _)| directory.starts_with(point));
    Some(above.max_by_key(|(point, _)| point.len())?.1.to_owned())
}

fn load() -> Option<String> {
    Some(fs::read_to_string("/proc/loadavg").ok()?.split(' ').next()?.to_owned())
}
