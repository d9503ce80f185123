//! `gabion serve`: plans and applies the factories of tenants whom the operator does not trust.
//!
//! This process never parses a tenant's source or runs its components. It stores bundles, accepts runs
//! ([`http`]), hands them to a [`queue`], and has each one done by a child process ([`execute`],
//! [`worker`]). All that must last is in the [`records`], so any replica can answer any request.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

mod archive;
pub mod client;
mod config;
mod events;
mod execute;
mod http;
mod ledger;
mod metrics;
pub mod protocol;
mod queue;
mod records;
mod replica;
mod tokens;
pub mod worker;

use std::future::IntoFuture;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use gabion_driver::{Error, Result};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::ledger::Ledger;
use self::metrics::Metrics;
use self::queue::{LocalQueue, Queue};
use self::records::{Records, Stop};
use self::replica::{Presence, Replica};

pub use self::config::{Config, Overrides};
pub use self::tokens::new_token;

const RECORD_THREADS: usize = 4;
const LONGEST_DRAIN: Duration = Duration::from_secs(30);
/// For cancelled runs to be killed and recorded.
const LONGEST_CANCEL: Duration = Duration::from_secs(15);
/// For followers to hear how their runs ended.
const LONGEST_GOODBYE: Duration = Duration::from_secs(2);

/// What requests and runs share.
struct Server {
    config: Config,
    records: Records,
    ledger: Ledger,
    replica: Replica,
    metrics: Arc<Metrics>,
    /// Set once the server has been told to stop.
    stop: watch::Sender<Option<Stop>>,
    executions: TaskTracker,
}

impl Server {
    fn is_stopping(&self) -> bool {
        self.stop.borrow().is_some()
    }

    async fn wind_down(&self, mut signal: impl AsyncFnMut()) {
        signal().await;
        tracing::info!("stopping");
        self.stop.send_replace(Some(Stop::Drain));
        self.executions.close();
        tokio::select! {
            _ = timeout(LONGEST_DRAIN, self.executions.wait()) => {}
            () = signal() => {}
        }
        self.stop.send_replace(Some(Stop::Force));
        _ = timeout(LONGEST_CANCEL, self.executions.wait()).await;
    }
}

/// Serves until `signal` has come and the runs have stopped. It needs a runtime with several threads.
pub async fn serve(
    config: Config,
    on_listening: impl FnOnce(SocketAddr),
    signal: impl AsyncFnMut(),
) -> Result<()> {
    let unbound = |error| {
        Error::new("gabion.server.listen", format!("cannot listen on {}: {error}", config.listen))
            .with_hint("name another address with `--listen`, such as 127.0.0.1:8421")
    };
    let listener = TcpListener::bind(&config.listen).await.map_err(unbound)?;
    let address = listener.local_addr().map_err(unbound)?;

    metrics::start_logging();
    let records = Records::create(&config.site.vault, RECORD_THREADS).await?;
    let metrics = Arc::new(Metrics::new());
    let server = Arc::new(Server {
        ledger: Ledger::new(records.clone(), metrics.clone()),
        replica: Replica::new(records.clone()),
        config,
        records,
        metrics,
        stop: watch::Sender::new(None),
        executions: TaskTracker::new(),
    });
    let queue: Arc<dyn Queue> = Arc::new(LocalQueue::new(server.clone()));
    let mut presence = Presence::begin(server.clone(), queue.clone()).await?;

    let closed = CancellationToken::new();
    let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
    let serving = axum::serve(listener, http::router(server.clone(), queue));
    let serving = serving.with_graceful_shutdown(closed.clone().cancelled_owned());
    let serving = tokio::spawn(serving.into_future());
    tracing::info!(%address, replica = server.replica.id, "listening");
    on_listening(address);

    tokio::select! {
        () = server.wind_down(signal) => {}
        never = presence.keep() => match never {},
    }
    closed.cancel();
    _ = tokio::join!(timeout(LONGEST_GOODBYE, serving), timeout(LONGEST_GOODBYE, presence.end()));
    tracing::info!("stopped");
    Ok(())
}
