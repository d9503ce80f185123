use std::path::PathBuf;

use clap::Args;

use crate::cli::Exit;
use crate::cli::flags::{Format, PlanFlags, ReplaceFlag};
use crate::cli::session::Session;
use crate::project::{Planned, Result};
use crate::render::json::plan::PlanFile;
use crate::render::{self, json};

#[derive(Args)]
pub(in crate::cli) struct Plan {
    /// Save the plan for `apply`, encrypted like the stack's state
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Plan the removal of all that the stack holds
    #[arg(long, conflicts_with = "replace")]
    destroy: bool,

    /// Exit with 2 when there are changes
    #[arg(long)]
    detailed_exitcode: bool,

    #[command(flatten)]
    replace: ReplaceFlag,

    #[command(flatten)]
    flags: PlanFlags,
}

impl Plan {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        let (project, stack) = session.stack(&self.flags.run.stack)?;
        let planned =
            project.plan(&stack, self.flags.request(self.destroy, self.replace.replace)).await?;

        let name = self.out.as_ref().map(|out| out.display().to_string()).unwrap_or_default();
        let mut file = None;
        if let Some(out) = &self.out {
            let written = planned.save(&session.working_directory()?.join(out)).await?;
            let (digest, replaced_another) = (written.digest, written.replaced_another);
            file = Some(PlanFile { path: &name, digest, replaced_another });
        }
        session.answer(
            || text(session, &planned, session.terminal.colours_results()),
            || json::plan::summary(planned.plan(), planned.grants(), stack.library_path(), file),
        );
        if self.out.is_some() && session.format == Format::Text {
            session
                .terminal
                .note(&format!("Saved the plan as {name}; `gabion apply` carries it out."));
        }
        let changes = self.detailed_exitcode && planned.plan().has_changes();
        Ok(if changes { Exit::Changes } else { Exit::Success })
    }
}

pub(super) fn text(session: &Session, planned: &Planned, colour: bool) -> String {
    let setting = render::plan::Setting {
        state_location: &planned.state_location(),
        grants: planned.grants(),
        ascii: session.terminal.ascii,
        colour,
    };
    render::plan::text(planned.plan(), &setting)
}
