use std::fmt;

use crate::MAX_DEPTH;
use crate::literal::quoted;

/// Why reading, selecting or rendering failed. It displays as one line, with the position if any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
    reached: Option<String>,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are neither UTF-8 nor UTF-16.
    Encoding,
    /// The text is not a document.
    Syntax,
    /// An object has the same key twice.
    DuplicateKey,
    /// The document nests too deep, or its aliases expand too far.
    Limit,
    /// A selector has an empty segment or a broken bracket.
    MalformedSelector,
    /// The document has nothing where a selector points.
    NoSuchField,
    /// No [`Format`](crate::Format) has that name.
    UnknownFormat,
    /// A list or an object was to be rendered raw.
    NotScalar,
}

/// A place in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
}

impl Position {
    /// The place that follows `text`.
    pub(crate) fn after(text: &str) -> Self {
        let breaks = text.matches(['\n', '\r']).count() - text.matches("\r\n").count();
        let column = text.chars().rev().take_while(|c| !matches!(c, '\n' | '\r')).count();
        Self { line: breaks + 1, column: column + 1 }
    }
}

impl Error {
    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where the text is at fault, for an error in reading.
    pub fn position(&self) -> Option<Position> {
        self.position
    }

    /// For [`ErrorKind::NoSuchField`], the start of the selector that did match. It may be empty.
    pub fn reached(&self) -> Option<&str> {
        self.reached.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), position: None, reached: None }
    }

    pub(crate) fn at(self, position: Position) -> Self {
        Self { position: Some(position), ..self }
    }

    pub(crate) fn no_such_field(reached: &str, message: String) -> Self {
        Self { reached: Some(reached.to_owned()), ..Self::new(ErrorKind::NoSuchField, message) }
    }

    pub(crate) fn duplicate(key: &str) -> Self {
        Self::new(ErrorKind::DuplicateKey, format!("duplicate key {}", quoted(key)))
    }

    pub(crate) fn too_deep() -> Self {
        Self::new(ErrorKind::Limit, format!("nesting reaches the limit of {MAX_DEPTH} levels"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
