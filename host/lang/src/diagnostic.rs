//! Problems found in source: what happened, where, and what to do next.

use std::sync::Arc;

use derive_more::{Deref, DerefMut};

use crate::source::{SourceFile, Span};
pub use crate::suggestion::did_you_mean;

/// One problem. Its fields are those of [`Details`], boxed so that a `Result` stays small in the
/// recursive parser and evaluator.
#[derive(Clone, Debug, PartialEq, Eq, Deref, DerefMut, thiserror::Error)]
#[deref(forward)]
#[deref_mut(forward)]
#[error("{}", .0.message)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// A stable identifier, such as `gabion.syntax.unexpected`.
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub file: Option<Arc<SourceFile>>,
    pub span: Option<Span>,
    /// A few words to draw beside the span.
    pub label: Option<String>,
    pub related: Vec<Related>,
    /// What to do next.
    pub hint: Option<String>,
    /// The hints that an editor can carry out, the likeliest first.
    pub fixes: Vec<Fix>,
}

/// An edit at a diagnostic's span.
#[derive(Clone, PartialEq, Eq)]
pub enum Fix {
    /// The word `old` in the span becomes `new`.
    Replace { old: String, new: String },
    /// The span becomes a string of this language, with a slot for each `${…}`.
    Quote,
    /// The span gets this text before it.
    Prefix(&'static str),
    /// These pairs join the object that the span is, or names.
    Add(Vec<String>),
    /// This pair joins a block of the declaration that holds the span. Missing blocks are made.
    Declare { blocks: &'static [&'static str], pair: String },
}

/// It may quote a stack file, which only that file's own editor is to see.
impl std::fmt::Debug for Fix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Fix")
    }
}

impl Fix {
    pub fn replace(old: impl Into<String>, new: impl Into<String>) -> Fix {
        Fix::Replace { old: old.into(), new: new.into() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Severity {
    #[default]
    Error,
    Warning,
}

/// Another place that explains a diagnostic, such as the first of two declarations.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    pub file: Arc<SourceFile>,
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Details { code, message: message.into(), ..Details::default() }))
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(code, message);
        diagnostic.severity = Severity::Warning;
        diagnostic
    }

    #[must_use]
    pub fn at(mut self, file: &Arc<SourceFile>, span: Span) -> Diagnostic {
        self.file = Some(file.clone());
        self.span = Some(span);
        self
    }

    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Diagnostic {
        self.label = Some(label.into());
        self
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Diagnostic {
        self.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub fn with_fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Diagnostic {
        self.fixes.extend(fixes);
        self
    }

    /// Sets the hint to "did you mean `…`?" if a candidate is close to `word`; else keeps the hint.
    #[must_use]
    pub fn suggesting<S: AsRef<str>>(
        mut self,
        word: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Diagnostic {
        let Some(closest) = did_you_mean(word, candidates) else { return self };
        self.fixes.insert(0, Fix::replace(word, closest.as_ref()));
        self.with_hint(format!("did you mean `{}`?", closest.as_ref()))
    }

    #[must_use]
    pub fn with_related(
        mut self,
        file: &Arc<SourceFile>,
        span: Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        self.related.push(Related { file: file.clone(), span, message: message.into() });
        self
    }

    /// The line and column where the span starts, both counted from 1.
    pub fn line_column(&self) -> Option<(usize, usize)> {
        Some(self.file.as_ref()?.line_column(self.span?.start))
    }

    pub fn into_details(self) -> Details {
        *self.0
    }
}
