//! Packages the crates, and checks them as a registry would hand them out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::installed::Installed;
use crate::workspace::{self, VERSION, cargo, run};
use crate::{archive, files, notices};

/// What a crate's build reads. Cargo leaves out, with no word, any directory that has a `Cargo.toml`.
const SOURCES: [&str; 4] = ["components", "embedded", "src", "wit"];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    name: String,
    manifest_path: PathBuf,
    /// The registries that it may go to, if not all.
    publish: Option<Vec<String>>,
}

/// Checks that no package lacks a file, and compiles nothing.
pub(crate) fn lint() -> Result<()> {
    unpack_into(tempfile::tempdir()?.path()).map(drop)
}

/// Builds the program from the packages alone, outside the checkout, and tries it.
pub(crate) fn check() -> Result<()> {
    let outside = tempfile::tempdir()?;
    let mut build = cargo();
    build.args(["build", "--config", "profile.dev.debug=false", "--target-dir"]).arg(target());
    for name in unpack_into(outside.path())?.iter().filter(|name| *name != "gabion") {
        // The SDK is no part of the program, and Cargo warns of a patch that is not used.
        if !name.starts_with("gabion-sdk") {
            let path = serde_json::to_string(&outside.path().join(name))?;
            build.args(["--config", &format!("patch.crates-io.{name}.path={path}")]);
        }
    }
    run(build.env("CARGO_INCREMENTAL", "0").current_dir(outside.path().join("gabion")))?;
    Installed::new(&target().join("debug/gabion"))?.check()
}

/// Packages have none of the workspace's profiles, so they build apart from it.
fn target() -> PathBuf {
    workspace::root().join("target/crates")
}

/// Gives the names of the crates that are to be published, each of which gets a directory.
fn unpack_into(directory: &Path) -> Result<Vec<String>> {
    let package = ["package", "--workspace", "--locked", "--no-verify", "--allow-dirty", "--quiet"];
    run(cargo().args(package).arg("--target-dir").arg(target()))?;

    let metadata =
        workspace::output(cargo().args(["metadata", "--format-version=1", "--no-deps"]))?;
    let mut members = serde_json::from_str::<Metadata>(&metadata)?.packages;
    members.retain(|member| member.publish.is_none());
    for member in &members {
        let unpacked = directory.join(&member.name);
        let package = target().join(format!("package/{}-{VERSION}.crate", member.name));
        archive::unpack(&package, &unpacked)?;
        for file in member.required_files()? {
            let is_there = unpacked.join(&file).is_file();
            ensure!(is_there, "the package {} lacks {}", member.name, file.display());
        }
    }
    Ok(members.into_iter().map(|member| member.name).collect())
}

impl Member {
    fn required_files(&self) -> Result<Vec<PathBuf>> {
        let top = self.manifest_path.parent().context("a manifest is in no directory")?;
        let mut required = Vec::from(notices::OWN.map(PathBuf::from));
        required.push("README.md".into());
        for source in SOURCES.map(Path::new).into_iter().filter(|it| top.join(it).is_dir()) {
            required.extend(files::under(&top.join(source))?.iter().map(|it| source.join(it)));
        }
        let is_litter = |part: &str| part == "__pycache__" || part.starts_with('.');
        required.retain(|path| !path.iter().filter_map(|part| part.to_str()).any(is_litter));
        Ok(required)
    }
}
