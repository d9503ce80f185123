//! Gzipped tar files. The same files give the same bytes, whoever packs them and whenever.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tar::{Builder, HeaderMode};

use crate::files;
use crate::workspace::run;

/// Packs the files under `directory`, and calls their top directory `name`.
pub(crate) fn pack(directory: &Path, name: &str, archive: &Path) -> Result<()> {
    let file =
        File::create(archive).with_context(|| format!("cannot write {}", archive.display()))?;
    // Chores are not optimised, and a library would take minutes over the program.
    let mut gzip = (Command::new("gzip").arg("-n").stdin(Stdio::piped()).stdout(file).spawn())
        .context("cannot start gzip")?;
    let mut builder = Builder::new(gzip.stdin.take().context("gzip has no input")?);
    builder.mode(HeaderMode::Deterministic);
    builder.sparse(false);
    for path in files::under(directory)? {
        (builder.append_path_with_name(directory.join(&path), Path::new(name).join(&path)))
            .with_context(|| format!("cannot pack {}", path.display()))?;
    }
    drop(builder.into_inner()?);
    ensure!(gzip.wait()?.success(), "gzip could not write {}", archive.display());
    Ok(())
}

/// Makes `directory` anew from what the archive's top directory holds.
pub(crate) fn unpack(archive: &Path, directory: &Path) -> Result<()> {
    files::make_empty(directory)?;
    run(Command::new("tar")
        .arg("xzf")
        .arg(archive)
        .arg("--strip-components=1")
        .current_dir(directory))
}
