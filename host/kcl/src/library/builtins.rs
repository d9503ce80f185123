//! The functions that need no import.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::{NUMBER, numbers, option};
use crate::error::Result;
use crate::syntax::ast::{Parameter, TypeKind};
use crate::value::{
    Arguments, Call, Closure, Dict, Function, Native, Text, Value, native, optional, required,
};

const ITERABLE: &str = "str | {any:any} | [any]";

#[rustfmt::skip]
pub(crate) static BUILTINS: &[Native] = &[
    native("print", &[], "any", print).variadic(),
    native("option", option::PARAMETERS, "any", option::option),
    native("len", &[required("inval", ITERABLE)], "int", len),
    native("range", &[optional("start", "int"), optional("stop", "int"), optional("step", "int")], "[int]", range),
    native("typeof", &[required("x", "any"), optional("full_name", "bool")], "str", type_of),
    native("str", &[optional("x", "any")], "str", str),
    native("int", &[required("number", "any"), optional("base", "int")], "int", numbers::int),
    native("float", &[required("number", "any")], "float", numbers::float),
    native("bool", &[optional("x", "any")], "bool", |call| Ok(Value::Bool(call.value(0)?.is_truthy()))),
    native("list", &[optional("x", "any")], "[any]", list).ignoring_keywords(),
    native("dict", &[optional("x", "any")], "{any:any}", dict).variadic(),
    native("sorted", &[required("inval", ITERABLE), optional("reverse", "bool")], "[any]", sorted),
    native("zip", &[], "[any]", zip).variadic(),
    native("min", &[], "any", |call| extreme(call, Ordering::Less)).variadic(),
    native("max", &[], "any", |call| extreme(call, Ordering::Greater)).variadic(),
    native("sum", &[required("iterable", "[any]"), optional("start", "any")], "any", sum),
    native("abs", &[required("inval", "any")], "any", numbers::abs),
    native("round", &[required("number", NUMBER), optional("ndigits", "int")], NUMBER, numbers::round),
    native("pow", &[required("x", NUMBER), required("y", NUMBER), optional("z", NUMBER)], NUMBER, numbers::pow),
    native("bin", &[required("number", "int")], "str", |call| numbers::in_radix(call, |it| format!("{it:#b}"))),
    native("hex", &[required("number", "int")], "str", |call| numbers::in_radix(call, |it| format!("{it:#x}"))),
    native("oct", &[required("number", "int")], "str", |call| numbers::in_radix(call, |it| format!("{it:#o}"))),
    native("ord", &[required("c", "str")], "int", ord),
    native("multiplyof", &[required("a", "int"), required("b", "int")], "bool", numbers::multiplyof),
    native("isunique", &[required("inval", "[any]")], "bool", isunique),
    native("all_true", &[required("inval", "[any]")], "bool", |call| test_list(call, |it| it.iter().all(Value::is_truthy))),
    native("any_true", &[required("inval", "[any]")], "bool", |call| test_list(call, |it| it.iter().any(Value::is_truthy))),
    native("isnullish", &[required("inval", "any")], "bool", |call| Ok(Value::Bool(call.value(0)?.is_absent()))),
    native("reduce", &[required("reducer", "(any, any) -> any"), required("list", "[any]"), optional("initial", "any")], "any", reduce),
];

fn print(call: &Call) -> Result<Value> {
    let mut text = Text::joined(&call.arguments.positional, " ")?;
    text.add(call.arguments.keyword("end").unwrap_or(&"\n".into()))?;
    call.budget.allocate(text.0.len())?;
    call.context.host.print(&text.0);
    Ok(Value::None)
}

fn len(call: &Call) -> Result<Value> {
    let length = match call.value(0)? {
        Value::Str(text) => text.len(),
        Value::List(list) => list.len(),
        Value::Dict(dict) => dict.len(),
        _ => return Err(call.wrong(0, "a list, a dict or a string")),
    };
    Ok(Value::Int(length as i64))
}

