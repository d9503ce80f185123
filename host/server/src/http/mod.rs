//! The routes of `openapi.yaml`.

mod bundles;
mod caller;
mod extract;
mod pacing;
mod problem;
mod reading;
mod runs;
mod starting;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use gabion_driver::Result;
use gabion_select::{Format, Syntax};

use self::caller::Share;
use self::problem::Problem;
use super::Server;
use super::queue::Queue;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// They are asked every few seconds, and would drown the log.
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

struct App {
    server: Arc<Server>,
    queue: Arc<dyn Queue>,
    shares: BTreeMap<String, Arc<Share>>,
}

pub(super) fn router(server: Arc<Server>, queue: Arc<dyn Queue>) -> Result<Router> {
    let document = gabion_select::parse(include_str!("../openapi.yaml"), Syntax::Yaml)?;
    let document = ([(CONTENT_TYPE, JSON)], document.render(Format::Json)?);
    let tenants = server.config.tenants.iter();
    let shares =
        tenants.map(|(name, it)| (name.clone(), Arc::new(Share::new(it.clone())))).collect();
    let app = Arc::new(App { server, queue, shares });
    Ok(Router::new()
        .route("/v1/bundles", post(bundles::upload))
        .route("/v1/bundles/{digest}", get(bundles::find))
        .route("/v1/stacks/{factory}/{stack}/plans", post(starting::plan))
        .route("/v1/stacks/{factory}/{stack}/outputs", get(reading::outputs))
        .route("/v1/plans/{id}", get(reading::plan))
        .route("/v1/plans/{id}/apply", post(starting::apply))
        .route("/v1/runs", get(runs::list))
        .route("/v1/runs/{id}", get(runs::find))
        .route("/v1/runs/{id}/events", get(runs::follow))
        .route("/v1/runs/{id}/cancel", post(runs::cancel))
        .route("/v1/audit", get(runs::audit))
        .route("/v1/openapi.json", get(document))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .fallback(async || {
            Problem::not_found("such route").with_hint("/v1/openapi.json has them all")
        })
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "bad-request",
                "the route has no such method",
            )
        })
        .layer(middleware::from_fn_with_state(app.clone(), observe))
        .with_state(app))
}

async fn readiness(State(app): State<Arc<App>>) -> problem::Result<&'static str> {
    if app.server.is_stopping() {
        return Err(Problem::stopping());
    }
    app.server.replica.reaches_store().then_some("ready\n").ok_or_else(Problem::store)
}

async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, OPEN_METRICS)], app.server.metrics.text())
}

async fn observe(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let (method, uri, start) = (request.method().clone(), request.uri().clone(), Instant::now());
    let holder = caller::holder(&app, request.headers()).ok();
    let mut response = next.run(request).await;

    let (status, elapsed) = (response.status().as_u16(), start.elapsed());
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    app.server.metrics.note_request(route, status, elapsed);
    if !PROBES.contains(&route) {
        let (tenant, actor) = holder.map(|holder| (&holder.tenant, &holder.name)).unzip();
        let (path, milliseconds) = (uri.path(), elapsed.as_millis() as u64);
        tracing::info!(%method, path, status, milliseconds, tenant, actor, "request");
    }
    // An answer may hold secrets, and a tenant's text, which no browser may take for a page.
    let headers = response.headers_mut();
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
