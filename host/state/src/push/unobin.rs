//! How the state that unobin prints differs from ours.

use gabion_lang::LibraryPath;
use gabion_lang::value::{Data, Step, Value};

use super::map_leaves;
use crate::Entry;

pub(super) const VERSION: u64 = 1;

/// Only the entries of its standard library can be taken over.
pub(super) fn provider(path: &str) -> Option<LibraryPath> {
    LibraryPath::of_unobin(path).filter(|library| library.built_in() == Some("std"))
}

pub(super) fn adapt_entry(entry: &mut Entry) {
    for value in [&mut entry.config, &mut entry.inputs, &mut entry.outputs] {
        *value = with_integers(value);
    }
}

/// Its document does not say which outputs are sensitive, so all are until an apply does.
pub(super) fn adapt_outputs(outputs: &Value) -> Value {
    with_integers(outputs).into_sensitive()
}

/// Integers come back from its state as floats.
fn with_integers(value: &Value) -> Value {
    let restore = |_: &[Step], leaf: &Value| match leaf.data() {
        Data::Float(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
            Some((*number as i64).into())
        }
        _ => Some(leaf.clone()),
    };
    map_leaves(value, &mut Vec::new(), &restore).unwrap_or_else(|| value.clone())
}
