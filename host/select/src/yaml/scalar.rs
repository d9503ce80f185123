//! What an unquoted scalar means.

use crate::{Number, Value};

/// `None` for a string.
pub(super) fn resolve(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" => Some(Value::Bool(true)),
        "false" | "False" | "FALSE" => Some(Value::Bool(false)),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            number(text).map(Value::Number)
        }
        _ => None,
    }
}

/// Respells a number for JSON. Those that YAML 1.1 and 1.2 read differently, such as `0755`, and
/// those that JSON lacks, such as `.inf`, are not numbers here.
fn number(text: &str) -> Option<Number> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|it| !it.starts_with('+')) {
            return u128::from_str_radix(digits, radix).ok()?.to_string().parse().ok();
        }
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, power) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if mantissa == "." || mantissa.starts_with('-') {
        return None;
    }
    let [before, after] = [mantissa.starts_with('.'), mantissa.ends_with('.')]
        .map(|bare| if bare { "0" } else { "" });
    [sign, before, mantissa, after, power].concat().parse().ok()
}

/// Whether a reader of any YAML version might take the text for null, a boolean, a number or a date.
pub(super) fn looks_typed(text: &str) -> bool {
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return resolve(text).is_some();
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let bare = unsigned.replace('_', "").to_ascii_lowercase();
    let in_radix = |prefix: &str, radix: u32| {
        bare.strip_prefix(prefix).is_some_and(|digits| digits.chars().all(|c| c.is_digit(radix)))
    };
    // A leading digit makes `0755` and `1:30` into JSON numbers, which are easy to recognise.
    let is_decimal = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && !matches!(text, "." | "+." | "-.")
        && !bare.starts_with(".e")
        && !text.ends_with(':')
        && number(&format!("1{}", bare.replace(':', ""))).is_some();
    resolve(text).is_some()
        || matches!(bare.as_str(), ".inf" | ".nan")
        || is_decimal
        || in_radix("0x", 16)
        || in_radix("0o", 8)
        || in_radix("0b", 2)
        || is_date(text)
}

fn is_date(text: &str) -> bool {
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, ""));
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len());
    let lengths: Vec<_> = date.splitn(4, '-').map(digits).collect();
    matches!(lengths[..], [Some(4), Some(1..=2), Some(1..=2)])
        && time.chars().all(|c| c.is_ascii_digit() || ":.+-Z ".contains(c))
}
