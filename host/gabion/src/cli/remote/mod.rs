//! The commands with `--server`. The server renders what they print, so it is escaped again here.

mod apply;
mod client;
mod follow;
mod outputs;
mod plan;

use std::num::{NonZeroU16, NonZeroUsize};
use std::time::{Duration, Instant};

use tokio_util::task::AbortOnDropHandle;

use self::client::Client;
pub(super) use self::client::ServerUrl;
pub(super) use self::outputs::outputs;
use super::session::Session;
use crate::project::{Error, StackName};
use crate::protocol::{Fault, Run, RunId, Style};

/// A plan that a server keeps.
pub(super) struct RemotePlan {
    client: Client,
    pub id: RunId,
    /// A signal that has once been caught has no default any more, so this watches until the apply does.
    watch: Option<AbortOnDropHandle<()>>,
    /// When it was asked for, and for how long from then it is worth making again.
    started: Instant,
    patience: Duration,
}

fn route(name: &StackName) -> String {
    format!("stacks/{}/{}", name.factory, name.stack)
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
