//! Writes and removes files so that a kill leaves the old file or the new one, never a part.

use gabion_sdk::fs::{self, ErrorKind, File, FileType, Metadata};
use gabion_sdk::{Error, Result};
use sha2::{Digest, Sha256};

const DIRECTORY_MODE: u32 = 0o755;
pub(crate) const OWNER_MAY_READ: u32 = 0o400;
/// No common file system allows more.
const LONGEST_NAME: usize = 255;
const TEMPORARY_PREFIX: &str = ".gabion-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// The file that a resource's `path` input names.
pub(crate) struct Target<'a> {
    path: &'a str,
    directory: &'a str,
    name: &'a str,
}

pub(crate) enum Occupant {
    Nothing,
    File { sha256: String },
    Unreadable { size: u64, mode: u32 },
    Link,
}

impl<'a> Target<'a> {
    pub(crate) fn new(path: &'a str) -> Result<Self> {
        let (directory, name) = split(path);
        check_path("path", path)?;
        if matches!(name, "" | "." | "..") {
            return Err(Error::invalid("path", format!("'{path}' must end in a file's name")));
        }
        Ok(Self { path, directory, name })
    }

    /// The file that is there, if any. Anything else at the path is an error, but for empty
    /// directories, which deleted files leave behind.
    pub(crate) fn inspect(&self) -> Result<Option<Metadata>> {
        let found = fs::metadata(self.path)?;
        let obstacle = match found.map(|found| found.file_type) {
            None | Some(FileType::File) => return Ok(found),
            Some(FileType::Directory) if !self.empty_tree().is_empty() => return Ok(None),
            Some(other) => noun(other),
        };
        let advice = "move it away, or choose another path";
        Err(Error::invalid("path", format!("'{}' is {obstacle}, not a file; {advice}", self.path)))
    }

    /// The directory at the path and those beneath it, parents first. None if they hold anything else.
    fn empty_tree(&self) -> Vec<String> {
        let is_directory = |file_type| file_type == FileType::Directory;
        let top =
            fs::link_metadata(self.path).ok().flatten().filter(|it| is_directory(it.file_type));
        let (mut tree, mut pending) =
            (Vec::new(), Vec::from_iter(top.map(|_| self.path.to_owned())));
        while let Some(directory) = pending.pop() {
            match fs::list(&directory) {
                Ok(entries) if entries.iter().all(|it| is_directory(it.file_type)) => {
                    pending.extend(entries.iter().map(|it| format!("{directory}/{}", it.name)));
                }
                _ => return Vec::new(),
            }
            tree.push(directory);
        }
        tree
    }

    /// What a create would write over.
    pub(crate) fn occupant(&self) -> Result<Occupant> {
        let Some(found) = fs::link_metadata(self.path).map_err(untouched)? else {
            return Ok(Occupant::Nothing);
        };
        if found.file_type == FileType::Link {
            return Ok(Occupant::Link);
        }
        if self.inspect().map_err(untouched)?.is_none() {
            return Ok(Occupant::Nothing);
        }
        match Fingerprint::of_file(self.path) {
            Ok(file) => Ok(Occupant::File { sha256: hex::encode(file.digest()) }),
            Err(error) if error.kind() == ErrorKind::Access => {
                Ok(Occupant::Unreadable { size: found.size, mode: fs::mode(self.path)? })
            }
            Err(error) => Err(untouched(error)),
        }
    }

    /// Refuses to lose anything but a file with the content that would be written, whose digest `is_own` knows.
    pub(crate) fn check_vacancy(&self, is_own: impl FnOnce(&str) -> Result<bool>) -> Result<()> {
        let fault = match self.occupant()? {
            Occupant::Nothing => return Ok(()),
            Occupant::File { sha256 } => match is_own(&sha256)? {
                true => return Ok(()),
                false => "with other content",
            },
            Occupant::Unreadable { .. } => "and cannot be read",
            Occupant::Link => "as a symbolic link",
        };
        let advice = "add `@adopt: true` to take it over, move it away, or set `overwrite: true` to replace it";
        Err(Error::invalid("path", format!("'{}' exists already, {fault}; {advice}", self.path)))
    }

    /// Lets a replacement fail before it deletes the old file.
    pub(crate) fn check_directory(&self, create_directory: Option<bool>) -> Result<()> {
        match create_directory != Some(true) && matches!(fs::metadata(self.directory), Ok(None)) {
            true => Err(missing_directory("create-directory", self.directory)),
            false => Ok(()),
        }
    }

