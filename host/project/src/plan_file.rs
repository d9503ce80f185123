//! Saved plans on disk.

use std::fs;
use std::io::Write;
use std::path::Path;

use gabion_contract::grants::Grant;
use gabion_driver::{Error, Planned, Result, Unsealed, unusable_plan};
use gabion_lang::Digest;
use serde::Deserialize;

use crate::disk::{read_file, write_atomically};
use crate::project::Project;

pub const MAX_PLAN_BYTES: usize = 2 << 30;

pub struct WrittenPlan {
    /// Of the file's bytes.
    pub digest: Digest,
    pub replaced_another: bool,
}

pub async fn save(planned: &Planned, path: &Path) -> Result<WrittenPlan> {
    // Sealing may make a key, which a refused path should not leave behind.
    may_replace(path)?;
    write(path, &planned.seal().await?)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<WrittenPlan> {
    let replaced_another = may_replace(path)?;
    write_atomically(path, 0o600, |file| file.write_all(bytes))
        .map_err(|error| Error::io("write", path, &error))?;
    Ok(WrittenPlan { digest: Digest::of(bytes), replaced_another })
}

/// Whether there is a file to replace. One slip, `-o dev.ub` for `-c dev.ub`, must not cost a source.
fn may_replace(path: &Path) -> Result<bool> {
    let existing = fs::metadata(path).ok();
    let reason = match &existing {
        _ if path.extension().is_some_and(|extension| extension == "ub") => {
            "is named like a source"
        }
        Some(existing) if !existing.is_file() => "is not a regular file",
        _ => return Ok(existing.is_some()),
    };
    let message = format!("cannot save the plan: {} {reason}", path.display());
    Err(Error::new("gabion.plan.unwritable", message).with_hint("name a file such as `dev.plan`"))
}

impl Project {
    /// Providers get `grant` and the grants of the stack file: `stack_file`, or else the plan's own.
    pub async fn open_plan(
        &self,
        path: &Path,
        stack_file: Option<&Path>,
        grant: Grant,
    ) -> Result<Planned> {
        let plan = self.read_plan(path).await?;
        let other = self.rooted_for(&plan.saved, stack_file.is_some())?;
        let project = other.as_ref().unwrap_or(self);
        let stack_file = stack_file.map(|named| project.find_stack(Some(named))).transpose()?;
        project.driver.open_plan(plan, path, stack_file.as_deref(), grant)
    }

    pub async fn read_plan(&self, path: &Path) -> Result<Unsealed> {
        #[derive(Deserialize)]
        struct Receipt {
            server: String,
        }
        let sealed = read_file(path, MAX_PLAN_BYTES).map_err(|error| {
            Error::io("read the plan", path, &error)
                .with_hint("`gabion plan -o FILE` saves a plan; `gabion up` needs none")
        })?;
        if let Ok(receipt) = serde_json::from_slice::<Receipt>(&sealed) {
            return Err(unusable_plan("it is kept on a server")
                .with_hint(format!("apply it with `--server {}`", receipt.server)));
        }
        self.driver.unseal(&sealed).await
    }
}
