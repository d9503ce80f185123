//! The apply that `apply`, `up` and `destroy` share.

use std::num::NonZeroUsize;

use gabion_engine::apply::{ApplyError, Control};

use super::Exit;
use super::flags::ApplyFlags;
use super::progress::Progress;
use super::session::Session;
use super::signals::Signals;
use crate::project::{ApplyRequest, Error, Planned};

/// Prints its own failures: the JSON of an apply ends in `apply-error`, however early it fails.
pub(super) async fn apply(
    session: &Session,
    planned: Result<Planned, Error>,
    flags: &ApplyFlags,
    parallelism: Option<NonZeroUsize>,
) -> Exit {
    let progress = Progress::new(session);
    let ready = planned.and_then(|planned| {
        let signals = Signals::catch().map_err(|error| {
            Error::new("gabion.start", format!("cannot catch signals: {error}"))
        })?;
        Ok((planned, signals))
    });
    let report = match ready {
        Err(error) => error.into_report(),
        Ok((planned, signals)) => {
            progress.start(planned.plan());
            let control = Control::default();
            let request = ApplyRequest {
                lock_timeout: flags.lock.timeout(),
                parallelism,
                fail_fast: flags.fail_fast,
                control: control.clone(),
            };
            let on_event = |event| progress.event(event);
            tokio::select! {
                report = planned.apply(request, &on_event) => report,
                never = signals.steer(&control, &session.terminal) => match never {},
                never = progress.keep_showing() => match never {},
            }
        }
    };
    progress.finish(&report);
    match report.outcome {
        Ok(_) => Exit::Success,
        Err(ApplyError::Interrupted(_)) => Exit::Interrupted,
        Err(_) => Exit::Failure,
    }
}

pub(super) fn refuse_ui(session: &Session) -> Exit {
    let message = "error: Gabion has no `--ui`; `--format json` prints each event as it happens";
    session.terminal.note(message);
    Exit::Usage
}