fn range(call: &Call) -> Result<Value> {
    let (start, stop, step) = match [0, 1, 2].map(|index| call.get(index)) {
        [Some(Value::Int(stop)), None, _] => (0, *stop, 1),
        [Some(Value::Int(start)), Some(Value::Int(stop)), None] => (*start, *stop, 1),
        [Some(Value::Int(start)), Some(Value::Int(stop)), Some(Value::Int(step))] => {
            (*start, *stop, *step)
        }
        _ => return Ok(Value::Undefined),
    };
    if step == 0 {
        return Err(call.fail("cannot take a step of 0"));
    }
    let distance = if (start < stop) == (step > 0) { start.abs_diff(stop) } else { 0 };
    let count = usize::try_from(distance.div_ceil(step.unsigned_abs())).unwrap_or(usize::MAX);
    call.budget.allocate_items(count)?;
    let numbers = (0..count).map(|index| start.wrapping_add(step.wrapping_mul(index as i64)));
    Ok(numbers.map(Value::Int).collect::<Vec<_>>().into())
}

fn type_of(call: &Call) -> Result<Value> {
    let value = call.value(0)?;
    if let Value::Dict(dict) = value
        && let Some(instance) = &dict.instance
        && call.get(1).is_some_and(Value::is_truthy)
        && let package = call.runtime.package_name(instance.schema)
        && &*package != "__main__"
    {
        return Ok(format!("{package}.{}", instance.name).into());
    }
    Ok(match value {
        Value::None => "None".into(),
        Value::Unit(_) => format!("{}({value})", value.type_name()).into(),
        _ => value.type_name().into(),
    })
}

fn str(call: &Call) -> Result<Value> {
    let mut text = Text::default();
    call.get(0).iter().try_for_each(|value| call.walk(value).and_then(|()| text.add(value)))?;
    Ok(text.0.into())
}

fn list(call: &Call) -> Result<Value> {
    call.get(0).map_or(Ok(Vec::new()), |value| call.items(value)).map(Value::from)
}

fn dict(call: &Call) -> Result<Value> {
    let mut dict = Dict::default();
    match call.get(0) {
        None => {}
        Some(Value::Dict(source)) => {
            call.budget.allocate_items(source.len() * 4)?;
            dict = source.iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        }
        Some(Value::List(list)) if list.is_empty() => {}
        Some(Value::List(_)) => {
            let fault = call.refuse("of a list is not supported, since KCL pairs the wrong items");
            return Err(fault.hint("write `{pair[0]: pair[1] for pair in pairs}`"));
        }
        Some(_) => return Err(call.wrong(0, "a dict")),
    }
    for (key, value) in &call.arguments.named {
        dict.set(key.clone(), value.clone());
    }
    call.runtime.copy(dict.into())
}

fn sorted(call: &Call) -> Result<Value> {
    let mut items = call.items(call.whole(0)?)?;
    call.budget.work(items.len() * 8)?;
    let are_all = |test: fn(&Value) -> bool| items.iter().all(test);
    let is_uniform =
        are_all(|it| matches!(it, Value::Int(_))) || are_all(|it| matches!(it, Value::Str(_)));
    if items.len() > 1
        && !is_uniform
        && !are_all(|it| it.as_number().is_some_and(|it| !it.is_nan()))
    {
        return Err(call.fail("takes items that are all numbers or all strings"));
    }
    // Mixed numbers are all compared as floats, since the sort needs a total order.
    let compare = |a: &Value, b: &Value| {
        let ordering = if is_uniform {
            a.order(b).flatten()
        } else {
            a.as_number().partial_cmp(&b.as_number())
        };
        ordering.unwrap_or(Ordering::Equal)
    };
    let is_reversed = call.get(1).is_some_and(Value::is_truthy);
    items.sort_by(|a, b| if is_reversed { compare(b, a) } else { compare(a, b) });
    call.runtime.copy(items.into())
}

fn zip(call: &Call) -> Result<Value> {
    let columns = call.arguments.positional.iter().map(|it| call.items(it));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let length =
        columns.iter().map(Vec::len).min().ok_or_else(|| call.fail("needs an argument"))?;
    call.budget.allocate_items(length.saturating_mul(columns.len() + 4))?;
    let row = |index: usize| columns.iter().map(|it| it[index].clone()).collect::<Vec<_>>().into();
    Ok((0..length).map(row).collect::<Vec<Value>>().into())
}

