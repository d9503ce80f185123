//! The `read` and `write` grants.
//!
//! Every path that a guest names takes the same way. [`resolve`] follows its links and `..` to a real
//! path, [`FilePolicy`] judges that path, and a handle is then opened from the granted directory downwards
//! without following any link, so a path that changes in between fails and leads nowhere else.

mod lent;
mod modes;
mod policy;
mod recent;
mod resolve;
mod unsynced;
mod wasi;

use std::io;
use std::path::Path;

use gabion_contract::Access;
use gabion_contract::guard::{Intent, Reason, judge_lent};
use rustix::io::Errno;
use wasmtime_wasi::filesystem::Dir;
use wasmtime_wasi::{FsPerms, OpenMode};

use self::policy::{Permit, make_directories};
use self::resolve::{file_id, names_directory, resolve_by};
use crate::bindings::types::Failure;
use crate::instance::Host;

pub(crate) use self::policy::FilePolicy;
pub(crate) use self::recent::{LastDirectory, Recent};
pub(crate) use self::unsynced::{Changes, Unsynced};

/// Why a path cannot be used.
#[derive(derive_more::From)]
enum FileError {
    Denied(Failure),
    #[from(io::Error, Errno)]
    Io(io::Error),
}

impl Host {
    /// Judges `path`, which starts at the real directory `base`, and records a refusal.
    fn permit(
        &mut self,
        base: &Path,
        path: &str,
        follow_last: bool,
        intent: Intent,
    ) -> Result<Permit, FileError> {
        self.policy.unsynced.add(self.changes.overflow());
        let files = &self.policy.files;
        let needs_directory = names_directory(path);
        let follow_last = follow_last || needs_directory && intent != Intent::Move;
        self.recent.expire();
        let look = |it: &Path| self.recent.look(it);
        let mut found = resolve_by(look, &files.directories.root, base.join(path), follow_last)?;
        if intent.is_change() {
            self.recent.forget_for_change(found.metadata.as_ref().is_some_and(|it| it.is_dir()));
        }
        let dead_ends = std::mem::take(&mut found.dead_ends);
        if let Some(verdict) = judge_lent(&found.path, intent, found.metadata.is_some()) {
            return self.permit_lent(found.path, intent, verdict);
        }
        match files.judge(found, intent, self.access, self.conduct.wants_write(intent)) {
            Ok(permit) => {
                let is_directory = permit.metadata.as_ref().is_some_and(|it| it.is_dir());
                if permit.anchor.is_some() {
                    self.conduct.note_look(&permit.path, intent, is_directory);
                }
                dead_ends.iter().try_for_each(|it| files.refuse_dead_end(it, self.access))?;
                match permit.metadata {
                    Some(_) if needs_directory && !is_directory => Err(Errno::NOTDIR.into()),
                    None if needs_directory && intent == Intent::Write => Err(Errno::ISDIR.into()),
                    _ => Ok(permit),
                }
            }
            Err(reason) => Err(self.refuse(&base.join(path), intent, reason)),
        }
    }

    fn refuse(&mut self, path: &Path, intent: Intent, reason: Reason) -> FileError {
        let denial = self.policy.files.directories.denial(path, intent, reason);
        FileError::Denied(self.conduct.deny(denial).into())
    }

    /// A pipe would block a thread for ever, and a device holds what no grant covers.
    fn refuse_special(&mut self, permit: &Permit, intent: Intent) -> FileError {
        self.refuse(&permit.path, intent, Reason::Never("it is neither a file nor a directory"))
    }

    /// The directory that holds a permitted path. If `intent` changes it, it is synced later.
    fn open_parent(&mut self, permit: &Permit, intent: Intent) -> io::Result<Dir> {
        permit.anchor.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let known = permit.parent.and_then(|id| Some((id, self.policy.last_directory.get(id)?)));
        let (id, mut parent) = match known {
            Some(known) => known,
            None => {
                let opened =
                    permit.open_parent().or_else(|it| self.remake_parent(permit, intent, it))?;
                let id = file_id(&opened.metadata()?);
                let directory = Dir::new(opened, FsPerms::ReadOnly, OpenMode::READ, true);
                self.policy.last_directory.set(id, directory.clone());
                (id, directory)
            }
        };
        if intent.is_change() {
            parent.perms = FsPerms::ReadWrite;
            self.changes.note_directory(id, &parent.dir);
        }
        Ok(parent)
    }

    /// Makes again a granted directory that was removed, or says why it could not be made.
    fn remake_parent(
        &self,
        permit: &Permit,
        intent: Intent,
        error: io::Error,
    ) -> io::Result<std::fs::File> {
        match self.policy.files.write_directory_above(&permit.path) {
            Some(directory) if self.access == Access::Full && intent.is_change() => {
                make_directories(directory)?;
                permit.open_parent()
            }
            _ => Err(error),
        }
    }

    /// Has all that the call has changed so far synced before anything more is recorded.
    pub(crate) fn hand_over_changes(&mut self) {
        self.policy.unsynced.add(self.changes.so_far());
    }
}
