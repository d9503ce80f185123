//! Files and directories that are captured with a factory's sources.
//!
//! An asset is read once, when the program is loaded. Everything later works from those bytes.

mod archive;
mod reference;

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use strum::IntoEnumIterator;

use self::reference::Attribute;
use crate::diagnostic::Diagnostic;
use crate::value::{Map, Value};
use crate::{Digest, Name};

pub use crate::value::lent::{MOUNT, split_lent_path};
pub(crate) use reference::Selection;

/// The assets of one body, by the names that it gives them.
pub type Assets = BTreeMap<Name, Arc<Asset>>;

/// A captured file or directory.
#[derive(derive_more::Debug)]
#[debug("Asset({source:?}, {digest})")]
pub struct Asset {
    source: String,
    digest: String,
    /// By their paths in the asset, which is itself the empty path.
    entries: BTreeMap<String, Entry>,
}

/// A file or directory in an asset.
pub struct Entry {
    /// `None` for a directory.
    bytes: Option<Arc<[u8]>>,
    mode: u32,
    archive: OnceLock<Option<Arc<[u8]>>>,
    content_sha256: OnceLock<Name>,
}

impl Entry {
    pub(crate) fn new(bytes: Option<Arc<[u8]>>, found_mode: u32) -> Entry {
        let mode = if bytes.is_none() || found_mode & 0o111 != 0 { 0o755 } else { 0o644 };
        Entry { bytes, mode, archive: OnceLock::new(), content_sha256: OnceLock::new() }
    }

    /// A file's content, or `None` for a directory.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }

    /// Either 0o755 or 0o644, so that a checkout's umask changes nothing.
    pub fn mode(&self) -> u32 {
        self.mode
    }
}

impl Asset {
    pub(crate) fn new(source: String, entries: BTreeMap<String, Entry>) -> Asset {
        let mut asset = Asset { source, digest: String::new(), entries };
        let entries = asset.entries().flat_map(|(path, entry)| {
            let kind = match entry.bytes {
                None => "directory",
                Some(_) if entry.mode == 0o755 => "program",
                Some(_) => "file",
            };
            [path.as_bytes(), kind.as_bytes(), entry.bytes().unwrap_or_default()]
        });
        let parts = [asset.file_name().as_bytes()].into_iter().chain(entries);
        asset.digest = Digest::of_parts(parts).to_string();
        asset
    }

    /// Where it was captured, from the root.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The last part of its source. Its path keeps that, because programs look at extensions.
    pub fn file_name(&self) -> &str {
        let last = self.source.rsplit('/').next();
        last.filter(|name| !matches!(*name, "" | "..")).unwrap_or("root")
    }

    /// SHA-256, in hex, over the file name and then each entry's path, kind (`directory`, `program`
    /// or `file`) and bytes, all preceded by their length as a big-endian 64-bit number.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// Sorted by path, so a directory comes before what it holds. The first is the asset itself.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries.iter().map(|(path, entry)| (path.as_str(), entry))
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// The path by which a provider reaches an entry.
    pub fn lent_path(&self, entry: &str) -> String {
        let slash = if entry.is_empty() { "" } else { "/" };
        format!("{MOUNT}/{}/{}{slash}{entry}", self.digest, self.file_name())
    }

    /// What a reference gives. Without an attribute, that is an object of all four.
    pub(crate) fn value(&self, selection: &Selection<'_>) -> Result<Value, Diagnostic> {
        let path = selection.path();
        let entry = self.entry(path).ok_or_else(|| self.no_such_entry(path))?;
        let read = |attribute| {
            Ok(match attribute {
                Attribute::Path => Value::asset_path(self.lent_path(path)),
                Attribute::Content => Value::bytes(self.content(path, entry)?),
                Attribute::ContentSha256 => {
                    let content = self.content(path, entry)?;
                    let hash = || Digest::of(content).to_string().into();
                    entry.content_sha256.get_or_init(hash).clone().into()
                }
                Attribute::Mode => format!("{:04o}", entry.mode).into(),
            })
        };
        match selection.attribute {
            Some(attribute) => read(attribute),
            None => Attribute::iter()
                .map(|attribute| Ok((attribute.to_string().into(), read(attribute)?)))
                .collect::<Result<Map, _>>()
                .map(Value::from),
        }
    }

    fn content(&self, path: &str, entry: &Entry) -> Result<Arc<[u8]>, Diagnostic> {
        let zip = || archive::zip(self.beneath(path)).map(Arc::from);
        let content = entry.bytes.clone().or_else(|| entry.archive.get_or_init(zip).clone());
        content.ok_or_else(|| {
            Diagnostic::error("gabion.asset.limit", "this directory is too large for a ZIP value")
                .with_hint("a value holds at most 256 MiB; pass the asset's `path` instead")
        })
    }

    /// Everything under a directory, named from there.
    fn beneath(&self, directory: &str) -> impl Iterator<Item = (&str, &Entry)> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        let after = self.entries.range((Bound::Excluded(prefix.clone()), Bound::Unbounded));
        after.map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
    }

    fn no_such_entry(&self, path: &str) -> Diagnostic {
        let (source, path) = (self.source.escape_debug(), path.escape_debug());
        Diagnostic::error("gabion.asset.entry", format!("'./{source}' has no entry '{path}'"))
    }
}
