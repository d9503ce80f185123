//! The `@core` functions.

use std::io;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use gabion_select::digits;
use itertools::Itertools;
use serde::Serialize;

use super::budget::{Budget, check_size};
use super::text::{json_number, text_form};
use super::{code, wrong_kind};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::value::{Brief, Data, Map, Value, json, number};

/// Checks that `@core` has this function, and that it takes so many arguments. The error has no
/// place yet.
pub fn check_core_call(name: &str, arguments: usize) -> Result<(), Diagnostic> {
    find(name, arguments).map(|_| ())
}

pub(super) type Outcome = Result<Value, Diagnostic>;

/// How much of its arguments a function depends on, which decides whether an unknown or a secret
/// inside one spreads to the whole result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    Everything,
    TopLevel,
}

pub(super) struct Function {
    name: &'static str,
    /// `None` for any number. `run` is called only with a number that fits.
    arity: Option<usize>,
    pub reads: Reads,
    pub run: fn(&[Value], &mut Budget) -> Outcome,
}

const fn function(name: &'static str, run: fn(&[Value], &mut Budget) -> Outcome) -> Function {
    Function { name, arity: Some(1), reads: Reads::Everything, run }
}

static CORE: [Function; 13] = [
    function("all", |arguments, _| Ok(truths(&arguments[0])?.iter().all(|truth| *truth).into())),
    function("any", |arguments, _| Ok(truths(&arguments[0])?.contains(&true).into())),
    function("b64-decode", |arguments, budget| b64_decode(&arguments[0], budget)),
    function("b64-encode", |arguments, budget| b64_encode(&arguments[0], budget)),
    Function {
        arity: Some(2),
        ..function("join", |both, budget| join(&both[0], &both[1], budget))
    },
    Function {
        reads: Reads::TopLevel,
        ..function("length", |one, budget| length(&one[0], budget))
    },
    Function { name: "merge", arity: None, reads: Reads::TopLevel, run: merge },
    function("range", |arguments, budget| range(&arguments[0], budget)),
    function("to-boolean", |arguments, _| to_boolean(&arguments[0])),
    function("to-integer", |arguments, _| to_integer(&arguments[0])),
    function("to-json", |arguments, budget| to_json(&arguments[0], budget)),
    function("to-number", |arguments, _| to_number(&arguments[0])),
    function("to-string", |arguments, _| to_string(&arguments[0])),
];

/// What other languages call the `@core` functions, where the spelling is too far for a guess.
const FOREIGN_NAMES: [(&str, &str); 9] = [
    ("alltrue", "all"),
    ("anytrue", "any"),
    ("base64decode", "b64-decode"),
    ("base64encode", "b64-encode"),
    ("int", "to-integer"),
    ("jsonencode", "to-json"),
    ("len", "length"),
    ("str", "to-string"),
    ("tobool", "to-boolean"),
];

/// The `@core` function that someone who wrote `name` most likely wants.
pub(crate) fn intended_core_function(name: &str) -> Option<&'static str> {
    let names = || CORE.iter().map(|function| function.name);
    let foreign = FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == name);
    (foreign.map(|(_, core)| *core))
        .or_else(|| names().find(|core| *core == name))
        .or_else(|| did_you_mean(name, names()))
}

pub(super) fn find(name: &str, given: usize) -> Result<&'static Function, Diagnostic> {
    let function = CORE.iter().find(|function| function.name == name).ok_or_else(|| {
        let hint = match intended_core_function(name) {
            Some(intended) => format!("did you mean `{intended}`?"),
            None => format!("its functions are {}", CORE.iter().map(|it| it.name).join(", ")),
        };
        Diagnostic::error(code::CALL, format!("`@core` has no function `{name}`")).with_hint(hint)
    })?;
    match function.arity {
        Some(arity) if arity != given => {
            let plural = if arity == 1 { "" } else { "s" };
            Err(failure(format!("`@core.{name}` takes {arity} argument{plural}, but has {given}")))
        }
        _ => Ok(function),
    }
}

pub(super) fn failure(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code::CALL, message)
}

fn unfit(expected: &str, argument: &Value) -> Diagnostic {
    wrong_kind("the argument", expected, argument)
}

/// The text at a parameter that is declared as a string, which an asset path may fill.
fn string_parameter(argument: &Value) -> Option<&str> {
    match argument.data() {
        Data::String(text) | Data::AssetPath(text) => Some(text),
        _ => None,
    }
}

fn refuse_assets(argument: &Value) -> Result<(), Diagnostic> {
    if argument.has_asset() {
        return Err(failure("an argument cannot hold bytes or an asset path")
            .with_hint("`@core.b64-encode` turns bytes into a string"));
    }
    Ok(())
}

fn truths(list: &Value) -> Result<Vec<bool>, Diagnostic> {
    let items = list.as_list().ok_or_else(|| unfit("a list of booleans", list))?;
    let truth =
        |item: &Value| item.as_bool().ok_or_else(|| wrong_kind("each element", "a boolean", item));
    items.iter().map(truth).collect()
}

fn b64_decode(argument: &Value, budget: &mut Budget) -> Outcome {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let text = string_parameter(argument).ok_or_else(|| unfit("a string", argument))?;
    budget.allocate(text.len())?;
    let bytes = LENIENT
        .decode(text.replace(['\r', '\n'], ""))
        .map_err(|_| failure("the text is not base64 in the standard alphabet, with padding"))?;
    String::from_utf8(bytes).map(Value::from).map_err(|_| failure("the result is not UTF-8 text"))
}

