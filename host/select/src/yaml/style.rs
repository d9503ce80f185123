//! The plainest spelling of a scalar that every version of YAML reads alike.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::scalar::looks_typed;
use super::write::{Style, block, needs_indent_digit, write};
use crate::Value;

/// Readers look no further than 1,024 characters for the colon of a key that has no `?`.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// Words to which YAML 1.1 gives a meaning of their own.
const RESERVED: &[&str] = &[
    "y", "Y", "n", "N", "yes", "Yes", "YES", "no", "No", "NO", "on", "On", "ON", "off", "Off",
    "OFF", "=", "<<",
];

pub(crate) fn to_string(value: &Value) -> String {
    let mut out = String::new();
    // Writing to a string cannot fail.
    _ = write_portably(&mut out, value);
    out
}

pub fn write_portably(out: &mut impl Write, value: &Value) -> fmt::Result {
    write::<Portable>(out, value, 0)
}

struct Portable;

impl Style for Portable {
    fn leaf(out: &mut impl Write, value: &Value, indent: usize) -> fmt::Result {
        match value {
            Value::String(text) if suits_block(text, indent) => block(out, text, indent.max(2)),
            Value::String(text) => writeln!(out, "{}", one_line(text)),
            _ => out.write_str(&crate::json::write(value)),
        }
    }

    fn key(out: &mut impl Write, key: &str, _: usize) -> Result<bool, fmt::Error> {
        match one_line(key) {
            key if key.len() > LONGEST_SIMPLE_KEY => writeln!(out, "? {key}").map(|()| true),
            key => out.write_str(&key).map(|()| false),
        }
    }
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}'..)
}

fn suits_block(text: &str, indent: usize) -> bool {
    text.contains('\n')
        && !text.contains(" \n")
        && !text.ends_with(' ')
        && !text.contains(|c| needs_escape(c) && !matches!(c, '\n' | '\t'))
        // Readers disagree on what the digit means at the top of a document.
        && (indent > 0 || !needs_indent_digit(text))
}

fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains(needs_escape) || looks_typed(text) {
        return double_quoted(text).into();
    }
    let is_ambiguous = RESERVED.contains(&text)
        || matches!(text, "-" | "?")
        || text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || text.ends_with([' ', ':'])
        || crate::json::opens_like_json(text)
        || text.contains(": ")
        || text.contains(" #");
    if is_ambiguous { format!("'{}'", text.replace('\'', "''")).into() } else { text.into() }
}

fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match (character, u32::from(character)) {
            ('"' | '\\', _) => out.extend(['\\', character]),
            ('\n', _) => out += "\\n",
            ('\r', _) => out += "\\r",
            ('\t', _) => out += "\\t",
            _ if !needs_escape(character) => out.push(character),
            (_, code @ ..0x100) => out += &format!("\\x{code:02X}"),
            (_, code @ ..0x10000) => out += &format!("\\u{code:04X}"),
            (_, code) => out += &format!("\\U{code:08X}"),
        }
    }
    out + "\""
}
