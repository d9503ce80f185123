//! Builds the page of `--ui` from `web-demo/live`. It is committed, so that building Gabion needs no Node.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{playground, tools};
use crate::files;
use crate::notices::{self, THIRD_PARTY};
use crate::workspace::{self, run};

const EMBEDDED: &str = "host/live/embedded";

type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) fn write() -> Result<()> {
    let (built, directory) = (build()?, workspace::root().join(EMBEDDED));
    // Touching an unchanged file would rebuild the program.
    if read_all(&directory).ok().as_ref() != Some(&built) {
        files::make_empty(&directory)?;
        built.iter().try_for_each(|(path, bytes)| files::write(&directory.join(path), bytes))?;
    }
    eprintln!("{EMBEDDED}: {} bytes", built.values().map(Vec::len).sum::<usize>());
    Ok(())
}

pub(crate) fn check() -> Result<()> {
    ensure!(
        read_all(&workspace::root().join(EMBEDDED))? == build()?,
        "{EMBEDDED} does not match its source. Run `cargo xtask live` and commit the result."
    );
    eprintln!("{EMBEDDED} matches its source");
    Ok(())
}

/// The licences of what the page bundles, as a part of the program's notices.
pub(crate) fn notices() -> Result<String> {
    let text = files::read(&workspace::root().join(EMBEDDED).join(THIRD_PARTY))?;
    Ok(notices::section("The page of `--ui`", &String::from_utf8(text)?))
}

fn build() -> Result<Files> {
    let (source, output) = (playground::directory(), tempfile::tempdir()?);
    tools::install(&source)?;
    run(tools::script(&source, "build-live").args(["--", "--outDir"]).arg(output.path()))?;
    read_all(output.path())
}

fn read_all(directory: &Path) -> Result<Files> {
    let read = |path: PathBuf| Ok((path.clone(), files::read(&directory.join(path))?));
    files::under(directory)?.into_iter().map(read).collect()
}
