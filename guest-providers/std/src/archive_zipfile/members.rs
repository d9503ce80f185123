//! From an archive's inputs to the list of its members.

use std::collections::BTreeMap;

use gabion_sdk::fs::{self, FileType};
use gabion_sdk::{Error, Result};

use super::excludes::Excludes;
use super::{ArchiveZipfile, ZipEntry};
use crate::files;
use crate::permissions::{self, Spelling};

/// As `stat` has it, so that a link's digest is never a file's.
const LINK_MODE: u32 = 0o120_777;

/// Inputs that passed every check which needs no look at the disk.
pub(super) struct Sources<'a> {
    /// The input to blame.
    field: &'static str,
    entry_mode: Option<u32>,
    selection: Selection<'a>,
}

enum Selection<'a> {
    Directory(&'a str, Excludes),
    Listed(Wanted<'a>),
}

/// By name, each member's content and its own mode.
type Wanted<'a> = BTreeMap<String, (Content<'a>, Option<u32>)>;

pub(super) enum Content<'a> {
    Text(&'a str),
    File(String),
    /// Where it leads.
    Link(String),
}

pub(super) struct Member<'a> {
    pub(super) name: String,
    pub(super) mode: u32,
    pub(super) size: u64,
    pub(super) content: Content<'a>,
}

impl ArchiveZipfile {
    pub(super) fn sources(&self) -> Result<Sources<'_>> {
        if self.entry_name.is_some() && self.source_file.is_none() {
            return Err(Error::invalid("entry-name", "it goes only with `source-file`"));
        }
        let excludes = self.excludes.as_deref().unwrap_or_default();
        if !excludes.is_empty() && self.source_dir.is_none() {
            return Err(Error::invalid("excludes", "it goes only with `source-dir`"));
        }
        let (field, selection) = match (&self.source_dir, &self.source_file, &self.entries) {
            (Some(directory), None, None) => ("source-dir", self.directory(directory, excludes)?),
            (None, Some(file), None) => ("source-file", self.single(file)?),
            (None, None, Some(entries)) => ("entries", self.listed(entries)?),
            _ => {
                let message = "set exactly one of `source-dir`, `source-file` and `entries`";
                return Err(Error::Invalid { field: None, message: message.to_owned() });
            }
        };
        let shared = Spelling::new(self.entry_mode, self.entry_permissions.as_deref());
        Ok(Sources { field, entry_mode: shared.check("", "entry-")?, selection })
    }

    fn directory<'a>(&self, directory: &'a str, excludes: &[String]) -> Result<Selection<'a>> {
        if directory.is_empty() {
            return Err(Error::invalid("source-dir", "it is empty; the project's root is '.'"));
        }
        files::check_path("source-dir", directory)?;
        let excludes = Excludes::new(excludes)?;
        let prefix = format!("{}/", fs::absolute(directory)?.trim_end_matches('/'));
        match fs::absolute(&self.path)?.strip_prefix(&prefix) {
            Some(inside) if !excludes.cover(inside) => {
                let advice = format!("write it elsewhere, or add '{inside}' to `excludes`");
                Err(Error::invalid("path", format!("the archive is inside `source-dir`; {advice}")))
            }
            _ => Ok(Selection::Directory(directory, excludes)),
        }
    }

    fn single(&self, file: &str) -> Result<Selection<'_>> {
        let content = self.file("source-file", file)?;
        let name = match &self.entry_name {
            Some(name) => member_name("entry-name", name)?,
            None => member_name("source-file", file.rsplit('/').next().unwrap_or(file))?,
        };
        Ok(Selection::Listed(Wanted::from([(name, (content, None))])))
    }

    fn listed<'a>(&'a self, entries: &'a [ZipEntry]) -> Result<Selection<'a>> {
        let mut wanted = Wanted::new();
        for (index, entry) in entries.iter().enumerate() {
            let refuse = |why| Error::invalid("entries", format!("'{}' {why}", entry.name));
            let content = match (&entry.content, &entry.source_file) {
                (Some(text), None) => Content::Text(text),
                (None, Some(file)) => self.file("entries", file)?,
                _ => return Err(refuse("needs exactly one of `content` and `source-file`")),
            };
            let own = Spelling::new(entry.mode, entry.permissions.as_deref());
            let mode = own.check(&format!("entries[{index}]."), "")?;
            if wanted.insert(member_name("entries", &entry.name)?, (content, mode)).is_some() {
                return Err(refuse("is the name of two entries"));
            }
        }
        let mut directories =
            wanted.keys().flat_map(|name| name.match_indices('/').map(|(end, _)| &name[..end]));
        if let Some(name) = directories.find(|name| wanted.contains_key(*name)) {
            return Err(Error::invalid("entries", format!("'{name}' is a file and a directory")));
        }
        if wanted.is_empty() {
            return Err(Error::invalid(
                "entries",
                "the list is empty, and an archive needs a member",
            ));
        }
        Ok(Selection::Listed(wanted))
    }

    fn file(&self, field: &str, path: &str) -> Result<Content<'_>> {
        files::check_path(field, path)?;
        if files::same(path, &self.path)? {
            return Err(Error::invalid(field, format!("'{path}' is the archive itself")));
        }
        Ok(Content::File(path.to_owned()))
    }
}

