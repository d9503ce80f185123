//! Installs the servers that `tests/servers` starts.

use anyhow::Result;

use crate::conda;
use crate::workspace::{self, command, run};

const MINIO: &str = "minio-server=2025.01.20.14.49.07";
const MOTO: &str = "moto[server]==5.2.7";

pub(crate) fn minio() -> Result<()> {
    conda::fetch("minio", MINIO, "bin/minio").map(drop)
}

/// It has an environment of its own, since it pins many packages.
pub(crate) fn moto() -> Result<()> {
    let prefix = workspace::root().join("target/tools/moto");
    if prefix.join("bin/moto_server").exists() {
        return Ok(());
    }
    run(command("python3").args(["-m", "venv"]).arg(&prefix))?;
    run(command(prefix.join("bin/python")).args(["-m", "pip", "install", "--quiet", MOTO]))
}
