//! HTTP requests. Needs a `net` grant for each origin; a plan may send only GET, HEAD and OPTIONS,
//! and POST under `net-query`.
//!
//! ```no_run
//! use gabion_sdk::{Result, Shape, http};
//!
//! #[derive(Shape)]
//! struct Note {
//!     text: String,
//! }
//!
//! fn note(token: &str, id: &str) -> Result<Option<Note>> {
//!     let request = http::get("https://api.example.com/notes").segment(id).bearer(token);
//!     request.send()?.found()?.map(|response| response.json()).transpose()
//! }
//! ```
//!
//! A native build sends plain `http://` requests itself, with no grants, so that a unit test can use a
//! server of its own.

#[cfg(not(target_family = "wasm"))]
mod native;
mod request;
mod response;
mod send;
mod url;
#[cfg(target_family = "wasm")]
mod wasi;

#[cfg(not(target_family = "wasm"))]
use native as transport;
#[cfg(target_family = "wasm")]
use wasi as transport;

pub use request::Request;
pub use response::Response;
pub(crate) use send::begin_call;

/// A GET request.
pub fn get(url: impl AsRef<str>) -> Request {
    Request::new("GET", url)
}

/// A POST request.
pub fn post(url: impl AsRef<str>) -> Request {
    Request::new("POST", url)
}

/// A PUT request.
pub fn put(url: impl AsRef<str>) -> Request {
    Request::new("PUT", url)
}

/// A PATCH request.
pub fn patch(url: impl AsRef<str>) -> Request {
    Request::new("PATCH", url)
}

/// A DELETE request.
pub fn delete(url: impl AsRef<str>) -> Request {
    Request::new("DELETE", url)
}

#[cfg(test)]
mod tests;
