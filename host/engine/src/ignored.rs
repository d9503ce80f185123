//! `@ignore-changes`: the parts of the inputs that belong to the object once it exists.

use gabion_lang::body::{Ignored, IgnoredPart};
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Entries, Fields, Value};

use crate::markers::with_marker_of;

/// `inputs`, with each ignored part as `source` has it. The marker is never ignored.
pub(crate) fn keeping(
    kind: &KindSchema,
    ignored: &[Ignored],
    inputs: &Value,
    source: &Value,
) -> Value {
    match ignored.is_empty() {
        true => inputs.clone(),
        false => with_marker_of(kind, &copy_all(ignored, inputs, source), inputs),
    }
}

/// The inputs that are ignored whole, which the provider is told to keep.
pub(crate) fn kept_inputs(kind: &KindSchema, ignored: &[Ignored]) -> Vec<String> {
    let whole = ignored.iter().filter_map(|it| it.parts.first().filter(|_| it.parts.len() == 1));
    let names = whole.map(|it| &it.name).filter(|it| kind.marker_field.as_ref() != Some(it));
    names.map(ToString::to_string).collect()
}

pub(crate) fn copy_all(ignored: &[Ignored], onto: &Value, source: &Value) -> Value {
    ignored.iter().fold(onto.clone(), |onto, it| copy(&it.parts, &onto, source))
}

fn copy(parts: &[IgnoredPart], onto: &Value, source: &Value) -> Value {
    let Some((IgnoredPart { name, is_key }, rest)) = parts.split_first() else {
        return source.clone().sensitive_if(onto.has_sensitive() && !source.is_null());
    };
    // A block that the source adds or takes away is no change of a field inside it.
    if onto.is_unknown() || (!is_key && (onto.is_null() || source.is_null())) {
        return onto.clone();
    }
    let part = copy(rest, &onto.field(name), &source.field(name));
    if part.is_null() && onto.is_null() {
        return onto.clone();
    }
    let mut members = onto.as_map().map(Entries::to_map).unwrap_or_default();
    match part.is_null() && *is_key {
        true => members.remove(name),
        false => members.insert(name.clone(), part),
    };
    Value::from(members).sensitive_if(onto.is_sensitive())
}
