//! Makes sure that a request can do only what its operation's name says.
//!
//! Path, query and form are decoded, judged and encoded anew, so a server reads what was judged.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value};

use super::Request;
use super::pacing::Turn;
use super::routes::{self, Route};
use super::services::{self, Protocol};
use crate::OwnState;
use crate::account::is_account;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const FORM: &str = "application/x-www-form-urlencoded; charset=utf-8";

/// The starts of the names of headers that are the signature's, or that select another operation.
const HOST_HEADERS: [&str; 8] = [
    "content-length",
    "x-amz-content-sha256",
    "x-amz-copy-source",
    "x-amz-date",
    "x-amz-rename-source",
    "x-amz-s3session-token",
    "x-amz-security-token",
    "x-amz-target",
];
const REST_HEADERS: [&str; 6] = ["cache-control", "content-", "expires", "if-", "range", "x-amz-"];
const COMMON_HEADERS: [&str; 4] = ["accept", "content-type", "user-agent", "x-amzn-query-mode"];

#[derive(Debug)]
pub enum Rejection {
    Malformed(String),
    /// No grant would help, for the reason given.
    Forbidden(&'static str),
}

/// A request that is fit to be signed.
pub struct Checked {
    pub only_reads: bool,
    pub(super) service: String,
    pub(super) method: String,
    pub(super) path_and_query: String,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Vec<u8>,
    /// For an operation of S3 Control, the account whose endpoint it goes to.
    pub(super) control_of: Option<String>,
    pub(super) turn: Option<Turn>,
}

impl Request {
    pub fn check(self, own_state: &[OwnState]) -> Result<Checked, Rejection> {
        let (service, operation) = (self.service.as_str(), self.operation.as_str());
        let protocol = services::protocol(service)
            .ok_or(Rejection::Forbidden("Gabion does not sign for that service"))?;
        let is_name = operation.starts_with(|it: char| it.is_ascii_uppercase())
            && operation.bytes().all(|it| it.is_ascii_alphanumeric());
        require(is_name, || format!("{operation:?} is not the name of an operation"))?;
        if services::returns_credentials(service, operation) {
            return Err(Rejection::Forbidden("it returns credentials"));
        }
        let only_reads = services::only_reads(service, operation);
        let mut headers = self.own_headers(matches!(protocol, Protocol::Rest(_)))?;
        let is_control = service == "s3" && routes::S3_CONTROL.contains(&operation);
        let control_of = is_control.then(|| account_of(&headers)).transpose()?;
        let turn = Turn::of(service, operation, &self.body);
        let mut add = |name: &str, value: &str| headers.push((name.to_owned(), value.to_owned()));

        let (path_and_query, body) = match protocol {
            Protocol::Rest(routes) => {
                let segments = self.segments()?;
                self.check_route(routes, &segments)?;
                if is_control {
                    self.check_bucket(&[tagged_bucket(&segments)?], only_reads, own_state)?;
                } else if service == "s3" {
                    self.check_bucket(&segments, only_reads, own_state)?;
                }
                let path: Vec<_> = segments.iter().map(|it| encode(it)).collect();
                let mark = if self.query.is_empty() { "" } else { "?" };
                (format!("/{}{mark}{}", path.join("/"), form(&self.query)), self.body)
            }
            _ if self.method != "POST" || self.path != "/" || !self.query.is_empty() => {
                return Err(Rejection::Malformed(format!("{operation} is POST /, with no query")));
            }
            Protocol::Query => {
                add("content-type", FORM);
                ("/".to_owned(), self.form_with_action()?.into_bytes())
            }
            Protocol::Json { content_type, target } => {
                add("content-type", content_type);
                add("x-amz-target", &format!("{target}.{operation}"));
                let reads_values =
                    service == "ssm" && operation.to_ascii_lowercase().starts_with("getparameter");
                ("/".to_owned(), if reads_values { own_parameters(&self.body)? } else { self.body })
            }
        };
        let (service, method) = (self.service, self.method);
        Ok(Checked { only_reads, service, method, path_and_query, headers, body, control_of, turn })
    }

    fn own_headers(&self, is_rest: bool) -> Result<Vec<(String, String)>, Rejection> {
        let mut headers = Vec::new();
        for (name, value) in &self.headers {
            let name = name.to_ascii_lowercase();
            let is_among = |starts: &[&str]| starts.iter().any(|it| name.starts_with(it));
            let is_free = COMMON_HEADERS.contains(&name.as_str())
                || (is_rest && is_among(&REST_HEADERS) && !is_among(&HOST_HEADERS));
            require(is_free, || format!("a provider may not set the header {name:?}"))?;
            let is_text = http::HeaderName::try_from(&name).is_ok()
                && value.bytes().all(|it| it.is_ascii_graphic() || it == b' ');
            require(is_text, || format!("the header {name:?} is not printable ASCII"))?;
            if is_rest || name != "content-type" {
                headers.push((name, value.clone()));
            }
        }
        Ok(headers)
    }

