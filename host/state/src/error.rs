use std::fmt::Display;

use gabion_lang::diagnostic::Diagnostic;

/// Why state, or something sealed like it, could not be read or written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct StateError {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(prefix = "gabion.state.", serialize_all = "kebab-case")]
pub enum ErrorKind {
    /// A stack file names a store, an encrypter or a stack in a way that cannot work.
    Configuration,
    /// The store failed or refused.
    Store,
    /// The key is missing or malformed.
    KeyUnavailable,
    WrongKey,
    /// Clear text where encryption is configured, or the reverse.
    EncryptionMismatch,
    Damaged,
    /// A sound file that belongs to another stack, or is of another kind.
    Misplaced,
    UnsupportedFormat,
    OtherStackFile,
    NoSuchRevision,
    Locked,
    LockLost,
    /// The change would lose something, and was not insisted on.
    NeedsForce,
    NotPushable,
    /// What a provider has written could not be made durable, and so is not recorded.
    Unsynced,
}

impl StateError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to do next.
    pub fn hint(&self) -> Option<String> {
        self.hint.clone()
    }

    /// Whether it says something about a file, and not about the store or the key's service.
    pub(crate) fn is_of_one_file(&self) -> bool {
        !matches!(self.kind, ErrorKind::Store | ErrorKind::KeyUnavailable)
    }

    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        self.kind.into()
    }
}

/// The file that an error is about.
pub(crate) struct Subject {
    pub name: String,
    /// What to do when the file is of no use.
    pub remedy: &'static str,
}

impl Subject {
    pub fn plan() -> Self {
        Self { name: "the plan".into(), remedy: "make a new plan" }
    }

    pub fn state(name: String) -> Self {
        Self {
            name,
            remedy: "nothing was overwritten; `gabion state restore` sets it aside, and keeps all that can be read",
        }
    }

    pub fn error(&self, kind: ErrorKind, predicate: impl Display) -> StateError {
        StateError::new(kind, format!("{} {predicate}", self.name)).with_hint(self.remedy)
    }

    /// The end of a hint. A plan is made again, not resealed.
    pub fn way_to_new_key(&self) -> &'static str {
        if self.name == Self::plan().name {
            ""
        } else {
            "; to change the key, run `gabion state rekey`"
        }
    }

    pub fn damaged(&self, reason: impl Display) -> StateError {
        self.error(ErrorKind::Damaged, format_args!("is damaged or was altered: {reason}"))
    }

    pub fn lacks_a_part(&self) -> StateError {
        self.damaged("it names a part that is not there")
    }

    pub fn missing(&self, evidence: &str) -> StateError {
        self.error(ErrorKind::Damaged, format_args!("is missing, although {evidence}"))
    }

    pub fn unsupported(&self, found: u64, supported: u64) -> StateError {
        let problem = format!("has format version {found}, and this Gabion reads {supported}");
        let error = self.error(ErrorKind::UnsupportedFormat, problem);
        if found > supported {
            error.with_hint("a newer Gabion wrote it; upgrade this one")
        } else {
            error.with_hint("another program wrote it; keep Gabion's files apart from its files")
        }
    }
}

impl From<StateError> for Diagnostic {
    fn from(error: StateError) -> Self {
        let mut diagnostic = Diagnostic::error(error.code(), error.to_string());
        diagnostic.hint = error.hint();
        diagnostic
    }
}

pub(crate) fn unencodable(error: serde_json::Error) -> StateError {
    StateError::new(ErrorKind::Store, format!("a value cannot be written as JSON: {error}"))
}
