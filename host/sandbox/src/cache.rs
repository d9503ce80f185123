//! Keeps compiled code between runs. An entry that cannot be read or written costs time and nothing else.
//!
//! An entry is the code and then a checksum. It is native code that the host will run, so it is
//! used only if it is whole and no other user could have written it.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gabion_lang::Digest;
use wasmtime::Engine;
use wasmtime::component::Component;

/// How long to wait for another process's compilation. That process may have been suspended.
const PATIENCE: Duration = Duration::from_secs(60);
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const CHECKSUM_BYTES: usize = 4;
const PREFIX: &str = "component-";

#[derive(Clone)]
pub(crate) struct Cache {
    pub directory: PathBuf,
}

impl Cache {
    pub(crate) fn get_or_compile(
        &self,
        engine: &Engine,
        digest: Digest,
        compile: impl FnOnce() -> wasmtime::Result<Component>,
    ) -> wasmtime::Result<Component> {
        let mut compatibility = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut compatibility);
        let key = format!("{PREFIX}{digest}-{:016x}", compatibility.finish());

        if let Some(component) = self.load(engine, &key) {
            return Ok(component);
        }
        let _turn = self.wait_for_turn(&key);
        if let Some(component) = self.load(engine, &key) {
            return Ok(component);
        }
        let component = compile()?;
        let _ = self.store(&key, &component);
        let _ = self.remove_old_entries();
        Ok(component)
    }

    #[expect(unsafe_code, reason = "wasmtime cannot verify compiled code")]
    fn load(&self, engine: &Engine, key: &str) -> Option<Component> {
        let mut file = open_private(&self.directory.join(key)).ok()?;
        let length = file.metadata().ok()?.len().checked_sub(CHECKSUM_BYTES as u64)?;
        let (found, mut recorded) =
            (checksum(key, (&file).take(length)).ok()?, [0; CHECKSUM_BYTES]);
        file.read_exact(&mut recorded).ok().filter(|()| found == recorded)?;
        // SAFETY: only this user can have written the file, guests cannot reach it, and the checksum
        // shows that it is what `store` serialized for this key. An entry is replaced, never rewritten.
        unsafe {
            // Mapping saves a third of a short command's time, but a `noexec` file system forbids it.
            Component::deserialize_file(engine, format!("/dev/fd/{}", file.as_raw_fd()))
                .ok()
                .or_else(|| {
                    let mut code = vec![0; usize::try_from(length).ok()?];
                    file.read_exact_at(&mut code, 0).ok()?;
                    Component::deserialize(engine, code).ok()
                })
        }
    }

    fn store(&self, key: &str, component: &Component) -> wasmtime::Result<()> {
        let code = component.serialize()?;
        let mut file = tempfile::Builder::new().prefix(PREFIX).tempfile_in(&self.directory)?;
        file.write_all(&code)?;
        file.write_all(&checksum(key, &*code)?)?;
        file.persist(self.directory.join(key))?;
        Ok(())
    }

    /// Lets one process compile while the others wait. The lock ends with the file, or with its holder.
    fn wait_for_turn(&self, key: &str) -> io::Result<File> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.directory)?;
        let path = self.directory.join(format!("{key}.lock"));
        let lock = open(OpenOptions::new().append(true).create(true).mode(0o600), &path)?;
        let start = Instant::now();
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < PATIENCE
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(lock)
    }

    /// Every rebuild of a provider adds an entry. One that is still in use is simply compiled again.
    fn remove_old_entries(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.directory)? {
            let entry = entry?;
            let is_old = entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LIFETIME);
            if is_old && entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

/// Finds accidents, and covers the key, so that one component's entry cannot stand in for another's.
fn checksum(key: &str, mut code: impl Read) -> io::Result<[u8; CHECKSUM_BYTES]> {
    let (mut sum, mut piece) = (crc32fast::Hasher::new(), vec![0; 64 << 10]);
    sum.update(key.as_bytes());
    loop {
        match code.read(&mut piece)? {
            0 => return Ok(sum.finalize().to_be_bytes()),
            length => sum.update(&piece[..length]),
        }
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    let file = open(OpenOptions::new().read(true), path)?;
    let metadata = file.metadata()?;
    let is_ours = metadata.uid() == rustix::process::geteuid().as_raw();
    if !metadata.is_file() || !is_ours || metadata.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(file)
}

/// Neither follows a link nor waits on a pipe that someone left in an entry's place.
fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let flags = rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK;
    options.custom_flags(flags.bits().cast_signed()).open(path)
}
