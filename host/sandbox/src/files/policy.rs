//! Decides what may be done to a real path.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

use cap_primitives::ambient_authority;
use cap_primitives::fs::{open_ambient_dir, open_dir_nofollow};
use gabion_engine::grants::Grant;
use gabion_engine::provider::Access;

use super::resolve::{FileId, Resolved, file_id, resolve};
use crate::conduct::{PLANNING, PURE, Reason};
use crate::sandbox::Settings;

const HIDDEN: &str = "no grant opens the key, the state, the compile cache or /proc";
const PROTECTED: &str =
    "no grant changes the factory's sources, components, stack files, inputs or plan";
const PINNED: &str = "it leads to the project, its key or its state";
const GRANTED: &str = "a granted directory itself stays in place";

/// One provider's view of the host's files. All its paths are real ones.
pub(crate) struct FilePolicy {
    root: PathBuf,
    /// The `read` and `write` directories, each before those beneath it.
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    hidden: PathSet,
    protected: PathSet,
    /// The directories and links that lead to the root or to a hidden or protected path.
    /// Moving one would move those out from under their guard.
    pinned: PathSet,
    directories_made: Once,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    /// Learn whether it exists, and what it is.
    Inspect,
    Read,
    /// Make it or change it where it is.
    Write,
    MakeDirectory,
    /// Remove it, or rename from or onto it.
    Move,
}

impl Intent {
    pub(super) fn is_change(self) -> bool {
        !matches!(self, Self::Inspect | Self::Read)
    }

    pub(super) fn verb(self) -> &'static str {
        match self {
            Self::Inspect => "access",
            Self::Read => "read",
            Self::Write => "write",
            Self::MakeDirectory => "make the directory",
            Self::Move => "replace or remove",
        }
    }
}

/// A path that may be used as intended.
pub(super) struct Permit {
    pub(super) path: PathBuf,
    pub(super) metadata: Option<Metadata>,
    /// The granted directory that `path` is in. It is `None` for a directory that guests only know to be
    /// there: one that leads to a granted directory, or a `write` directory that has not been made yet.
    pub(super) anchor: Option<PathBuf>,
    /// Whether `path` is in an asset. `anchor` is then the real directory that holds it.
    pub(super) is_lent: bool,
}

impl FilePolicy {
    pub(crate) fn new(settings: &Settings, grant: &Grant, protected: &[PathBuf]) -> Self {
        let root = &settings.root;
        let real = |path: &Path| resolve(root, &root.join(path), true).ok();
        let directories = |paths: &[String]| -> Vec<PathBuf> {
            let everything = grant.all.then_some("/");
            let paths = paths.iter().map(String::as_str).chain(everything);
            paths.filter_map(|path| Some(real(path.as_ref())?.path)).collect()
        };
        let writable = directories(&grant.write);
        let mut readable = [directories(&grant.read), writable.clone()].concat();
        readable.sort();

        let mut pinned = PathSet::default();
        pinned.extend(root.ancestors());
        let mut guard = |paths: &[PathBuf]| {
            let mut set = PathSet::default();
            for found in paths.iter().filter_map(|path| real(path)) {
                set.extend([found.path.as_path()]);
                pinned
                    .extend(found.links.iter().chain([&found.path]).flat_map(|it| it.ancestors()));
            }
            set
        };
        let hidden = guard(&[&settings.hidden[..], &["/proc".into()]].concat());
        let protected = guard(protected);
        let directories_made = Once::new();
        Self { root: root.clone(), readable, writable, hidden, protected, pinned, directories_made }
    }

    pub(super) fn resolve(
        &self,
        base: &Path,
        path: &str,
        follow_last: bool,
    ) -> io::Result<Resolved> {
        resolve(&self.root, &base.join(path), follow_last)
    }

    /// `wants_write` says which grant to suggest if there is none.
    pub(super) fn judge(
        &self,
        found: Resolved,
        intent: Intent,
        access: Access,
        wants_write: bool,
    ) -> Result<Permit, Reason> {
        if access == Access::Pure {
            return Err(Reason::Never(PURE));
        }
        if self.hidden.covers(&found) {
            return Err(Reason::Never(HIDDEN));
        }
        let path = &found.path;
        // The outermost one is used, because the guest cannot have changed the way to it.
        let anchor = self.readable.iter().find(|it| path.starts_with(it));
        let leads_to = |directories: &[PathBuf]| directories.iter().any(|it| it.starts_with(path));

        // Making a file's directories looks at each of them, and tries to make it.
        let is_implied = match (anchor, &found.metadata) {
            (None, Some(_)) => {
                matches!(intent, Intent::Inspect | Intent::MakeDirectory)
                    && leads_to(&self.readable)
            }
            (_, None) => {
                let is_looked_at =
                    intent == Intent::Inspect || (intent == Intent::Read && anchor.is_some());
                is_looked_at && leads_to(&self.writable)
            }
            (Some(_), Some(metadata)) => intent == Intent::MakeDirectory && metadata.is_dir(),
        };
        if is_implied {
            return Ok(Permit { path: found.path, metadata: None, anchor: None, is_lent: false });
        }

        if intent.is_change() {
            self.judge_change(&found, intent, access)?;
        }
        match anchor {
            Some(anchor) => Ok(Permit {
                anchor: Some(anchor.clone()),
                path: found.path,
                metadata: found.metadata,
                is_lent: false,
            }),
            // `write` would add nothing to `read` for a path that no grant changes.
            None => Err(self.needs(&found, intent, wants_write && !self.protected.covers(&found))),
        }
    }

