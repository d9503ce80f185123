//! `up` and `destroy`, which differ only in what they plan.

use std::time::{Duration, Instant};

use clap::Args;
use gabion_driver::{Error, PlanRequest, Result};
use gabion_state::Address;

use crate::Exit;
use crate::applying;
use crate::flags::{ApplyFlags, Format, PlanFlags, ReplaceFlag};
use crate::proposal::Proposal;
use crate::remote::STALE;
use crate::session::Session;
use crate::signals::Signals;

const LOCKED: &str = "gabion.state.locked";
/// The shortest wait that still plans under the lock.
const ONE_TRY: Duration = Duration::from_millis(1);

#[derive(Args)]
pub(crate) struct Up {
    #[command(flatten)]
    pub(super) flag: ReplaceFlag,

    #[command(flatten)]
    pub(super) common: PlanAndApply,
}

#[derive(Args)]
pub(crate) struct PlanAndApply {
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
        let (mut started, timeout) = (Instant::now(), self.apply_flags.lock.timeout());
        let mut rounds = Vec::new();
        loop {
            let lock_timeout = timeout.saturating_sub(started.elapsed()).max(timeout.min(ONE_TRY));
            let request = self.plan_flags.request(destroy, replace.clone());
            let request = PlanRequest {
                earlier_rounds: rounds.clone(),
                starts_afresh: true,
                lock_timeout,
                ..request
            };
            let proposing = self.propose(session, request);
            // After an apply has caught them, signals have no default any more.
            let is_guarded =
                (!timeout.is_zero() || !rounds.is_empty()) && self.plan_flags.server.url.is_none();
            let mut signals = is_guarded.then(Signals::catch).transpose()?;
            let mut proposal = match guarded(session, &mut signals, proposing).await {
                Err(error) if error.has_code(LOCKED) => {
                    return Ok(applying::refuse(session, error));
                }
                proposal => proposal?,
            };
            if proposal.has_changes && !self.yes {
                // The page is to hear of an interruption. Caught any earlier, one would wait for the plan.
                if self.apply_flags.ui && signals.is_none() {
                    signals = Some(Signals::catch()?);
                }
                // A signal must drop the proposal, which may hold a lease.
                let asking = async move { confirm(session, &proposal).await.map(|()| proposal) };
                proposal = guarded(session, &mut signals, asking).await?;
            }
            let Proposal { plan, has_changes, deferred, .. } = proposal;
            // A plan without changes is applied too, since it may bring state's bookkeeping up to date.
            match applying::apply(session, plan, &self.apply_flags, None, signals).await {
                Ok(Exit::Success) if !deferred.is_empty() => {
                    rounds.push(deferred);
                    started = Instant::now();
                    session.terminal.note(&format!("\nRound {}:", rounds.len() + 1));
                }
                Ok(Exit::Success)
                    if (has_changes || !rounds.is_empty()) && self.detailed_exitcode =>
                {
                    return Ok(Exit::Changes);
                }
                Ok(exit) => return Ok(exit),
                // A server lets go of the lock between a plan and its apply.
                Err(error) if error.has_code(STALE) => {
                    session.terminal.note("Another run came first, so the plan is made again.");
                }
                Err(error) => return Ok(applying::refuse(session, error)),
            }
        }
    }

    /// Makes a plan, and shows it.
    async fn propose(&self, session: &Session, request: PlanRequest) -> Result<Proposal> {
        let proposal = Proposal::make(session, &self.plan_flags, request).await?;
        proposal.show(session, None).await?;
        applying::show_live(session, &proposal.plan, &self.apply_flags)?;
        Ok(proposal)
    }
}

async fn guarded<T>(
    session: &Session,
    signals: &mut Option<Signals>,
    work: impl Future<Output = T>,
) -> T {
    match signals {
        Some(signals) => {
            signals.guard(work, &session.terminal, || applying::abandon(session)).await
        }
        None => work.await,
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
