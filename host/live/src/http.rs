//! The page's files and its stream of frames, for whoever knows the secret path.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Redirect, Response};
use futures::stream;
use gabion_lang::Digest;
use tokio::sync::watch;

use crate::audience::Audience;
use crate::record::{Cursor, Record};

const TEXT: &str = "text/plain; charset=utf-8";
/// Names, types and contents.
const FILES: [(&str, &str, &str); 5] = [
    ("", "text/html; charset=utf-8", include_str!("../embedded/index.html")),
    ("page.js", "text/javascript; charset=utf-8", include_str!("../embedded/page.js")),
    ("page.css", "text/css; charset=utf-8", include_str!("../embedded/page.css")),
    ("icon.svg", "image/svg+xml", include_str!("../embedded/icon.svg")),
    ("THIRD-PARTY-NOTICES.txt", TEXT, include_str!("../embedded/THIRD-PARTY-NOTICES.txt")),
];
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

struct Site {
    /// Comparing digests takes a time that says nothing of the secret.
    secret: Digest,
    record: watch::Receiver<Record>,
    audience: Arc<Audience>,
}

pub(crate) fn router(
    secret: &str,
    record: watch::Receiver<Record>,
    audience: Arc<Audience>,
) -> Router {
    let site = Site { secret: Digest::of(secret), record, audience };
    Router::new().fallback(answer).with_state(Arc::new(site))
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> impl IntoResponse {
    (HEADERS, site.find(&request).ok_or(StatusCode::NOT_FOUND))
}

impl Site {
    fn find(&self, request: &Request) -> Option<Response> {
        let mut parts = request.uri().path().strip_prefix('/')?.splitn(2, '/');
        let secret = parts.next().filter(|it| Digest::of(it) == self.secret)?;
        if request.method() != Method::GET || !names_loopback(request.headers()) {
            return None;
        }
        let Some(name) = parts.next() else {
            return Some(Redirect::temporary(&format!("/{secret}/")).into_response());
        };
        if name == "events" {
            return Some(self.follow());
        }
        let (_, kind, contents) = FILES.into_iter().find(|file| file.0 == name)?;
        if name.is_empty() {
            self.audience.note_page();
        }
        Some(([(header::CONTENT_TYPE, kind)], contents).into_response())
    }

    /// A frame is made only when the connection can take one, so nothing piles up for a slow browser.
    fn follow(&self) -> Response {
        let follower = Follower {
            record: self.record.clone(),
            cursor: Cursor::default(),
            audience: self.audience.clone(),
            has_ended: false,
            _seat: self.audience.take_seat(),
        };
        let frames = stream::unfold(follower, async |mut it| Some((it.next().await?, it)));
        Sse::new(frames).keep_alive(KeepAlive::default()).into_response()
    }
}

/// A site whose name was made to resolve to this machine sends that name. Any port will do, as a tunnel has its own.
fn names_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
    host.is_some_and(|it| ["127.0.0.1", "localhost"].contains(&it.host()))
}

struct Follower {
    record: watch::Receiver<Record>,
    cursor: Cursor,
    audience: Arc<Audience>,
    has_ended: bool,
    _seat: Arc<()>,
}

impl Follower {
    async fn next(&mut self) -> Option<Result<Event, axum::Error>> {
        if self.has_ended {
            self.audience.has_seen_end.cancel();
            return None;
        }
        loop {
            if let Some(frame) = self.record.borrow_and_update().frame(&mut self.cursor) {
                self.has_ended = frame.status.is_some_and(|status| status.is_last);
                return Some(Event::default().json_data(frame));
            }
            self.record.changed().await.ok()?;
        }
    }
}
