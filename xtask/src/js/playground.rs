//! Builds, serves, tests and lints the playground in `web-demo`, on the packed npm package.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::tools;
use crate::notices::{self, THIRD_PARTY};
use crate::workspace::{self, run};
use crate::{archive, components, files};

/// Vite lists the licences of what the page bundles, but not of these packages in its workers.
const IN_WORKERS: [(&str, &str); 2] =
    [("@bytecodealliance/jco-transpile", "LICENSE"), ("gabion", THIRD_PARTY)];

pub(crate) fn build() -> Result<PathBuf> {
    build_on(&super::pack()?)
}

/// Gives the directory of the site, with all its licences.
pub(crate) fn build_on(tarball: &Path) -> Result<PathBuf> {
    run(&mut script(tarball, "build")?)?;
    let (site, modules) = (directory().join("dist"), directory().join("node_modules"));
    let mut text = files::read(&site.join(THIRD_PARTY))?;
    for (package, file) in IN_WORKERS {
        let notice = String::from_utf8(files::read(&modules.join(package).join(file))?)?;
        text.extend(notices::section(package, &notice).bytes());
    }
    files::write(&site.join(THIRD_PARTY), text)?;
    notices::copy_own(&site)?;
    Ok(site)
}

/// Serves a site from where it was unpacked, and plans and applies on it in Chromium.
pub(crate) fn try_release(site: &Path) -> Result<()> {
    run(Command::new("node")
        .args(["--test", "--test-reporter=spec", "tests/release.js"])
        .env("GABION_SITE", site)
        .current_dir(directory()))
}

pub(crate) fn serve() -> Result<()> {
    run(&mut script(&super::pack()?, "serve")?)
}

/// The tests compare the page with the program, and drop the test components on it.
pub(super) fn test(tarball: &Path, program: &Path) -> Result<()> {
    run(script(tarball, "test")?
        .env("GABION_PROGRAM", program)
        .env("GABION_COMPONENTS", workspace::root().join("target/test-components")))
}

pub(super) fn lint(tarball: &Path) -> Result<()> {
    run(&mut script(tarball, "lint")?)
}

pub(super) fn directory() -> PathBuf {
    workspace::root().join("web-demo")
}

/// The package is unpacked and not installed, since its digest in the lock file would never last.
fn script(tarball: &Path, name: &str) -> Result<Command> {
    tools::install(&directory())?;
    archive::unpack(tarball, &directory().join("node_modules/gabion"))?;
    components::write_for_playground()?;
    Ok(tools::script(&directory(), name))
}
