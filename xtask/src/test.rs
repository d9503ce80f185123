//! Runs every test, with all that the tests need in place.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::differential::Differential;
use crate::{components, js, python, servers, workspace};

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
    let corpus = corpus()?;
    components::write_for_tests()?;
    python::tools()?;
    python::schemathesis()?;
    servers::minio()?;
    servers::moto()?;
    // A failure here is reported at the end, so that one run shows every problem.
    let package = if arguments.is_empty() { js::test(&corpus) } else { Ok(()) };

    let mut cargo = workspace::cargo();
    cargo.args(["test", "--workspace", "--locked", "--no-fail-fast"]).args(arguments);
    if env::var_os("GABION_CORPUS").is_some() {
        // Each test runs in its own crate's directory, where a relative path would lead astray.
        cargo.env("GABION_CORPUS", &corpus);
    }
    let result = workspace::run(&mut cargo);
    let comparison = if arguments.is_empty() { Differential::SLICE.run() } else { Ok(()) };

    // This comes last so that it cannot scroll away, and Cargo hides what passing tests print.
    if !corpus.is_dir() {
        eprintln!(
            "\nWARNING: THE CONFORMANCE CASES DID NOT RUN.\n\
             There is no corpus at {}. Set GABION_CORPUS to its directory.\n",
            corpus.display()
        );
    }
    package
        .context("the npm package did not pass its tests, which ran first")
        .and(result)
        .and(comparison)
}
