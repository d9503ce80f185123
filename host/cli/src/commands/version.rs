use clap::Args;
use gabion_driver::Result;
use gabion_engine::Problem;
use gabion_lang::diagnostic::Severity;
use gabion_project::Project;
use gabion_render::json;
use gabion_render::text::escape;
use gabion_state::FactoryInfo;

use crate::Exit;
use crate::flags::{Format, FormatFlag, StackFlag};
use crate::session::Session;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
pub(crate) struct Version {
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
        let own_path = project.driver.library_path().map(str::to_owned);
        if project.driver.packed.is_some() && self.stack.config.is_none() {
            return Ok((
                own_path,
                project.driver.engine_alone(project.driver.own_name())?.factory().clone(),
            ));
        }
        let stack = project.stack(self.stack.config.as_deref())?;
        let info = project.driver.engine_for(&stack)?.factory().clone();
        Ok((own_path.or(stack.library_path().map(str::to_owned)), info))
    }
}

fn as_warning(mut problem: Problem) -> Problem {
    problem.diagnostic.severity = Severity::Warning;
    problem
}
