//! Lengths of time, written as groups of a number and a unit: `30s`, `1h30m`, `1.5s`.

use std::time::Duration;

/// Reads a duration. A lone `0` needs no unit. The result fits 64 signed bits of nanoseconds,
/// and a fraction of a nanosecond is dropped.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    let in_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text;
    let mut total = 0u64;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !in_number(c)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(in_number).unwrap_or(tail.len()));
        total = total
            .checked_add(nanoseconds(number, unit)?)
            .filter(|total| i64::try_from(*total).is_ok())
            .ok_or(DurationError::TooLong)?;
        if tail.is_empty() {
            return Ok(Duration::from_nanos(total));
        }
        rest = tail;
    }
}

/// The shortest text in whole hours, minutes and seconds, or else in one smaller unit, that [`parse`] reads back.
pub fn text(nanoseconds: u64) -> String {
    if !nanoseconds.is_multiple_of(1_000_000_000) {
        let units = [(1_000_000, "ms"), (1_000, "us")];
        let fitting = units.into_iter().find(|(size, _)| nanoseconds.is_multiple_of(*size));
        let (size, unit) = fitting.unwrap_or((1, "ns"));
        return format!("{}{unit}", nanoseconds / size);
    }
    let seconds = nanoseconds / 1_000_000_000;
    let groups = [(seconds / 3600, "h"), (seconds / 60 % 60, "m"), (seconds % 60, "s")];
    let shown = groups.iter().filter(|(count, unit)| *count > 0 || (seconds == 0 && *unit == "s"));
    shown.map(|(count, unit)| format!("{count}{unit}")).collect()
}

/// Why a text is no duration. The message never repeats the text, which may be sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DurationError {
    #[error("a duration is numbers with units (ns, us, ms, s, m, h), such as '30s' or '1h30m'")]
    Malformed,
    #[error("a duration can be at most 292 years")]
    TooLong,
}

fn nanoseconds(number: &str, unit: &str) -> Result<u64, DurationError> {
    let unit: u64 = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return Err(DurationError::Malformed),
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || whole.is_empty() && fraction.is_empty() {
        return Err(DurationError::Malformed);
    }
    let digit = |byte: u8| u64::from(byte - b'0');
    let part = fraction.bytes().rev().fold(0, |part, byte| (part + digit(byte) * unit) / 10);
    whole
        .bytes()
        .try_fold(0u64, |sum, byte| sum.checked_mul(10)?.checked_add(digit(byte)))
        .and_then(|whole| whole.checked_mul(unit)?.checked_add(part))
        .ok_or(DurationError::TooLong)
}
