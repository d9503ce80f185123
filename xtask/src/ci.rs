//! Lints the GitHub Actions workflows, and the script that they call.

use anyhow::{Context, Result};

use crate::conda;
use crate::workspace::{self, command, run};

const ACTIONLINT: &str = "actionlint=1.7.12";
const SHELLCHECK: &str = "shellcheck=0.11.0";

pub(crate) fn lint() -> Result<()> {
    let prefix = workspace::root().join("target/tools/actionlint");
    let (actionlint, shellcheck) = (prefix.join("bin/actionlint"), prefix.join("bin/shellcheck"));
    if !(actionlint.exists() && shellcheck.exists()) {
        conda::install(&prefix, &[ACTIONLINT, SHELLCHECK])
            .context("fetching actionlint needs micromamba or conda")?;
    }
    let workflows = run(command(actionlint).arg("-shellcheck").arg(&shellcheck));
    run(command(shellcheck).arg(".ci/run")).and(workflows)
}
