//! Lints the GitHub Actions workflows, and the script that they call.

use anyhow::Result;

use crate::conda;
use crate::workspace::{command, run};

const ACTIONLINT: &str = "actionlint=1.7.12";
const SHELLCHECK: &str = "shellcheck=0.11.0";

pub(crate) fn lint() -> Result<()> {
    let actionlint = conda::fetch("actionlint", ACTIONLINT, "bin/actionlint")?;
    let shellcheck = conda::fetch("shellcheck", SHELLCHECK, "bin/shellcheck")?;
    let workflows = run(command(actionlint).arg("-shellcheck").arg(&shellcheck));
    run(command(shellcheck).arg(".ci/run")).and(workflows)
}
