//! Runs every test, with all that the tests need in place.

use std::fs::File;
use std::path::PathBuf;
use std::{env, io, thread};

use anyhow::{Result, ensure};

use crate::{components, conda, differential, js, python, servers, workspace};

/// Many tests wait for a server or a lease, and these use the cores meanwhile.
const SPARE_THREADS: usize = 2;

const NEOVIM: &str = "nvim=0.12.2";

pub(crate) fn run_js() -> Result<()> {
    components::write_for_tests()?;
    js::test(&corpus()?)
}

/// Where the corpus is, or would be.
fn corpus() -> Result<PathBuf> {
    let named = env::var_os("GABION_CORPUS").map(PathBuf::from);
    let corpus = workspace::root().join(named.as_deref().unwrap_or("../shared/corpus".as_ref()));
    ensure!(
        named.is_none() || corpus.is_dir(),
        "GABION_CORPUS names {}, which is not a directory",
        corpus.display()
    );
    Ok(corpus)
}

pub(crate) fn run(arguments: &[String]) -> Result<()> {
    components::write_for_tests()?;
    if !arguments.is_empty() {
        return run_cargo(arguments);
    }
    // The npm package takes minutes to build on one core, so it goes beside the rest.
    let log = tempfile::NamedTempFile::new()?;
    let mut package = workspace::command(env::current_exe()?);
    package.args(["js", "--test"]).stdout(log.as_file().try_clone()?);
    let mut package = package.stderr(log.as_file().try_clone()?).spawn()?;
    let results = [run_cargo(&[]), differential::run(differential::SLICE)];

    eprintln!("Waiting for `cargo xtask js --test`, which writes to {}", log.path().display());
    let status = package.wait()?;
    io::copy(&mut File::open(&log)?, &mut io::stderr())?;
    if !corpus()?.is_dir() {
        eprintln!(
            "warning: the conformance cases were skipped; name their directory in GABION_CORPUS"
        );
    }
    results.into_iter().collect::<Result<()>>()?;
    ensure!(status.success(), "the npm package did not pass its tests");
    Ok(())
}

fn run_cargo(arguments: &[String]) -> Result<()> {
    let corpus = corpus()?;
    python::tools()?;
    python::schemathesis()?;
    servers::minio()?;
    servers::moto()?;
    conda::fetch("neovim", NEOVIM, "bin/nvim")?;

    let mut cargo = workspace::cargo();
    cargo.args(["test", "--workspace", "--locked", "--no-fail-fast"]).args(arguments);
    if env::var_os("RUST_TEST_THREADS").is_none() {
        let threads = thread::available_parallelism()?.get() + SPARE_THREADS;
        cargo.env("RUST_TEST_THREADS", threads.to_string());
    }
    if corpus.is_dir() {
        cargo.args(arguments.iter().all(|it| it != "--").then_some("--"));
        // Each test runs in its own crate's directory, where a relative path would lead astray.
        cargo.arg("--include-ignored").env("GABION_CORPUS", &corpus);
    }
    workspace::run(&mut cargo)
}