fn b64_encode(argument: &Value, budget: &mut Budget) -> Outcome {
    let content = argument.to_bytes();
    let bytes = string_parameter(argument).map(str::as_bytes).or(content.as_deref());
    let bytes = bytes.ok_or_else(|| {
        failure("the argument must be a string, bytes or a list of integers from 0 to 255")
    })?;
    let length = bytes.len().div_ceil(3) * 4;
    check_size(length)?;
    budget.allocate(length)?;
    Ok(BASE64_STANDARD.encode(bytes).into())
}

fn join(list: &Value, separator: &Value, budget: &mut Budget) -> Outcome {
    let items = list.as_list().ok_or_else(|| wrong_kind("the first argument", "a list", list))?;
    let separator = string_parameter(separator)
        .ok_or_else(|| wrong_kind("the separator", "a string", separator))?;
    budget.step(items.len())?;
    let mut text = String::new();
    for (index, item) in items.iter().enumerate() {
        let piece = text_form(item).ok_or_else(|| {
            wrong_kind(format_args!("element {index}"), "a string, a number or a boolean", item)
        })?;
        budget.append(&mut text, if index == 0 { "" } else { separator })?;
        budget.append(&mut text, &piece)?;
    }
    Ok(text.into())
}

fn length(argument: &Value, budget: &mut Budget) -> Outcome {
    let length = match argument.data() {
        Data::String(text) => {
            budget.scan(text.len())?;
            text.chars().count()
        }
        Data::List(items) => items.len(),
        Data::Map(entries) => entries.len(),
        _ => return Err(unfit("a string, a list or a map", argument)),
    };
    Ok((length as i64).into())
}

fn merge(arguments: &[Value], budget: &mut Budget) -> Outcome {
    let mut merged = Map::new();
    for argument in arguments.iter().filter(|argument| !argument.is_null()) {
        let entries = argument
            .as_map()
            .ok_or_else(|| wrong_kind("each argument", "an object, a map or null", argument))?;
        refuse_assets(argument)?;
        budget.step(entries.len())?;
        merged.extend(entries.iter().map(|(key, member)| (key.clone(), member.clone())));
    }
    budget.allocate(Budget::map_bytes(merged.len()))?;
    Ok(merged.into())
}

fn range(argument: &Value, budget: &mut Budget) -> Outcome {
    let end = argument.as_integer().ok_or_else(|| unfit("an integer", argument))?;
    if end < 0 {
        return Err(failure(format!("the count must not be negative, but is {argument}")));
    }
    let length = usize::try_from(end).unwrap_or(usize::MAX);
    budget.allocate_list(length)?;
    budget.step(length)?;
    Ok(Data::List((0..length).map(|index| Value::from(index as i64)).collect()).into())
}

fn to_boolean(argument: &Value) -> Outcome {
    match argument.data() {
        Data::Bool(_) => Ok(argument.clone()),
        Data::String(text) => text
            .parse::<bool>()
            .map(Value::from)
            .map_err(|_| failure(format!("{} is neither 'true' nor 'false'", Brief(argument)))),
        _ => Err(unfit("a string or a boolean", argument)),
    }
}

fn to_integer(argument: &Value) -> Outcome {
    let integer = match argument.data() {
        Data::Integer(number) => Some(*number),
        Data::Float(float) => number::truncate(*float),
        Data::String(text) => text.parse().ok(),
        _ => return Err(unfit("a string or a number", argument)),
    };
    integer
        .map(Value::from)
        .ok_or_else(|| failure(format!("{} is not an integer of 64 bits", Brief(argument))))
}

/// A float, but an integer stays one if a float would change its digits.
fn to_number(argument: &Value) -> Outcome {
    let of_integer = |it: i64| number::widen(it).and_then(Value::float).unwrap_or(it.into());
    let text = match argument.data() {
        Data::Float(_) => return Ok(argument.clone()),
        Data::Integer(integer) => return Ok(of_integer(*integer)),
        Data::String(text) => text,
        _ => return Err(unfit("a string or a number", argument)),
    };
    let refuse = |fault| failure(format!("{} {fault}", Brief(argument)));
    // Beyond decimal numbers, the parser takes only infinities and NaN.
    let float = text.parse().ok().filter(|float: &f64| float.is_finite());
    let float = float.ok_or_else(|| refuse("is not a finite decimal number"))?;
    if digits::are_kept(text, float) {
        return Ok(Data::Float(float).into());
    }
    text.parse().map(of_integer).map_err(|_| refuse("has more digits than 64 bits hold"))
}

fn to_string(argument: &Value) -> Outcome {
    if argument.as_str().is_some() {
        return Ok(argument.clone());
    }
    let text =
        text_form(argument).ok_or_else(|| unfit("a string, a number or a boolean", argument))?;
    Ok(Value::from(&*text))
}

fn to_json(argument: &Value, budget: &mut Budget) -> Outcome {
    refuse_assets(argument)?;
    let mut output = BoundedOutput(Vec::new());
    let mut serializer = serde_json::Serializer::with_formatter(&mut output, CoreJson);
    let written = json::Plain(argument).serialize(&mut serializer);
    check_size(output.0.len())?;
    written.map_err(|error| failure(error.to_string()))?;
    budget.allocate(output.0.len())?;
    Ok(Value::from(&*String::from_utf8_lossy(&output.0)))
}

/// Stops once it is over the size of a value, because escapes can multiply a string's length.
struct BoundedOutput(Vec<u8>);

impl io::Write for BoundedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check_size(self.0.len()).map_err(io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Where `@core.to-json` differs from compact JSON: floats, and the two Unicode separators.
struct CoreJson;

impl serde_json::ser::Formatter for CoreJson {
    fn write_f64<W: ?Sized + io::Write>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        out.write_all(json_number(number).as_bytes())
    }

    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(text.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029").as_bytes())
    }
}
