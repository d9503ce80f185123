//! Syncs what calls have changed, many files at once. One after another, each would wait for the disk alone.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, getrlimit};

use super::resolve::{FileId, file_id};

const MOST_THREADS: usize = 32;
const FILES_PER_THREAD: usize = 4;
const STACK_BYTES: usize = 128 << 10;
/// Each is held open until it is synced. More than this would gain nothing.
const MOST_WAITING: u64 = 256;
/// A call hands over the files that it has closed whenever it has this many.
const MOST_PER_CALL: usize = 16;

/// Open handles, so that neither a rename nor a mode can put a file out of reach.
#[derive(Default)]
pub(crate) struct Changes {
    files: Vec<Arc<File>>,
    directories: FxHashMap<FileId, Arc<File>>,
}

/// Those of all the calls of a sandbox.
pub(crate) struct Unsynced {
    waiting: Mutex<Changes>,
    most_waiting: usize,
    is_clear: AtomicBool,
    /// It is locked during a sync.
    failure: Mutex<Option<String>>,
}

impl Changes {
    pub(super) fn note_file(&mut self, file: Arc<File>) {
        if !self.files.iter().any(|it| Arc::ptr_eq(it, &file)) {
            self.files.push(file);
        }
    }

    /// The guest has synced it through its descriptor. If a stream holds it too, that may write again unseen.
    pub(super) fn note_synced(&mut self, file: &Arc<File>) {
        let is_alone = Arc::strong_count(file) == 2;
        self.files.retain(|it| !(is_alone && Arc::ptr_eq(it, file)));
    }

    pub(super) fn note_directory(&mut self, id: FileId, directory: &Arc<File>) {
        self.directories.entry(id).or_insert_with(|| directory.clone());
    }

    pub(super) fn has(&self, id: FileId) -> bool {
        self.files.iter().any(|file| file.metadata().is_ok_and(|it| file_id(&it) == id))
    }

    /// What a long call is done with, if it holds too much.
    pub(super) fn overflow(&mut self) -> Self {
        if self.len() < MOST_PER_CALL {
            return Self::default();
        }
        let files = self.files.extract_if(.., |it| Arc::strong_count(it) == 1).collect();
        Self { files, directories: std::mem::take(&mut self.directories) }
    }

    /// All so far. A file that is still open may be written again, and so stays as well.
    pub(crate) fn so_far(&mut self) -> Self {
        let open = self.files.iter().filter(|it| Arc::strong_count(it) > 1).cloned().collect();
        std::mem::replace(self, Self { files: open, ..Self::default() })
    }

    fn len(&self) -> usize {
        self.files.len() + self.directories.len()
    }

    fn sync(&self) -> io::Result<()> {
        let directories = Vec::from_iter(self.directories.values());
        let next = AtomicUsize::new(0);
        let work = || loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            match position.checked_sub(directories.len()).map(|it| self.files.get(it)) {
                None => sync_directory(directories[position])?,
                Some(Some(file)) => sync(file)?,
                Some(None) => return Ok(()),
            }
        };
        thread::scope(|scope| {
            // With no thread to be had, this one does it all.
            let spawn =
                |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            let helpers: Vec<_> =
                (1..MOST_THREADS.min(self.len() / FILES_PER_THREAD)).map_while(spawn).collect();
            let outcomes =
                helpers.into_iter().map(|it| it.join().unwrap_or(Err(ErrorKind::Other.into())));
            std::iter::once(work()).chain(outcomes).collect()
        })
    }
}

impl Unsynced {
    pub(crate) fn new() -> Self {
        let share = getrlimit(Resource::Nofile).current.map_or(MOST_WAITING, |it| it / 8);
        Self {
            waiting: Mutex::default(),
            most_waiting: share.min(MOST_WAITING) as usize,
            is_clear: AtomicBool::new(true),
            failure: Mutex::default(),
        }
    }

    pub(crate) fn is_clear(&self) -> bool {
        self.is_clear.load(Ordering::SeqCst)
    }

    /// Blocks for a sync if too many are waiting.
    pub(crate) fn add(&self, changes: Changes) {
        if changes.len() == 0 {
            return;
        }
        let mut waiting = self.waiting.lock();
        self.is_clear.store(false, Ordering::SeqCst);
        waiting.files.extend(changes.files);
        waiting.directories.extend(changes.directories);
        if waiting.len() > self.most_waiting {
            drop(waiting);
            // Whoever is to record a result learns of the failure.
            _ = self.sync_unless(|waiting| waiting.len() <= self.most_waiting);
        }
    }

    /// Another call may use the new directory at once, and end first. So no sync may fall between its
    /// making and the note of that.
    pub(super) fn make_directory(&self, parent: &Arc<File>, name: &OsStr) -> io::Result<()> {
        let id = file_id(&parent.metadata()?);
        let mut waiting = self.waiting.lock();
        self.is_clear.store(false, Ordering::SeqCst);
        waiting.note_directory(id, parent);
        Ok(rustix::fs::mkdirat(parent, name, Mode::from_raw_mode(0o777))?)
    }

    /// Blocks until all that was added before is durable.
    pub(crate) fn sync(&self) -> Result<(), String> {
        self.sync_unless(|_| false)
    }

    fn sync_unless(&self, can_wait: impl Fn(&Changes) -> bool) -> Result<(), String> {
        let mut failure = self.failure.lock();
        let changes = match &mut *self.waiting.lock() {
            waiting if can_wait(waiting) => return Ok(()),
            waiting => std::mem::take(waiting),
        };
        if let Err(error) = changes.sync() {
            failure.get_or_insert(error.to_string());
        }
        let waiting = self.waiting.lock();
        self.is_clear.store(failure.is_none() && waiting.len() == 0, Ordering::SeqCst);
        failure.clone().map_or(Ok(()), Err)
    }
}

/// Its handle may serve only as a start for paths.
fn sync_directory(handle: &File) -> io::Result<()> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    match rustix::fs::openat(handle, ".", flags, Mode::empty()).map_err(io::Error::from) {
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(()),
        opened => sync(&opened?.into()),
    }
}

fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // Some network and virtual-machine file systems have no such thing.
        Err(e) if matches!(e.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}
