use clap::Args;
use gabion_lang::diagnostic::Diagnostic;

use super::state::Recorded;
use crate::cli::Exit;
use crate::cli::flags::StackFlag;
use crate::cli::selection::ViewFlags;
use crate::cli::session::Session;
use crate::project::Result;
use crate::render::{self, json};

pub(in crate::cli) const NO_SUCH_OUTPUT: &str = "gabion.output.no-such-field";

#[derive(Args)]
pub(in crate::cli) struct Output {
    /// Print only this output's value
    name: Option<String>,

    #[command(flatten)]
    stack: StackFlag,

    #[command(flatten)]
    view: ViewFlags,
}

impl Output {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        let recorded = Recorded::load(session, &self.stack).await?;
        let (subject, outputs) = (&recorded.subject, &recorded.loaded.state.outputs);
        let Some(name) = &self.name else {
            recorded.mention_absence(session);
            self.view.answer(
                session,
                Some("outputs"),
                || render::state::outputs(outputs, self.view.reveal),
                || json::state::outputs(subject, outputs, self.view.reveal),
            )?;
            return Ok(Exit::Success);
        };

        recorded.require()?;
        let value = outputs.get(name.as_str()).ok_or_else(|| {
            Diagnostic::error(NO_SUCH_OUTPUT, format!("there is no output `{name}`"))
                .with_hint("`gabion output` lists those of the last apply")
                .suggesting(name, outputs.keys())
        })?;
        self.view.answer(
            session,
            Some("value"),
            || render::state::value(value, self.view.reveal),
            || json::state::output(subject, name, value, self.view.reveal),
        )?;
        Ok(Exit::Success)
    }
}
