//! Has a server apply its plan, and shows how that goes.

use std::num::NonZeroUsize;

use gabion_driver::Result;
use gabion_engine::plan::Decision;
use gabion_render::json::terminal_safe;
use gabion_render::text::escape_rendered;
use gabion_server::client;
use gabion_server::protocol::{ApplyBody, CancelBody, Event, EventKind, Fault, Status};
use gabion_state::Address;
use serde::Deserialize;

use super::{RemotePlan, STALE, fault_of, milliseconds, narrow, style};
use crate::Exit;
use crate::flags::{ApplyFlags, Format};
use crate::progress::{Progress, Turn};
use crate::session::Session;
use crate::signals::Signals;

impl RemotePlan {
    /// An error means that the server has not taken the apply, or that the plan was [`STALE`] and there is
    /// time to make another.
    pub(crate) async fn apply(
        self,
        session: &Session,
        progress: &Progress<'_>,
        flags: &ApplyFlags,
        parallelism: Option<NonZeroUsize>,
    ) -> Result<Exit> {
        let (client, terminal, signals) = (&self.client, &session.terminal, Signals::catch()?);
        drop(self.watch);
        let body = ApplyBody {
            parallelism: parallelism.map(narrow),
            fail_fast: flags.fail_fast,
            lock_timeout_ms: milliseconds(flags.lock.timeout()),
            style: style(session),
        };
        let id = match client.post(&format!("plans/{}/apply", self.id), &body).await {
            Err(error) if error.has_code(client::UNCONFIRMED) => return Ok(progress.cut_off(error)),
            accepted => accepted?.id,
        };
        let cancel = async |force| {
            if let Err(error) =
                client.post(&format!("runs/{id}/cancel"), &CancelBody { force }).await
            {
                terminal.report(error.problems());
            }
        };
        let mut shown = ShownApply { session, progress, outputs: String::new(), has_ended: false };
        let mut failure = None;
        let show = |event: Event| match event.kind {
            EventKind::ApplyError => failure = Some(event),
            _ => shown.event(&event),
        };
        let run = tokio::select! {
            run = client.follow(id, |it| terminal.note(it), show) => run,
            never = signals.steer(cancel, terminal) => match never {},
            never = progress.keep_showing() => match never {},
        };
        let fault = run.as_ref().ok().and_then(|run| run.error.as_ref());
        if let Some(stale) = fault.filter(|it| it.code == STALE)
            && self.started.elapsed() < self.patience
        {
            terminal.close_board();
            return Err(stale.clone().into());
        }
        failure.iter().for_each(|event| shown.event(event));
        let run = match run {
            Ok(run) => run,
            Err(error) => return Ok(progress.cut_off(error)),
        };
        let exit = match run.status {
            Status::Succeeded => return Ok(Exit::Success),
            Status::Cancelled => Exit::Interrupted,
            _ => Exit::Failure,
        };
        let is_out_of_time = run.error.as_ref().is_some_and(|it| it.code == Fault::TIME_LIMIT);
        if !shown.has_ended {
            progress.cut_off(fault_of(run));
        } else if is_out_of_time || exit == Exit::Interrupted && run.cancelled_by.is_none() {
            terminal.report(fault_of(run).problems());
        }
        Ok(exit)
    }
}

struct ShownApply<'a> {
    session: &'a Session,
    progress: &'a Progress<'a>,
    /// Held back, because they follow the conclusion.
    outputs: String,
    has_ended: bool,
}

impl ShownApply<'_> {
    fn event(&mut self, event: &Event) {
        let (terminal, text) = (&self.session.terminal, escape_rendered(&event.text));
        self.has_ended |= matches!(event.kind, EventKind::ApplyResult | EventKind::ApplyError);
        if let (Format::Json, Some(detail)) = (self.session.format, &event.detail) {
            return self.progress.relay(&(terminal_safe(detail.get()) + "\n"));
        }
        match (event.kind, step_of(event)) {
            (EventKind::ApplyStart, _) => self.progress.start(event.steps.unwrap_or_default()),
            (EventKind::ApplyEvent, Some((address, decision, turn))) => {
                self.progress.step(address, decision, turn, &text);
            }
            (EventKind::ApplyOutput, _) => self.outputs += &text,
            (EventKind::ApplyResult | EventKind::ApplyError, _) => {
                terminal.close_board();
                terminal.progress(&text);
                if self.session.format == Format::Text {
                    terminal.print(&self.outputs);
                }
            }
            _ => terminal.progress(&text),
        }
    }
}

fn step_of(event: &Event) -> Option<(Address, Decision, Turn)> {
    #[derive(Deserialize)]
    struct Step {
        address: String,
        decision: String,
        stage: Turn,
    }
    let step: Step = serde_json::from_str(event.detail.as_ref()?.get()).ok()?;
    let decision = Decision::ALL.into_iter().find(|it| it.as_str() == step.decision)?;
    Some((step.address.parse().ok()?, decision, step.stage))
}
