//! Writes and removes files so that a kill leaves the old file or the new one, never a part.

use gabion_sdk::fs::{self, ErrorKind, File, FileType, Metadata};
use gabion_sdk::{Error, Result};
use sha2::{Digest, Sha256};

const DIRECTORY_MODE: u32 = 0o755;
pub(crate) const OWNER_MAY_READ: u32 = 0o400;
/// Read as decimal, these are modes that nobody wants.
const READ_ONLY_IN_OCTAL: [i64; 3] = [400, 440, 444];
const TEMPORARY_PREFIX: &str = ".gabion-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// The file that a resource's `path` input names.
pub(crate) struct Target<'a> {
    path: &'a str,
    directory: &'a str,
    name: &'a str,
}

impl<'a> Target<'a> {
    pub(crate) fn new(path: &'a str) -> Result<Self> {
        let (directory, name) = split(path);
        if path.contains('\0') {
            return Err(Error::invalid("path", "a path cannot hold a NUL character"));
        }
        if matches!(name, "" | "." | "..") {
            return Err(Error::invalid("path", format!("'{path}' must end in a file's name")));
        }
        Ok(Self { path, directory, name })
    }

    /// The file that is there, if any. Anything else at the path is an error.
    pub(crate) fn inspect(&self) -> Result<Option<Metadata>> {
        let found = fs::metadata(self.path)?;
        let obstacle = match found.map(|found| found.file_type) {
            None | Some(FileType::File) => return Ok(found),
            Some(other) => noun(other),
        };
        let advice = "move it away, or choose another path";
        Err(Error::invalid("path", format!("'{}' is {obstacle}, not a file; {advice}", self.path)))
    }

    pub(crate) fn write(&self, content: &[u8], mode: u32, create_directory: bool) -> Result<()> {
        self.write_with(mode, create_directory, |file| Ok(file.write(content)?))
    }

    pub(crate) fn write_with<T>(
        &self,
        mode: u32,
        create_directory: bool,
        fill: impl FnOnce(&mut File) -> Result<T>,
    ) -> Result<T> {
        let (is_new, temporary) = (self.inspect()?.is_none(), self.temporary());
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
            let filled = fill(&mut file)?;
            file.sync()?;
            fs::rename(&temporary, self.path)?;
            Ok(filled)
        });
        if result.is_err() {
            // The first error is the one to report, and the next attempt tidies up again.
            let _ = fs::remove_file(&temporary);
        }
        result.inspect(|_| sync_directory(self.directory))
    }

    pub(crate) fn remove(&self) -> Result<()> {
        self.inspect()?;
        // In this order, a kill between the two leaves the file, so the delete is planned again.
        fs::remove_file(&self.temporary())?;
        if fs::remove_file(self.path)? {
            sync_directory(self.directory);
        }
        Ok(())
    }

    /// A sibling whose name depends only on the file's, so that the next attempt finds what a kill
    /// left. A digest keeps it short beside a name of the greatest length.
    pub(crate) fn temporary(&self) -> String {
        let digest = hex::encode(&Sha256::digest(self.name)[..16]);
        let directory = self.directory.trim_end_matches('/');
        format!("{directory}/{TEMPORARY_PREFIX}{digest}{TEMPORARY_SUFFIX}")
    }
}

fn sync_directory(directory: &str) {
    // Some file systems cannot sync a directory, and the change itself has been made.
    let _ = fs::sync_directory(directory);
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

pub(crate) fn permissions(field: &str, mode: i64) -> Result<u32> {
    if READ_ONLY_IN_OCTAL.contains(&mode) {
        let advice = "write the mode in decimal: 256 for 0400, 288 for 0440, 292 for 0444";
        return Err(Error::invalid(field, format!("{mode} would let the group write; {advice}")));
    }
    u32::try_from(mode).ok().filter(|mode| *mode <= 0o777).ok_or_else(|| {
        let advice = "write the mode in decimal: 420 for 0644, 384 for 0600, 493 for 0755";
        Error::invalid(field, format!("{mode} is not between 0 and 511; {advice}"))
    })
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
        let advice = "set `create-directory: true` to make it";
        let message = format!("the directory '{directory}' does not exist; {advice}");
        return Err(Error::invalid("path", message));
    }
    for directory in missing.into_iter().rev() {
        match fs::create_directory(directory) {
            Ok(()) => {
                fs::set_mode(directory, DIRECTORY_MODE)?;
                sync_directory(split(directory).0);
            }
            // Another step of the same run got there first.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
