//! Builds the providers under `guest-providers` into WebAssembly components.

use anyhow::{Context, Result, ensure};
use wit_component::ComponentEncoder;

use crate::toolchain::{self, TARGET, Toolchain};
use crate::{files, workspace};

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
const FOR_PLAYGROUND: Group = Group { directory: "web-demo/generated", names: &["dice"] };

pub(crate) fn write() -> Result<()> {
    let toolchain = Toolchain::fetch()?;
    write_group(&toolchain, &BUILT_IN)?;
    write_group(&toolchain, &FOR_TESTS)
}

pub(crate) fn write_for_tests() -> Result<()> {
    write_group(&Toolchain::fetch()?, &FOR_TESTS)
}

pub(crate) fn write_for_playground() -> Result<()> {
    write_group(&Toolchain::fetch()?, &FOR_PLAYGROUND)
}

pub(crate) fn check() -> Result<()> {
    let toolchain = Toolchain::fetch()?;
    for name in BUILT_IN.names {
        let file = format!("{}/{name}.wasm", BUILT_IN.directory);
        ensure!(
            files::holds(&workspace::root().join(&file), &build(&toolchain, name)?),
            "{file} does not match its source. Run `cargo xtask components` and commit the result."
        );
        eprintln!("{file} matches its source");
    }
    Ok(())
}

fn write_group(toolchain: &Toolchain, group: &Group) -> Result<()> {
    let directory = workspace::root().join(group.directory);
    for name in group.names {
        let component = build(toolchain, name)?;
        let path = directory.join(format!("{name}.wasm"));
        // Touching an unchanged file would rebuild every crate that embeds it.
        if !files::holds(&path, &component) {
            files::write(&path, &component)?;
        }
        eprintln!("{}/{name}.wasm: {} bytes", group.directory, component.len());
    }
    Ok(())
}

/// Builds one package alone, so that no other guest's choice of features changes its bytes.
fn build(toolchain: &Toolchain, name: &str) -> Result<Vec<u8>> {
    // `gabion-aws` is the host's own connection to AWS.
    let package = format!("gabion-{}{name}", if name == "aws" { "provider-" } else { "" });
    let mut cargo = toolchain.cargo("build", &[])?;
    workspace::run(cargo.args(["--profile", "guest", "--package", &package]))?;
    let file = format!("{TARGET}/guest/{}.wasm", package.replace('-', "_"));
    let module = files::read(&toolchain::build_directory().join(file))?;
    ComponentEncoder::default()
        .validate(true)
        .module(&module)
        .and_then(ComponentEncoder::encode)
        .with_context(|| format!("cannot make a component of {package}"))
}
