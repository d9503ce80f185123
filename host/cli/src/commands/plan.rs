use std::path::PathBuf;

use clap::Args;
use gabion_driver::Result;
use gabion_render::json::plan::PlanFile;

use crate::Exit;
use crate::applying::{Runnable, discard};
use crate::flags::{Format, PlanFlags, ReplaceFlag, with_markdown};
use crate::proposal::Proposal;
use crate::session::Session;

#[derive(Args)]
#[command(mut_arg("format", with_markdown))]
pub(crate) struct Plan {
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
        let request = self.flags.request(self.destroy, self.replace.replace);
        let proposal = Proposal::make(session, &self.flags, request).await?;

        let name = self.out.as_ref().map(|out| out.display().to_string()).unwrap_or_default();
        let mut file = None;
        if let Some(out) = &self.out {
            let written = proposal.save(&session.working_directory()?.join(out)).await?;
            let (digest, replaced_another) = (written.digest, written.replaced_another);
            file = Some(PlanFile { path: &name, digest, replaced_another });
        }
        proposal.show(session, file).await?;
        let whereabouts = match (&proposal.plan, &self.out) {
            (Runnable::Here(_), None) => None,
            (Runnable::Here(_), Some(_)) => {
                Some(format!("Saved the plan as {name}; `gabion apply` carries it out."))
            }
            (Runnable::There(plan), _) => Some(format!(
                "The server keeps the plan as {}; `gabion apply --server` carries it out.",
                plan.id
            )),
        };
        // The JSON of a plan has no place for its id.
        if session.format == Format::Text || self.flags.server.url.is_some() {
            whereabouts.iter().for_each(|note| session.terminal.note(note));
        }
        let changes = self.detailed_exitcode && proposal.has_changes;
        if let Runnable::Here(planned) = proposal.plan {
            discard(*planned);
        }
        Ok(if changes { Exit::Changes } else { Exit::Success })
    }
}
