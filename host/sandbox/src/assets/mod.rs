//! Lends captured assets to guests, and to the programs that they run.
//!
//! An asset is written out when it is first used, to a directory that belongs to this run alone.

mod scratch;

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gabion_contract::grants::Grant;
use gabion_lang::assets::{Asset, MOUNT, split_lent_path};

use self::scratch::Scratch;

pub(crate) use self::scratch::places;

/// The assets of one run. Dropping it removes what was written.
#[derive(Default)]
pub(crate) struct Shelf {
    assets: Vec<Arc<Asset>>,
    /// Where the scratch directory may be made, best first.
    places: Vec<PathBuf>,
    scratch: Option<Scratch>,
    /// The directories that stand for `MOUNT/DIGEST`.
    copies: HashMap<(String, Borrower), PathBuf>,
}

/// Nothing stops a program from writing to its copy, so guests have another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Borrower {
    Guest,
    Program,
}

impl Shelf {
    pub(crate) fn new(places: Vec<PathBuf>) -> Self {
        Self { places, ..Self::default() }
    }

    pub(crate) fn add(&mut self, assets: &[Arc<Asset>]) {
        self.assets.extend_from_slice(assets);
    }

    /// The real place of a path under [`MOUNT`] that has no `.` or `..`.
    pub(crate) fn for_guest(&mut self, path: &str) -> io::Result<PathBuf> {
        let (digest, rest) = split_lent_path(path).ok_or(rustix::io::Errno::NOENT)?;
        let asset = self.assets.iter().find(|asset| asset.digest() == digest).cloned();
        Ok(self.copy(&*asset.ok_or(rustix::io::Errno::NOENT)?, Borrower::Guest)?.join(rest))
    }

    /// `text` with the real place of each asset that it mentions, as `--file=PATH` does.
    pub(crate) fn for_program(&mut self, text: &str) -> io::Result<String> {
        let mut text = text.to_owned();
        if text.contains(MOUNT) {
            for asset in self.assets.clone() {
                let lent = format!("{MOUNT}/{}", asset.digest());
                if text.contains(&lent) {
                    let real = self.copy(&asset, Borrower::Program)?;
                    let real = real.to_str().ok_or(io::ErrorKind::InvalidFilename)?;
                    text = text.replace(&lent, real);
                }
            }
        }
        Ok(text)
    }

    /// Where the entry that `path` names was captured, from the root. Equal assets share a path.
    pub(crate) fn sources(&self, path: &str) -> Vec<String> {
        let source = |asset: &Arc<Asset>| {
            let (_, rest) =
                split_lent_path(path).filter(|(digest, _)| *digest == asset.digest())?;
            let (name, entry) = rest.split_once('/').unwrap_or((rest, ""));
            asset.entry(entry).filter(|_| name == asset.file_name())?;
            Some(format!("{}/{entry}", asset.source()).trim_matches('/').to_owned())
        };
        self.assets.iter().filter_map(source).collect()
    }

    /// `argv` as a grant names it. A digest changes with every edit, so assets go by their sources.
    pub(crate) fn spelling(&self, argv: &[String], grant: &Grant) -> Vec<String> {
        let spell = |(position, word): (usize, &String)| {
            let sources = self.sources(word);
            let dotted = sources.iter().map(|source| format!("./{source}"));
            // A program without a slash is one on the PATH.
            let plain = sources.iter().filter(|source| position > 0 || source.contains('/'));
            let spellings: Vec<String> = dotted.chain(plain.cloned()).collect();
            let granted = grant.exec.iter().chain(&grant.exec_freely);
            let mut granted = granted.filter_map(|prefix| prefix.get(position));
            let named = granted.find(|granted| spellings.contains(granted));
            named.or(spellings.first()).unwrap_or(word).clone()
        };
        argv.iter().enumerate().map(spell).collect()
    }

    fn copy(&mut self, asset: &Asset, borrower: Borrower) -> io::Result<PathBuf> {
        let key = (asset.digest().to_owned(), borrower);
        let usable = |copy: &&PathBuf| borrower == Borrower::Guest || is_intact(asset, copy);
        if let Some(copy) = self.copies.get(&key).filter(usable) {
            return Ok(copy.clone());
        }
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => Scratch::in_first_of(&self.places)?,
        };
        // A changed copy stays, since the program that changed it may still be running.
        let copy = self.scratch.insert(scratch).next_directory().join(asset.digest());
        write(asset, &copy)?;
        self.copies.insert(key, copy.clone());
        Ok(copy)
    }
}

fn place(asset: &Asset, copy: &Path, entry: &str) -> PathBuf {
    let top = copy.join(asset.file_name());
    if entry.is_empty() { top } else { top.join(entry) }
}

fn write(asset: &Asset, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    for (path, entry) in asset.entries() {
        let path = place(asset, copy, path);
        match entry.bytes() {
            Some(bytes) => fs::write(&path, bytes)?,
            None => fs::create_dir(&path)?,
        }
        fs::set_permissions(&path, Permissions::from_mode(entry.mode()))?;
    }
    Ok(())
}

/// Whether the copy holds what was captured, and nothing else.
fn is_intact(asset: &Asset, copy: &Path) -> bool {
    let mut listed = 1;
    let all_match = asset.entries().all(|(path, entry)| {
        let path = place(asset, copy, path);
        let Ok(found) = fs::symlink_metadata(&path) else { return false };
        found.permissions().mode() & 0o7777 == entry.mode()
            && match entry.bytes() {
                Some(bytes) => {
                    found.is_file()
                        && found.len() == bytes.len() as u64
                        && fs::read(&path).is_ok_and(|now| now == bytes)
                }
                None => fs::read_dir(&path).map(|names| listed += names.count()).is_ok(),
            }
    });
    all_match && listed == asset.entries().count()
}