    /// `fill` gets the temporary file and its path.
    /// `approve` has the last word before the file takes its place. A new file is not synced if it
    /// `may_tear`, that is, if its kind knows what a power cut leaves of it. An old one is never harmed.
    pub(crate) fn write<T>(
        &self,
        mode: u32,
        create_directory: bool,
        fill: impl FnOnce(&mut File, &str) -> Result<T>,
        may_tear: impl FnOnce(&T) -> bool,
        approve: impl FnOnce(&T) -> Result<()>,
    ) -> Result<T> {
        let (is_new, temporary) = (self.inspect().map_err(untouched)?.is_none(), self.temporary());
        // Nearly always the directory is there, and nothing is in the way.
        let mut file = File::create_new(&temporary).or_else(|_| {
            if is_new {
                ensure_directory(self.directory, create_directory)?;
            }
            fs::remove_file(&temporary)?;
            Ok::<_, Error>(File::create_new(&temporary)?)
        })?;
        // The mode is set first, so that a secret is never on disk under a wider one.
        let result = fs::set_mode(&temporary, mode).map_err(Error::from).and_then(|()| {
            let filled = fill(&mut file, &temporary)?;
            if !(is_new && may_tear(&filled)) {
                file.sync()?;
            }
            approve(&filled)?;
            // Nearly always no directory is in the way.
            fs::rename(&temporary, self.path).or_else(|_| {
                self.empty_tree().iter().rev().try_for_each(|it| fs::remove_directory(it))?;
                fs::rename(&temporary, self.path)
            })?;
            Ok(filled)
        });
        if result.is_err() {
            // The first error is the one to report, and the next attempt tidies up again.
            let _ = fs::remove_file(&temporary);
        }
        result
    }

    pub(crate) fn remove(&self) -> Result<()> {
        let is_directory = self.inspect()?.is_none() && !self.empty_tree().is_empty();
        // In this order, a kill between the two leaves the file, so the delete is planned again.
        self.remove_remains()?;
        if !is_directory {
            fs::remove_file(self.path)?;
        }
        Ok(())
    }

    /// Removes what a write that was cut off has left, and not the file.
    pub(crate) fn remove_remains(&self) -> Result<()> {
        Ok(fs::remove_file(&self.temporary()).map(drop)?)
    }

    /// A sibling whose name depends only on the file's, so that the next attempt finds what a kill
    /// left. A digest keeps it short beside a name of the greatest length.
    pub(crate) fn temporary(&self) -> String {
        let digest = hex::encode(&Sha256::digest(self.name)[..16]);
        let directory = self.directory.trim_end_matches('/');
        [directory, "/", TEMPORARY_PREFIX, &digest, TEMPORARY_SUFFIX].concat()
    }
}

/// Whether a file of this name is one that a step is writing, or that a kill left.
pub(crate) fn is_temporary(name: &str) -> bool {
    let digest =
        name.strip_prefix(TEMPORARY_PREFIX).and_then(|it| it.strip_suffix(TEMPORARY_SUFFIX));
    digest.is_some_and(|it| it.len() == 32 && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The SHA-256 and the length of what was added.
#[derive(Default)]
pub(crate) struct Fingerprint {
    hasher: Sha256,
    size: u64,
}

impl Fingerprint {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let mut fingerprint = Self::default();
        fingerprint.add(bytes);
        fingerprint
    }

    pub(crate) fn of_file(path: &str) -> Result<Self, fs::Error> {
        let mut fingerprint = Self::default();
        fs::read_chunks(path, |chunk| fingerprint.add(chunk))?;
        Ok(fingerprint)
    }

    pub(crate) fn add(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn digest(self) -> [u8; 32] {
        self.hasher.finalize().into()
    }
}

/// Whether two spellings are one path. Links are not followed.
pub(crate) fn same(one: &str, other: &str) -> Result<bool> {
    Ok(fs::absolute(one)? == fs::absolute(other)?)
}

pub(crate) fn check_path(field: &str, path: &str) -> Result<()> {
    let fault = if path.is_empty() {
        "the path is empty".to_owned()
    } else if path.contains('\0') {
        "a path cannot hold a NUL character".to_owned()
    } else if path.len() > LONGEST_NAME
        && path.split('/').any(|name| name.chars().count() > LONGEST_NAME)
    {
        format!("a name in the path is longer than {LONGEST_NAME} characters")
    } else {
        return Ok(());
    };
    Err(Error::invalid(field, fault))
}

/// For a failure before any change. The host would otherwise have to look for the file, which would fail
/// in the same way, in every later plan.
fn untouched(error: impl Into<Error>) -> Error {
    match error.into() {
        Error::Failed(message) => Error::invalid("path", message),
        other => other,
    }
}

pub(crate) fn noun(file_type: FileType) -> &'static str {
    match file_type {
        FileType::File => "a file",
        FileType::Directory => "a directory",
        FileType::Link => "a symbolic link",
        _ => "a device, a pipe or a socket",
    }
}

fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => (".", path),
    }
}

/// Looks upwards from the directory, since its ancestors may lie outside the grant.
fn missing_directory(field: &str, directory: &str) -> Error {
    let advice = "set `create-directory: true` to make it";
    Error::invalid(field, format!("the directory '{directory}' does not exist; {advice}"))
}

fn ensure_directory(directory: &str, create: bool) -> Result<()> {
    let absolute = fs::absolute(directory)?;
    let mut missing = Vec::new();
    let mut ancestor = absolute.as_str();
    while ancestor != "/" {
        match fs::metadata(ancestor)?.map(|found| found.file_type) {
            Some(FileType::Directory) => break,
            Some(_) => {
                let message = format!("'{ancestor}' is not a directory, so it cannot hold a file");
                return Err(Error::invalid("path", message));
            }
            None => missing.push(ancestor),
        }
        ancestor = split(ancestor).0;
    }
    if !create && !missing.is_empty() {
        return Err(missing_directory("path", directory));
    }
    for directory in missing.into_iter().rev() {
        match fs::create_directory(directory) {
            Ok(()) => fs::set_mode(directory, DIRECTORY_MODE)?,
            // Another step of the same run got there first.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
