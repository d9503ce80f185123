//! Finds the real path that a spelling leads to, even if its end does not exist.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind::NotFound};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::io::Errno;

const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;

/// The device and inode, which other spellings share: a hard link, or another case on some systems.
pub(super) type FileId = (u64, u64);

pub(super) fn file_id(metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

pub(super) struct Resolved {
    /// Absolute, with no `.` or `..`, and no link before its last component.
    pub(super) path: PathBuf,
    /// Of `path` itself, if it exists.
    pub(super) metadata: Option<Metadata>,
    /// Whether it was found not to exist, and not merely out of sight.
    pub(super) is_absent: bool,
    /// Of the directory that holds it, if that was looked at.
    pub(super) parent: Option<FileId>,
    /// Of the components of `path` that exist, apart from those that lead to the root.
    pub(super) ids: Vec<FileId>,
    /// The links that were followed.
    pub(super) links: Vec<PathBuf>,
    /// What a `..` came back from though it is no directory. The system would have stopped there.
    pub(super) dead_ends: Vec<PathBuf>,
}

/// `path` is absolute. `root` is a real path that guests cannot move, so the way to it is not examined.
/// Links in `/proc` are not followed, because they lead to whatever the host has open.
pub(super) fn resolve(root: &Path, path: &Path, follow_last: bool) -> io::Result<Resolved> {
    resolve_by(|it| fs::symlink_metadata(it), root, path.to_owned(), follow_last)
}

pub(super) fn resolve_by(
    mut look: impl FnMut(&Path) -> io::Result<Metadata>,
    root: &Path,
    mut spelling: PathBuf,
    follow_last: bool,
) -> io::Result<Resolved> {
    let (mut links, mut dead_ends) = (Vec::new(), Vec::new());
    'spelling: loop {
        if spelling.as_os_str().len() > LONGEST_PATH {
            return Err(Errno::NAMETOOLONG.into());
        }
        let bytes = spelling.as_os_str().as_bytes();
        let inside =
            bytes.strip_prefix(root.as_os_str().as_bytes()).and_then(|it| it.strip_prefix(b"/"));
        let (start, rest) = match inside {
            Some(rest) => (root, Path::new(OsStr::from_bytes(rest))),
            None => {
                spelling.strip_prefix(root).map_or((Path::new("/"), &*spelling), |it| (root, it))
            }
        };
        let (mut real, mut rest) = (PathBuf::with_capacity(bytes.len() + 1), rest.components());
        real.push(start);
        let mut seen: Vec<Option<Metadata>> = Vec::new();
        let mut is_absent = false;
        while let Some(component) = rest.next() {
            match component {
                Component::ParentDir => {
                    if seen.pop().is_some_and(|left| !left.is_some_and(|it| it.is_dir())) {
                        dead_ends.push(real.clone());
                    }
                    real.pop();
                }
                Component::Normal(name) => {
                    real.push(name);
                    let metadata = look(&real);
                    let is_link = metadata.as_ref().is_ok_and(Metadata::is_symlink);
                    let is_last = rest.clone().next().is_none();
                    is_absent = is_last && metadata.as_ref().is_err_and(|it| it.kind() == NotFound);
                    if is_link && (follow_last || !is_last) && !real.starts_with("/proc") {
                        if links.len() == MOST_LINKS {
                            return Err(Errno::LOOP.into());
                        }
                        let target = fs::read_link(&real)?;
                        links.push(real.clone());
                        real.pop();
                        spelling = real.join(target).join(rest);
                        continue 'spelling;
                    }
                    seen.push(metadata.ok());
                }
                Component::RootDir | Component::CurDir | Component::Prefix(_) => {}
            }
        }
        let ids = seen.iter().flatten().map(file_id).collect();
        let metadata = seen.pop().unwrap_or_else(|| look(&real).ok());
        let parent = seen.pop().flatten().filter(Metadata::is_dir).as_ref().map(file_id);
        return Ok(Resolved { path: real, metadata, is_absent, parent, ids, links, dead_ends });
    }
}

/// Whether a spelling can only name a directory. [`Path`] drops such an ending.
pub(super) fn names_directory(path: &str) -> bool {
    path.ends_with('/') || path.ends_with("/.")
}

/// A link that is `path` or lies beneath it, if there is one.
pub(super) fn first_link(path: &Path, metadata: &Metadata) -> io::Result<Option<PathBuf>> {
    if !metadata.is_dir() {
        return Ok(metadata.is_symlink().then(|| path.to_owned()));
    }
    let mut pending = vec![path.to_owned()];
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            match entry.file_type()? {
                kind if kind.is_symlink() => return Ok(Some(entry.path())),
                kind if kind.is_dir() => pending.push(entry.path()),
                _ => {}
            }
        }
    }
    Ok(None)
}
