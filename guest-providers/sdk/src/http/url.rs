//! As much of a URL as a guest needs. The host normalises it, and judges the result.

use ::http::Uri;
use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const NEVER_IN_A_URL: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'\\');

/// Escapes text for any part of a URL, so that it stays one segment, name or value.
pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Clone, Default)]
pub(super) struct Url {
    pub(super) is_secure: bool,
    /// `USER:PASSWORD`, decoded.
    pub(super) credentials: Option<Vec<u8>>,
    /// The host, and the port unless it is the scheme's own.
    pub(super) authority: String,
    pub(super) path: String,
    pub(super) query: Option<String>,
}

impl Url {
    /// The error completes "the URL …".
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let (is_secure, own_port) = match text.split_once("://") {
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("https") => (true, ":443"),
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("http") => (false, ":80"),
            _ => return Err("must start with http:// or https://"),
        };
        let escaped = utf8_percent_encode(text, NEVER_IN_A_URL).to_string();
        let uri: Uri = escaped.parse().map_err(|_| "has no valid host and port")?;
        let whole = uri.authority().map_or("", |authority| authority.as_str());
        let (credentials, authority) = match whole.rsplit_once('@') {
            Some((user, authority)) if user.contains(':') => (Some(user.to_owned()), authority),
            Some((user, authority)) => (Some(format!("{user}:")), authority),
            None => (None, whole),
        };
        let host = uri.host().unwrap_or_default();
        if host.is_empty() || (authority != host && uri.port_u16().is_none()) {
            return Err("has no valid host and port");
        }
        Ok(Self {
            is_secure,
            credentials: credentials.map(|text| percent_decode_str(&text).collect()),
            authority: authority.strip_suffix(own_port).unwrap_or(authority).to_ascii_lowercase(),
            path: uri.path().to_owned(),
            query: uri.query().map(str::to_owned),
        })
    }

    /// Where a redirect's `location` leads from here.
    pub(super) fn join(&self, location: &str) -> Result<Self, &'static str> {
        let origin = self.origin();
        let first_segment = location.split(['/', '?', '#']).next().unwrap_or_default();
        Self::parse(&match location.as_bytes() {
            _ if first_segment.contains(':') => location.to_owned(),
            [b'/', b'/', ..] => format!("{}:{location}", self.scheme()),
            [b'/', ..] => format!("{origin}{location}"),
            [b'?', ..] => format!("{origin}{}{location}", self.path),
            [] | [b'#', ..] => format!("{origin}{}", self.path_and_query()),
            _ => {
                let directory = self.path.rsplit_once('/').map_or("", |(directory, _)| directory);
                format!("{origin}{directory}/{location}")
            }
        })
    }

    pub(super) fn origin(&self) -> String {
        format!("{}://{}", self.scheme(), self.authority)
    }

    pub(super) fn path_and_query(&self) -> String {
        match &self.query {
            Some(query) => format!("{}?{query}", self.path),
            None => self.path.clone(),
        }
    }

    fn scheme(&self) -> &'static str {
        if self.is_secure { "https" } else { "http" }
    }
}
