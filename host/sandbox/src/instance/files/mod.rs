//! The `read` and `write` grants.
//!
//! Every path that a guest names takes the same way. [`resolve`] follows its links and `..` to a real
//! path, [`FilePolicy`] judges that path, and a handle is then opened from the granted directory downwards
//! without following any link, so a path that changes in between fails and leads nowhere else.

mod lent;
mod modes;
mod policy;
mod resolve;
mod syncs;
mod wasi;

use std::io;
use std::path::Path;

use gabion_contract::Access;
use gabion_contract::guard::{Intent, Reason, judge_lent};
use rustix::io::Errno;

use self::policy::Permit;
use self::resolve::{names_directory, resolve};
use crate::bindings::types::Failure;
use crate::instance::Host;

pub(crate) use self::policy::FilePolicy;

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
        let files = &self.policy.files;
        let needs_directory = names_directory(path);
        let follow_last = follow_last || needs_directory && intent != Intent::Move;
        let mut found = resolve(&files.directories.root, &base.join(path), follow_last)?;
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

    /// Opens the directory that holds a permitted path.
    fn open_parent(&self, permit: &Permit, intent: Intent) -> io::Result<std::fs::File> {
        permit.open_parent().or_else(|error| {
            // This makes again a granted directory that was removed, or says why it could not be made.
            match self.policy.files.write_directory_above(&permit.path) {
                Some(directory) if self.access == Access::Full && intent.is_change() => {
                    std::fs::create_dir_all(directory)?;
                    permit.open_parent()
                }
                _ => Err(error),
            }
        })
    }
}
