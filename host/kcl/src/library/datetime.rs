//! The module `datetime`. Times are in UTC. KCL's formats are those of `chrono`.

use std::fmt::Write;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

use super::Module;
use crate::budget::Budget;
use crate::error::Result;
use crate::value::{Call, Parameter, Value, native, optional, required};

const DATE: &[Parameter] = &[required("date", "str")];

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("datetime", &[
    native("today", &[], "str", |call| write(call, "%Y-%m-%d %H:%M:%S.%s")),
    native("date", &[], "str", |call| write(call, "%Y-%m-%d %H:%M:%S")),
    native("now", &[optional("format", "str"), optional("ticks", "float")], "str", now),
    native("ticks", &[], "float", |call| Ok(Value::Float(call.context.host.now().as_secs() as f64))),
    native("validate", &[required("date", "str"), required("format", "str")], "bool", validate),
    native("is_rfc3339", DATE, "bool", |call| Ok(Value::Bool(is_timestamp(call.str(0)?)))),
    native("is_iso8601", DATE, "bool", |call| call.str(0).map(|it| Value::Bool(is_timestamp(it) || is_duration(it)))),
]);

fn now(call: &Call) -> Result<Value> {
    write(call, call.optional_str(0)?.unwrap_or("%a %b %d %H:%M:%S %Y"))
}

fn write(call: &Call, format: &str) -> Result<Value> {
    // No two bytes of a format give more than 40.
    Budget::fits(format.len().saturating_mul(20))?;
    let (seconds, nanoseconds) = if call.present(1).is_some() {
        let ticks = call.number(1)?;
        (ticks.floor() as i64, ((ticks - ticks.floor()) * 1e9) as u32)
    } else {
        let now = call.context.host.now();
        (now.as_secs() as i64, now.subsec_nanos())
    };
    let time = DateTime::from_timestamp(seconds, nanoseconds)
        .ok_or_else(|| call.fail("gets a time that is out of range"))?;
    let mut text = String::new();
    write!(text, "{}", time.fixed_offset().format(format))
        .map_err(|_| call.fail(format!("cannot use the format `{format}`")))?;
    Ok(text.into())
}

fn validate(call: &Call) -> Result<Value> {
    let (text, format) = (call.str(0)?, call.str(1)?);
    Ok(Value::Bool(
        NaiveDateTime::parse_from_str(text, format).is_ok()
            || NaiveDate::parse_from_str(text, format).is_ok()
            || NaiveTime::parse_from_str(text, format).is_ok(),
    ))
}

fn is_timestamp(text: &str) -> bool {
    DateTime::parse_from_rfc3339(text).is_ok()
}

/// Whether the text is like `P1Y2DT1.5S`.
fn is_duration(text: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let has_only = |text: &str, units: &str| {
        let rest = units.chars().fold(text, |rest, unit| match rest.split_once(unit) {
            Some((number, after)) if number.splitn(2, '.').all(is_digits) => after,
            _ => rest,
        });
        rest.is_empty()
    };
    text.strip_prefix('P').is_some_and(|rest| {
        let (date, time) = rest.split_once('T').unwrap_or((rest, ""));
        !text.ends_with(['P', 'T']) && has_only(date, "YMWD") && has_only(time, "HMS")
    })
}
