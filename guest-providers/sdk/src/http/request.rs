use std::fmt::Display;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::url::{Url, escape};
use super::{Response, send};
use crate::{Error, FieldType, Result};

/// A request being built. A mistake in any part of it is reported by [`Request::send`].
#[derive(Clone)]
#[must_use = "nothing happens until `send` is called"]
pub struct Request {
    pub(super) method: String,
    pub(super) url: Url,
    /// Names are in lower case.
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
    pub(super) timeout: Option<Duration>,
    pub(super) max_redirects: u32,
    pub(super) max_response_size: usize,
    /// The URL for messages. It is spelt as it was given, so that the host can mask a secret in it.
    pub(super) shown: String,
    mistake: Option<String>,
}

impl Request {
    /// A request with any method. A user and password in the URL become basic authentication.
    pub fn new(method: &str, url: impl AsRef<str>) -> Self {
        let text = url.as_ref();
        let (mut url, mistake) = match Url::parse(text) {
            Ok(url) => (url, None),
            Err(reason) => (Url::default(), Some(format!("the URL {reason}"))),
        };
        let credentials = url.credentials.take();
        let request = Self {
            method: method.to_owned(),
            // Errors quote this, and a query or a user often holds a token.
            shown: match credentials {
                Some(_) => url.origin(),
                None => text.split(['?', '#']).next().unwrap_or(text).to_owned(),
            },
            url,
            headers: Vec::new(),
            body: Vec::new(),
            timeout: None,
            max_redirects: 10,
            max_response_size: 32 << 20,
            mistake,
        };
        match credentials {
            _ if ::http::Method::from_bytes(method.as_bytes()).is_err() => {
                request.refuse(format!("{method:?} is not an HTTP method"))
            }
            Some(credentials) => request.basic(&credentials),
            None => request,
        }
    }

    /// Adds one escaped segment to the path. An empty one, `.` and `..` are refused: they would name
    /// the collection, or its parent.
    pub fn segment(mut self, segment: impl Display) -> Self {
        let segment = segment.to_string();
        if matches!(segment.as_str(), "" | "." | "..") {
            return self.refuse(format!("'{segment}' cannot be a segment of a URL's path"));
        }
        self.url.path = format!("{}/{}", self.url.path.trim_end_matches('/'), escape(&segment));
        self.shown = format!("{}/{segment}", self.shown.trim_end_matches('/'));
        self
    }

    /// Adds an escaped parameter to the query.
    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        let query = self.url.query.get_or_insert_default();
        let separator = if query.is_empty() { "" } else { "&" };
        *query += &format!("{separator}{}={}", escape(name), escape(&value.to_string()));
        self
    }

    /// Sets a header, in place of any earlier one of that name. The host keeps `Host` and the headers
    /// of the connection to itself.
    pub fn header(mut self, name: &str, value: impl Display) -> Self {
        let (name, value) = (name.to_ascii_lowercase(), value.to_string());
        if ::http::HeaderName::from_bytes(name.as_bytes()).is_err() {
            return self.refuse(format!("{name:?} is not the name of a header"));
        }
        if value.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t') {
            return self
                .refuse(format!("the header '{name}' holds a line break or control character"));
        }
        self.headers.retain(|(earlier, _)| *earlier != name);
        // The length is always that of the body.
        if name != "content-length" {
            self.headers.push((name, value));
        }
        self
    }

    /// Authenticates with a bearer token.
    pub fn bearer(self, token: impl Display) -> Self {
        self.header("authorization", format_args!("Bearer {token}"))
    }

    /// Authenticates with a user and a password.
    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        self.basic(format!("{user}:{password}").as_bytes())
    }

    /// Sends these bytes, or this text.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Sends a value as JSON, with that content type unless another was set. A struct derives
    /// [`Shape`](macro@crate::Shape), so its names are kebab-case unless a field has `rename`.
    pub fn json(self, value: &impl FieldType) -> Self {
        let has_type = self.headers.iter().any(|(name, _)| name == "content-type");
        let request = if has_type { self } else { self.header("content-type", "application/json") };
        request.body(value.encode().to_string())
    }

    /// Bounds the whole exchange, redirects and body included. The step's deadline applies as well.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// How many redirects to follow: 10 by default. With 0, a redirect is the response.
    pub fn max_redirects(self, max_redirects: u32) -> Self {
        Self { max_redirects, ..self }
    }

    /// The most bytes that the response's body may have: 32 MiB by default.
    pub fn max_response_size(self, max_response_size: usize) -> Self {
        Self { max_response_size, ..self }
    }

    /// The mistake that [`Request::send`] would report before it sent anything, for use in `validate`.
    pub fn check(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), |message| Err(Error::Invalid { field: None, message }))
    }

    /// Sends the request and reads the whole response. Any status is a response: follow this with
    /// [`Response::success`] or [`Response::found`].
    ///
    /// Each redirect needs a grant like a new request. One to another origin keeps only the headers
    /// that describe the content, since any other might be a credential.
    pub fn send(self) -> Result<Response> {
        self.check()?;
        send::send(self)
    }

    fn basic(self, credentials: &[u8]) -> Self {
        self.header("authorization", format_args!("Basic {}", BASE64_STANDARD.encode(credentials)))
    }

    fn refuse(mut self, mistake: String) -> Self {
        self.mistake.get_or_insert(mistake);
        self
    }

    pub(super) fn only_reads(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// Some servers refuse a POST with no length, and others a GET with one.
    pub(super) fn has_length(&self) -> bool {
        !self.body.is_empty() || matches!(self.method.as_str(), "POST" | "PUT" | "PATCH")
    }
}
