//! What operators watch: Prometheus metrics and JSON logs. Metrics need no token, so they name no tenant.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::protocol::{Kind, Run, Status, spelling};

type Labels<const N: usize> = [(&'static str, String); N];

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    request_seconds: Family<Labels<1>, Histogram>,
    runs: Family<Labels<2>, Counter>,
    run_seconds: Family<Labels<1>, Histogram>,
    pub waiting: Gauge,
    pub running: Gauge,
}

impl Metrics {
    pub(super) fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("gabion"),
            requests: Family::default(),
            request_seconds: Family::new_with_constructor(|| buckets(0.001)),
            runs: Family::default(),
            run_seconds: Family::new_with_constructor(|| buckets(0.05)),
            waiting: Gauge::default(),
            running: Gauge::default(),
        };
        let Self { registry, requests, request_seconds, runs, run_seconds, waiting, running } =
            &mut metrics;
        registry.register("http_requests", "Requests answered", requests.clone());
        registry.register("http_request_seconds", "Time to an answer", request_seconds.clone());
        registry.register("runs", "Runs that have ended", runs.clone());
        registry.register("run_seconds", "Time from a run's start to its end", run_seconds.clone());
        registry.register("runs_waiting", "Runs in this replica's queue", waiting.clone());
        registry.register("runs_running", "Runs on this replica", running.clone());
        // A rate misses the first event of a counter that does not start at zero.
        for status in [Status::Succeeded, Status::Failed, Status::Cancelled, Status::Crashed] {
            for kind in [Kind::Plan, Kind::Apply] {
                metrics.ended(kind, status);
            }
        }
        metrics
    }

    pub(super) fn note_request(&self, route: &str, status: u16, elapsed: Duration) {
        let route = ("route", route.to_owned());
        self.requests.get_or_create(&[route.clone(), ("status", status.to_string())]).inc();
        self.request_seconds.get_or_create(&[route]).observe(elapsed.as_secs_f64());
    }

    pub(super) fn note_run(&self, run: &Run) {
        let Some(end) = run.finished_at else { return };
        self.ended(run.kind, run.status).inc();
        if let Some(start) = run.started_at {
            let seconds = end.duration_since(start).as_secs_f64();
            self.run_seconds.get_or_create(&[("kind", spelling(run.kind))]).observe(seconds);
        }
    }

    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }

    fn ended(&self, kind: Kind, status: Status) -> Counter {
        self.runs.get_or_create(&[("kind", spelling(kind)), ("status", spelling(status))]).clone()
    }
}

fn buckets(least: f64) -> Histogram {
    Histogram::new(exponential_buckets(least, 3.0, 11))
}

/// Libraries' events are left out, since some of them quote credentials.
pub(super) fn start_logging() {
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true);
    let own = Targets::new().with_target("gabion", Level::INFO).with_target("audit", Level::INFO);
    let lines = lines.with_writer(std::io::stderr).log_internal_errors(false);
    _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(lines).with(own),
    );
}
