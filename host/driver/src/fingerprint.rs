//! A digest of what is at a path, by which a run sees whether it has changed.

use std::path::{Path, PathBuf};

use gabion_lang::Digest;
use gabion_lang::program::FileKind;

use crate::host::Site;

/// A larger file has no fingerprint, since it would be read whole.
const LARGEST_FILE: usize = 256 << 20;

/// `None` for the whole project, in which every run writes, and wherever a link, a device or something
/// `hidden` is part of it.
pub(crate) fn fingerprint(site: &dyn Site, hidden: &[PathBuf], path: &Path) -> Option<Digest> {
    let root = site.real_path("".as_ref());
    if root.starts_with(path) || overlaps_any(site, hidden, path) {
        return None;
    }
    let (files, top) = (site.files(), path.strip_prefix(root).unwrap_or(path).to_str()?);
    let (mut parts, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(inner) = pending.pop() {
        let whole = format!("{top}{inner}");
        let Some(info) = files.inspect(&whole).ok()? else { continue };
        match info.kind {
            FileKind::File => parts.push(Digest::of(files.read(&whole, LARGEST_FILE).ok()?).0),
            FileKind::Directory => {
                let mut names = files.list(&whole).ok()?;
                names.sort();
                for name in names {
                    pending.push(format!("{inner}/{}", name.to_str()?));
                }
            }
            FileKind::Link | FileKind::Special => return None,
        }
        // The other bits differ from one checkout to the next.
        parts.push(Digest::of_parts([inner.as_bytes(), &[u8::from(info.mode & 0o100 != 0)]]).0);
    }
    Some(Digest::of_parts(parts))
}

/// Whether the real `path` is, holds or lies in one of `others`.
pub(crate) fn overlaps_any(site: &dyn Site, others: &[PathBuf], path: &Path) -> bool {
    others
        .iter()
        .map(|it| site.real_path(it))
        .any(|it| it.starts_with(path) || path.starts_with(it))
}
