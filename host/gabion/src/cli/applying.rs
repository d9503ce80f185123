//! The apply that `apply`, `up` and `destroy` share.

use std::num::NonZeroUsize;

use gabion_engine::apply::{ApplyError, Control};

use super::Exit;
use super::flags::ApplyFlags;
use super::progress::Progress;
use super::remote::RemotePlan;
use super::session::Session;
use super::signals::Signals;
use crate::project::{ApplyRequest, Planned, Result};

pub(super) enum Runnable {
    Here(Box<Planned>),
    There(RemotePlan),
}

/// Prints its own failures: the JSON of an apply ends in `apply-error`, however early it fails.
pub(super) async fn apply(
    session: &Session,
    plan: Result<Runnable>,
    flags: &ApplyFlags,
    parallelism: Option<NonZeroUsize>,
) -> Exit {
    let progress = Progress::new(session);
    let ended = match plan {
        Ok(Runnable::Here(plan)) => apply_here(&plan, session, &progress, flags, parallelism).await,
        Ok(Runnable::There(plan)) => plan.apply(session, &progress, flags, parallelism).await,
        Err(error) => Err(error),
    };
    ended.unwrap_or_else(|error| {
        progress.finish(&error.into_report());
        Exit::Failure
    })
}

async fn apply_here(
    planned: &Planned,
    session: &Session,
    progress: &Progress<'_>,
    flags: &ApplyFlags,
    parallelism: Option<NonZeroUsize>,
) -> Result<Exit> {
    let (signals, control) = (Signals::catch()?, Control::default());
    progress.start(planned.calls());
    let request = ApplyRequest {
        lock_timeout: flags.lock.timeout(),
        parallelism,
        fail_fast: flags.fail_fast,
        control: control.clone(),
    };
    let stop = async |force| if force { control.cancel() } else { control.drain() };
    let on_event = |event| progress.event(event);
    let report = tokio::select! {
        report = planned.apply(request, &on_event) => report,
        never = signals.steer(stop, &session.terminal) => match never {},
        never = progress.keep_showing() => match never {},
    };
    progress.finish(&report);
    Ok(match report.outcome {
        Ok(_) => Exit::Success,
        Err(ApplyError::Interrupted(_)) => Exit::Interrupted,
        Err(_) => Exit::Failure,
    })
}

pub(super) fn refuse_ui(session: &Session) -> Exit {
    let message = "error: Gabion has no `--ui`; `--format json` prints each event as it happens";
    session.terminal.note(message);
    Exit::Usage
}
