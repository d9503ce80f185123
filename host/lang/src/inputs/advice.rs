//! What to tell someone who wrote a value in the wrong form, in words that fit every source.

use std::collections::HashSet;

use gabion_select::Value as Parsed;

use crate::diagnostic::Diagnostic;
use crate::source::is_invisible;
use crate::syntax::{Misreading, for_leading_zero};
use crate::types::Type;
use crate::value::{Data, Value, json};

pub(super) fn for_mismatch(ty: &Type, value: &Value, is_secret: bool) -> Option<String> {
    let hint = match (ty.required(), value.data()) {
        (_, Data::Null) => "null does not choose a default: give a value, or leave the key out",
        (Type::String, Data::Bool(_) | Data::Integer(_) | Data::Float(_)) => {
            "put it in quotes, to have it read as text"
        }
        (Type::Integer, Data::Float(_)) => {
            "an integer has no point or exponent, and fits in 64 bits"
        }
        (Type::Integer | Type::Number, Data::String(text)) => {
            if is_secret {
                "write a decimal number, without quotes"
            } else if let Some(hint) = for_leading_zero(text) {
                return Some(hint);
            } else if json::parse(text).is_ok_and(|it| it.as_number().is_some()) {
                "write the number without quotes"
            } else {
                "write a number like `1000` or `0.5`, with no separator, unit, `+` or leading zero"
            }
        }
        (Type::Boolean, Data::String(_) | Data::Integer(_)) => {
            "write `true` or `false`, without quotes"
        }
        (Type::List(_) | Type::Tuple(_), Data::String(_) | Data::Integer(_) | Data::Float(_)) => {
            "a list goes in brackets, with commas between its items and quotes around text"
        }
        (Type::Map(_) | Type::Object { .. }, Data::String(_)) => {
            "an object goes in braces, with `:` after each key and quotes around text"
        }
        _ => return None,
    };
    Some(hint.to_owned())
}

/// What a page leaves around a string, where no quotes show its ends. The value is still as it was given.
pub(super) fn for_pasted_text(value: &Value) -> Option<Diagnostic> {
    let Some(text) = value.as_str() else { return value.members().find_map(for_pasted_text) };
    let is_between = |open, close| text.starts_with(open) && text.ends_with(close);
    let (message, hint) = if text.starts_with(is_invisible) || text.ends_with(is_invisible) {
        ("the text starts or ends with an invisible character", "if it was pasted, type it again")
    } else if is_between('“', '”') || is_between('‘', '’') {
        ("curly quotes are a part of the text", "if they were meant to enclose it, type plain ones")
    } else {
        return None;
    };
    Some(Diagnostic::warning("gabion.inputs.pasted", message).with_hint(hint))
}

/// The keys of YAML lines like `color: #ff0000` or `password: &x1`, where what follows is no value.
pub(super) struct KeysBeforeSigns<'a>(HashSet<&'a str>);

impl<'a> KeysBeforeSigns<'a> {
    pub(super) fn among(lines: impl Iterator<Item = &'a str>) -> Self {
        let keys = lines.filter_map(|line| {
            let (key, rest) = line.trim_start_matches("- ").split_once(": ")?;
            let word = rest.trim_start().strip_prefix(['#', '&'])?;
            (!word.is_empty() && !word.contains(' ')).then_some(key.trim_matches(['"', '\'']))
        });
        Self(keys.collect())
    }

    /// If one of them came out as null, in `member` or beneath it.
    pub(super) fn for_lost_text(&self, key: &str, member: &Parsed) -> Option<Misreading> {
        match member {
            Parsed::Null if self.0.contains(key) => Some(Misreading::new(
                "gabion.inputs.unquoted",
                "a value that starts with `#` or `&` is read as null",
                "put it in quotes, or write `null`",
            )),
            Parsed::List(items) => items.iter().find_map(|it| self.for_lost_text("", it)),
            Parsed::Object(all) => all.iter().find_map(|(key, it)| self.for_lost_text(key, it)),
            _ => None,
        }
    }
}
