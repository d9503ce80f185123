//! Values against their constraints.

use std::sync::Arc;

use super::{Constraint, Rule, fields, predicate};
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::value::Value;

/// Calls a provider's function by its alias and name.
pub type Functions<'a> = &'a dyn Fn(&str, &str, &[Value]) -> Result<Value, String>;

pub(super) const MAX_VIOLATIONS: usize = 100;

/// The first hundred ways in which `inputs`, with their defaults filled in, break `constraints`.
/// Each is placed at its constraint. A test that reads an unknown is passed over, so the caller
/// must come back when the value is known. No message shows a value or a secret's keys.
pub fn violations(
    constraints: &[Constraint],
    inputs: &Value,
    functions: Functions<'_>,
) -> Vec<Diagnostic> {
    if inputs.is_unknown() {
        return Vec::new();
    }
    let failures = |constraint: &Constraint| match &constraint.rule {
        Rule::Fields { kind, fields } => {
            fields::failures(*kind, fields, inputs).map(|it| violated(constraint, it)).collect()
        }
        Rule::Predicate(rule) => predicate::failures(constraint, rule, inputs, functions),
    };
    constraints.iter().flat_map(failures).take(MAX_VIOLATIONS).collect()
}

pub(super) fn violated(constraint: &Constraint, message: String) -> Diagnostic {
    Diagnostic::error("gabion.constraint.violated", message).at(&constraint.file, constraint.span)
}

/// Moves a violation to the node or configuration that gave the values, where it can be mended, and
/// keeps the rule as a related place.
pub fn blame(mut violation: Diagnostic, file: &Arc<SourceFile>, span: Span) -> Diagnostic {
    if let Some((file, span)) = violation.file.take().zip(violation.span) {
        violation = violation.with_related(&file, span, "the constraint");
    }
    violation.at(file, span)
}
