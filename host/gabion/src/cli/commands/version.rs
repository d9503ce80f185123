use clap::Args;
use gabion_engine::Problem;
use gabion_engine::state::FactoryInfo;
use gabion_lang::diagnostic::Severity;

use crate::cli::Exit;
use crate::cli::flags::{Format, FormatFlag, StackFlag};
use crate::cli::session::Session;
use crate::project::{Project, Result};
use crate::render::json;
use crate::render::text::escape;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
pub(in crate::cli) struct Version {
    #[command(flatten)]
    stack: StackFlag,

    #[command(flatten)]
    format: FormatFlag,
}

impl Version {
    /// Never fails: the program's version is what a report about a broken project needs.
    pub(super) fn run(self, session: &Session) -> Exit {
        let described = session.project().ok().map(|project| self.describe(&project)).transpose();
        let (found, warnings) = match described {
            Ok(found) => (found, Vec::new()),
            Err(error) => (None, error.problems().iter().cloned().map(as_warning).collect()),
        };
        let text = || {
            let factory = found.as_ref().map(|(_, info)| {
                let FactoryInfo { name, version, content_revision } = info;
                format!("{} {version} (content-revision {content_revision})\n", escape(name))
            });
            format!("gabion {VERSION}\n{}", factory.unwrap_or_default())
        };
        let factory = (found.as_ref())
            .map(|(path, info)| json::Factory::new(&info.name, Some(info), path.as_deref()));
        session.answer(text, || json::version(VERSION, factory.as_ref(), &warnings));
        if session.format == Format::Text {
            session.terminal.report(&warnings);
        }
        Exit::Success
    }

    /// With the library path that goes with it. A compiled factory is itself without any stack.
    fn describe(&self, project: &Project) -> Result<(Option<String>, FactoryInfo)> {
        let own_path = project.library_path().map(str::to_owned);
        if project.is_compiled() && self.stack.config.is_none() {
            return Ok((own_path, project.engine_alone(project.own_name())?.factory().clone()));
        }
        let stack = project.stack(self.stack.config.as_deref())?;
        let info = project.engine_for(&stack)?.factory().clone();
        Ok((own_path.or(stack.library_path().map(str::to_owned)), info))
    }
}

fn as_warning(mut problem: Problem) -> Problem {
    problem.diagnostic.severity = Severity::Warning;
    problem
}
