//! Sends a request of any protocol, repeats it where that is safe, and reads the service's error.

use std::fmt;

use gabion_sdk::aws::{self, Request, Response};
use gabion_sdk::{Error, Result};
use serde_json::Value;

use crate::backoff::{Backoff, sleep};
use crate::config::Config;
use crate::effects;
use crate::xml::Element;

/// The codes by which services say that they did nothing, and want fewer requests.
const THROTTLED: &[&str] = &[
    "EC2ThrottledException",
    "PriorRequestNotComplete",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "SlowDown",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    "TooManyUpdates",
];

/// The codes for a caller who lacks a right. Those of other services come with the status 403.
const DENIED: &[&str] = &["AccessDeniedException", "UnauthorizedOperation"];
const ATTEMPTS_AFTER_FAULTS: u32 = 8;

/// Repeated after a fault it could make a second object, since it takes no name and no client token.
const UNREPEATABLE: &str = "ec2:CreateVpc";

pub(crate) type Reply<T> = Result<T, Failure>;

/// Why a request failed. `?` turns it into the SDK's error.
#[derive(Debug, derive_more::From)]
pub(crate) enum Failure {
    Service(ServiceError),
    /// The host refused the request or got no answer, or the answer made no sense.
    Other(Error),
}

/// An answer that is not a success.
#[derive(Debug)]
pub(crate) struct ServiceError {
    pub operation: String,
    pub status: u16,
    /// Such as `NoSuchEntity`. For an answer that names none, such as `HTTP 404`.
    pub code: String,
    pub message: String,
}

/// Succeeds with a 2xx answer only.
pub(crate) fn send(config: &Config, request: &Request) -> Reply<Response> {
    let (mut backoff, mut attempts) =
        (Backoff::default(), Attempts { made: 0, most: config.max_attempts });
    loop {
        let failure = match attempt(request) {
            Err(Failure::Other(Error::Retry { after: Some(pause), .. })) if sleep(pause) => {
                continue;
            }
            Err(failure) => failure,
            answer => return answer,
        };
        if !attempts.allow_another(&failure) || !backoff.pause() {
            return Err(failure.given_up());
        }
    }
}

struct Attempts {
    made: u32,
    most: Option<u32>,
}

impl Attempts {
    fn allow_another(&mut self, failure: &Failure) -> bool {
        // Many steps share a rate as low as three requests a second, so any one may be turned away often.
        self.made += u32::from(self.most.is_some() || !failure.is_throttling());
        failure.passes() && self.made < self.most.unwrap_or(ATTEMPTS_AFTER_FAULTS)
    }
}

/// For a request that has an alternative.
pub(crate) fn send_once(request: &Request) -> Reply<Response> {
    attempt(request).map_err(Failure::given_up)
}

fn attempt(request: &Request) -> Reply<Response> {
    let reply = match aws::send(request) {
        Ok(response) if (200..300).contains(&response.status) => Ok(response),
        Ok(response) => Err(ServiceError::of(request, &response).into()),
        Err(error) => Err(Failure::Other(error)),
    };
    if !reply.as_ref().is_err_and(Failure::did_nothing) {
        effects::note(&request.operation);
    }
    reply
}

impl ServiceError {
    fn of(request: &Request, response: &Response) -> Self {
        let json: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let xml = Element::parse(&response.body).ok();
        let in_json = |names: [&str; 2]| names.into_iter().find_map(|name| json[name].as_str());
        let in_xml = |name| xml.as_ref()?.descendant(name).map(|it| &*it.content);
        let header = response.headers.iter().find(|(name, _)| name == "x-amzn-errortype");
        // A JSON service may write `namespace#Code:address`.
        let code = (header.map(|(_, value)| value.as_str()))
            .or_else(|| in_json(["__type", "code"]))
            .and_then(|code| code.split(':').next()?.rsplit('#').next());
        let code = in_xml("Code").or(code);
        let message = in_xml("Message").or_else(|| in_json(["message", "Message"]));
        Self {
            operation: format!("{}:{}", request.service, request.operation),
            status: response.status,
            code: code.map_or_else(|| format!("HTTP {}", response.status), str::to_owned),
            // Lambda goes on to quote an environment that is too large.
            message: message
                .and_then(|it| it.split("String measured").next())
                .unwrap_or_default()
                .to_owned(),
        }
    }
}

impl fmt::Display for ServiceError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} answered {}", self.operation, self.code)?;
        if self.message.is_empty() { Ok(()) } else { write!(formatter, ": {}", self.message) }
    }
}

impl Failure {
    /// Whether the service answered with one of `codes`.
    pub fn is(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Service(error) if codes.contains(&error.code.as_str()))
    }

    /// Whether the service answered with `code`, and a message that holds `text`.
    pub fn says(&self, code: &str, text: &str) -> bool {
        matches!(self, Self::Service(error) if error.code == code && error.message.contains(text))
    }

    pub fn is_denial(&self) -> bool {
        self.is(DENIED) || matches!(self, Self::Service(error) if error.status == 403)
    }

    pub fn did_nothing(&self) -> bool {
        match self {
            Self::Service(error) => {
                error.status < 500 || error.status == 501 || self.is_throttling()
            }
            Self::Other(error) => !matches!(error, Error::Failed(_)),
        }
    }

    fn is_throttling(&self) -> bool {
        self.is(THROTTLED) || matches!(self, Self::Service(error) if error.status == 429)
    }

    /// Otherwise the host would go on repeating the whole call.
    fn given_up(self) -> Self {
        match self {
            Self::Other(Error::Retry { message, .. }) => Error::Failed(message).into(),
            other => other,
        }
    }

    fn passes(&self) -> bool {
        match self {
            Self::Other(error) => matches!(error, Error::Retry { .. }),
            Self::Service(_) if self.is_throttling() => true,
            Self::Service(error) => {
                let fault = matches!(error.status, 500 | 502..=504) || self.is(&["RequestTimeout"]);
                fault && error.operation != UNREPEATABLE
            }
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Service(error) => Self::failed(error),
            Failure::Other(error) => error,
        }
    }
}

pub(crate) trait Absent<T> {
    /// `None` for one of `codes`. Only a code means that an object is gone, so a denial never does.
    fn absent_on(self, codes: &[&str]) -> Reply<Option<T>>;
}

impl<T> Absent<T> for Reply<T> {
    fn absent_on(self, codes: &[&str]) -> Reply<Option<T>> {
        match self {
            Err(failure) if failure.is(codes) => Ok(None),
            other => other.map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many requests are sent, up to 100, if each gets this answer.
    fn sent(most: Option<u32>, status: u16, code: &str) -> usize {
        let (operation, code) = ("ssm:PutParameter".to_owned(), code.to_owned());
        let failure =
            Failure::Service(ServiceError { operation, status, code, message: String::new() });
        let mut attempts = Attempts { made: 0, most };
        1 + (1..100).take_while(|_| attempts.allow_another(&failure)).count()
    }

    #[test]
    fn throttling_uses_up_no_attempts_unless_they_are_limited() {
        assert_eq!(sent(None, 400, "ThrottlingException"), 100);
        assert_eq!(sent(Some(3), 400, "ThrottlingException"), 3);
        assert_eq!(sent(None, 500, "InternalServerError"), 8);
        assert_eq!(sent(None, 400, "ValidationException"), 1);
    }
}
