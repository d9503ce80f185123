//! The Python tools, in virtual environments under `target/tools`, and the checks that use them.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::workspace::{self, command, run};

const TOOLS: [&str; 3] = ["componentize-py==0.25.1", "mypy==2.5.0", "ruff==0.17.8"];
/// The official evaluator of KCL, which `host/kcl` is compared with.
pub(crate) const KCL_LIB: &str = "0.13.2";
/// Hypothesis makes the examples, so the same seed gives the same requests only with the same version.
const SCHEMATHESIS: [&str; 2] = ["schemathesis==4.32.5", "hypothesis==6.177.3"];
const WIT: &str = "guest-providers/sdk-python/gabion_sdk/wit";
/// Succeeds if each `NAME[EXTRA]==VERSION` among its arguments is installed.
const HAS_PINS: &str = "import sys; from importlib.metadata import version; \
    sys.exit(any(version(it.split('==')[0].split('[')[0]) != it.split('==')[1] for it in sys.argv[1:]))";

/// The directory of the programs of the environment `name`, which gets `pins` unless it has them.
pub(crate) fn install(name: &str, pins: &[&str]) -> Result<PathBuf> {
    let environment = workspace::root().join("target/tools").join(name);
    let python = environment.join("bin/python");
    let answer = command(&python).args(["-c", HAS_PINS]).args(pins).output();
    if !answer.is_ok_and(|answer| answer.status.success()) {
        run(command("python3").args(["-m", "venv"]).arg(&environment))
            .context("the Python tools need Python 3.11 or later, with its venv module")?;
        run(command(python).args(["-m", "pip", "install", "--quiet"]).args(pins))?;
    }
    Ok(environment.join("bin"))
}

pub(crate) fn tools() -> Result<PathBuf> {
    install("python", &TOOLS)
}

/// The tools' interpreter, with `kcl-lib` installed.
pub(crate) fn with_kcl() -> Result<PathBuf> {
    tools()?;
    Ok(install("python", &[&format!("kcl-lib=={KCL_LIB}")])?.join("python"))
}

/// It has an environment of its own, since it pins many packages.
pub(crate) fn schemathesis() -> Result<PathBuf> {
    install("schemathesis", &SCHEMATHESIS)
}

pub(crate) fn lint() -> Result<()> {
    let (tools, sources) = (tools()?, sources()?);
    let scratch = workspace::root().join("target/python");
    let bindings = scratch.join("bindings");
    if bindings.exists() {
        fs::remove_dir_all(&bindings).context("cannot remove the old Python bindings")?;
    }
    run(command(tools.join("componentize-py")).args(["-d", WIT, "bindings"]).arg(&bindings))?;

    let ruff = |arguments: &[&str]| {
        run(command(tools.join("ruff")).args(arguments).arg("--no-cache").args(&sources))
    };
    let mut mypy = command(tools.join("mypy"));
    // The generated bindings give their types, and are not checked themselves.
    mypy.env("MYPYPATH", &bindings).args(["--strict", "--follow-imports=silent", "--cache-dir"]);
    mypy.arg(scratch.join("mypy")).args(sources.iter().filter(|it| !it.starts_with("tests/")));
    [ruff(&["format", "--check"]), ruff(&["check"]), run(&mut mypy)].into_iter().collect()
}

/// Every Python file that Git does not ignore, but for links to others.
fn sources() -> Result<Vec<String>> {
    let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.py"];
    let names = workspace::output(command("git").args(arguments))?;
    let is_own = |name: &&str| !workspace::root().join(name).is_symlink();
    Ok(names.split_terminator('\0').filter(is_own).map(str::to_owned).collect())
}
