//! Sends a request of any protocol, repeats it where that is safe, and reads the service's error.

use std::fmt;

use gabion_sdk::aws::{self, Request, Response};
use gabion_sdk::{Error, Result};
use serde_json::Value;

use crate::config::Config;
use crate::wait::Backoff;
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

/// Repeated after a fault it could make a second object, since it takes no name and no client token.
const UNREPEATABLE: &str = "ec2:CreateVpc";

pub(crate) type Reply<T> = Result<T, Failure>;

/// Why a request failed. `?` turns it into the SDK's error.
#[derive(Debug)]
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
    /// Whether an earlier attempt met a fault, and so may have taken effect.
    after_fault: bool,
}

/// Succeeds with a 2xx answer only.
pub(crate) fn send(config: &Config, request: &Request) -> Reply<Response> {
    let mut backoff = Backoff::new();
    let (mut attempts, mut after_fault) = (1, false);
    loop {
        let failure = match aws::send(request) {
            Ok(response) if (200..300).contains(&response.status) => return Ok(response),
            Ok(response) => {
                let error = ServiceError::of(request, &response, after_fault);
                after_fault |= error.is_fault();
                Failure::Service(error)
            }
            Err(error) => Failure::Other(error),
        };
        if !failure.passes() || attempts >= config.max_attempts || !backoff.pause() {
            return Err(match failure {
                // It would promise that the step changed nothing, which an earlier request may have.
                Failure::Other(Error::Retry { message, .. }) => Error::Failed(message).into(),
                other => other,
            });
        }
        attempts += 1;
    }
}

impl ServiceError {
    fn is_fault(&self) -> bool {
        self.status >= 500 && !THROTTLED.contains(&self.code.as_str())
    }

    fn of(request: &Request, response: &Response, after_fault: bool) -> Self {
        let json: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let xml = Element::parse(&response.body).ok();
        let in_json = |names: [&str; 2]| names.into_iter().find_map(|name| json[name].as_str());
        let in_xml = |name| xml.as_ref()?.descendant(name).map(Element::content);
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
            after_fault,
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

    /// For a step's first change: if the service refused it, the step has changed nothing. The host
    /// must know that, or it would later take an object of the same name for a create that was cut off.
    pub fn refused(self) -> Error {
        match self {
            Self::Service(error) if !error.is_fault() && !error.after_fault => {
                Error::Invalid { field: None, message: error.to_string() }
            }
            other => other.into(),
        }
    }

    pub fn is_after_fault(&self) -> bool {
        matches!(self, Self::Service(error) if error.after_fault)
    }

    /// For a failure that follows earlier sends of the same change.
    pub fn after_fault_if(mut self, after_fault: bool) -> Self {
        if let Self::Service(error) = &mut self {
            error.after_fault |= after_fault;
        }
        self
    }

    fn passes(&self) -> bool {
        match self {
            Self::Other(error) => matches!(error, Error::Retry { .. }),
            Self::Service(error) if error.status == 429 || self.is(THROTTLED) => true,
            Self::Service(error) => {
                let fault = matches!(error.status, 500 | 502..=504) || self.is(&["RequestTimeout"]);
                fault && error.operation != UNREPEATABLE
            }
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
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

/// For a look before a step's first change: however it fails, the step has changed nothing.
pub(crate) fn unchanged(failure: impl Into<Error>) -> Error {
    match failure.into() {
        Error::Failed(message) => Error::Invalid { field: None, message },
        other => other,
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
