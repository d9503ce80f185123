//! The operating system's lock on a file, which dies with its process.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use gabion_state::Holder;

/// A holder writes its name just after it takes the lock, so a rival may have to look again.
const LOOKS_FOR_A_NAME: usize = 20;
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(5);
const LONGEST_NAME: u64 = 4096;

/// A locked file that holds its holder's name. It is never deleted, since a rival that has it open
/// could then lock it while a third locks a new one.
pub(crate) struct LockFile(Locked);

/// A locked file. Files are opened close-on-exec, so no child process keeps it.
pub(crate) struct Locked(File);

/// This process, as the holder of a lock.
pub fn this_process(user: Option<&str>, operation: &str) -> Holder {
    let system = rustix::system::uname();
    let user = user.map(|user| format!("{user}@")).unwrap_or_default();
    let (host, process) = (system.nodename().to_string_lossy(), std::process::id());
    Holder::new(format!("{user}{host}, process {process}"), operation)
}

impl LockFile {
    /// The inner error names whoever has the lock.
    pub fn try_lock(path: &Path, holder: &Holder) -> io::Result<Result<Self, Option<Holder>>> {
        for _ in 0..LOOKS_FOR_A_NAME {
            let mut options = OpenOptions::new();
            let file = options.read(true).write(true).create(true).mode(0o600).open(path)?;
            match file.try_lock() {
                Ok(()) => return Self::sign(Locked(file), holder).map(Ok),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {}
            }
            let mut name = Vec::new();
            file.take(LONGEST_NAME).read_to_end(&mut name)?;
            if let Ok(other) = serde_json::from_slice(&name) {
                return Ok(Err(Some(other)));
            }
            std::thread::sleep(PAUSE_BETWEEN_LOOKS);
        }
        Ok(Err(None))
    }

    fn sign(mut locked: Locked, holder: &Holder) -> io::Result<Self> {
        locked.0.set_len(0)?;
        // The lock holds without the name, and whoever frees a full disk needs it.
        _ = locked.0.write_all(&serde_json::to_vec(holder)?);
        Ok(Self(locked))
    }

    /// Whether it is still the file at `path`, which breaking the lock removes.
    pub fn is_at(&self, path: &Path) -> bool {
        self.0.is_at(path).unwrap_or(false)
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        _ = self.0.0.set_len(0);
    }
}

impl Locked {
    /// Waits for a lock on an existing file, which it has checked to be still at `path`.
    pub fn wait_for(path: &Path) -> io::Result<Self> {
        loop {
            let locked = Self(OpenOptions::new().read(true).write(true).open(path)?);
            locked.0.lock()?;
            if locked.is_at(path)? {
                return Ok(locked);
            }
        }
    }

    pub fn file(&self) -> &File {
        &self.0
    }

    fn is_at(&self, path: &Path) -> io::Result<bool> {
        Ok(self.0.metadata()?.ino() == path.metadata()?.ino())
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // Closing would not do: a child between fork and exec shares the descriptor, and the lock.
        _ = self.0.unlock();
    }
}
