use std::path::PathBuf;

use clap::Args;
use gabion_driver::Result;
use gabion_project as project;
use gabion_render::json;
use gabion_render::text::escape;

use crate::flags::FormatFlag;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Init {
    /// Where to write it; made if need be [default: the working directory]
    #[arg(value_name = "DIR")]
    target: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlag,
}

impl Init {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let target = self.target.unwrap_or_default();
        let created = project::init(&session.working_directory()?.join(&target))?;
        let paths: Vec<String> =
            created.files.iter().map(|name| target.join(name).display().to_string()).collect();
        session.answer(
            || paths.iter().map(|path| format!("created {}\n", escape(path))).collect(),
            || json::init(&paths),
        );
        if let Some(advice) = created.advice {
            session.terminal.note(advice);
        }
        session.terminal.note("Next, run `gabion up` in the project.");
        Ok(())
    }
}