impl<'a> Sources<'a> {
    /// Refuses what [`Self::members`] would, but spares a directory's files a look at each.
    pub(super) fn check(self) -> Result<()> {
        match &self.selection {
            Selection::Directory(directory, excludes) => walk(directory, excludes).map(drop),
            Selection::Listed(_) => self.members().map(drop),
        }
    }

    /// At least one member, sorted by name.
    pub(super) fn members(self) -> Result<Vec<Member<'a>>> {
        let wanted = match self.selection {
            Selection::Directory(directory, excludes) => walk(directory, &excludes)?,
            Selection::Listed(wanted) => wanted,
        };
        let member = |(name, (content, own_mode)): (String, (Content<'a>, Option<u32>))| {
            let (size, source_mode) = match &content {
                Content::Text(text) => (text.len() as u64, permissions::DEFAULT),
                Content::Link(target) => (target.len() as u64, LINK_MODE),
                Content::File(path) => (expect(self.field, path, FileType::File)?, fs::mode(path)?),
            };
            let mode = own_mode.or(self.entry_mode).unwrap_or(source_mode);
            Ok(Member { name, mode, size, content })
        };
        wanted.into_iter().map(member).collect()
    }
}

fn walk(top: &str, excludes: &Excludes) -> Result<Wanted<'static>> {
    expect("source-dir", top, FileType::Directory)?;
    let base = top.trim_end_matches('/');
    let (mut wanted, mut pending) = (Wanted::new(), vec![String::new()]);
    while let Some(prefix) = pending.pop() {
        for entry in fs::list(&format!("{base}/{prefix}"))? {
            let name = format!("{prefix}{}", entry.name);
            if excludes.cover(&name) || files::is_temporary(&entry.name) {
                continue;
            }
            let path = format!("{base}/{name}");
            let member = match entry.file_type {
                FileType::Directory => {
                    pending.push(name + "/");
                    continue;
                }
                FileType::Link => (Content::Link(fs::read_link(&path)?), Some(LINK_MODE)),
                FileType::File => (Content::File(path), None),
                _ => expect("source-dir", &path, FileType::File)
                    .map(|_| (Content::File(path), None))?,
            };
            wanted.insert(member_name("source-dir", &name)?, member);
        }
    }
    if wanted.is_empty() {
        let message =
            format!("'{top}' holds no file that is not excluded, and an archive needs one");
        return Err(Error::invalid("source-dir", message));
    }
    Ok(wanted)
}

/// The size of what is at `path`, which must be no link.
fn expect(field: &str, path: &str, file_type: FileType) -> Result<u64> {
    let problem = match fs::link_metadata(path)? {
        Some(found) if found.file_type == file_type => return Ok(found.size),
        Some(found) => {
            format!("is {}, not {}", files::noun(found.file_type), files::noun(file_type))
        }
        None => "does not exist".to_owned(),
    };
    Err(Error::invalid(field, format!("'{path}' {problem}")))
}

/// `name` without `.` or repeated slashes, if unpacking it stays inside the directory on any system.
fn member_name(field: &str, name: &str) -> Result<String> {
    let segments: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let clean = segments.join("/");
    let problem = if name.starts_with('/') {
        "it is absolute"
    } else if segments.contains(&"..") {
        "it holds `..`"
    } else if name.contains(['\\', '\0']) {
        "it holds a backslash or a NUL character"
    } else if matches!(clean.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic()) {
        "it starts with a drive letter"
    } else if clean.is_empty() || name.ends_with('/') {
        "it does not end in a file's name"
    } else if clean.len() > usize::from(u16::MAX) {
        "it is longer than 65535 bytes"
    } else {
        return Ok(clean);
    };
    Err(Error::invalid(field, format!("'{name}' cannot name a member: {problem}")))
}
