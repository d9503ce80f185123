//! Durations as a factory writes them, so that a bad default is a compile error.

const UNITS: [(&str, f64); 6] =
    [("ns", 1.0), ("us", 1e3), ("ms", 1e6), ("s", 1e9), ("m", 60e9), ("h", 3600e9)];

/// The nanoseconds in a text such as `30s` or `1h30m`.
pub(crate) fn nanoseconds(text: &str) -> Option<u64> {
    let in_number = |letter: char| letter.is_ascii_digit() || letter == '.';
    if text == "0" {
        return Some(0);
    }
    let (mut rest, mut total) = (text, 0i64);
    loop {
        let (number, tail) = rest.split_at(rest.find(|letter| !in_number(letter))?);
        let (unit, tail) = tail.split_at(tail.find(in_number).unwrap_or(tail.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        let part = (number.parse::<f64>().ok()? * scale).round();
        total = total.checked_add(i64::try_from(part as i128).ok()?)?;
        if tail.is_empty() {
            break;
        }
        rest = tail;
    }
    total.try_into().ok()
}
