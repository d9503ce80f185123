//! A create marks its file in the modification time. After a kill, that tells its work from a file that
//! another has put where it never began. After a power cut, it tells what is left of a file that was not synced.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use gabion_sdk::fs::{self, File, Metadata};
use gabion_sdk::{Result, clock, step};

const NANOSECONDS_PER_MILLISECOND: u32 = 1_000_000;

/// The nanoseconds past the millisecond.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u32);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Marking {
    Kept,
    /// The next run will not look for one.
    Needless,
    /// The next run would take the file for another's.
    Refused,
}

impl Mark {
    /// That of the create which this call makes or settles, if there is one.
    pub(crate) fn of_step() -> Option<Self> {
        let number = u32::from_str_radix(step::idempotency_token().get(..8)?, 16).ok()? % 9_000;
        // Some file systems count in hundreds of nanoseconds. A whole microsecond would pass for a rounded time.
        Some(Self(number / 9 * 1_000 + (number % 9 + 1) * 100))
    }

    /// After the last write to `file`, which is at `path`.
    pub(crate) fn put_on(self, file: &File, path: &str) -> Result<Marking> {
        static HAS_NO_TIMES: AtomicBool = AtomicBool::new(false);
        if HAS_NO_TIMES.load(Ordering::Relaxed) {
            return Ok(Marking::Needless);
        }
        let now = clock::now();
        let excess =
            (digits(now) + NANOSECONDS_PER_MILLISECOND - self.0) % NANOSECONDS_PER_MILLISECOND;
        // Only a look tells whether it has worked, since a file system may round the time.
        let is_set = file.set_modified(now - Duration::from_nanos(excess.into())).is_ok();
        let Some(found) = fs::link_metadata(path)? else { return Ok(Marking::Needless) };
        HAS_NO_TIMES.store(found.modified.is_none(), Ordering::Relaxed);
        let is_rounded = found.modified.is_none() || is_set && keeps_no_marks(&found);
        Ok(match (self.is_on(&found), is_rounded) {
            (true, _) => Marking::Kept,
            (false, true) => Marking::Needless,
            (false, false) => Marking::Refused,
        })
    }

    pub(crate) fn is_on(self, found: &Metadata) -> bool {
        found.modified.is_some_and(|time| digits(time) == self.0)
    }
}

/// Whether this lies on a file system that rounds all times, or has none.
pub(crate) fn keeps_no_marks(found: &Metadata) -> bool {
    [found.modified, found.changed].into_iter().flatten().all(|it| digits(it).is_multiple_of(1_000))
}

fn digits(time: SystemTime) -> u32 {
    let age = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    age.subsec_nanos() % NANOSECONDS_PER_MILLISECOND
}

/// Whether `found` is what a power cut leaves of a new file with `content`: a start of it, in which each
/// sector is either written or zeros.
pub(crate) fn is_torn(found: &[u8], content: &[u8]) -> bool {
    const SECTOR: usize = 512;
    let is_blank = |sector: &[u8]| sector.iter().all(|it| *it == 0);
    let mut sectors = found.chunks(SECTOR).zip(content.chunks(SECTOR));
    found.len() <= content.len()
        && sectors.all(|(found, meant)| meant.starts_with(found) || is_blank(found))
}
