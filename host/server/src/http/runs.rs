//! Listing, following and cancelling runs.

use std::convert::Infallible;

use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::caller::{Caller, MOST_FOLLOWERS};
use super::extract::{LARGEST_OPTIONS, Path, Query, header, read_json};
use super::openapi::{self, Accepted};
use super::pacing::{PIECE, paced};
use super::problem::{Problem, Result};
use super::starting::accepted;
use crate::events::{Follower, Step};
use crate::protocol::{CancelBody, END_EVENT, Kind, LAST_EVENT_ID, Run, RunId, spelling};
use crate::records::Stop;
use crate::tokens::Scope;

const LARGEST_PAGE: usize = 200;
const READS_AT_ONCE: usize = 16;
const LONGEST_EVENT_ID: usize = 18;

#[derive(Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct PageQuery {
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: usize,
    /// The `next` of the page before.
    #[serde(deserialize_with = "crate::protocol::not_null")]
    cursor: Option<RunId>,
}

impl Default for PageQuery {
    fn default() -> Self {
        Self { limit: 50, cursor: None }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Page {
    runs: Vec<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    next: Option<RunId>,
}

/// The tenant's runs, newest first
#[utoipa::path(get, path = "/v1/runs", operation_id = "listRuns", params(PageQuery),
    responses((status = 200, description = "One page.", body = Page)))]
pub(super) async fn list(caller: Caller, Query(query): Query<PageQuery>) -> Result<Json<Page>> {
    page(&caller, &query, None).await
}

/// Who applied what, newest first
#[utoipa::path(get, path = "/v1/audit", operation_id = "listApplies", params(PageQuery),
    responses((status = 200, description = "One page.", body = Page)))]
pub(super) async fn audit(caller: Caller, Query(query): Query<PageQuery>) -> Result<Json<Page>> {
    page(&caller, &query, Some(Kind::Apply)).await
}

async fn page(caller: &Caller, query: &PageQuery, kind: Option<Kind>) -> Result<Json<Page>> {
    if !(1..=LARGEST_PAGE).contains(&query.limit) {
        return Err(Problem::bad_request(format!("`limit` is from 1 to {LARGEST_PAGE}")));
    }
    let _turn = caller.share.queries.acquire().await;
    let mut ids = caller.app.server.records.run_ids(caller.tenant()).await?;
    ids.retain(|id| kind.is_none_or(|it| it == id.kind) && query.cursor.is_none_or(|it| *id < it));
    ids.sort_unstable_by(|a, b| b.cmp(a));
    let has_more = ids.len() > query.limit;
    ids.truncate(query.limit);
    let next = ids.last().copied().filter(|_| has_more);
    let records = stream::iter(ids).map(|id| caller.run(id)).buffered(READS_AT_ONCE);
    Ok(Json(Page { runs: records.map_ok(|record| record.run).try_collect().await?, next }))
}

/// One run
#[utoipa::path(get, path = "/v1/runs/{id}", operation_id = "getRun", params(("id" = RunId, Path)),
    responses((status = 200, description = "The run.", body = Run)))]
pub(super) async fn find(caller: Caller, Path(id): Path<RunId>) -> Result<Json<Run>> {
    Ok(Json(caller.run(id).await?.run))
}

/// Stop a run
///
/// Needs the scope that starting the run did. An apply starts nothing more, and its running steps end.
/// A run that has ended stays as it is.
#[utoipa::path(post, path = "/v1/runs/{id}/cancel", operation_id = "cancelRun",
    params(("id" = RunId, Path)), request_body = Option<CancelBody>, responses(Accepted))]
pub(super) async fn cancel(caller: Caller, Path(id): Path<RunId>, body: Body) -> Result<Response> {
    let (CancelBody { force }, _) = read_json(body, LARGEST_OPTIONS).await?;
    caller.needs(if id.kind == Kind::Plan { Scope::Plan } else { Scope::Apply })?;
    let (app, ticket) = (&caller.app, caller.ticket(id));
    let stop = if force { Stop::Force } else { Stop::Drain };
    let run = app.server.ledger.cancel(&ticket, &caller.actor, stop).await?;
    let run = run.ok_or_else(|| Problem::not_found(format_args!("run {id}")))?;
    if run.started_at.is_none() {
        app.queue.withdraw(&ticket).await;
        app.server.replica.abandon(&ticket);
    }
    Ok(accepted(run))
}

/// A run's events, from its start and as they happen
///
/// Server-sent events. Each has a number from 1 as its `id`, its kind as its `event`, and an `Event` as
/// its `data`. The last is `end`: it has the next number, its `data` is the `Run`, and a client
/// should close upon it. A stream that stops before that can be resumed.
#[utoipa::path(get, path = "/v1/runs/{id}/events", operation_id = "followRun",
    params(("id" = RunId, Path), ("Last-Event-ID" = Option<String>, Header, nullable = false,
        pattern = "^[0-9]{1,18}$", description = "Give only the events after this one.")),
    responses(
        (status = 200, description = "The events.", content_type = "text/event-stream"),
        (status = 204, description = "`Last-Event-ID` is that of `end`, so there is nothing more."),
        (status = 429, response = openapi::Problem)))]
pub(super) async fn follow(
    caller: Caller,
    Path(id): Path<RunId>,
    headers: HeaderMap,
) -> Result<Response> {
    let seen = header(&headers, LAST_EVENT_ID, LONGEST_EVENT_ID, u8::is_ascii_digit)?;
    let seen = seen.and_then(|digits| digits.parse().ok()).unwrap_or(0);
    let has_ended = caller.run(id).await?.run.status.has_ended();
    let place = caller.share.followers.clone().try_acquire_owned().map_err(|_| {
        let detail = format!("the tenant already follows {MOST_FOLLOWERS} runs");
        Problem::new(StatusCode::TOO_MANY_REQUESTS, "too-many-followers", detail)
    })?;
    let (server, room) = (caller.app.server.clone(), caller.share.batches.clone());
    let follower = Follower::new(server, caller.ticket(id), seen, room).await?;
    // Nothing else keeps a browser's `EventSource` from connecting again.
    if has_ended && follower.has_seen_end().await? {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }

    let batches = stream::unfold(Some(follower), async |follower| {
        let mut follower = follower?;
        // A stream that stops short of its end is resumed by the client.
        let step =
            follower.next().await.inspect_err(|error| tracing::error!(%error, "cannot follow"));
        Some(match step.ok()? {
            Step::End(id, run) => (vec![frame(END_EVENT, &run).id(id.to_string())], None),
            Step::Events(events) => {
                if events.iter().map(|(_, event)| event.size()).sum::<usize>() <= PIECE {
                    follower.free_room();
                }
                let frames = (events.iter())
                    .map(|(id, event)| frame(&spelling(event.kind), event).id(id.to_string()));
                (frames.collect(), Some(follower))
            }
        })
    });
    let events = Sse::new(batches.flat_map(stream::iter).map(Ok::<_, Infallible>));
    // Without the header, nginx holds events back.
    let response = ([("x-accel-buffering", "no")], events.keep_alive(KeepAlive::default()));
    Ok(paced(response.into_response(), Some(place)))
}

fn frame(kind: &str, data: &impl Serialize) -> sse::Event {
    sse::Event::default().event(kind).data(serde_json::to_string(data).unwrap_or_default())
}
