//! Installs the servers that `tests/servers` starts.

use anyhow::{Context, Result};

use crate::workspace::{self, command, run};

const MINIO: &str = "minio-server=2025.01.20.14.49.07";
const MOTO: &str = "moto[server]==5.2.7";

pub(crate) fn minio() -> Result<()> {
    let prefix = workspace::root().join("target/tools/minio");
    if prefix.join("bin/minio").exists() {
        return Ok(());
    }
    let create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    let install =
        |program| run(command(program).args(create).arg("--prefix").arg(&prefix).arg(MINIO));
    install("micromamba").or_else(|error| install("conda").map_err(|_| error)).with_context(|| {
        format!(
            "install micromamba or conda, or put a MinIO server at {}/bin/minio",
            prefix.display()
        )
    })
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
