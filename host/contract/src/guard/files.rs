//! What the `read` and `write` grants allow. A host finds out the facts about a path, and this decides.

use std::path::{Path, PathBuf};

use gabion_lang::assets::MOUNT;

use super::conduct::{Denial, PLANNING, PURE, Reason};
use crate::grants::{Access, Grant, quote};

pub const HIDDEN: &str = "no grant opens the key, the state, the compile cache or /proc";
const PROTECTED: &str =
    "no grant changes the factory's sources, components, stack files, inputs or plan";
const PINNED: &str = "it leads to the project, its key or its state";
const GRANTED: &str = "a granted directory itself stays in place";

const ASSETS: &str = "assets are read-only";
pub const NO_LINKS: &str = "providers cannot make or move links";

/// One provider's granted directories. All paths are absolute, with no link and no `..`.
pub struct Directories {
    pub root: PathBuf,
    /// The `read` and `write` directories, each before those beneath it.
    readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
}

/// What a host knows about one path.
pub trait Place {
    fn path(&self) -> &Path;

    /// `None` if nothing is there.
    fn is_directory(&self) -> Option<bool>;

    /// Whether it is, or is beneath, what no provider may see.
    fn is_hidden(&self) -> bool;

    /// Whether it is, or is beneath, what no provider may change.
    fn is_protected(&self) -> bool;

    /// Whether it leads to the root or to a hidden or protected path. Moving it would move those out
    /// from under their guard.
    fn is_pinned(&self) -> bool;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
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
    pub fn is_change(self) -> bool {
        !matches!(self, Self::Inspect | Self::Read)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Inspect => "access",
            Self::Read => "read",
            Self::Write => "write",
            Self::MakeDirectory => "make the directory",
            Self::Move => "replace or remove",
        }
    }
}

/// Judges a path among the assets, which need no grant, or a look at a directory that is there only
/// to lead there. Only for such a directory is the verdict `false`. Any other path has none.
pub fn judge_lent(path: &Path, intent: Intent, exists: bool) -> Option<Result<bool, Reason>> {
    let leads_there = Path::new(MOUNT).starts_with(path);
    let is_lent = path.starts_with(MOUNT) || leads_there && intent == Intent::Inspect && !exists;
    is_lent.then(|| if intent.is_change() { Err(Reason::Never(ASSETS)) } else { Ok(!leads_there) })
}

/// Whether a `write` directory that is missing may be made before a call that changes things.
pub fn may_make(directory: &impl Place) -> bool {
    !directory.is_hidden() && !directory.is_protected()
}

impl Directories {
    /// `resolve` gives the path that a granted directory stands for.
    pub fn new(root: &Path, grant: &Grant, resolve: impl Fn(&Path) -> Option<PathBuf>) -> Self {
        let directories = |paths: &[String]| -> Vec<PathBuf> {
            let everything = grant.all.then_some("/");
            let paths = paths.iter().map(String::as_str).chain(everything);
            paths.filter_map(|path| resolve(path.as_ref())).collect()
        };
        let writable = directories(&grant.write);
        let mut readable = [directories(&grant.read), writable.clone()].concat();
        readable.sort();
        Self { root: root.to_owned(), readable, writable }
    }

    /// The outermost granted directory that holds `path`. A guest cannot have changed the way to it.
    pub fn around(&self, path: &Path) -> Option<&Path> {
        self.readable.iter().map(PathBuf::as_path).find(|it| path.starts_with(it))
    }

    /// Gives the granted directory that the place is in, or `None` for a directory that guests only know
    /// to be there: one that leads to a granted directory, or a `write` directory that has not been
    /// made yet. `wants_write` says which grant to suggest if there is none.
    pub fn judge(
        &self,
        place: &impl Place,
        intent: Intent,
        access: Access,
        wants_write: bool,
    ) -> Result<Option<&Path>, Reason> {
        if access == Access::Pure {
            return Err(Reason::Never(PURE));
        }
        if place.is_hidden() {
            return Err(Reason::Never(HIDDEN));
        }
        let path = place.path();
        let anchor = self.around(path);
        let leads_to = |directories: &[PathBuf]| directories.iter().any(|it| it.starts_with(path));

        // Making a file's directories looks at each of them, and tries to make it.
        let is_implied = match (anchor, place.is_directory()) {
            (None, Some(_)) => {
                matches!(intent, Intent::Inspect | Intent::MakeDirectory)
                    && leads_to(&self.readable)
            }
            (_, None) => {
                let is_looked_at =
                    intent == Intent::Inspect || (intent == Intent::Read && anchor.is_some());
                is_looked_at && leads_to(&self.writable)
            }
            (Some(_), Some(is_directory)) => intent == Intent::MakeDirectory && is_directory,
        };
        if is_implied {
            return Ok(None);
        }

        if intent.is_change() {
            self.judge_change(place, intent, access)?;
        }
        // `write` would add nothing to `read` for a path that no grant changes.
        anchor
            .map(Some)
            .ok_or_else(|| self.needs(place, intent, wants_write && !place.is_protected()))
    }

    /// What a call at apply will be told of the place that it knows as `spelt`.
    pub fn foresee(&self, place: &impl Place, spelt: &Path, intent: Intent) -> Result<(), Denial> {
        let verdict = match judge_lent(place.path(), intent, true) {
            Some(verdict) => verdict.map(drop),
            None => self.judge(place, intent, Access::Full, intent.is_change()).map(drop),
        };
        verdict.map_err(|reason| self.denial(spelt, intent, reason))
    }

    fn judge_change(
        &self,
        place: &impl Place,
        intent: Intent,
        access: Access,
    ) -> Result<(), Reason> {
        let mut grants = self.writable.iter().filter(|it| place.path().starts_with(it)).peekable();
        if access != Access::Full {
            Err(Reason::Never(PLANNING))
        } else if place.is_protected() {
            Err(Reason::Never(PROTECTED))
        } else if intent != Intent::MakeDirectory && place.is_pinned() {
            Err(Reason::Never(PINNED))
        } else if grants.peek().is_none() {
            Err(self.needs(place, intent, true))
        } else if intent == Intent::Move && grants.all(|it| it == place.path()) {
            Err(Reason::Never(GRANTED))
        } else {
            Ok(())
        }
    }

    /// The narrowest grant that would cover the place.
    pub fn needs(&self, place: &impl Place, intent: Intent, write: bool) -> Reason {
        let path = place.path();
        let directory = match path.parent() {
            _ if intent == Intent::MakeDirectory => path,
            Some(parent) if place.is_directory() != Some(true) || intent == Intent::Move => parent,
            _ => path,
        };
        let mut grant = Grant::default();
        if write { &mut grant.write } else { &mut grant.read }.push(self.shown(directory));
        Reason::Needs(Box::new(grant))
    }

    pub fn denial(&self, path: &Path, intent: Intent, reason: Reason) -> Denial {
        let attempt = format!("{} {}", intent.verb(), quote(&self.shown(path)));
        Denial { attempt, is_change: intent.is_change(), reason }
    }

    /// A path as a stack file would spell it: from the root if it is inside.
    fn shown(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            inside => inside.unwrap_or(path).to_string_lossy().into_owned(),
        }
    }
}
