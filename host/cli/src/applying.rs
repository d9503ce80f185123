//! The apply that `apply`, `up` and `destroy` share.

use std::num::NonZeroUsize;

use gabion_driver::{ApplyRequest, Error, Planned, Result};
use gabion_engine::apply::{ApplyError, Control, Report};
use gabion_live::Page;

use super::Exit;
use super::flags::ApplyFlags;
use super::progress::Progress;
use super::remote::RemotePlan;
use super::session::Session;
use super::signals::Signals;

pub(super) enum Runnable {
    Here(Box<Planned>),
    There(RemotePlan),
}

/// Puts the plan on the page, if one was asked for.
pub(super) fn show_live(session: &Session, plan: &Runnable, flags: &ApplyFlags) -> Result<()> {
    match plan {
        Runnable::Here(planned) if flags.ui => session.watch.show(planned),
        _ => Ok(()),
    }
}

/// An error means that nothing was started, and is for [`refuse`] to print. `signals` are those that the
/// command has caught already.
pub(super) async fn apply(
    session: &Session,
    plan: Runnable,
    flags: &ApplyFlags,
    parallelism: Option<NonZeroUsize>,
    signals: Option<Signals>,
) -> Result<Exit> {
    let progress = Progress::new(session);
    let planned = match plan {
        Runnable::Here(planned) => planned,
        Runnable::There(plan) => return plan.apply(session, &progress, flags, parallelism).await,
    };
    let (signals, control) = (signals.map_or_else(Signals::catch, Ok)?, Control::default());
    progress.start(planned.calls());
    let request = ApplyRequest {
        lock_timeout: flags.lock.timeout(),
        parallelism,
        fail_fast: flags.fail_fast,
        control: control.clone(),
    };
    let stop = async |force| {
        session.watch.tell(Page::stop);
        if force { control.cancel() } else { control.drain() }
    };
    let on_event = |event| progress.event(event);
    let report = tokio::select! {
        biased;
        never = signals.steer(stop, &session.terminal) => match never {},
        never = progress.keep_showing() => match never {},
        report = planned.apply(request, &on_event) => report,
    };
    progress.finish(&report);
    discard(*planned);
    Ok(match report.outcome {
        Ok(_) => Exit::Success,
        Err(ApplyError::Interrupted(_)) => Exit::Interrupted,
        Err(_) => Exit::Failure,
    })
}

/// The program need not wait until a large plan is freed.
pub(super) fn discard(planned: Planned) {
    let plan = planned.into_plan();
    _ = std::thread::Builder::new().spawn(move || drop(plan));
}

/// The JSON of an apply ends in `apply-error`, however early it fails.
pub(super) fn refuse(session: &Session, error: Error) -> Exit {
    Progress::new(session).finish(&error.into_report(jiff::Timestamp::now()));
    Exit::Failure
}

/// Ends an apply that a signal kept from starting.
pub(super) fn abandon(session: &Session) {
    let outcome = Err(ApplyError::Interrupted(Vec::new()));
    Progress::new(session)
        .finish(&Report { outcome, ..Error::already_told().into_report(jiff::Timestamp::now()) });
    session.watch.close();
}
