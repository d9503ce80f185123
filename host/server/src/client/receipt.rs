use std::path::Path;

use gabion_driver::{Error, Result, unusable_plan};
use gabion_project::plan_file::{self, MAX_PLAN_BYTES, WrittenPlan};
use gabion_project::read_file;
use serde::{Deserialize, Serialize};

use super::ServerUrl;
use crate::protocol::RunId;

/// What stands in a plan file's place when a server keeps the plan.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Receipt {
    format_version: u32,
    server: String,
    plan: RunId,
}

impl Receipt {
    const FORMAT_VERSION: u32 = 1;

    /// Gives the id of the plan.
    pub fn read(path: &Path) -> Result<RunId> {
        let hint = "name a plan's id, or the file that `gabion plan --server URL -o FILE` wrote";
        let bytes = read_file(path, MAX_PLAN_BYTES)
            .map_err(|error| Error::io("read the plan", path, &error).with_hint(hint))?;
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(receipt) if receipt.format_version == Self::FORMAT_VERSION => Ok(receipt.plan),
            Ok(_) => Err(unusable_plan("a newer Gabion wrote it")),
            Err(_) => Err(unusable_plan("it was not made on a server").with_hint(hint)),
        }
    }

    pub fn write(server: &ServerUrl, plan: RunId, path: &Path) -> Result<WrittenPlan> {
        let receipt =
            Self { format_version: Self::FORMAT_VERSION, server: server.to_string(), plan };
        plan_file::write(
            path,
            (serde_json::to_string(&receipt).unwrap_or_default() + "\n").as_bytes(),
        )
    }
}
