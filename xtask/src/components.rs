//! Builds the providers under `guest-providers` into WebAssembly components.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use wit_component::ComponentEncoder;

use crate::toolchain::{self, TARGET, Toolchain};
use crate::workspace;

/// Components that share a directory. The one called NAME comes from the package `gabion-NAME`.
struct Group {
    directory: &'static str,
    names: &'static [&'static str],
}

/// These are committed, so that building Gabion needs no WebAssembly toolchain.
const BUILT_IN: Group = Group { directory: "host/sandbox/components", names: &["std", "aws"] };
const FOR_TESTS: Group = Group {
    directory: "target/test-components",
    names: &["misbehaving", "minimal", "careless", "rest", "caller"],
};

pub(crate) fn write() -> Result<()> {
    let toolchain = Toolchain::fetch()?;
    write_group(&toolchain, &BUILT_IN)?;
    write_group(&toolchain, &FOR_TESTS)
}

pub(crate) fn write_for_tests() -> Result<()> {
    write_group(&Toolchain::fetch()?, &FOR_TESTS)
}

pub(crate) fn check() -> Result<()> {
    let toolchain = Toolchain::fetch()?;
    for name in BUILT_IN.names {
        let file = format!("{}/{name}.wasm", BUILT_IN.directory);
        ensure!(
            holds(&workspace::root().join(&file), &build(&toolchain, name)?),
            "{file} does not match its source. Run `cargo xtask components` and commit the result."
        );
        eprintln!("{file} matches its source");
    }
    Ok(())
}

fn write_group(toolchain: &Toolchain, group: &Group) -> Result<()> {
    let directory = workspace::root().join(group.directory);
    fs::create_dir_all(&directory).with_context(|| format!("cannot make {}", group.directory))?;
    for name in group.names {
        let component = build(toolchain, name)?;
        let path = directory.join(format!("{name}.wasm"));
        // Touching an unchanged file would rebuild every crate that embeds it.
        if !holds(&path, &component) {
            fs::write(&path, &component)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        eprintln!("{}/{name}.wasm: {} bytes", group.directory, component.len());
    }
    Ok(())
}

/// Builds one package alone, so that no other guest's choice of features changes its bytes.
fn build(toolchain: &Toolchain, name: &str) -> Result<Vec<u8>> {
    // `gabion-aws` is the host's own connection to AWS.
    let package = format!("gabion-{}{name}", if name == "aws" { "provider-" } else { "" });
    workspace::run(toolchain.cargo("build")?.args(["--profile", "guest", "--package", &package]))?;
    let file = format!("{TARGET}/guest/{}.wasm", package.replace('-', "_"));
    let path = toolchain::build_directory().join(file);
    let module = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    ComponentEncoder::default()
        .validate(true)
        .module(&module)
        .and_then(ComponentEncoder::encode)
        .with_context(|| format!("cannot make a component of {package}"))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == bytes)
}
