use std::time::Duration;

use ::http::StatusCode;

use crate::{Error, FieldType, Result};

/// How many characters of a body an error quotes.
const EXCERPT: usize = 500;

/// A whole response.
#[derive(Clone, Debug, Default)]
pub struct Response {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
    /// The method and URL, for messages.
    pub(super) request: String,
    /// The service was busy, and did not act on this request.
    pub(super) is_transient: bool,
    /// An earlier request of this call may have changed something.
    pub(super) follows_change: bool,
}

impl Response {
    /// Such as 200.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// Such as `200 OK`.
    pub fn status_text(&self) -> String {
        match StatusCode::from_u16(self.status).ok().and_then(|code| code.canonical_reason()) {
            Some(reason) => format!("{} {reason}", self.status),
            None => self.status.to_string(),
        }
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// Every header, with its name in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The body as it was sent.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body, with U+FFFD for what is not UTF-8.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body, read as JSON. Members that `T` lacks are ignored.
    pub fn json<T: FieldType>(&self) -> Result<T> {
        let value = serde_json::from_slice(&self.body).map_err(Error::failed);
        value.and_then(T::decode).map_err(|error| {
            Error::Failed(format!("{} answered with an unexpected body: {error}", self.request))
        })
    }

    /// This response if its status is 2xx, and otherwise an error that quotes the start of its body.
    ///
    /// | Status | Error |
    /// | --- | --- |
    /// | 429, 503; for GET, HEAD and OPTIONS also 408, 502, 504 | [`Error::Retry`], after `Retry-After` |
    /// | 400, 422 | [`Error::Invalid`] |
    /// | any other | [`Error::Failed`] |
    ///
    /// The first two promise that nothing was changed. So once a request of this call may have changed
    /// something, every error is `Failed`, and a busy service is asked again, five times at most, by
    /// [`send`](super::Request::send) itself.
    pub fn success(self) -> Result<Self> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        let message = self.summary();
        Err(match self.status {
            _ if self.follows_change => Error::Failed(message),
            _ if self.is_transient => Error::Retry { message, after: self.retry_after() },
            400 | 422 => Error::Invalid { field: None, message },
            _ => Error::Failed(message),
        })
    }

    /// Like [`Response::success`], but 404 and 410 are `None`: what `read` and `delete` need.
    pub fn found(self) -> Result<Option<Self>> {
        if matches!(self.status, 404 | 410) { Ok(None) } else { self.success().map(Some) }
    }

    /// The request, the status and the start of the body, for an error of your own.
    pub fn summary(&self) -> String {
        let mut message = format!("{} answered {}", self.request, self.status_text());
        let text = self.text();
        let text = text.trim();
        match text.char_indices().nth(EXCERPT) {
            _ if text.is_empty() => {}
            None => message += &format!(": {text}"),
            // Half of a secret would not be masked, so the cut falls between lines, strings or tags.
            // A passphrase may hold spaces, which are the last resort.
            Some((end, _)) => {
                let start = &text[..end];
                let end = start.rfind(['\n', '"', '<']).filter(|end| *end > 0);
                let end = end.or_else(|| start.rfind(' ')).unwrap_or(0);
                message += &format!(": {}…", &text[..end]);
            }
        }
        message
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        self.header("retry-after")?.trim().parse().ok().map(Duration::from_secs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_not_cut_inside_a_string() {
        let body = format!(r#"{{"{}": "correct horse battery staple"}}"#, "k".repeat(EXCERPT - 22));
        let summary = Response { status: 500, body: body.into(), ..Response::default() }.summary();
        assert!(summary.ends_with("kk\": …"), "{summary}");
    }
}
