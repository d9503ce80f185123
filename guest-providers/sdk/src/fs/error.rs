use std::fmt;

/// Why a file operation failed. `?` turns it into the crate's [`Error`](crate::Error).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Nothing is at the path, or one of its parents is missing or no directory.
    NotFound,
    AlreadyExists,
    /// The sandbox refused: a grant is missing, or a plan tried to write.
    Denied,
    /// The file's own permissions refused the user that Gabion runs as.
    Access,
    Other,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        match error.kind {
            ErrorKind::Denied => Self::Denied(error.message),
            _ => Self::Failed(error.message),
        }
    }
}

/// An [`Error`] that does not yet name its operation and path.
pub(super) struct Cause(pub(super) ErrorKind, pub(super) String);

impl Cause {
    pub(super) fn during(self, verb: &str, path: &str) -> Error {
        Error { kind: self.0, message: format!("cannot {verb} '{path}': {}", self.1) }
    }
}
