//! File operations in the sandbox. Every path here is absolute and normalised.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    Datetime, Descriptor, DescriptorFlags, DescriptorType, ErrorCode, NewTimestamp, OpenFlags,
    PathFlags,
};

use super::error::Cause;
use super::{CHUNK, DirectoryEntry, ErrorKind, FileType, Metadata, path};
use crate::bindings::file_modes;
use crate::bindings::types::Failure;

pub(super) struct File {
    descriptor: Descriptor,
    offset: u64,
    is_at_end: bool,
}

impl File {
    pub(super) fn open(path: &str) -> Result<Self, Cause> {
        Self::with(path, OpenFlags::empty(), DescriptorFlags::READ)
    }

    pub(super) fn create(path: &str) -> Result<Self, Cause> {
        Self::with(path, OpenFlags::CREATE | OpenFlags::TRUNCATE, DescriptorFlags::WRITE)
    }

    pub(super) fn create_new(path: &str) -> Result<Self, Cause> {
        Self::with(path, OpenFlags::CREATE | OpenFlags::EXCLUSIVE, DescriptorFlags::WRITE)
    }

    fn with(path: &str, how: OpenFlags, access: DescriptorFlags) -> Result<Self, Cause> {
        let (directory, rest) = locate(path)?;
        let descriptor = directory.open_at(PathFlags::SYMLINK_FOLLOW, rest, how, access)?;
        Ok(Self { descriptor, offset: 0, is_at_end: false })
    }

    pub(super) fn read(&mut self, most: usize) -> Result<Option<Vec<u8>>, Cause> {
        if self.is_at_end {
            return Ok(None);
        }
        let (chunk, at_end) = self.descriptor.read(most as u64, self.offset)?;
        self.is_at_end = at_end;
        self.offset += chunk.len() as u64;
        Ok(if at_end && chunk.is_empty() { None } else { Some(chunk) })
    }

    pub(super) fn write(&mut self, mut bytes: &[u8]) -> Result<(), Cause> {
        while !bytes.is_empty() {
            let written = self.descriptor.write(&bytes[..bytes.len().min(CHUNK)], self.offset)?;
            if written == 0 {
                return Err(ErrorCode::Io.into());
            }
            self.offset += written;
            bytes = &bytes[written as usize..];
        }
        Ok(())
    }

    pub(super) fn set_modified(&self, time: SystemTime) -> Result<(), Cause> {
        let age = time.duration_since(SystemTime::UNIX_EPOCH).map_err(|_| ErrorCode::Invalid)?;
        let time = Datetime { seconds: age.as_secs(), nanoseconds: age.subsec_nanos() };
        Ok(self.descriptor.set_times(NewTimestamp::NoChange, NewTimestamp::Timestamp(time))?)
    }

    pub(super) fn sync(&self) -> Result<(), Cause> {
        Ok(self.descriptor.sync()?)
    }
}

pub(super) fn root() -> Result<String, Cause> {
    static ROOT: LazyLock<Option<String>> = LazyLock::new(wasip2::cli::environment::initial_cwd);
    ROOT.clone()
        .ok_or_else(|| Cause(ErrorKind::Other, "the host names no working directory".to_owned()))
}

pub(super) fn metadata(path: &str) -> Result<Metadata, Cause> {
    stat(path, PathFlags::SYMLINK_FOLLOW)
}

pub(super) fn link_metadata(path: &str) -> Result<Metadata, Cause> {
    stat(path, PathFlags::empty())
}

fn stat(path: &str, links: PathFlags) -> Result<Metadata, Cause> {
    let (directory, rest) = locate(path)?;
    let stat = directory.stat_at(links, rest)?;
    let [modified, changed] = [stat.data_modification_timestamp, stat.status_change_timestamp]
        .map(|it| SystemTime::UNIX_EPOCH.checked_add(Duration::new(it?.seconds, it?.nanoseconds)));
    Ok(Metadata { file_type: file_type(stat.type_), size: stat.size, modified, changed })
}

pub(super) fn read_link(path: &str) -> Result<String, Cause> {
    let (directory, rest) = locate(path)?;
    Ok(directory.readlink_at(rest)?)
}

