//! The built-in functions that convert and compute numbers.

use crate::error::Result;
use crate::value::{Call, Unit, Value};

pub(super) fn int(call: &Call) -> Result<Value> {
    Ok(Value::Int(match call.whole(0)? {
        Value::Int(number) => *number,
        Value::Float(number) => return Ok(call.truncated(*number)),
        Value::Bool(truth) => i64::from(*truth),
        Value::Unit(unit) => return Ok(call.truncated(unit.amount())),
        Value::Str(text) => {
            let number = match call.optional_int(1)?.unwrap_or(10) {
                10 => quantity(text),
                base @ 2..=36 => {
                    let prefix =
                        [(2, "0b"), (8, "0o"), (16, "0x")].into_iter().find(|it| it.0 == base);
                    let text = text.to_ascii_lowercase();
                    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
                    let digits = prefix.and_then(|it| digits.strip_prefix(it.1)).unwrap_or(digits);
                    i64::from_str_radix(&format!("{sign}{digits}"), base as u32).ok()
                }
                base => return Err(call.fail(format!("takes a base from 2 to 36, but got {base}"))),
            };
            number.ok_or_else(|| unreadable(call))?
        }
        _ => return Err(call.wrong(0, "a number or a string")),
    }))
}

/// Reads `12` or `12Mi`.
fn quantity(text: &str) -> Option<i64> {
    let with_unit = Unit::FACTORS.iter().find_map(|(suffix, _)| {
        Some(Unit { count: text.strip_suffix(suffix)?.parse().ok()?, suffix })
    });
    text.parse().ok().or(with_unit.map(|unit| unit.amount() as i64))
}

pub(super) fn float(call: &Call) -> Result<Value> {
    Ok(match call.whole(0)? {
        Value::Bool(truth) => Value::Float(f64::from(*truth)),
        Value::Unit(unit) => Value::Float(unit.amount()),
        Value::Int(number) => call.float_from(&number.to_string(), *number as f64),
        Value::Str(text) => {
            let float = text.parse().ok().filter(|it: &f64| !it.is_infinite());
            call.float_from(text, float.ok_or_else(|| unreadable(call))?)
        }
        _ => Value::Float(call.number(0)?),
    })
}

fn unreadable(call: &Call) -> crate::error::Fault {
    call.fail(format!(
        "cannot read {} as a number",
        call.get(0).map(Value::summary).unwrap_or_default()
    ))
}

pub(super) fn abs(call: &Call) -> Result<Value> {
    Ok(match call.value(0)? {
        Value::Int(number) => {
            Value::Int(number.checked_abs().ok_or_else(|| call.fail("overflows a 64-bit integer"))?)
        }
        Value::Float(number) => Value::Float(number.abs()),
        _ => Value::Undefined,
    })
}

pub(super) fn round(call: &Call) -> Result<Value> {
    Ok(match (call.value(0)?, call.optional_int(1)?) {
        (Value::Int(number), None) => Value::Int(*number),
        (Value::Int(number), Some(_)) => call.float_from(&number.to_string(), *number as f64),
        (Value::Float(number), None) => call.truncated(number.round()),
        (Value::Float(number), Some(digits)) => {
            let scale = libm::pow(10.0, digits as f64);
            let rounded = (number * scale).round_ties_even() / scale;
            Value::Float(if rounded.is_finite() { rounded } else { *number })
        }
        _ => Value::Undefined,
    })
}

pub(super) fn pow(call: &Call) -> Result<Value> {
    if call.present(2).is_some() {
        return modular_power(call);
    }
    let power = libm::pow(call.number(0)?, call.number(1)?);
    Ok(match (call.value(0)?, call.value(1)?) {
        (Value::Int(base), Value::Int(exponent @ 0..)) => {
            let exact = base.checked_pow(u32::try_from(*exponent).unwrap_or(u32::MAX));
            if exact != Some(power as i64) {
                call.warn("rounds a large power", "write `base ** exponent`");
            }
            Value::Int(power as i64)
        }
        _ => Value::Float(power),
    })
}

fn modular_power(call: &Call) -> Result<Value> {
    let (mut base, mut exponent, modulus) =
        (i128::from(call.int(0)?), call.int(1)?, i128::from(call.int(2)?));
    if modulus == 0 || exponent < 0 {
        return Err(call.fail("with a modulus takes no negative exponent, and no modulus of 0"));
    }
    let mut result = 1 % modulus;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = result * base % modulus;
        }
        (base, exponent) = (base * base % modulus, exponent / 2);
    }
    Ok(Value::Int(result as i64))
}

pub(super) fn in_radix(call: &Call, digits: fn(u64) -> String) -> Result<Value> {
    let Value::Int(number) = *call.value(0)? else { return Ok(Value::Undefined) };
    let sign = if number < 0 { "-" } else { "" };
    Ok(format!("{sign}{}", digits(number.unsigned_abs())).into())
}

pub(super) fn multiplyof(call: &Call) -> Result<Value> {
    match (call.value(0)?, call.value(1)?) {
        (Value::Int(_), Value::Int(0)) => Err(call.fail("cannot divide by 0")),
        (Value::Int(a), Value::Int(b)) => Ok(Value::Bool(a.wrapping_rem(*b) == 0)),
        _ => Ok(Value::Undefined),
    }
}
