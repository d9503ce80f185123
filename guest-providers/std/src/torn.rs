//! A new file need not be synced before it takes its name, if what a power cut leaves of it can be told
//! from anybody else's file. An empty one says nothing by its content, so it is marked in its time.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use gabion_sdk::clock;
use gabion_sdk::fs::{File, Metadata};

const NANOSECONDS_PER_MILLISECOND: u32 = 1_000_000;
/// The nanoseconds past the millisecond. A file system that rounds times loses the mark, and a torn file is then left alone.
const MARK: u32 = 314_159;

/// After the last write. Gives `false` where times cannot be set.
pub(crate) fn mark(file: &File) -> bool {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    if HAS_FAILED.load(Ordering::Relaxed) {
        return false;
    }
    let now = clock::now();
    let excess = (digits(now) + NANOSECONDS_PER_MILLISECOND - MARK) % NANOSECONDS_PER_MILLISECOND;
    let is_marked = file.set_modified(now - Duration::from_nanos(excess.into())).is_ok();
    HAS_FAILED.store(!is_marked, Ordering::Relaxed);
    is_marked
}

pub(crate) fn is_marked(found: &Metadata) -> bool {
    found.modified.is_some_and(|time| digits(time) == MARK)
}

fn digits(time: SystemTime) -> u32 {
    let age = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    age.subsec_nanos() % NANOSECONDS_PER_MILLISECOND
}

/// Whether `found` is what a power cut leaves of a new file with `content`: nothing, or sectors of which
/// each is either written or zeros.
pub(crate) fn is_torn(found: &[u8], content: &[u8]) -> bool {
    const SECTOR: usize = 512;
    let is_blank = |sector: &[u8]| sector.iter().all(|it| *it == 0);
    let mut sectors = found.chunks(SECTOR).zip(content.chunks(SECTOR));
    found.len() <= content.len()
        && sectors
            .all(|(found, meant)| found.len() == meant.len() && (found == meant || is_blank(found)))
}
