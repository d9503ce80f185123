//! Values against their declarations: defaults, types, modifiers and sensitivity.

mod advice;
mod document;
mod resolver;
mod sources;
mod text;

use crate::Name;
use crate::syntax::Misreading;
use crate::types::Declaration;
use crate::value::{Map, Value};

pub use document::Document;
use resolver::Resolver;
pub use sources::{Need, Sources, VARIABLE_PREFIX, has_secrets};

/// A value, unless it would be another than the one that was written.
type Reading = Result<Value, Misreading>;

const ROUNDED: &str = "gabion.inputs.rounded";

/// Checks `given` against `declarations`, and completes it so that every declared field is there.
/// Unknown parts pass, and marks are kept. The first hundred faults are reported.
pub fn resolve(declarations: &[Declaration], given: &Map) -> Result<Map, Vec<InputError>> {
    Resolver::default().resolve(declarations, given)
}

/// Several faults of one value, in one sentence.
pub fn summary(errors: &[InputError]) -> String {
    const MOST: usize = 10;
    let mut parts: Vec<_> = errors.iter().take(MOST).map(ToString::to_string).collect();
    if errors.len() > MOST {
        parts.push(format!("and {} more", errors.len() - MOST));
    }
    parts.join("; ")
}

/// One fault. It never shows a sensitive value, nor a key of one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct InputError {
    /// The top-level field that holds the fault.
    pub field: Name,
    /// The place of the fault, such as `disks[0].size`.
    pub path: String,
    /// A whole sentence, which names the path.
    pub message: String,
    pub hint: Option<String>,
}
