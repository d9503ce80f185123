use std::time::Duration;

use crate::grants::Grant;

pub type Reply<T> = Result<T, Failure>;

/// Why a call gave no result: the contract's `failure`, and what only a host can see.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{}{message}", field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default())]
    Invalid { field: Option<String>, message: String },
    /// `remedy` is the grant that would allow it, when the host saw the attempt.
    #[error("{message}")]
    Denied { message: String, remedy: Option<Box<Grant>> },
    #[error("{message}")]
    Retry { message: String, after: Option<Duration> },
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Failed(String),
    /// `remedy` is the line of the stack file that gives it more.
    #[error("{message}")]
    OutOfMemory { message: String, remedy: String },
    /// A panic, a trap, or a limit other than time and memory. The text names the operation and the cause.
    #[error("{0}")]
    Crashed(String),
    #[error("no answer within {0:?}")]
    TimedOut(Duration),
}

impl Failure {
    /// Whether the outside world may have been changed.
    pub fn may_have_acted(&self) -> bool {
        matches!(
            self,
            Self::Failed(_) | Self::OutOfMemory { .. } | Self::Crashed(_) | Self::TimedOut(_)
        )
    }
}
