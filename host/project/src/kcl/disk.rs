//! The files that a KCL program may read: those under its root and its packages, by canonical path.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use gabion_kcl::{FileKind, Host, Problem};
use gabion_lang::source::MAX_SOURCE_BYTES;

use crate::disk::read_file;

pub(super) struct Disk<'a> {
    /// Canonical, like `packages`.
    root: &'a str,
    packages: &'a [PathBuf],
    printer: SyncSender<String>,
    /// The warnings, if they are kept and not printed.
    pub surprises: Option<RefCell<Vec<Problem>>>,
    read: RefCell<BTreeSet<PathBuf>>,
    listed: RefCell<BTreeSet<PathBuf>>,
}

impl<'a> Disk<'a> {
    pub(super) fn new(root: &'a str, packages: &'a [PathBuf], printer: SyncSender<String>) -> Self {
        let (surprises, read, listed) = Default::default();
        Self { root, packages, printer, surprises, read, listed }
    }

    /// The files that were read, and the directories in which a new file would join a package.
    pub(super) fn into_sources(self) -> Vec<PathBuf> {
        let (read, listed) = (self.read.into_inner(), self.listed.into_inner());
        let code = read.iter().filter(|path| path.extension().is_some_and(|it| it == "k"));
        let packages: BTreeSet<_> = code.filter_map(|path| path.parent()).collect();
        let packages = listed.into_iter().filter(|path| packages.contains(&**path));
        packages.filter(|path| path != Path::new(self.root)).chain(read.iter().cloned()).collect()
    }

    /// A path outside gets the same answer whether it exists or not.
    fn locate(&self, path: &str) -> io::Result<PathBuf> {
        let path = Path::new(self.root).join(path);
        let found = path.canonicalize();
        let nearest = match &found {
            Ok(found) => Some(found.clone()),
            Err(_) => path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok()),
        };
        let is_inside = |path: PathBuf| {
            path.starts_with(self.root) || self.packages.iter().any(|it| path.starts_with(it))
        };
        if nearest.is_some_and(is_inside) {
            return found;
        }
        let reason = format!("it is outside the project, whose root is {}", self.root);
        Err(io::Error::new(io::ErrorKind::PermissionDenied, reason))
    }
}

impl Host for Disk<'_> {
    fn resolve(&self, path: &str) -> io::Result<(String, FileKind)> {
        let path = self.locate(path)?;
        let kind = if path.is_dir() { FileKind::Directory } else { FileKind::File };
        let name = path.strip_prefix(self.root).unwrap_or(&path).to_str();
        Ok((name.ok_or_else(|| io::Error::other("its path is not UTF-8"))?.to_owned(), kind))
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let path = self.locate(path)?;
        let bytes = read_file(&path, MAX_SOURCE_BYTES)?;
        self.read.borrow_mut().insert(path);
        Ok(bytes)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<String>> {
        let directory = self.locate(directory)?;
        let entries = fs::read_dir(&directory)?;
        self.listed.borrow_mut().insert(directory);
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn root(&self) -> &str {
        self.root
    }

    fn now(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn random(&self, bytes: &mut [u8]) -> io::Result<()> {
        getrandom::fill(bytes).map_err(|error| io::Error::other(error.to_string()))
    }

    fn print(&self, text: &str) {
        // The receiver outlives the evaluation.
        _ = self.printer.send(text.to_owned());
    }

    fn warn(&self, problem: &Problem) {
        match &self.surprises {
            Some(surprises) => surprises.borrow_mut().push(problem.clone()),
            None => self.print(&format!("warning: {problem}\n")),
        }
    }
}
