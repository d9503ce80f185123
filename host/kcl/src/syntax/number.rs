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
        _ if is_float(text) => return float(text, span),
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
        // `kcl-lib` takes the `i` of `Ki` alone, and drops it.
        None if matches!(unit, "" | "i") => Ok(Literal::Int(value)),
        None => {
            let fault = invalid(span, "what follows this number is not a unit");
            Err(fault.hint(format!("the units are {}", UNITS.join(", "))))
        }
    }
}

fn is_float(text: &str) -> bool {
    text.trim_start_matches(|it: char| it == '_' || it.is_ascii_digit())
        .starts_with(['.', 'e', 'E'])
}

/// `kcl-lib` drops the letters after a float, and published packages have such, as in `4.2e+09p`. A unit is
/// refused all the same: `1.5Gi` would be 1.5.
fn float(text: &str, span: Span) -> Result<Literal> {
    let number = text.trim_end_matches(|it: char| it.is_ascii_alphabetic());
    let suffix = &text[number.len()..];
    if UNITS.iter().any(|unit| suffix.starts_with(unit)) {
        return Err(invalid(span, "only an integer can have a unit")
            .hint("use a smaller unit, such as `1536Mi` for `1.5Gi`"));
    }
    let float = number.parse().ok().filter(|_| !suffix.starts_with(['e', 'E']));
    float.map(Literal::Float).ok_or_else(|| invalid(span, "this is not a number"))
}