pub(super) fn list(path: &str) -> Result<Vec<DirectoryEntry>, Cause> {
    let directory = File::with(path, OpenFlags::DIRECTORY, DescriptorFlags::READ)?.descriptor;
    let stream = directory.read_directory()?;
    let mut entries = Vec::new();
    while let Some(entry) = stream.read_directory_entry()? {
        let found = match entry.type_ {
            // Some file systems list names without their types.
            DescriptorType::Unknown => directory.stat_at(PathFlags::empty(), &entry.name)?.type_,
            known => known,
        };
        entries.push(DirectoryEntry { name: entry.name, file_type: file_type(found) });
    }
    Ok(entries)
}

fn file_type(found: DescriptorType) -> FileType {
    match found {
        DescriptorType::RegularFile => FileType::File,
        DescriptorType::Directory => FileType::Directory,
        DescriptorType::SymbolicLink => FileType::Link,
        _ => FileType::Special,
    }
}

pub(super) fn rename(from: &str, to: &str) -> Result<(), Cause> {
    let ((source, from), (target, to)) = (locate(from)?, locate(to)?);
    Ok(source.rename_at(from, target, to)?)
}

pub(super) fn remove_file(path: &str) -> Result<(), Cause> {
    let (directory, rest) = locate(path)?;
    Ok(directory.unlink_file_at(rest)?)
}

pub(super) fn create_directory(path: &str) -> Result<(), Cause> {
    let (directory, rest) = locate(path)?;
    Ok(directory.create_directory_at(rest)?)
}

pub(super) fn remove_directory(path: &str) -> Result<(), Cause> {
    let (directory, rest) = locate(path)?;
    Ok(directory.remove_directory_at(rest)?)
}

pub(super) fn mode(path: &str) -> Result<u32, Cause> {
    Ok(file_modes::get(path)?)
}

pub(super) fn set_mode(path: &str, mode: u32) -> Result<(), Cause> {
    Ok(file_modes::set(path, mode)?)
}

/// A preopen carries no rights, since the host judges each path, and so serves every call.
fn locate(path: &str) -> Result<(&Descriptor, &str), ErrorCode> {
    static PREOPENS: LazyLock<Vec<(Descriptor, String)>> = LazyLock::new(|| {
        let all = preopens::get_directories().into_iter();
        all.map(|(directory, name)| (directory, path::normalize("", &name))).collect()
    });
    path::deepest(&PREOPENS, path).ok_or(ErrorCode::NotPermitted)
}

impl From<ErrorCode> for Cause {
    fn from(code: ErrorCode) -> Self {
        let (kind, reason) = match code {
            ErrorCode::NotPermitted => (ErrorKind::Denied, "not permitted"),
            ErrorCode::ReadOnly => (ErrorKind::Denied, "it is read-only"),
            ErrorCode::NoEntry => (ErrorKind::NotFound, "no such file or directory"),
            ErrorCode::NotDirectory => (ErrorKind::NotFound, "a parent is not a directory"),
            ErrorCode::Exist => (ErrorKind::AlreadyExists, "it already exists"),
            ErrorCode::Access => (ErrorKind::Access, "the file system's permissions refuse it"),
            ErrorCode::IsDirectory => (ErrorKind::Other, "it is a directory"),
            ErrorCode::InsufficientSpace => (ErrorKind::Other, "the disk is full"),
            ErrorCode::NameTooLong => (ErrorKind::Other, "the name is too long"),
            ErrorCode::IllegalByteSequence => (ErrorKind::Other, "a name is not UTF-8"),
            other => (ErrorKind::Other, other.name()),
        };
        Self(kind, reason.to_owned())
    }
}

impl From<Failure> for Cause {
    fn from(failure: Failure) -> Self {
        let denied = matches!(failure, Failure::Denied(_));
        let kind = if denied { ErrorKind::Denied } else { ErrorKind::Other };
        Self(kind, crate::Error::from(failure).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use crate::fs::unless_absent;

    #[test]
    fn a_refusal_is_a_denial_and_never_an_absence() {
        let outcome = |code| {
            unless_absent::<()>(Err(Cause::from(code).during("read", "a"))).map_err(Error::from)
        };
        assert!(matches!(outcome(ErrorCode::NotPermitted), Err(Error::Denied(_))));
        assert!(matches!(outcome(ErrorCode::ReadOnly), Err(Error::Denied(_))));
        assert!(matches!(outcome(ErrorCode::Access), Err(Error::Failed(_))));
        assert_eq!(outcome(ErrorCode::NoEntry), Ok(None));
    }
}
