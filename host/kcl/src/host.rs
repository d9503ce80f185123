//! All that an evaluation knows of the world.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use itertools::Itertools;
use relative_path::RelativePath;

use crate::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
}

/// Paths have `/` between their parts. They start at the project's root, which is the empty path,
/// unless they are absolute. The host decides what may be read: it answers
/// [`io::ErrorKind::PermissionDenied`] for the rest.
pub trait Host {
    /// The one path of what `path` names, with `.`, `..` and links resolved.
    fn resolve(&self, path: &str) -> io::Result<(String, FileKind)>;

    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The names in a directory, in any order.
    fn list(&self, directory: &str) -> io::Result<Vec<String>>;

    /// The absolute path of the root.
    fn root(&self) -> &str;

    /// The time since 1970 began in UTC.
    fn now(&self) -> Duration;

    fn random(&self, bytes: &mut [u8]) -> io::Result<()>;

    /// Takes what `print` writes.
    fn print(&self, text: &str);

    fn warn(&self, problem: &Problem) {
        self.print(&format!("warning: {problem}\n"));
    }
}

/// Files in a map, under the root `/`.
#[derive(Debug, Default)]
pub struct MemoryHost {
    /// By paths from the root, without `.` or `..`.
    pub files: BTreeMap<String, Vec<u8>>,
    pub now: Duration,
    pub printed: RefCell<String>,
    pub warnings: RefCell<Vec<Problem>>,
}

impl MemoryHost {
    fn under<'a>(&'a self, directory: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        self.files.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl Host for MemoryHost {
    fn resolve(&self, path: &str) -> io::Result<(String, FileKind)> {
        let path = RelativePath::new(path).normalize();
        if path.starts_with("..") {
            let kind = io::ErrorKind::PermissionDenied;
            return Err(io::Error::new(kind, "it is outside the project"));
        }
        let path = path.into_string();
        if self.files.contains_key(&path) {
            Ok((path, FileKind::File))
        } else if path.is_empty() || self.under(&path).next().is_some() {
            Ok((path, FileKind::Directory))
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let (path, _) = self.resolve(path)?;
        self.files.get(&path).cloned().ok_or_else(|| io::ErrorKind::IsADirectory.into())
    }

    fn list(&self, directory: &str) -> io::Result<Vec<String>> {
        let (directory, FileKind::Directory) = self.resolve(directory)? else {
            return Err(io::ErrorKind::NotADirectory.into());
        };
        let names = self.under(&directory).filter_map(|rest| rest.split('/').next());
        Ok(names.sorted().dedup().map(str::to_owned).collect())
    }

    fn root(&self) -> &str {
        "/"
    }

    fn now(&self) -> Duration {
        self.now
    }

    fn random(&self, _: &mut [u8]) -> io::Result<()> {
        Err(io::Error::other("this host has no source of randomness"))
    }

    fn print(&self, text: &str) {
        self.printed.borrow_mut().push_str(text);
    }

    fn warn(&self, problem: &Problem) {
        self.warnings.borrow_mut().push(problem.clone());
    }
}