fn extreme(call: &Call, wanted: Ordering) -> Result<Value> {
    let items = match &call.arguments.positional[..] {
        [only] => call.items(only)?,
        several => several.to_vec(),
    };
    let mut best = items.first().ok_or_else(|| call.fail("needs at least one item"))?;
    for item in &items {
        call.walk(item)?;
        let ordering = item.order(best).flatten().ok_or_else(|| {
            call.fail(format!("cannot compare {} with {}", item.type_name(), best.type_name()))
        })?;
        if ordering == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

fn sum(call: &Call) -> Result<Value> {
    let mut total = call.get(1).cloned().unwrap_or(Value::Int(0));
    for item in call.list(0)? {
        match (&mut total, item) {
            (Value::Int(a), Value::Int(b)) => {
                *a = a.checked_add(*b).ok_or_else(|| call.fail("overflows a 64-bit integer"))?;
            }
            (Value::List(a), Value::List(b)) => {
                crate::budget::Budget::fits((a.len() + b.len()) * size_of::<Value>())?;
                let copied = if a.is_shared() { a.len() } else { 0 };
                call.budget.allocate_items(copied + b.len())?;
                std::rc::Rc::make_mut(a).append(b);
            }
            _ => {
                let (a, b) = total.as_number().zip(item.as_number()).ok_or_else(|| {
                    call.fail(format!("cannot add {} to {}", item.type_name(), total.type_name()))
                })?;
                total = Value::Float(a + b);
            }
        }
    }
    Ok(total)
}

fn ord(call: &Call) -> Result<Value> {
    let character =
        call.str(0)?.parse::<char>().map_err(|_| call.fail("takes exactly one character"))?;
    Ok(Value::Int(u32::from(character).into()))
}

fn isunique(call: &Call) -> Result<Value> {
    let mut seen = FxHashSet::default();
    let items = call.items(call.whole(0)?)?;
    Ok(Value::Bool(items.iter().all(|item| fingerprint(item).is_none_or(|it| seen.insert(it)))))
}

/// Text that two values share if `isunique` takes them for the same. It heeds the order of keys,
/// and numbers with units never match.
fn fingerprint(value: &Value) -> Option<String> {
    Some(match value {
        Value::Unit(_) => return None,
        Value::Float(number) => (number + 0.0).to_string(),
        Value::Str(text) => format!("{}'{text}", text.len()),
        Value::List(list) => {
            format!("[{}]", list.iter().map(fingerprint).collect::<Option<Vec<_>>>()?.join(","))
        }
        Value::Dict(dict) => {
            let members = dict
                .iter()
                .map(|(key, it)| Some(format!("{}'{key}{}", key.len(), fingerprint(it)?)));
            format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(","))
        }
        Value::Function(function) => format!("{function:p}"),
        Value::Schema(schema) => format!("{schema:?}"),
        _ => value.to_string(),
    })
}

fn test_list(call: &Call, test: fn(&[Value]) -> bool) -> Result<Value> {
    Ok(Value::Bool(matches!(call.value(0)?, Value::List(_)) && test(call.list(0)?)))
}

fn reduce(call: &Call) -> Result<Value> {
    let (function, mut items) = (call.value(0)?, call.list(1)?.iter().cloned());
    let Value::Function(reducer) = function else { return Err(call.wrong(0, "a function")) };
    let first = call.get(2).cloned().or_else(|| items.next());
    if first.is_none()
        && let Function::Lambda(Closure { lambda, .. }) = &**reducer
        && let Some(Parameter { ty: Some(ty), .. }) = lambda.parameters.first()
        && !matches!(ty.kind, TypeKind::Any)
    {
        let fault = call.fail("of an empty list has no value of its accumulator's type");
        return Err(fault.hint("pass an initial value as the third argument"));
    }
    items.try_fold(first.unwrap_or(Value::None), |total, item| {
        call.runtime.call(function, Arguments { positional: vec![total, item], named: Vec::new() })
    })
}