    fn judge_change(&self, found: &Resolved, intent: Intent, access: Access) -> Result<(), Reason> {
        let mut grants = self.writable.iter().filter(|it| found.path.starts_with(it)).peekable();
        if access != Access::Full {
            Err(Reason::Never(PLANNING))
        } else if self.protected.covers(found) {
            Err(Reason::Never(PROTECTED))
        } else if intent != Intent::MakeDirectory && self.pinned.holds(found) {
            Err(Reason::Never(PINNED))
        } else if grants.peek().is_none() {
            Err(self.needs(found, intent, true))
        } else if intent == Intent::Move && grants.all(|it| *it == found.path) {
            Err(Reason::Never(GRANTED))
        } else {
            Ok(())
        }
    }

    /// The narrowest grant that would cover `found`.
    fn needs(&self, found: &Resolved, intent: Intent, write: bool) -> Reason {
        let is_directory = found.metadata.as_ref().is_some_and(Metadata::is_dir);
        let directory = match found.path.parent() {
            _ if intent == Intent::MakeDirectory => &found.path,
            Some(parent) if !is_directory || intent == Intent::Move => parent,
            _ => &found.path,
        };
        let mut grant = Grant::default();
        if write { &mut grant.write } else { &mut grant.read }.push(self.shown(directory));
        Reason::Needs(Box::new(grant))
    }

    /// Where a program may run: in the root or in a granted directory, unless it may run `anywhere`.
    pub(crate) fn working_directory(&self, path: &str, anywhere: bool) -> Result<PathBuf, Reason> {
        let found = self
            .resolve(&self.root, path, true)
            .map_err(|_| Reason::Never("the path is too long, or its links form a loop"))?;
        let is_granted = self.readable.iter().any(|it| found.path.starts_with(it));
        if found.path != self.root && self.hidden.covers(&found) {
            Err(Reason::Never(HIDDEN))
        } else if found.path == self.root || anywhere || is_granted {
            Ok(found.path)
        } else {
            Err(self.needs(&found, Intent::MakeDirectory, false))
        }
    }

    /// A failure is left for the first write beneath the directory to report.
    pub(crate) fn make_write_directories(&self) {
        self.directories_made.call_once(|| {
            for directory in self.writable.iter().filter(|it| self.may_make(it)) {
                let _ = fs::create_dir_all(directory);
            }
        });
    }

    pub(super) fn write_directory_above(&self, path: &Path) -> Option<&PathBuf> {
        let is_above = |directory: &Path| path.parent().is_some_and(|it| it.starts_with(directory));
        self.writable.iter().filter(|it| is_above(it) && self.may_make(it)).max()
    }

    fn may_make(&self, directory: &Path) -> bool {
        resolve(&self.root, directory, true).is_ok_and(|found| {
            found.links.is_empty() && !self.hidden.covers(&found) && !self.protected.covers(&found)
        })
    }

    pub(super) fn is_hidden(&self, path: &Path) -> bool {
        self.hidden.paths.contains(path)
    }

    /// A path as a stack file would spell it: from the root if it is inside.
    pub(super) fn shown(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            inside => inside.unwrap_or(path).to_string_lossy().into_owned(),
        }
    }
}

impl Permit {
    pub(super) fn open_parent(&self) -> io::Result<File> {
        let anchor = self.anchor.as_deref().ok_or(io::ErrorKind::NotFound)?;
        if self.is_lent {
            return open_ambient_dir(anchor, ambient_authority());
        }
        let parent = self.path.parent().unwrap_or(&self.path);
        let Ok(beneath) = parent.strip_prefix(anchor) else {
            return open_ambient_dir(parent, ambient_authority());
        };
        let anchor = open_ambient_dir(anchor, ambient_authority())?;
        beneath
            .iter()
            .try_fold(anchor, |directory, name| open_dir_nofollow(&directory, name.as_ref()))
    }

    /// The path's name in the directory that [`Self::open_parent`] opens.
    pub(super) fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(OsStr::new("."))
    }
}

/// Paths that are recognised by their text, and under any other spelling by their identity.
#[derive(Default)]
struct PathSet {
    paths: HashSet<PathBuf>,
    ids: HashMap<FileId, PathBuf>,
}

impl PathSet {
    fn extend<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) {
        for path in paths {
            if self.paths.insert(path.to_owned())
                && let Ok(metadata) = fs::symlink_metadata(path)
            {
                self.ids.insert(file_id(&metadata), path.to_owned());
            }
        }
    }

    /// Whether `found` is one of the paths.
    fn holds(&self, found: &Resolved) -> bool {
        self.paths.contains(&found.path)
            || found.metadata.as_ref().is_some_and(|metadata| self.has_id(file_id(metadata)))
    }

    /// Whether `found` is one of the paths, or beneath one.
    fn covers(&self, found: &Resolved) -> bool {
        found.path.ancestors().any(|path| self.paths.contains(path))
            || found.ids.iter().any(|id| self.has_id(*id))
    }

    /// A match is confirmed, because a deleted file's inode is given to the next new one.
    fn has_id(&self, id: FileId) -> bool {
        let confirm = |path| fs::symlink_metadata(path).is_ok_and(|now| file_id(&now) == id);
        self.ids.get(&id).is_some_and(confirm)
    }
}
