//! Rules across the inputs of a factory, a composite, a provider's kind or its configuration.

mod fields;
mod predicate;
mod read;
mod verify;

use std::sync::Arc;

use crate::Name;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::Expr;
use crate::value::ValuePath;

pub(crate) use read::{constraint, read_block};
pub use verify::{Functions, blame, violations};

/// One rule. It displays as it was written.
#[derive(Clone, Debug, derive_more::Display)]
#[display("{}", file.slice(*span))]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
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
    /// The name that each loop binds and what it runs over, the outermost first. `@for-each: X` is one
    /// loop that binds `@each`, which no level of a chain may.
    pub loops: Vec<(Name, Expr)>,
}

impl Constraint {
    /// A predicate has none.
    pub(crate) fn fields(&self) -> &[Field] {
        if let Rule::Fields { fields, .. } = &self.rule { fields } else { &[] }
    }

    pub fn predicate(&self) -> Option<&Predicate> {
        if let Rule::Predicate(predicate) = &self.rule { Some(predicate) } else { None }
    }
}

impl Predicate {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.loops.iter().map(|(_, source)| source).chain([&self.when, &self.require])
    }
}
