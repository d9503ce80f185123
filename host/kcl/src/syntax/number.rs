//! The values of number literals.

use std::num::IntErrorKind;

use super::ast::Literal;
use super::{Span, invalid};
use crate::error::Result;

const UNITS: [&str; 14] =
    ["n", "u", "m", "k", "K", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"];

pub(super) fn number(text: &str, span: Span) -> Result<Literal> {
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        _ if text.contains(['.', 'e', 'E']) => return float(text, span),
        [b'0', b'0'..=b'9', ..] => (8, text),
        _ => (10, text),
    };
    let is_digit = |character: char| character == '_' || character.is_digit(radix.max(10));
    let (digits, unit) =
        body.split_at(body.find(|character| !is_digit(character)).unwrap_or(body.len()));
    if digits.ends_with('_') || digits.contains("__") {
        return Err(invalid(span, "a `_` in a number must stand between two digits"));
    }
    let value =
        i64::from_str_radix(&digits.replace('_', ""), radix).map_err(|error| {
            match error.kind() {
                IntErrorKind::PosOverflow => invalid(span, "this integer does not fit in 64 bits"),
                _ if body == text => {
                    invalid(span, "this is not an octal number").hint("leave out the leading zero")
                }
                _ => invalid(span, format!("this is not a number in base {radix}")),
            }
        })?;
    match UNITS.iter().find(|known| **known == unit) {
        Some(unit) => Ok(Literal::Unit(value, unit)),
        None if unit.is_empty() => Ok(Literal::Int(value)),
        None => {
            let fault = invalid(span, "what follows this number is not a unit");
            Err(fault.hint(format!("the units are {}", UNITS.join(", "))))
        }
    }
}

fn float(text: &str, span: Span) -> Result<Literal> {
    text.parse().map(Literal::Float).map_err(|_| {
        if UNITS.iter().any(|unit| text.ends_with(unit)) {
            invalid(span, "only an integer can have a unit")
                .hint("use a smaller unit, such as `1536Mi` for `1.5Gi`")
        } else {
            invalid(span, "this is not a number")
        }
    })
}
