//! `up` and `destroy`, which differ only in what they plan.

use clap::Args;
use gabion_engine::Address;

use crate::cli::flags::{ApplyFlags, Format, PlanFlags, ReplaceFlag};
use crate::cli::proposal::Proposal;
use crate::cli::session::Session;
use crate::cli::{Exit, applying};
use crate::project::{Error, Result};

#[derive(Args)]
pub(in crate::cli) struct Up {
    #[command(flatten)]
    replace: ReplaceFlag,

    #[command(flatten)]
    common: PlanAndApply,
}

impl Up {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        self.common.run(session, false, self.replace.replace).await
    }
}

#[derive(Args)]
pub(in crate::cli) struct PlanAndApply {
    /// Apply without asking
    #[arg(short, long)]
    yes: bool,

    /// Exit with 2 when changes were applied
    #[arg(long)]
    detailed_exitcode: bool,

    #[command(flatten)]
    plan_flags: PlanFlags,

    #[command(flatten)]
    apply_flags: ApplyFlags,
}

impl PlanAndApply {
    pub(super) async fn run(
        self,
        session: &Session,
        destroy: bool,
        replace: Vec<Address>,
    ) -> Result<Exit> {
        if self.apply_flags.ui {
            return Ok(applying::refuse_ui(session));
        }
        let proposal = Proposal::make(session, &self.plan_flags, destroy, replace).await?;
        proposal.show(session, None).await?;

        // A plan without changes is applied too, since it may bring state's bookkeeping up to date.
        let changes = proposal.has_changes;
        if changes && !self.yes {
            confirm(session, &proposal).await?;
        }
        Ok(match applying::apply(session, Ok(proposal.plan), &self.apply_flags, None).await {
            Exit::Success if changes && self.detailed_exitcode => Exit::Changes,
            exit => exit,
        })
    }
}

async fn confirm(session: &Session, proposal: &Proposal) -> Result<()> {
    const NOT_APPROVED: &str = "gabion.plan.not-approved";
    let terminal = &session.terminal;
    if !terminal.can_ask() {
        let message = "there is no terminal to ask for approval, so nothing was applied";
        return Err(
            Error::new(NOT_APPROVED, message).with_hint("pass `--yes` to apply without asking")
        );
    }
    // Nobody is asked to approve a plan that they have not seen.
    if session.format != Format::Text || !terminal.results_are_seen() {
        terminal.progress(&proposal.text(session, false).await?);
    }
    let is_approved = terminal.ask("Apply this plan?").await;
    let refusal = || Error::new(NOT_APPROVED, "the answer was not `yes`, so nothing was applied");
    is_approved.then_some(()).ok_or_else(refusal)
}
