//! One exchange in a native build, for unit tests: no TLS, no proxy and no grants.

use std::time::Duration;

use ureq::Agent;

use super::send::Fault;
use super::{Request, Response};
use crate::Error;

pub(super) fn exchange(request: &Request, timeout: Option<Duration>) -> Result<Response, Fault> {
    if request.url.is_secure {
        let message = "only a Gabion host can send HTTPS; give a native test an http:// server";
        return Err(Fault::Refused(Error::Unsupported(message.to_owned())));
    }
    let agent: Agent = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .timeout_global(timeout)
        .build()
        .into();
    let url = request.url.origin() + &request.url.path_and_query();
    let mut head = ::http::Request::builder().method(request.method.as_str()).uri(url);
    for (name, value) in &request.headers {
        head = head.header(name, value);
    }
    let mut response = if request.has_length() {
        agent.run(head.body(request.body.as_slice()).map_err(ureq::Error::from)?)?
    } else {
        agent.run(head.body(()).map_err(ureq::Error::from)?)?
    };
    let limit = request.max_response_size as u64;
    Ok(Response {
        status: response.status().as_u16(),
        headers: (response.headers().iter())
            .map(|(name, it)| (name.to_string(), String::from_utf8_lossy(it.as_bytes()).into()))
            .collect(),
        body: response.body_mut().with_config().limit(limit).read_to_vec()?,
        ..Response::default()
    })
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::TimedOut,
            ureq::Error::BodyExceedsLimit(_) => Self::TooLarge,
            other => Self::Broken(other.to_string()),
        }
    }
}
