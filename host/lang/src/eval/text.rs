//! Scalars as text, and the three notations for floats.

use std::borrow::Cow;

use crate::value::{Data, Value};

/// A string, number or boolean as a slot without a format shows it; `None` for any other kind.
pub fn text_form(value: &Value) -> Option<Cow<'_, str>> {
    Some(match value.data() {
        Data::String(text) => Cow::Borrowed(&**text),
        Data::Bool(truth) => Cow::Borrowed(if *truth { "true" } else { "false" }),
        Data::Integer(number) => number.to_string().into(),
        Data::Float(number) => general(*number, None).into(),
        _ => return None,
    })
}

/// Every digit of a float beyond this many is zero, and the standard formatter has a ceiling.
const EXACT_DIGITS: usize = 1100;

/// `1234.50`
pub(super) fn fixed(number: f64, decimals: usize) -> String {
    let exact = decimals.min(EXACT_DIGITS);
    format!("{number:.exact$}{}", "0".repeat(decimals - exact))
}

/// `1.2345e+03`
pub(super) fn scientific(number: f64, decimals: usize) -> String {
    let exact = decimals.min(EXACT_DIGITS);
    let (mantissa, exponent) = split(number, Some(exact));
    format!("{mantissa}{}e{exponent:+03}", "0".repeat(decimals - exact))
}

/// Whichever notation suits the magnitude, without trailing zeros. With no count of significant
/// `digits`, there are just enough to read the number back.
pub(super) fn general(number: f64, digits: Option<usize>) -> String {
    let digits = digits.map(|digits| digits.clamp(1, EXACT_DIGITS));
    let (mantissa, exponent) = split(number, digits.map(|digits| digits - 1));
    if exponent < -4 || exponent >= digits.unwrap_or(6) as isize {
        return format!("{}e{exponent:+03}", without_trailing_zeros(&mantissa));
    }
    match digits {
        Some(digits) => {
            let decimals = (digits - 1).saturating_add_signed(-exponent);
            without_trailing_zeros(&fixed(number, decimals)).into()
        }
        None => number.to_string(),
    }
}

/// The notation of `@core.to-json`, which is JavaScript's.
pub(super) fn json_number(number: f64) -> String {
    match split(number, None) {
        (_, -6..21) => number.to_string(),
        (mantissa, exponent) => format!("{mantissa}e{exponent:+}"),
    }
}

/// The mantissa and the decimal exponent.
fn split(number: f64, decimals: Option<usize>) -> (String, isize) {
    let text = match decimals {
        Some(decimals) => format!("{number:.decimals$e}"),
        None => format!("{number:e}"),
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, ""));
    (mantissa.into(), exponent.parse().unwrap_or(0))
}

fn without_trailing_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}
