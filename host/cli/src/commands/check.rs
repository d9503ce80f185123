use std::path::PathBuf;

use clap::Args;
use gabion_driver::{Error, Findings, Result};
use gabion_lang::program::{FACTORY_FILE, SourceKind};
use gabion_project::Project;
use gabion_render::json::source::{self, Target};
use gabion_render::text::escape;

use crate::flags::{FormatFlag, InputFlags, ONE_ARGUMENT, StackFlag};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Check {
    /// A factory, library, stack, project or lock file [default: the project's factory.ub]
    file: Option<PathBuf>,

    /// Also check this stack file's inputs, constraints, grants and backends
    #[arg(short, long, value_name = "STACK")]
    config: Option<PathBuf>,

    #[command(flatten)]
    inputs: InputFlags,

    #[command(flatten)]
    format: FormatFlag,
}

#[derive(Args)]
pub(crate) struct Validate {
    #[command(flatten)]
    stack: StackFlag,

    #[command(flatten)]
    inputs: InputFlags,

    #[command(flatten)]
    format: FormatFlag,

    /// Go on although the stack file's pin does not list this factory
    #[arg(long)]
    allow_version_mismatch: bool,
}

impl Check {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let inputs = self.inputs.given();
        let (project, path) = match &self.file {
            Some(file) => {
                let directory = session.working_directory()?;
                if !inputs.assignments.is_empty() && !directory.join(file).exists() {
                    let message = "the file to check does not exist, and is not named since it may be a secret";
                    return Err(Error::new("gabion.io", message).with_hint(ONE_ARGUMENT));
                }
                Project::around(&directory, file, session.surroundings().into())?
            }
            None => (session.project()?, FACTORY_FILE.to_owned()),
        };
        let has_inputs = !(inputs.assignments.is_empty() && inputs.files.is_empty());
        if self.config.is_none() && !has_inputs {
            return conclude(session, "check-result", &project.driver.check_file(&path)?);
        }
        let stack_file = project.find_stack(self.config.as_deref())?;
        let mut findings = project.driver.check_stack(&stack_file, &inputs, false);
        if path != FACTORY_FILE {
            findings.include(project.driver.check_file(&path)?);
        }
        conclude(session, "check-result", &findings)
    }
}

impl Validate {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let check_pin = !self.allow_version_mismatch;
        let project = session.project()?;
        let stack_file = project.find_stack(session.stack_file())?;
        let findings = project.driver.check_stack(&stack_file, &self.inputs.given(), check_pin);
        conclude(session, "validation-result", &findings)
    }
}

fn conclude(session: &Session, kind: &'static str, findings: &Findings) -> Result<()> {
    let ok = findings.is_ok();
    session.report_as_text(&findings.problems);
    let target =
        Target { path: findings.path.clone(), kind: findings.kind.map(SourceKind::as_str) };
    session.answer(
        || if ok { format!("{} is valid.\n", escape(&findings.path)) } else { String::new() },
        || source::verdict(kind, ok, &target, &findings.problems),
    );
    if ok { Ok(()) } else { Err(Error::already_told()) }
}
