//! The layout of a document in block style.

use std::fmt::{self, Write};

use crate::Value;

/// How scalars are spelt. Their further lines are indented by `indent`.
pub trait Style {
    /// Writes a scalar or an empty collection, and ends its line.
    fn leaf(out: &mut impl Write, value: &Value, indent: usize) -> fmt::Result;

    /// Writes a key without its colon. Gives whether it took a `?`, and so has ended its line.
    fn key(out: &mut impl Write, key: &str, indent: usize) -> Result<bool, fmt::Error>;
}

/// Continues the current line and ends its last. Further lines are indented by `indent`.
pub fn write<S: Style>(out: &mut impl Write, value: &Value, indent: usize) -> fmt::Result {
    match value {
        Value::List(items) if !items.is_empty() => {
            items.iter().enumerate().try_for_each(|(index, item)| {
                pad(out, if index == 0 { 0 } else { indent })?;
                out.write_str("- ")?;
                write::<S>(out, item, indent + 2)
            })
        }
        Value::Object(object) if !object.is_empty() => {
            object.iter().enumerate().try_for_each(|(index, (key, value))| {
                pad(out, if index == 0 { 0 } else { indent })?;
                let is_explicit = S::key(out, key, indent + 2)?;
                pad(out, if is_explicit { indent } else { 0 })?;
                let (colon, inner) = match value {
                    Value::List(items) if !is_explicit && !items.is_empty() => (":\n", indent),
                    Value::Object(all) if !is_explicit && !all.is_empty() => (":\n", indent + 2),
                    _ => (": ", indent + 2),
                };
                out.write_str(colon)?;
                pad(out, if colon == ": " { 0 } else { inner })?;
                write::<S>(out, value, inner)
            })
        }
        _ => S::leaf(out, value, indent),
    }
}

pub fn pad(out: &mut impl Write, width: usize) -> fmt::Result {
    (0..width).try_for_each(|_| out.write_char(' '))
}

/// The line breaks of YAML 1.1.
pub fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn needs_indent_digit(text: &str) -> bool {
    text.starts_with(|first| matches!(first, ' ' | '\t') || is_break(first))
}

/// Writes `text` after a `|`.
pub fn block(out: &mut impl Write, text: &str, indent: usize) -> fmt::Result {
    out.write_str(if needs_indent_digit(text) { "|2" } else { "|" })?;
    out.write_str(match text.strip_suffix(is_break) {
        None => "-\n",
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+\n",
        Some(_) => "\n",
    })?;
    for line in text.split_inclusive(is_break) {
        pad(out, if line.starts_with(is_break) { 0 } else { indent })?;
        out.write_str(line)?;
    }
    out.write_str(if text.ends_with(is_break) { "" } else { "\n" })
}
