//! The paths under which guests find assets. They need no grant, and nothing there can be changed.

use std::io;
use std::path::{Path, PathBuf};

use gabion_contract::guard::{Intent, Reason};

use super::FileError;
use super::policy::Permit;
use crate::instance::Host;

const NOT_WRITTEN: Reason = Reason::Never(
    "the asset could not be written out; name a directory with room for it with --asset-cache-dir",
);

impl Host {
    pub(super) fn permit_lent(
        &mut self,
        path: PathBuf,
        intent: Intent,
        verdict: Result<bool, Reason>,
    ) -> Result<Permit, FileError> {
        if !verdict.map_err(|reason| self.refuse(&path, intent, reason))? {
            return Ok(Permit { path, ..Permit::default() });
        }
        let lender = self.policy.lender.upgrade().ok_or(io::Error::other("the run has ended"))?;
        let real = lender.lock().for_guest(&path.to_string_lossy());
        match real {
            Ok(real) => {
                let (metadata, anchor) =
                    (real.symlink_metadata().ok(), real.parent().map(Path::to_owned));
                Ok(Permit { path, metadata, anchor, is_lent: true, ..Permit::default() })
            }
            // State may name an asset that has since been changed or removed.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(error.into()),
            Err(_) => Err(self.refuse(&path, intent, NOT_WRITTEN)),
        }
    }
}
