//! Installs the servers that `tests/servers` starts.

use std::path::PathBuf;

use anyhow::Result;

use crate::{conda, python};

const MINIO: &str = "minio-server=2025.01.20.14.49.07";
const MOTO: &str = "moto[server]==5.2.7";

pub(crate) fn minio() -> Result<()> {
    conda::fetch("minio", MINIO, "bin/minio").map(drop)
}

/// It has an environment of its own, since it pins many packages.
pub(crate) fn moto() -> Result<PathBuf> {
    Ok(python::install("moto", &[MOTO])?.join("moto_server"))
}
