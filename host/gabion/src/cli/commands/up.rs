//! `up` and `destroy`, which differ only in what they plan.

use clap::Args;
use gabion_engine::Address;

use super::plan;
use crate::cli::flags::{ApplyFlags, Format, PlanFlags, ReplaceFlag};
use crate::cli::session::Session;
use crate::cli::{Exit, applying};
use crate::project::{Error, Planned, Result};
use crate::render::json;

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
        let (project, stack) = session.stack(&self.plan_flags.run.stack)?;
        let planned = project.plan(&stack, self.plan_flags.request(destroy, replace)).await?;
        session.answer(
            || plan::text(session, &planned, session.terminal.colours_results()),
            || json::plan::summary(planned.plan(), planned.grants(), stack.library_path(), None),
        );

        // A plan without changes is applied too, since it may bring state's bookkeeping up to date.
        let changes = planned.plan().has_changes();
        if changes && !self.yes {
            confirm(session, &planned)?;
        }
        Ok(match applying::apply(session, Ok(planned), &self.apply_flags, None).await {
            Exit::Success if changes && self.detailed_exitcode => Exit::Changes,
            exit => exit,
        })
    }
}

fn confirm(session: &Session, planned: &Planned) -> Result<()> {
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
        terminal.progress(&plan::text(session, planned, false));
    }
    match terminal.ask("\nApply this plan? Type yes to go on: ") {
        Ok(answer) if answer.trim().eq_ignore_ascii_case("yes") => Ok(()),
        _ => Err(Error::new(NOT_APPROVED, "the answer was not `yes`, so nothing was applied")),
    }
}