    fn form_with_action(&self) -> Result<String, Rejection> {
        let mut fields = vec![("Action".to_owned(), self.operation.clone())];
        for (name, value) in url::form_urlencoded::parse(&self.body).into_owned() {
            let plain = name.trim().to_ascii_lowercase();
            let is_free =
                !matches!(plain.as_str(), "action" | "operation") && !plain.starts_with("x-amz-");
            require(is_free, || format!("a provider may not set the parameter {name:?}"))?;
            fields.push((name, value));
        }
        Ok(form(&fields))
    }

    fn segments(&self) -> Result<Vec<String>, Rejection> {
        let decode = |segment| {
            let text = percent_decode_str(segment).decode_utf8().ok()?;
            // Clients and servers resolve these, and would reach another object.
            let climbs = text.split(['/', '\\']).any(|part| matches!(part, "." | ".."));
            (!climbs).then(|| text.into_owned())
        };
        let path = self.path.strip_prefix('/').filter(|path| !path.contains(['?', '#']));
        path.and_then(|path| path.split('/').map(decode).collect()).ok_or_else(|| {
            let rule = "a path starts with `/`, is percent-encoded, and has no `.` or `..` segment";
            Rejection::Malformed(rule.to_owned())
        })
    }

    fn check_route(&self, routes: &[Route], segments: &[String]) -> Result<(), Rejection> {
        let route = routes.iter().find(|(name, ..)| *name == self.operation);
        let &(operation, method, path, needed, optional) =
            route.ok_or(Rejection::Forbidden("Gabion does not sign that operation"))?;
        require(self.method == method && routes::fits(path, segments), || {
            format!("{operation} is {method} {path}")
        })?;
        let names: Vec<&str> = self.query.iter().map(|(name, _)| name.as_str()).collect();
        for name in needed {
            require(names.contains(name), || format!("{operation} needs the parameter {name:?}"))?;
        }
        names.iter().try_for_each(|name| {
            let is_known = needed.contains(name) || optional.contains(name);
            require(is_known, || format!("{operation} has no parameter {name:?}"))
        })
    }

    fn check_bucket(
        &self,
        segments: &[String],
        only_reads: bool,
        own_state: &[OwnState],
    ) -> Result<(), Rejection> {
        let Some((bucket, key)) = segments.split_first() else { return Ok(()) };
        // An access point is another name for a bucket, which could be the state's.
        let is_name = bucket.bytes().all(|it| it.is_ascii_alphanumeric() || b"-._".contains(&it))
            && !["-s3alias", "--ol-s3", ".mrap"].iter().any(|end| bucket.ends_with(end));
        require(is_name, || format!("{bucket:?} is not the name of a bucket"))?;
        let key = key.join("/");
        let key = parts(&key);
        // The bucket's settings may be read, because a search by tags asks every bucket for them.
        let reaches = |state: &OwnState| match key.as_slice() {
            [] => !only_reads || self.operation.starts_with("List"),
            key => key.starts_with(&parts(state.prefix)),
        };
        if own_state.iter().any(|it| it.bucket.eq_ignore_ascii_case(bucket) && reaches(it)) {
            return Err(Rejection::Forbidden("that is where this project's state is kept"));
        }
        Ok(())
    }
}

/// The account becomes part of a host's name.
fn account_of(headers: &[(String, String)]) -> Result<String, Rejection> {
    let found = headers.iter().find(|(name, _)| name == "x-amz-account-id");
    let account = found.map(|(_, value)| value.clone()).filter(|it| is_account(it));
    account.ok_or_else(|| Rejection::Malformed("x-amz-account-id must be 12 digits".to_owned()))
}

fn tagged_bucket(segments: &[String]) -> Result<String, Rejection> {
    match segments.get(2).map_or("", String::as_str).split(':').collect::<Vec<_>>()[..] {
        ["arn", _, "s3", "", "", bucket] => Ok(bucket.to_owned()),
        _ => Err(Rejection::Forbidden("of S3 Control, Gabion signs only the tagging of buckets")),
    }
}

/// The body of a request for parameters' values, unless it reaches into another service.
fn own_parameters(body: &[u8]) -> Result<Vec<u8>, Rejection> {
    let members: Map<String, Value> = serde_json::from_slice(body)
        .map_err(|_| Rejection::Malformed("the body is not a JSON object".to_owned()))?;
    let items = members.values().filter_map(Value::as_array).flatten();
    let mut texts = members.values().chain(items).filter_map(Value::as_str);
    if texts.any(services::leads_to_secrets_manager) {
        return Err(Rejection::Forbidden("that path leads to Secrets Manager"));
    }
    Ok(Value::Object(members).to_string().into_bytes())
}

/// Some servers take a run of slashes for one.
fn parts(key: &str) -> Vec<&str> {
    key.split(['/', '\\']).filter(|part| !part.is_empty()).collect()
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(Rejection::Malformed(complaint())) }
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn form(fields: &[(String, String)]) -> String {
    let fields = fields.iter().map(|(name, value)| format!("{}={}", encode(name), encode(value)));
    fields.collect::<Vec<_>>().join("&")
}
