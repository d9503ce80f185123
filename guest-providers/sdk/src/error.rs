use std::fmt;
use std::time::Duration;

use crate::bindings::types::{Failure, InvalidInput, RetryHint};

/// Why a call failed.
///
/// Every variant but [`Error::Failed`] promises the host that nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The inputs or the configuration are wrong.
    Invalid { field: Option<String>, message: String },
    /// A grant is missing.
    Denied(String),
    /// The same call may succeed later.
    Retry { message: String, after: Option<Duration> },
    /// The kind does not offer the operation, or cannot answer it.
    Unsupported(String),
    /// Anything else. The outside world may have been changed.
    Failed(String),
}

/// The result of a provider's call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The input `field` is wrong. Name it by its [`Field`](crate::Field), or by a path.
    pub fn invalid(field: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self::Invalid { field: Some(field.to_string()), message: message.to_string() }
    }

    /// Something went wrong, perhaps after a change was made.
    pub fn failed(message: impl fmt::Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// Places a complaint about a value in the object that holds it.
    pub(crate) fn inside(self, name: &str) -> Self {
        let Self::Invalid { field, message } = self else { return self };
        let path = match field {
            Some(path) if path.starts_with('[') => format!("{name}{path}"),
            Some(path) => format!("{name}.{path}"),
            None => name.to_owned(),
        };
        Self::Invalid { field: Some(path), message }
    }

    /// Places a complaint about a value in the list that holds it.
    pub(crate) fn at(self, index: usize) -> Self {
        self.inside(&format!("[{index}]"))
    }

    /// For a complaint about something other than the desired inputs.
    pub(crate) fn about(self, what: &str) -> Self {
        Self::Invalid { field: None, message: format!("cannot use the {what}: {self}") }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { field: Some(field), message } => {
                write!(formatter, "{field}: {message}")
            }
            Self::Invalid { field: None, message }
            | Self::Retry { message, .. }
            | Self::Denied(message)
            | Self::Unsupported(message)
            | Self::Failed(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { field, message } => Self::Invalid(InvalidInput { field, message }),
            Error::Denied(message) => Self::Denied(message),
            Error::Retry { message, after } => Self::Retry(RetryHint {
                message,
                after_ms: after.map(|after| after.as_millis().try_into().unwrap_or(u32::MAX)),
            }),
            Error::Unsupported(message) => Self::Unsupported(message),
            Error::Failed(message) => Self::Failed(message),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Invalid(InvalidInput { field, message }) => Self::Invalid { field, message },
            Failure::Denied(message) => Self::Denied(message),
            Failure::Retry(RetryHint { message, after_ms }) => Self::Retry {
                message,
                after: after_ms.map(|after| Duration::from_millis(after.into())),
            },
            Failure::Unsupported(message) => Self::Unsupported(message),
            Failure::Failed(message) => Self::Failed(message),
        }
    }
}
