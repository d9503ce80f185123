//! A [`Fault`] points into the sources by span. It leaves the crate as a [`Problem`], with its text.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use derive_more::Display;
use itertools::Itertools;

use crate::span::Span;

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(prefix = "kcl.", serialize_all = "lowercase")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The entry is not a `.k` file of the project.
    Entry,
    Syntax,
    /// A package, or a `kcl.mod`, cannot be found or read.
    Import,
    Name,
    Type,
    Immutable,
    /// A `check`, a rule or an `assert` does not hold.
    Check,
    Evaluation,
    Limit,
    /// This is KCL, but Gabion does not do it.
    Unsupported,
}

impl ErrorKind {
    /// A stable name, such as `kcl.syntax`.
    pub fn code(self) -> &'static str {
        self.into()
    }
}

/// Boxed, so that results stay as small as their values.
#[derive(Clone, Debug)]
pub(crate) struct Fault(pub Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub kind: ErrorKind,
    pub message: String,
    pub span: Option<Span>,
    pub related: Vec<(Span, String)>,
    pub hint: Option<String>,
    /// What `runtime.catch` gives, where programs compare that with a text of their own.
    pub caught: Option<String>,
}

impl Fault {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        let (span, related, hint, caught) = Default::default();
        Self(Box::new(Details { kind, message, span, related, hint, caught }))
    }

    /// `own` is the message that the program gives the check, and may be empty.
    pub fn failed_check(subject: &str, own: String) -> Self {
        let colon = if own.is_empty() { "" } else { ": " };
        let mut fault = Self::new(ErrorKind::Check, format!("{subject} fails{colon}{own}"));
        fault.0.caught = Some(own);
        fault
    }

    pub fn evaluation(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Evaluation, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Places a fault that has no place yet, so that the innermost one stands.
    pub fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related.push((span, label.into()));
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Suggests the one of `known` that is closest to `name`, if any is close.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let distances = known.into_iter().map(|it| (strsim::osa_distance(name, it), it));
        match distances.min().filter(|(distance, _)| *distance <= name.len().div_ceil(3)) {
            Some((_, closest)) => self.hint(format!("did you mean `{closest}`?")),
            None => self,
        }
    }

    /// Whether neither `runtime.catch` nor the next member of a union may get past this.
    pub fn is_fatal(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Limit | ErrorKind::Unsupported)
    }
}

/// Why an evaluation failed: one problem or more.
#[derive(Clone, Debug, Display)]
#[display("{}", problems.iter().format("\n"))]
pub struct Error {
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    pub kind: ErrorKind,
    pub message: String,
    pub place: Option<Place>,
    /// Other places, each with a label.
    pub related: Vec<(Place, String)>,
    pub hint: Option<String>,
}

#[derive(Clone, Debug, Display)]
#[display("{path}:{}:{}", self.line(), self.column())]
#[non_exhaustive]
pub struct Place {
    pub path: String,
    /// The whole file.
    pub text: Arc<str>,
    /// In bytes of `text`.
    pub range: Range<usize>,
}

impl Place {
    fn before(&self) -> &str {
        self.text.get(..self.range.start).unwrap_or(&self.text)
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.before().matches('\n').count() + 1
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        self.before().chars().rev().take_while(|character| *character != '\n').count() + 1
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        for (place, label) in &self.related {
            write!(f, "\n  {place}: {label}")?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

impl std::error::Error for Error {}
