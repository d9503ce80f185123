//! The commands with `--server`. The server renders what they print, so it is escaped again here.

mod apply;
mod outputs;
mod plan;

use std::num::{NonZeroU16, NonZeroUsize};
use std::time::{Duration, Instant};

use gabion_driver::{Error, Result};
use gabion_server::client::{self, Client, ServerUrl};
use gabion_server::protocol::{Fault, Run, RunId, Style};
use tokio_util::task::AbortOnDropHandle;

use super::session::Session;

pub(super) use self::outputs::outputs;

/// The code with which an apply refuses a plan that was made from an earlier state.
pub(super) const STALE: &str = "gabion.apply.stale-plan";

/// A plan that a server keeps.
pub(super) struct RemotePlan {
    pub client: Client,
    pub id: RunId,
    /// A signal that has once been caught has no default any more, so this watches until the apply does.
    watch: Option<AbortOnDropHandle<()>>,
    /// When it was asked for, and for how long from then it is worth making again.
    started: Instant,
    patience: Duration,
}

fn connect(session: &Session, url: &ServerUrl) -> Result<Client> {
    let client = Client::new(url, std::env::var(client::TOKEN_VARIABLE).ok())?;
    if url.is_exposed() {
        session.terminal.note(&format!("warning: the token goes to {url} unencrypted"));
    }
    Ok(client)
}

fn style(session: &Session) -> Style {
    Style { ascii: session.terminal.ascii, colour: session.terminal.colours_messages() }
}

fn narrow(number: NonZeroUsize) -> NonZeroU16 {
    number.try_into().unwrap_or(NonZeroU16::MAX)
}

fn milliseconds(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

fn fault_of(run: Run) -> Error {
    run.error
        .unwrap_or_else(|| Fault::new(client::UNREADABLE, "the run failed, for no given reason"))
        .into()
}
