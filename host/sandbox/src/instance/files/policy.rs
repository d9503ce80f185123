//! Finds out what the rules of the file grants need to know about a real path.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

use cap_primitives::ambient_authority;
use cap_primitives::fs::{open_ambient_dir, open_dir_nofollow};
use gabion_contract::Access;
use gabion_contract::grants::Grant;
use gabion_contract::guard::{Denial, Directories, HIDDEN, Intent, Place, Reason, may_make};

use rustc_hash::{FxHashMap, FxHashSet};

use super::resolve::{FileId, Resolved, file_id, resolve};
use crate::settings::Settings;

/// One provider's view of the host's files. All its paths are real ones.
pub(crate) struct FilePolicy {
    pub(super) directories: Directories,
    hidden: PathSet,
    protected: PathSet,
    /// Links count too.
    pinned: PathSet,
    directories_made: Once,
}

/// A resolved path, as one policy sees it.
struct Seen<'a>(&'a FilePolicy, &'a Resolved);

impl Place for Seen<'_> {
    fn path(&self) -> &Path {
        &self.1.path
    }

    fn is_directory(&self) -> Option<bool> {
        self.1.metadata.as_ref().map(Metadata::is_dir)
    }

    fn is_hidden(&self) -> bool {
        self.0.hidden.covers(self.1)
    }

    fn is_protected(&self) -> bool {
        self.0.protected.covers(self.1)
    }

    fn is_pinned(&self) -> bool {
        self.0.pinned.holds(self.1)
    }
}

/// A path that may be used as intended.
#[derive(Default)]
pub(super) struct Permit {
    pub(super) path: PathBuf,
    pub(super) metadata: Option<Metadata>,
    /// A look at it, or its removal, then needs no handle.
    pub(super) is_absent: bool,
    /// Of the directory that holds it, if that is known.
    pub(super) parent: Option<FileId>,
    /// What [`Directories::judge`] gave.
    pub(super) anchor: Option<PathBuf>,
    /// Whether `path` is in an asset. `anchor` is then the real directory that holds it.
    pub(super) is_lent: bool,
}

impl FilePolicy {
    pub(crate) fn new(settings: &Settings, grant: &Grant, protected: &[PathBuf]) -> Self {
        let root = &settings.root;
        let real = |path: &Path| resolve(root, &root.join(path), true).ok();
        let directories = Directories::new(root, grant, |path| Some(real(path)?.path));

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
        let hidden = guard(&[&settings.hidden.paths[..], &["/proc".into()]].concat());
        let protected = guard(protected);
        let directories_made = Once::new();
        Self { directories, hidden, protected, pinned, directories_made }
    }

    /// `wants_write` says which grant to suggest if there is none.
    pub(super) fn judge(
        &self,
        found: Resolved,
        intent: Intent,
        access: Access,
        wants_write: bool,
    ) -> Result<Permit, Reason> {
        let anchor = self.directories.judge(&Seen(self, &found), intent, access, wants_write)?;
        let Resolved { path, metadata, is_absent, parent, .. } = found;
        let metadata = metadata.filter(|_| anchor.is_some());
        Ok(Permit {
            path,
            metadata,
            is_absent,
            parent,
            anchor: anchor.map(Path::to_owned),
            is_lent: false,
        })
    }

