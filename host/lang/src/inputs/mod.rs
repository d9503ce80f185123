//! The values that users give to a factory's inputs, from every source.

mod document;
mod sources;
mod text;

use crate::misreadings::Misreading;
pub use crate::types::{Fittings, InputError, fit, resolve, summary};
use crate::value::Value;

pub use document::Document;
pub use sources::{Need, Sources, VARIABLE_PREFIX, has_secrets};

/// A value, unless it would be another than the one that was written.
type Reading = Result<Value, Misreading>;

const ROUNDED: &str = "gabion.inputs.rounded";
