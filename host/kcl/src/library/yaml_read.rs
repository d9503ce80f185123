//! What a scalar means in KCL's dialect of YAML.

use gabion_select::yaml::{self, Dialect, Scalar};
use gabion_select::{ErrorKind, Value as Node, digits};

use crate::error::{Fault, Result};
use crate::value::{Call, Dict, Value};

/// The documents in the call's first argument. An empty text holds one, which is None. Without
/// `warns`, the caller uses no value, and so needs no warning about one.
pub(super) fn read(call: &Call, warns: bool) -> Result<Vec<Value>> {
    let text = call.str(0)?.trim_start_matches('\u{feff}');
    call.budget.work(text.len())?;
    if text.contains(|it: char| it.is_control() && !"\t\n\r\u{85}".contains(it)) {
        return Err(call.fail("finds invalid YAML: a control character must be escaped"));
    }
    let last_line = text.rsplit(['\n', '\r']).next().filter(|line| !line.trim().is_empty());
    let open_end = last_line.map(|line| (text.matches('\n').count() + 1, line.chars().count() + 1));
    let mut dialect = Kcl { call, warns, open_end, exhausted: None };
    match yaml::documents(text, &mut dialect) {
        Ok(documents) if documents.is_empty() => Ok(vec![Value::None]),
        Ok(documents) => documents.iter().map(|it| import(call, it)).collect(),
        Err(error) if error.kind() == ErrorKind::Limit => {
            let own = || Fault::limit(format!("the YAML reaches a limit at {error}"));
            Err(dialect.exhausted.unwrap_or_else(own))
        }
        Err(error) => Err(call.fail(format!("fails at {error}"))),
    }
}

struct Kcl<'a> {
    call: &'a Call<'a>,
    warns: bool,
    /// The line and column where the text ends, if that is not after a line break.
    open_end: Option<(usize, usize)>,
    exhausted: Option<Fault>,
}

impl Dialect for Kcl<'_> {
    const IS_LITERAL: bool = true;

    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<Node, String> {
        let Scalar { mut text, is_plain, tag, end, .. } = scalar;
        // The parser ends such a block with a line break that the text does not have.
        if scalar.is_block && self.open_end.is_some_and(|last| (end.line, end.column) >= last) {
            text = text.strip_suffix('\n').unwrap_or(text);
        }
        if self.warns && scalar.is_key && is_plain && text == "<<" {
            self.call.warn("does not apply the merge key `<<`", "write the members out");
        }
        if !tag.map_or(is_plain, |it| matches!(it, "null" | "bool" | "int" | "float")) {
            return Ok(Node::String(text.into()));
        }
        let value = match (tag, resolve(text)) {
            (None, Some(value))
            | (Some("null"), Some(value @ Value::None))
            | (Some("bool"), Some(value @ Value::Bool(_)))
            | (Some("int"), Some(value @ Value::Int(_)))
            | (Some("float"), Some(value @ Value::Float(_))) => value,
            (Some("float"), Some(Value::Int(number))) => Value::Float(number as f64),
            _ => return Err(format!("`{text}` does not fit its type")),
        };
        if self.warns && matches!(value, Value::Float(float) if !digits::are_kept(text, float)) {
            self.call.warn_of_digits();
        }
        value.to_document().map_err(|fault| fault.0.message)
    }

    fn allows(&mut self, bytes: usize) -> bool {
        self.exhausted = self.call.budget.allocate(bytes).err();
        self.exhausted.is_none()
    }
}

fn import(call: &Call, node: &Node) -> Result<Value> {
    call.budget.descend()?;
    call.budget.admit(match node {
        Node::Null => Value::None,
        Node::Bool(truth) => Value::Bool(*truth),
        Node::Number(number) => resolve(number.as_str()).unwrap_or_default(),
        Node::String(text) => call.budget.allocate(text.len()).map(|()| text.as_str().into())?,
        Node::List(items) => {
            items.iter().map(|it| import(call, it)).collect::<Result<Vec<_>>>()?.into()
        }
        Node::Object(members) => {
            let member = |(key, it): (&str, _)| {
                call.budget.allocate(key.len())?;
                Ok((key.into(), import(call, it)?))
            };
            members.iter().map(member).collect::<Result<Dict>>()?.into()
        }
    })
}

/// What an unquoted scalar means. There is no value for an integer of 65 to 128 bits.
fn resolve(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)].into_iter();
    let (digits, radix) =
        radixes.find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)))?;
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" | ".nan" | ".NaN" | ".NAN" => Value::None,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => Value::None,
        _ if digits.starts_with(['+', '-']) => text.into(),
        _ if unsigned.len() > 1
            && unsigned.starts_with('0')
            && unsigned.bytes().all(|it| it.is_ascii_digit()) =>
        {
            text.into()
        }
        _ => match i128::from_str_radix(digits, radix) {
            Ok(magnitude) => {
                let number = if text.starts_with('-') { -magnitude } else { magnitude };
                let float = || u64::try_from(number).ok().map(|it| Value::Float(it as f64));
                i64::try_from(number).ok().map(Value::Int).or_else(float)?
            }
            Err(_) => text
                .parse()
                .ok()
                .filter(|it: &f64| it.is_finite())
                .map_or_else(|| text.into(), Value::Float),
        },
    })
}
