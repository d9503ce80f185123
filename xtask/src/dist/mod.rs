//! Builds a release's files in `target/dist`, and tries each outside the checkout.

mod program;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use sha2::{Digest, Sha256};

use crate::installed::Installed;
use crate::workspace::{self, VERSION};
use crate::{archive, files, js};

#[derive(Args)]
pub(crate) struct Dist {
    /// The program to put in the archive [default: a new release build]
    #[arg(long, value_name = "PATH")]
    gabion: Option<PathBuf>,
}

impl Dist {
    pub(crate) fn run(self) -> Result<()> {
        let output = workspace::root().join("target/dist");
        files::make_empty(&output)?;
        let scratch = tempfile::tempdir()?;
        let scratch = scratch.path();

        let gabion = self.gabion.map_or_else(workspace::build_release, Ok)?;
        let (host, layout) = (workspace::host()?, scratch.join("layout"));
        program::lay_out(&gabion, &host, &layout)?;
        let prefix = ship(&layout, &format!("gabion-{VERSION}-{host}"), &output, scratch)?;
        Installed::new(&prefix.join(program::PATH))?.check()?;

        let tarball = output.join(js::tarball_name());
        files::copy(&js::pack()?, &tarball)?;
        js::try_release(&tarball)?;

        let site = js::playground::build_on(&tarball)?;
        let site = ship(&site, &format!("gabion-playground-{VERSION}"), &output, scratch)?;
        js::playground::try_release(&site)?;

        js::vscode::package(&output)?;

        // These come last, so a directory without them holds no release.
        write_checksums(&output)?;
        files::under(&output)?.iter().for_each(|it| println!("{}", output.join(it).display()));
        Ok(())
    }
}

/// Packs `directory` into `output`, and gives the place in `scratch` where it came out whole again.
fn ship(directory: &Path, name: &str, output: &Path, scratch: &Path) -> Result<PathBuf> {
    let (packed, unpacked) = (output.join(format!("{name}.tar.gz")), scratch.join(name));
    archive::pack(directory, name, &packed)?;
    archive::unpack(&packed, &unpacked)?;
    for path in files::under(directory)? {
        let is_whole = files::read(&directory.join(&path))? == files::read(&unpacked.join(&path))?;
        ensure!(is_whole, "{} is damaged in {}", path.display(), packed.display());
    }
    Ok(unpacked)
}

/// In the format that `sha256sum --check` reads.
fn write_checksums(directory: &Path) -> Result<()> {
    let mut lines = String::new();
    for path in files::under(directory)? {
        let digest = hex::encode(Sha256::digest(files::read(&directory.join(&path))?));
        lines += &format!("{digest}  {}\n", path.to_str().context("a name is not UTF-8")?);
    }
    files::write(&directory.join("SHA256SUMS"), lines)
}
