//! A factory whose files are not on disk, and how an executable carries one.
//!
//! After the program's own bytes come the contents of the files, a manifest in JSON, and a trailer: the
//! lengths of those two as 8 big-endian bytes each, their SHA-256, and [`MAGIC`]. Only the program that
//! carries a bundle ever reads it, so the format needs no version.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::rc::Rc;

use gabion_driver::host::Files;
use gabion_lang::Digest;
use gabion_lang::program::FileInfo;
use serde::{Deserialize, Serialize};

use crate::disk::write_atomically;

const MAGIC: &[u8; 16] = b"\0gabion-factory\n";
const TRAILER_LENGTH: usize = 8 + 8 + 32 + MAGIC.len();

/// All that loading a factory asked of the file system, with the answers.
#[derive(Default, Serialize, Deserialize)]
pub struct Bundle {
    pub version: String,
    pub library_path: Option<String>,
    /// By path from the root: where the file starts in `contents`, and where it ends.
    files: BTreeMap<String, (usize, usize)>,
    pub infos: BTreeMap<String, FileInfo>,
    listings: BTreeMap<String, Vec<String>>,
    #[serde(skip)]
    contents: Vec<u8>,
    /// In an archive, paths start at its top, and this is the root's.
    #[serde(skip)]
    root: Option<String>,
}

impl Bundle {
    /// Makes an unpacked archive the sources of the factory in its directory `root`.
    #[must_use]
    pub fn rooted_at(self, root: &str) -> Self {
        Self { root: Some(root.to_owned()), ..self }
    }

    fn key<'a>(&self, path: &'a str) -> Option<Cow<'a, str>> {
        match &self.root {
            Some(root) => crate::paths::within(root, path).map(Cow::Owned),
            None => Some(Cow::Borrowed(path)),
        }
    }

    pub fn file(&self, path: &str) -> Option<&[u8]> {
        self.files.get(&*self.key(path)?).and_then(|&(start, end)| self.contents.get(start..end))
    }

    pub fn add_file(&mut self, path: &str, bytes: &[u8]) {
        self.files.entry(path.to_owned()).or_insert_with(|| {
            self.contents.extend(bytes);
            (self.contents.len() - bytes.len(), self.contents.len())
        });
    }

    /// The order is fixed, so that the same sources give the same executable.
    pub fn add_listing(&mut self, directory: &str, names: &[OsString]) {
        let mut names = Vec::from_iter(names.iter().map(|it| it.to_string_lossy().into_owned()));
        names.sort();
        self.listings.insert(directory.to_owned(), names);
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// `None` if the program carries no factory.
    pub fn of_executable(path: &Path) -> io::Result<Option<Self>> {
        let damaged = || io::Error::other("the factory inside it is damaged");
        let mut file = File::open(path)?;
        let mut trailer = [0; TRAILER_LENGTH];
        let end = file.seek(SeekFrom::End(-(TRAILER_LENGTH as i64)))?;
        file.read_exact(&mut trailer)?;
        if !trailer.ends_with(MAGIC) {
            return Ok(None);
        }
        let length = |at: usize| {
            trailer[at..at + 8].iter().fold(0, |sum: u64, byte| sum << 8 | u64::from(*byte))
        };
        let start = end
            .checked_sub(length(0))
            .and_then(|it| it.checked_sub(length(8)))
            .ok_or_else(damaged)?;
        file.seek(SeekFrom::Start(start))?;
        let (mut contents, mut manifest) = (Vec::new(), Vec::new());
        (&file).take(length(0)).read_to_end(&mut contents)?;
        (&file).take(length(8)).read_to_end(&mut manifest)?;
        if Digest::of_parts([&contents, &manifest]).0 != trailer[16..48] {
            return Err(damaged());
        }
        Ok(Some(Self { contents, ..serde_json::from_slice(&manifest).map_err(|_| damaged())? }))
    }

    /// Writes a copy of `runtime` that carries this factory. It appears whole or not at all.
    pub fn write_executable(&self, runtime: &Path, output: &Path) -> io::Result<()> {
        let manifest = serde_json::to_vec(self)?;
        let parts = [&self.contents, &manifest];
        let lengths = parts.map(|part| (part.len() as u64).to_be_bytes());
        let digest = Digest::of_parts(parts).0;
        write_atomically(output, 0o777, |file| {
            io::copy(&mut File::open(runtime)?, file)?;
            [&self.contents[..], &manifest, lengths.as_flattened(), &digest, MAGIC]
                .into_iter()
                .try_for_each(|part| file.write_all(part))
        })
    }
}

impl Files for Bundle {
    fn read(&self, path: &str, _limit: usize) -> Result<Vec<u8>, String> {
        Ok(self.file(path).ok_or("it is not in the bundle")?.to_vec())
    }

    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String> {
        Ok(self.key(path).and_then(|key| self.infos.get(&*key).copied()))
    }

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String> {
        let found = self.key(directory).and_then(|key| self.listings.get(&*key));
        Ok(found.ok_or("it is no part of this factory")?.iter().map(OsString::from).collect())
    }
}

/// Takes a copy of whatever is read from `files`.
pub(crate) struct Recorder {
    pub files: Rc<dyn Files>,
    pub bundle: RefCell<Bundle>,
}

impl Files for Recorder {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        self.files.read(path, limit).inspect(|bytes| self.bundle.borrow_mut().add_file(path, bytes))
    }

    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String> {
        let found = self.files.inspect(path)?;
        self.bundle.borrow_mut().infos.extend(found.map(|info| (path.to_owned(), info)));
        Ok(found)
    }

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String> {
        self.files
            .list(directory)
            .inspect(|names| self.bundle.borrow_mut().add_listing(directory, names))
    }
}
