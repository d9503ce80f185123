//! A bundle as the tar archive that a server takes. It is never unpacked to a disk.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use gabion_contract::grants::memory_text;
use gabion_lang::program::{FileInfo, FileKind};
use gabion_project::{Bundle, paths};
use tar::{Archive, Builder, EntryType, Header};

use crate::protocol::Fault;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const MOST_ENTRIES: usize = 100_000;
/// Of all paths together, with the directories that they imply, which take no room in the archive.
const MOST_PATH_BYTES: usize = 8 << 20;
const LONGEST_PATH: usize = 1024;
const DIRECTORY: FileInfo = FileInfo { kind: FileKind::Directory, mode: 0o755 };

pub(crate) enum ArchiveError {
    TooLarge(String),
    Unfit(String),
}

impl From<io::Error> for ArchiveError {
    fn from(error: io::Error) -> Self {
        Self::Unfit(format!("it is not a whole tar archive: {error}"))
    }
}

impl From<ArchiveError> for Fault {
    fn from(error: ArchiveError) -> Self {
        let (code, reason) = match error {
            ArchiveError::TooLarge(reason) => ("gabion.server.too-large", reason),
            ArchiveError::Unfit(reason) => ("gabion.server.bad-bundle", reason),
        };
        Self::new(code, format!("the bundle is refused: {reason}"))
    }
}

/// `limit` bounds the archive once it is decompressed.
pub(crate) fn unpack(bytes: &[u8], limit: u64) -> Result<Bundle, ArchiveError> {
    let plain: Box<dyn Read> = match bytes.starts_with(&GZIP_MAGIC) {
        true => Box::new(MultiGzDecoder::new(bytes)),
        false => Box::new(bytes),
    };
    let mut bounded = plain.take(limit.saturating_add(1));
    // Reading to the end checks the checksum of gzip.
    let unpacked = unpack_entries(&mut bounded)
        .and_then(|bundle| Ok(io::copy(&mut bounded, &mut io::sink()).map(|_| bundle)?));
    if bounded.limit() == 0 {
        return Err(ArchiveError::TooLarge(format!("it unpacks to over {}", memory_text(limit))));
    }
    unpacked
}

/// The archive of a recording, in which the factory's root is the directory `root`. The same files give
/// the same bytes.
pub(crate) fn pack(bundle: &Bundle, root: &str) -> io::Result<Vec<u8>> {
    let unread = bundle.infos.iter().filter(|(_, info)| info.kind != FileKind::Link);
    let mut entries = BTreeMap::from_iter(unread.map(|(path, info)| (&**path, *info)));
    for path in bundle.paths() {
        entries.entry(path).or_insert(FileInfo { kind: FileKind::File, mode: 0o644 });
    }
    let placed = entries.into_iter().filter_map(|(path, info)| {
        Some((paths::within(root, path).filter(|it| !it.is_empty())?, (path, info)))
    });

    let mut archive = Builder::new(Vec::new());
    for (name, (path, FileInfo { kind, mode })) in placed.collect::<BTreeMap<_, _>>() {
        // Of a file that was only looked for, nothing matters but that it is there.
        let contents = bundle.file(path).unwrap_or_default();
        let mut header = Header::new_gnu();
        header.set_entry_type(match kind {
            FileKind::Directory => EntryType::Directory,
            _ => EntryType::Regular,
        });
        header.set_mode(mode);
        header.set_size(contents.len() as u64);
        archive.append_data(&mut header, name, contents)?;
    }
    archive.into_inner()
}

fn unpack_entries(reader: impl Read) -> Result<Bundle, ArchiveError> {
    let (mut bundle, mut tree) = (Bundle::default(), BTreeMap::from([(String::new(), DIRECTORY)]));
    let mut path_bytes = 0;
    for entry in Archive::new(reader).entries()? {
        let mut entry = entry?;
        let name = entry.path_bytes().into_owned();
        let refuse = |reason: &str| {
            let name = String::from_utf8_lossy(&name[..name.len().min(LONGEST_PATH)]);
            ArchiveError::Unfit(format!("its entry `{name}` {reason}"))
        };
        let kind = match entry.header().entry_type() {
            EntryType::Regular => FileKind::File,
            EntryType::Directory => FileKind::Directory,
            // `git archive` starts with one, which holds the commit's name.
            EntryType::XGlobalHeader => continue,
            EntryType::Symlink | EntryType::Link => return Err(refuse("is a link")),
            _ => return Err(refuse("is neither a file nor a directory")),
        };
        let path = plain_path(&name).map_err(refuse)?;
        for (end, _) in path.match_indices('/') {
            let above = tree.entry(path[..end].to_owned()).or_insert_with(|| {
                path_bytes += end;
                DIRECTORY
            });
            if above.kind != FileKind::Directory {
                return Err(refuse("is beneath a file"));
            }
        }
        let info = FileInfo { kind, mode: entry.header().mode()? & 0o7777 };
        let earlier = tree.insert(path.clone(), info);
        if earlier.is_some_and(|it| it.kind == FileKind::File || kind == FileKind::File) {
            return Err(refuse("is there twice"));
        }
        path_bytes += path.len();
        if path_bytes > MOST_PATH_BYTES {
            let limit = memory_text(MOST_PATH_BYTES as u64);
            return Err(ArchiveError::TooLarge(format!("its paths add up to over {limit}")));
        }
        if tree.len() > MOST_ENTRIES {
            return Err(ArchiveError::TooLarge(format!("it has over {MOST_ENTRIES} entries")));
        }
        if kind == FileKind::File {
            let mut contents = Vec::new();
            if entry.read_to_end(&mut contents)? as u64 != entry.size() {
                return Err(refuse("is cut short"));
            }
            bundle.add_file(&path, &contents);
        }
    }
    if bundle.paths().next().is_none() {
        return Err(ArchiveError::Unfit("it holds no file".to_owned()));
    }
    add_tree(&mut bundle, tree);
    Ok(bundle)
}

fn plain_path(name: &[u8]) -> Result<String, &'static str> {
    let name = str::from_utf8(name).map_err(|_| "has a name that is not UTF-8")?;
    if name.len() > LONGEST_PATH {
        return Err("has too long a name");
    }
    let is_plain = !name.contains('\0') && name.split('/').all(|part| part != "..");
    paths::within("", name).filter(|_| is_plain).ok_or("is absolute, or has `..` in its path")
}

fn add_tree(bundle: &mut Bundle, tree: BTreeMap<String, FileInfo>) {
    let mut listings: BTreeMap<&str, Vec<OsString>> = BTreeMap::new();
    for (path, info) in &tree {
        if info.kind == FileKind::Directory {
            listings.entry(path).or_default();
        }
        if !path.is_empty() {
            let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
            listings.entry(directory).or_default().push(name.into());
        }
    }
    for (directory, names) in listings {
        bundle.add_listing(directory, &names);
    }
    bundle.infos = tree;
}
