//! File operations in a native build, for a provider's unit tests.

use std::io::{self, Read, Write};
use std::time::SystemTime;
use std::{env, fs};

use super::error::Cause;
use super::{DirectoryEntry, ErrorKind, FileType, Metadata};

pub(super) struct File(fs::File);

impl File {
    pub(super) fn open(path: &str) -> Result<Self, Cause> {
        Ok(Self(fs::File::open(path)?))
    }

    pub(super) fn create(path: &str) -> Result<Self, Cause> {
        Ok(Self(fs::File::create(path)?))
    }

    pub(super) fn create_new(path: &str) -> Result<Self, Cause> {
        Ok(Self(fs::File::create_new(path)?))
    }

    pub(super) fn read(&mut self, most: usize) -> Result<Option<Vec<u8>>, Cause> {
        let mut chunk = Vec::new();
        (&self.0).take(most as u64).read_to_end(&mut chunk)?;
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        Ok(self.0.write_all(bytes)?)
    }

    pub(super) fn set_modified(&self, time: SystemTime) -> Result<(), Cause> {
        Ok(self.0.set_modified(time)?)
    }

    pub(super) fn sync(&self) -> Result<(), Cause> {
        Ok(self.0.sync_all()?)
    }
}

pub(super) fn root() -> Result<String, Cause> {
    Ok(env::current_dir()?.to_string_lossy().into_owned())
}

pub(super) fn metadata(path: &str) -> Result<Metadata, Cause> {
    Ok(describe(&fs::metadata(path)?))
}

pub(super) fn link_metadata(path: &str) -> Result<Metadata, Cause> {
    Ok(describe(&fs::symlink_metadata(path)?))
}

fn describe(found: &fs::Metadata) -> Metadata {
    Metadata {
        file_type: file_type(found.file_type()),
        size: found.len(),
        modified: found.modified().ok(),
        changed: changed(found),
    }
}

#[cfg(unix)]
fn changed(found: &fs::Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) =
        (found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn changed(_: &fs::Metadata) -> Option<SystemTime> {
    None
}

pub(super) fn read_link(path: &str) -> Result<String, Cause> {
    let target = fs::read_link(path)?.into_os_string().into_string();
    Ok(target.map_err(|_| io::Error::other("a name is not UTF-8"))?)
}

pub(super) fn list(path: &str) -> Result<Vec<DirectoryEntry>, Cause> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let name = entry.file_name().into_string();
        let name = name.map_err(|_| io::Error::other("a name is not UTF-8"))?;
        Ok(DirectoryEntry { name, file_type: file_type(entry.file_type()?) })
    };
    fs::read_dir(path)?.map(describe).collect()
}

fn file_type(found: fs::FileType) -> FileType {
    match found {
        kind if kind.is_file() => FileType::File,
        kind if kind.is_dir() => FileType::Directory,
        kind if kind.is_symlink() => FileType::Link,
        _ => FileType::Special,
    }
}

pub(super) fn rename(from: &str, to: &str) -> Result<(), Cause> {
    Ok(fs::rename(from, to)?)
}

pub(super) fn remove_file(path: &str) -> Result<(), Cause> {
    Ok(fs::remove_file(path)?)
}

pub(super) fn create_directory(path: &str) -> Result<(), Cause> {
    Ok(fs::create_dir(path)?)
}

pub(super) fn remove_directory(path: &str) -> Result<(), Cause> {
    Ok(fs::remove_dir(path)?)
}

pub(super) fn mode(path: &str) -> Result<u32, Cause> {
    cfg_select! {
        unix => {
            Ok(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path)?) & 0o777)
        }
        _ => {
            Ok(if fs::metadata(path)?.permissions().readonly() { 0o444 } else { 0o644 })
        }
    }
}

pub(super) fn set_mode(path: &str, mode: u32) -> Result<(), Cause> {
    let mut permissions = fs::metadata(path)?.permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(not(unix))]
    permissions.set_readonly(mode & 0o200 == 0);
    Ok(fs::set_permissions(path, permissions)?)
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => ErrorKind::NotFound,
            io::ErrorKind::AlreadyExists => ErrorKind::AlreadyExists,
            io::ErrorKind::PermissionDenied => ErrorKind::Access,
            _ => ErrorKind::Other,
        };
        Self(kind, error.to_string())
    }
}
