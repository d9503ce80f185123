//! `option()`, which reads what the request binds.

use super::json;
use crate::error::{Fault, Result};
use crate::value::{Call, Parameter, Value, optional, required};

pub(super) const PARAMETERS: &[Parameter] = &[
    required("key", "str"),
    optional("type", "str"),
    optional("required", "bool"),
    optional("default", "any"),
    optional("help", "str"),
];

pub(super) fn option(call: &Call) -> Result<Value> {
    let name = call.str(0)?;
    let value = match (call.context.option(name), call.get(3)) {
        (Some(text), _) => match json::decode(call, text) {
            Err(fault) if !fault.is_fatal() => text.into(),
            read => read?,
        },
        (None, Some(default)) => default.clone(),
        (None, None) if call.flag(2)? => {
            let fault = Fault::evaluation(format!("the option `{name}` is required"));
            return Err(fault.hint(format!("pass `-D {name}=VALUE`")));
        }
        (None, None) => return Ok(Value::None),
    };
    let ty = call.optional_str(1)?.unwrap_or_default();
    if !matches!(ty, "" | "bool" | "int" | "float" | "str" | "list" | "dict") {
        let fault = call.fail(format!("knows no type `{ty}`"));
        return Err(fault.hint("use bool, int, float, str, list or dict"));
    }
    let is_altered = match (ty, &value, call.context.option(name)) {
        ("str", Value::Float(number), Some(text)) => number.to_string() != text,
        ("int", Value::Float(number), _) => *number as i64 as f64 != *number,
        _ => false,
    };
    if is_altered {
        call.warn(
            "changes the digits of a number",
            "to keep them, pass a string: `-D 'v=\"1.10\"'`",
        );
    }
    convert(call, &value, ty).ok_or_else(|| {
        Fault::evaluation(format!(
            "the option `{name}` must be of type {ty}, but is {}",
            value.summary()
        ))
    })
}

fn convert(call: &Call, value: &Value, ty: &str) -> Option<Value> {
    Some(match (ty, value) {
        _ if ty.is_empty() || ty == value.type_name() => value.clone(),
        ("bool", Value::Str(text)) => Value::Bool(matches!(&**text, "true" | "True")),
        ("bool", Value::Int(_) | Value::Float(_)) => Value::Bool(value.is_truthy()),
        ("int", Value::Bool(truth)) => Value::Int(i64::from(*truth)),
        ("int", Value::Float(number)) => Value::Int(*number as i64),
        ("int", Value::Str(text)) => Value::Int(text.parse().ok()?),
        ("float", Value::Bool(truth)) => Value::Float(f64::from(*truth)),
        ("float", Value::Int(number)) => call.float_from(&number.to_string(), *number as f64),
        ("float", Value::Str(text)) => call.float_from(text, text.parse().ok()?),
        ("str", Value::Bool(truth)) => truth.to_string().into(),
        ("str", Value::Int(number)) => number.to_string().into(),
        ("str", Value::Float(number)) => number.to_string().into(),
        ("dict", Value::Dict(_)) => value.clone(),
        _ => return None,
    })
}
