use std::path::{Path, PathBuf};

use clap::Args;
use gabion_driver::{Error, Result};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::source::{MAX_SOURCE_BYTES, SourceFile};
use gabion_project as project;
use gabion_toolkit::cases::Cases;
use gabion_toolkit::report::{self, CaseReport};
use gabion_toolkit::{Standalone, suite};

use crate::Exit;
use crate::flags::{Format, FormatFlag, GrantFlags};
use crate::session::Session;
use crate::signals::Signals;

#[derive(Args)]
pub(crate) struct Test {
    /// The file of cases. The paths in it start at the working directory
    #[arg(default_value = "tests/cases.ub")]
    file: PathBuf,

    /// Run only this case; may be repeated
    #[arg(long, value_name = "NAME")]
    case: Vec<String>,

    /// Give the cases a string as input.NAME; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    input: Vec<(String, String)>,

    #[command(flatten)]
    format: FormatFlag,

    #[command(flatten)]
    grants: GrantFlags,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Test {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        let (directory, terminal) = (session.working_directory()?, &session.terminal);
        let cases = self.cases(&directory)?;
        let name = Path::new(cases.provider.as_str());
        let mut provider = Standalone::open(&directory, name, session.surroundings())?;
        provider.protected.push(directory.join(&self.file));
        let mut grant = cases.grants.for_library(&cases.provider);
        grant.merge(self.grants.grant());

        let mut signals = Signals::catch()?;
        let is_chosen = |name: &str| self.case.is_empty() || self.case.iter().any(|it| it == name);
        let mut reports: Vec<CaseReport> = Vec::new();
        for case in cases.cases.iter().filter(|case| is_chosen(&case.name)) {
            let interrupted = async {
                signals.next().await;
                terminal.note("Removing what the case has made.");
            };
            let report = suite::run(&provider, grant.clone(), &cases, case, interrupted).await?;
            if session.format == Format::Text {
                terminal.print(&report::case(&report, terminal.colours_results()));
                terminal.flush();
            }
            reports.push(report);
            if reports.iter().any(|report| report.was_interrupted) {
                break;
            }
        }

        let resources = provider.component.description().resources.iter();
        let untested: Vec<&str> = (resources.map(|resource| resource.kind.name.as_str()))
            .filter(|name| cases.cases.iter().all(|case| *case.kind != **name))
            .collect();
        session.answer(
            || report::summary(&reports, &untested),
            || report::to_json(&reports, &untested),
        );
        Ok(if reports.iter().any(|report| report.was_interrupted) {
            Exit::Interrupted
        } else if reports.iter().all(CaseReport::passed) {
            Exit::Success
        } else {
            Exit::Failure
        })
    }

    fn cases(&self, directory: &Path) -> Result<Cases> {
        let bytes = project::read_file(&directory.join(&self.file), MAX_SOURCE_BYTES);
        let bytes = bytes.map_err(|error| {
            Error::io("read", &self.file, &error)
                .with_hint("name a file of cases; `gabion provider new` writes an example")
        })?;
        let file = SourceFile::decode(self.file.display().to_string(), bytes)?;
        let inputs = self.input.iter().map(|(name, text)| (name.as_str().into(), (&**text).into()));
        let cases = Cases::read(&file, inputs.collect())?;

        let names = || cases.cases.iter().map(|case| &*case.name);
        if let Some(absent) = self.case.iter().find(|name| names().all(|it| it != *name)) {
            let message = format!("{} has no case `{absent}`", self.file.display());
            let error = Diagnostic::error("gabion.test.cases", message);
            return Err(error.suggesting(absent, names()).into());
        }
        Ok(cases)
    }
}
