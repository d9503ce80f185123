//! Rules across the inputs of a factory, a composite, a provider's kind or its configuration.

mod fields;
mod predicate;
mod read;
mod verify;

use std::fmt;
use std::sync::Arc;

use crate::Name;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::{Expr, Ident};
use crate::value::ValuePath;

pub(crate) use read::{constraint, read_block};
pub use verify::{Functions, Subject, violations};

/// One rule. It displays as it was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Constraint {
    /// For a provider's constraint, this holds its text alone.
    pub file: Arc<SourceFile>,
    pub span: Span,
    pub rule: Rule,
}

#[derive(Clone, Debug)]
pub enum Rule {
    /// `fields` is never empty.
    Fields {
        kind: FieldRule,
        fields: Vec<Field>,
    },
    Predicate(Predicate),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldRule {
    ExactlyOneOf,
    AtLeastOneOf,
    AtMostOneOf,
    RequiredTogether,
    RequiredWith,
    ForbiddenWith,
}

/// A path such as `input.disks[*].size`.
#[derive(Clone, Debug)]
pub struct Field {
    /// Of the root and the input's name.
    pub(crate) span: Span,
    pub(crate) input: Name,
    /// From the input's name, which it includes, up to the `[*]` or the end.
    path: ValuePath,
    /// What follows the `[*]`.
    in_element: Option<ValuePath>,
}

/// Paths in its expressions are lenient: what is not there reads as null.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predicate {
    pub when: Expr,
    pub require: Expr,
    pub message: Option<Name>,
    pub iteration: Iteration,
}

#[derive(Clone, Debug)]
pub enum Iteration {
    Once,
    /// `@for-each: X`, which binds `@each`.
    Each(Expr),
    /// Nested loops, the outermost first. It is never empty.
    Chain(Vec<Level>),
}

/// `{ @name: source }`, which binds `@name.key` and `@name.value`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Level {
    pub binding: Ident,
    pub source: Expr,
}

impl Constraint {
    pub fn predicate(&self) -> Option<&Predicate> {
        if let Rule::Predicate(predicate) = &self.rule { Some(predicate) } else { None }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file.slice(self.span))
    }
}

impl Predicate {
    /// The name that each loop binds and what it runs over, the outermost first.
    pub fn loops(&self) -> Vec<(&str, &Expr)> {
        match &self.iteration {
            Iteration::Once => Vec::new(),
            Iteration::Each(source) => vec![("@each", source)],
            Iteration::Chain(levels) => {
                levels.iter().map(|level| (&*level.binding.name, &level.source)).collect()
            }
        }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.loops().into_iter().map(|(_, source)| source).chain([&self.when, &self.require])
    }
}
