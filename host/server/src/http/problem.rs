//! Every error of the API, as `application/problem+json`.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use gabion_state::StateError;

use crate::archive::ArchiveError;
use crate::protocol::{Fault, ProblemDetails};

pub(super) type Result<T> = std::result::Result<T, Problem>;

pub(super) struct Problem(pub StatusCode, pub Fault);

impl Problem {
    /// `code` follows `gabion.server.`.
    pub(super) fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        Self(status, Fault::new(&format!("gabion.server.{code}"), detail))
    }

    #[must_use]
    pub(super) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self(self.0, self.1.with_hint(hint))
    }

    pub(super) fn bad_request(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad-request", detail.to_string())
    }

    pub(super) fn not_found(what: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not-found", format!("there is no {what}"))
    }

    pub(super) fn stopping() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", "the server is stopping")
            .with_hint("try again in a moment")
    }

    pub(super) fn store() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "store", "the server cannot use its store")
            .with_hint("try again; the operator finds the reason in the log")
    }

    /// A fault of the server, whose reason is for the log alone.
    pub(super) fn unavailable(reason: impl std::fmt::Display) -> Self {
        tracing::error!(error = %reason, "cannot answer a request");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", "the server cannot answer now")
            .with_hint("try again; the operator finds the reason in the log")
    }
}

impl From<StateError> for Problem {
    fn from(error: StateError) -> Self {
        tracing::error!(%error, "cannot use the store");
        Self::store()
    }
}

impl From<ArchiveError> for Problem {
    fn from(error: ArchiveError) -> Self {
        let status = match error {
            ArchiveError::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            ArchiveError::Unfit(_) => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self(status, error.into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self(status, Fault { code, message, hint }) = self;
        let details = ProblemDetails {
            r#type: "about:blank".to_owned(),
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            code,
            detail: message,
            hint,
        };
        let mut response =
            (status, [(CONTENT_TYPE, "application/problem+json")], Json(details)).into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "5"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
