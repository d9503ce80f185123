use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Weak};
use std::{fs, io};

use async_trait::async_trait;
use gabion_state::{ErrorKind, Holder, JOURNAL, Lock, LockAttempt, StateError, Store};

use crate::files::{self, unless_absent};
use crate::lock::{LockFile, Locked};
use crate::{blanks, temporary};

const LOCK: &str = "lock";

/// One stack's directory, with a file for each object. Temporary files lie directly in it.
pub(crate) struct LocalStore {
    directory: Arc<Path>,
    lock: RefCell<Weak<LockFile>>,
    has_written: Cell<bool>,
    /// The latest blanks that it has made.
    reserved: Rc<RefCell<Vec<PathBuf>>>,
}

struct LocalLock {
    file: Arc<LockFile>,
    path: PathBuf,
    taken_over: bool,
    reserved: Rc<RefCell<Vec<PathBuf>>>,
}

impl LocalStore {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory: directory.into(),
            lock: RefCell::default(),
            has_written: Cell::new(false),
            reserved: Rc::default(),
        }
    }

    /// Runs `work` off the engine's thread, with the stack's directory and the path of `key`.
    async fn run<T: Send + 'static>(
        &self,
        verb: &str,
        key: &str,
        work: impl FnOnce(&Path, &Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, StateError> {
        let (directory, path) = (self.directory.clone(), self.directory.join(key));
        // Work goes on when its future is dropped, so it keeps the lock until it is done.
        let lock = self.lock.borrow().upgrade();
        let task = tokio::task::spawn_blocking(move || {
            let _lock = lock;
            work(&directory, &path)
        });
        task.await.unwrap_or_else(|error| Err(io::Error::other(error))).map_err(|error| {
            let hint = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "free some space, then run the command again"
                }
                _ => "check the store's `path` in the stack file, and its permissions",
            };
            let message = format!("cannot {verb} {}: {error}", self.directory.join(key).display());
            StateError::new(ErrorKind::Store, message).with_hint(hint)
        })
    }
}

#[async_trait(?Send)]
impl Store for LocalStore {
    fn location(&self) -> String {
        self.directory.display().to_string()
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StateError> {
        let found = self.run("read", key, |_, path| unless_absent(fs::read(path))).await?;
        Ok(found.filter(|bytes| !bytes.is_empty() || !is_batch(key)))
    }

    async fn put_if_absent(&self, key: &str, bytes: &[u8]) -> Result<bool, StateError> {
        let (bytes, is_first) = (bytes.to_vec(), !self.has_written.replace(true));
        let (may_be_blank, is_own) =
            (is_batch(key), self.reserved.borrow().contains(&self.directory.join(key)));
        self.run("write", key, move |directory, path| {
            // A server's records are written under no lock, whose taking would tidy up.
            if is_first {
                temporary::remove_abandoned(directory);
            }
            loop {
                if may_be_blank && let Some(is_filled) = blanks::fill(path, &bytes)? {
                    // Whoever else has made the blank may not have lived to sync its name.
                    if is_filled && !is_own {
                        files::sync_directory(files::parent(path))?;
                    }
                    return Ok(is_filled);
                }
                files::create_directories(files::parent(path))?;
                let is_written = files::create_new(directory, path, &bytes)?;
                if is_written || !may_be_blank || !path.exists() {
                    return Ok(is_written);
                }
            }
        })
        .await
    }

    async fn reserve(&self, keys: Vec<String>) {
        let paths: Vec<_> = keys.iter().map(|key| self.directory.join(key)).collect();
        let made = self.run("write", JOURNAL, |_, _| blanks::make(&paths).map(|()| paths)).await;
        self.reserved.replace(made.unwrap_or_default());
    }

    async fn compare_and_swap(
        &self,
        key: &str,
        expected: &[u8],
        bytes: &[u8],
    ) -> Result<bool, StateError> {
        let (expected, bytes) = (expected.to_vec(), bytes.to_vec());
        self.run("write", key, move |directory, path| {
            // The stack's lock is not enough here: fencing has to hold when that has been broken.
            let Some(_locked) = unless_absent(Locked::wait_for(path))? else { return Ok(false) };
            if fs::read(path)? != expected {
                return Ok(false);
            }
            files::replace(directory, path, &bytes).map(|()| true)
        })
        .await
    }

    async fn list(&self, directory: &str) -> Result<Vec<String>, StateError> {
        let list = if directory == JOURNAL { batches } else { files::names };
        self.run("list", directory, move |_, path| list(path)).await
    }

    async fn delete(&self, keys: &[String]) -> Result<(), StateError> {
        let keys = keys.to_vec();
        self.run("delete files in", "", move |directory, _| {
            let remove = |key| unless_absent(fs::remove_file(directory.join(key))).map(drop);
            keys.iter().try_for_each(remove)
        })
        .await
    }

    async fn try_lock(&self, holder: &Holder) -> Result<LockAttempt, StateError> {
        let holder = holder.clone();
        let attempt = self.run("lock", LOCK, move |directory, path| {
            files::create_directories(directory)?;
            let was_removed = directory.join("current").exists() && !path.exists();
            let was_left = was_removed || fs::metadata(path).is_ok_and(|it| it.len() > 0);
            let file = match LockFile::try_lock(path, &holder)? {
                Ok(file) => file,
                Err(other) => return Ok(Err(other)),
            };
            temporary::remove_abandoned(directory);
            // The last holder may have filled a blank and not synced it, and this run builds on that.
            let journal = directory.join(JOURNAL);
            if was_left && let Some(last) = batches(&journal)?.pop() {
                unless_absent(fs::File::open(journal.join(last)).and_then(|it| it.sync_data()))?;
            }
            // Someone may still hold a lock on the file that was removed.
            Ok(Ok((Arc::new(file), was_removed)))
        });
        Ok(match attempt.await? {
            Ok((file, taken_over)) => {
                self.lock.replace(Arc::downgrade(&file));
                let path = self.directory.join(LOCK);
                LockAttempt::Acquired(Box::new(LocalLock {
                    file,
                    path,
                    taken_over,
                    reserved: self.reserved.clone(),
                }))
            }
            Err(other) => LockAttempt::Held(other),
        })
    }

    async fn break_lock(&self) -> Result<(), StateError> {
        self.delete(&[LOCK.to_owned()]).await
    }
}

#[async_trait(?Send)]
impl Lock for LocalLock {
    fn was_taken_over(&self) -> bool {
        self.taken_over
    }

    async fn is_still_held(&self) -> Result<bool, StateError> {
        Ok(self.is_surely_held())
    }

    fn is_surely_held(&self) -> bool {
        self.file.is_at(&self.path)
    }

    async fn release(self: Box<Self>) {
        blanks::remove(&self.reserved.take());
    }
}

fn is_batch(key: &str) -> bool {
    key.split_once('/').is_some_and(|(directory, _)| directory == JOURNAL)
}

/// Sorted.
fn batches(journal: &Path) -> io::Result<Vec<String>> {
    let mut names = files::names(journal)?;
    blanks::leave_out(journal, &mut names);
    Ok(names)
}