    pub(crate) fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let root = &self.directories.root;
        resolve(root, &root.join(path), true).ok().map(|found| found.path)
    }

    /// Judges ahead of the call. A path that cannot be resolved is left for the call to report.
    pub(crate) fn check_path(&self, path: &Path, intent: Intent) -> Result<(), Denial> {
        let root = &self.directories.root;
        let spelt = root.join(path);
        let Ok(found) = resolve(root, &spelt, !intent.is_change()) else { return Ok(()) };
        self.directories.foresee(&Seen(self, &found), &spelt, intent)
    }

    /// Fails as the system would at a `..` after `path`. One that the guest may not look at passes, or the
    /// answer would tell what exists there.
    pub(super) fn refuse_dead_end(&self, path: &Path, access: Access) -> io::Result<()> {
        let found = resolve(&self.directories.root, path, false)?;
        match self.judge(found, Intent::Inspect, access, false) {
            Ok(Permit { anchor: Some(_), .. }) => fs::metadata(path.join("..")).map(drop),
            _ => Ok(()),
        }
    }

    /// Where a program may run: in the root or in a granted directory, unless it may run `anywhere`.
    pub(crate) fn working_directory(&self, path: &str, anywhere: bool) -> Result<PathBuf, Reason> {
        let root = &self.directories.root;
        let found = resolve(root, &root.join(path), true)
            .map_err(|_| Reason::Never("the path is too long, or its links form a loop"))?;
        let is_granted = self.directories.around(&found.path).is_some();
        if found.path != *root && self.hidden.covers(&found) {
            Err(Reason::Never(HIDDEN))
        } else if found.path == *root || anywhere || is_granted {
            Ok(found.path)
        } else {
            Err(self.directories.needs(&Seen(self, &found), Intent::MakeDirectory, false))
        }
    }

    /// A failure is left for the first write beneath the directory to report.
    pub(crate) fn make_write_directories(&self) {
        self.directories_made.call_once(|| {
            for directory in self.directories.writable.iter().filter(|it| self.may_make(it)) {
                let _ = make_directories(directory);
            }
        });
    }

    pub(super) fn write_directory_above(&self, path: &Path) -> Option<&PathBuf> {
        let is_above = |directory: &Path| path.parent().is_some_and(|it| it.starts_with(directory));
        self.directories.writable.iter().filter(|it| is_above(it) && self.may_make(it)).max()
    }

    fn may_make(&self, directory: &Path) -> bool {
        resolve(&self.directories.root, directory, true)
            .is_ok_and(|found| found.links.is_empty() && may_make(&Seen(self, &found)))
    }

    pub(super) fn is_hidden(&self, path: &Path) -> bool {
        self.hidden.paths.contains(path.as_os_str())
    }
}

/// Makes a directory with those above it, and syncs their names.
pub(super) fn make_directories(directory: &Path) -> io::Result<()> {
    let missing = directory.ancestors().take_while(|it| !it.exists()).count();
    fs::create_dir_all(directory)?;
    for parent in directory.ancestors().skip(1).take(missing) {
        // Not every file system can, and no file is in it yet.
        _ = File::open(parent).and_then(|it| it.sync_all());
    }
    Ok(())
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

    /// Whether it is a pipe, a socket or a device.
    pub(super) fn is_special(&self) -> bool {
        self.metadata.as_ref().is_some_and(|it| !(it.is_file() || it.is_dir() || it.is_symlink()))
    }

    /// The path's name in the directory that [`Self::open_parent`] opens.
    pub(super) fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or(OsStr::new("."))
    }
}

/// Paths that are recognised by their text, and under any other spelling by their identity.
#[derive(Default)]
struct PathSet {
    paths: FxHashSet<OsString>,
    ids: FxHashMap<FileId, PathBuf>,
}

impl PathSet {
    fn extend<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) {
        for path in paths {
            if self.paths.insert(path.into())
                && let Ok(metadata) = fs::symlink_metadata(path)
            {
                self.ids.insert(file_id(&metadata), path.to_owned());
            }
        }
    }

    /// Whether `found` is one of the paths.
    fn holds(&self, found: &Resolved) -> bool {
        self.paths.contains(found.path.as_os_str())
            || found.metadata.as_ref().is_some_and(|metadata| self.has_id(file_id(metadata)))
    }

    /// Whether `found` is one of the paths, or beneath one.
    fn covers(&self, found: &Resolved) -> bool {
        let path = found.path.as_os_str().as_bytes();
        let is_end =
            |length: &usize| *length == 1 || path.get(*length).is_none_or(|it| *it == b'/');
        (1..=path.len())
            .filter(is_end)
            .any(|it| self.paths.contains(OsStr::from_bytes(&path[..it])))
            || found.ids.iter().any(|id| self.has_id(*id))
    }

    /// A match is confirmed, because a deleted file's inode is given to the next new one.
    fn has_id(&self, id: FileId) -> bool {
        let confirm = |path| fs::symlink_metadata(path).is_ok_and(|now| file_id(&now) == id);
        self.ids.get(&id).is_some_and(confirm)
    }
}
