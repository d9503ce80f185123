//! How paths relate to a project's root, which must be canonical.

use std::io;
use std::path::{Component, Path, PathBuf};

/// The path that state records for a stack file: the same from whichever directory it was named.
/// The file's own name is kept even if it is a link, because it is the name of the stack.
pub(super) fn from_root(root: &Path, file: &Path) -> io::Result<String> {
    let directory = file.parent().unwrap_or(file).canonicalize()?;
    let file = directory.join(file.file_name().unwrap_or_default());
    let shared = root.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(file.components().skip(shared)).collect();
    path.into_os_string().into_string().map_err(|_| io::Error::other("its path is not UTF-8"))
}

/// Whether `path`, which starts at the root and need not exist, stays under it once links are followed.
pub(super) fn is_inside(root: &Path, path: &str) -> bool {
    let path = root.join(path);
    let existing = path
        .ancestors()
        .find_map(|it| Some((it.canonicalize().ok()?, path.strip_prefix(it).ok()?)));
    existing.is_some_and(|(existing, rest)| {
        existing.starts_with(root) && rest.components().all(|part| part != Component::ParentDir)
    })
}

/// Whether one path is, or is under, the other once links are followed. Neither need exist.
pub(crate) fn overlap(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| {
        let resolve = |it: &Path| Some(it.canonicalize().ok()?.join(path.strip_prefix(it).ok()?));
        path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
    };
    let (a, b) = (real(a), real(b));
    a.starts_with(&b) || b.starts_with(&a)
}

/// `path` from `start`, both relative, with no `.` or `..` left. `None` if it leaves the top.
pub(super) fn within(start: &str, path: &str) -> Option<String> {
    let mut kept = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = kept.pop()?,
            name => kept.push(name),
        }
    }
    (!path.starts_with('/')).then(|| kept.join("/"))
}
