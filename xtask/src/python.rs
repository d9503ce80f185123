//! The Python tools, in a virtual environment under `target/tools`, and the checks that use them.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::workspace::{self, command, run};

/// Each is a package with a program of the same name.
const TOOLS: [(&str, &str); 3] =
    [("componentize-py", "0.25.1"), ("mypy", "2.5.0"), ("ruff", "0.17.8")];
/// The official evaluator of KCL, which `host/kcl` is compared with.
pub(crate) const KCL_LIB: &str = "0.13.2";
const SCHEMATHESIS: &str = "4.32.5";
/// It makes the examples, so the same seed gives the same requests only with the same version.
const HYPOTHESIS: &str = "6.177.3";
const WIT: &str = "guest-providers/sdk-python/gabion_sdk/wit";

/// The directory of the tools' programs, which are installed on first use.
pub(crate) fn tools() -> Result<PathBuf> {
    let environment = workspace::root().join("target/tools/python");
    let programs = environment.join("bin");
    let is_installed = |(name, version): &(&str, &str)| {
        let answer = command(programs.join(name)).arg("--version").output();
        answer.is_ok_and(|answer| String::from_utf8_lossy(&answer.stdout).contains(version))
    };
    if !TOOLS.iter().all(is_installed) {
        run(command("python3").args(["-m", "venv"]).arg(&environment))
            .context("the Python tools need Python 3.11 or later, with its venv module")?;
        let pins = TOOLS.map(|(name, version)| format!("{name}=={version}"));
        run(command(programs.join("python")).args(["-m", "pip", "install", "--quiet"]).args(pins))?;
    }
    Ok(programs)
}

/// The tools' interpreter, with `kcl-lib` installed.
pub(crate) fn with_kcl() -> Result<PathBuf> {
    let python = tools()?.join("python");
    let ask = "import importlib.metadata as it; print(it.version('kcl-lib'), end='')";
    let answer = command(&python).args(["-c", ask]).output();
    if !answer.is_ok_and(|answer| answer.stdout == KCL_LIB.as_bytes()) {
        let pin = format!("kcl-lib=={KCL_LIB}");
        run(command(&python).args(["-m", "pip", "install", "--quiet", &pin]))?;
    }
    Ok(python)
}

/// It has an environment of its own, since it pins many packages.
pub(crate) fn schemathesis() -> Result<()> {
    let environment = workspace::root().join("target/tools/schemathesis");
    let python = environment.join("bin/python");
    let pins = [format!("schemathesis=={SCHEMATHESIS}"), format!("hypothesis=={HYPOTHESIS}")];
    let installed = command(&python).args(["-m", "pip", "freeze"]).output();
    let installed = installed.map(|answer| answer.stdout).unwrap_or_default();
    if pins.iter().all(|pin| String::from_utf8_lossy(&installed).lines().any(|line| line == pin)) {
        return Ok(());
    }
    run(command("python3").args(["-m", "venv"]).arg(&environment))?;
    run(command(python).args(["-m", "pip", "install", "--quiet"]).args(pins))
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
    mypy.arg(scratch.join("mypy")).args(&sources);
    [ruff(&["format", "--check"]), ruff(&["check"]), run(&mut mypy)].into_iter().collect()
}

/// Every Python file that Git does not ignore, but for links to others.
fn sources() -> Result<Vec<String>> {
    let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.py"];
    let listed = command("git").args(arguments).output().context("cannot start git")?;
    ensure!(listed.status.success(), "git cannot list the Python files");
    let names = String::from_utf8(listed.stdout)?;
    let is_own = |name: &&str| !workspace::root().join(name).is_symlink();
    Ok(names.split_terminator('\0').filter(is_own).map(str::to_owned).collect())
}
