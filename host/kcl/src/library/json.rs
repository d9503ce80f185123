//! The module `json`.

use gabion_select::{Value as Node, digits};

use super::Module;
use crate::error::Result;
use crate::value::{Call, Dict, Export, Text, Value, native, optional, refuse_writing, required};

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("json", &[
    native("encode", &[
        required("data", "any"), optional("sort_keys", "bool"), optional("indent", "int"),
        optional("ignore_private", "bool"), optional("ignore_none", "bool"),
    ], "str", encode),
    native("decode", &[required("value", "str")], "any", |call| decode(call, call.str(0)?)),
    native("validate", &[required("value", "str")], "bool", |call| is_valid(read(call, call.str(0)?))),
    native("merge", &[required("src", "any"), required("patch", "any")], "any", |call| merge(call, call.value(0)?, call.whole(1)?)),
    native("dump_to_file", &[
        required("data", "any"), required("filename", "str"), optional("sort_keys", "bool"), optional("indent", "int"),
        optional("ignore_private", "bool"), optional("ignore_none", "bool"),
    ], "str", refuse_writing),
]);

fn encode(call: &Call) -> Result<Value> {
    let options = Export {
        sort_keys: call.flag(1)?,
        ignore_private: call.flag(3)?,
        ignore_none: call.flag(4)?,
    };
    let indent = call.optional_int(2)?.unwrap_or(0).max(0).try_into().unwrap_or(usize::MAX);
    write(&export(call, call.value(0)?, options)?, indent).map(Value::from)
}

/// Pays for a value, and turns it into a document to encode.
pub(super) fn export(call: &Call, value: &Value, options: Export) -> Result<Node> {
    if matches!(value, Value::Function(_) | Value::Schema(_)) {
        return Err(call.fail("cannot write a function or a schema"));
    }
    call.budget.allocate(value.extent().bytes as usize)?;
    value.export(options)
}

pub(super) fn is_valid<T>(read: Result<T>) -> Result<Value> {
    match read {
        Err(fault) if fault.is_fatal() => Err(fault),
        _ => Ok(Value::Bool(read.is_ok())),
    }
}

pub(super) fn decode(call: &Call, text: &str) -> Result<Value> {
    let value = read(call, text)?;
    if digits::first_misfit(text).is_some() {
        call.warn_of_digits();
    }
    Ok(value)
}

/// `gabion_select` would refuse a repeated key and accept several documents, where KCL does neither.
fn read(call: &Call, text: &str) -> Result<Value> {
    let nodes = text.bytes().filter(|it| b",:[{".contains(it)).count();
    call.budget.allocate_items(nodes.saturating_mul(2))?;
    call.budget.allocate(text.len())?;
    let read = serde_json::from_str(text)
        .map_err(|error| call.fail(format!("finds invalid JSON: {error}")));
    read.map(|Decoded(value)| value)
}

struct Decoded(Value);

impl<'de> serde::Deserialize<'de> for Decoded {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder).map(Self)
    }
}

struct Builder;

impl<'de> serde::de::Visitor<'de> for Builder {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(Value::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.try_into().map_or(Value::Float(number as f64), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Decoded(item)) = source.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut dict = Dict::default();
        while let Some((key, Decoded(value))) = source.next_entry::<String, _>()? {
            dict.set(key.into(), value);
        }
        Ok(dict.into())
    }
}

/// With an indent of 0, all is on one line.
pub(super) fn write(document: &Node, indent: usize) -> Result<String> {
    let mut out = Text::default();
    node(&mut out, document, indent, 0).map(|()| out.0)
}

fn node(out: &mut Text, value: &Node, indent: usize, depth: usize) -> Result<()> {
    let (brackets, children): (_, Vec<_>) = match value {
        Node::Null => return out.add("null"),
        Node::Bool(truth) => return out.add(truth),
        Node::Number(number) => return out.add(number.as_str()),
        Node::String(text) => return out.add(serde_json::Value::from(&**text)),
        Node::List(items) => (['[', ']'], items.iter().map(|it| (None, it)).collect()),
        Node::Object(object) => {
            (['{', '}'], object.iter().map(|(key, it)| (Some(key), it)).collect())
        }
    };
    let new_line = |out: &mut Text, depth: usize| {
        out.add(if indent == 0 { "" } else { "\n" })?;
        out.repeat(' ', indent.saturating_mul(depth))
    };
    out.add(brackets[0])?;
    for (index, (key, child)) in children.iter().enumerate() {
        if index > 0 {
            out.add(if indent == 0 { ", " } else { "," })?;
        }
        new_line(out, depth + 1)?;
        if let Some(key) = key {
            out.add(format_args!("{}: ", serde_json::Value::from(*key)))?;
        }
        node(out, child, indent, depth + 1)?;
    }
    if !children.is_empty() {
        new_line(out, depth)?;
    }
    out.add(brackets[1])
}

/// A merge patch, as RFC 7396 has it.
fn merge(call: &Call, source: &Value, patch: &Value) -> Result<Value> {
    let Value::Dict(patch) = patch else { return Ok(patch.clone()) };
    let mut merged =
        if let Value::Dict(dict) = source { Dict::clone(dict) } else { Dict::default() };
    call.budget.allocate_items((merged.len() + patch.len()) * 4)?;
    for (key, value) in patch.iter() {
        if value.is_absent() {
            merged.swap_remove(key);
        } else {
            let value = merge(call, merged.get(key).unwrap_or(&Value::None), value)?;
            merged.set(key.clone(), value);
        }
    }
    Ok(merged.into())
}
