//! How KCL's own functions spell a scalar in YAML. They quote other strings than `gabion select` does.

use std::fmt::{self, Write};

use gabion_select::Value as Node;
use gabion_select::yaml::{self, Style, block, is_break, pad};

use crate::budget::Budget;
use crate::error::Result;
use crate::value::Text;

const LONGEST_SIMPLE_KEY: usize = 128;

pub(super) fn write(document: &Node) -> Result<String> {
    let mut out = Text::default();
    yaml::write::<Kcl>(&mut out, document, 0).or_else(|_| Budget::fits(usize::MAX)).map(|()| out.0)
}

struct Kcl;

impl Style for Kcl {
    fn leaf(out: &mut impl Write, value: &Node, indent: usize) -> fmt::Result {
        match value {
            Node::Null => out.write_str("null\n"),
            Node::Bool(truth) => writeln!(out, "{truth}"),
            Node::Number(number) => writeln!(out, "{}", number.as_str().replace('+', "")),
            Node::String(text) => string(out, text, indent.max(2)),
            Node::List(_) => out.write_str("[]\n"),
            Node::Object(_) => out.write_str("{}\n"),
        }
    }

    fn key(out: &mut impl Write, key: &str, indent: usize) -> Result<bool, fmt::Error> {
        if key.len() <= LONGEST_SIMPLE_KEY && !key.contains(is_break) {
            return inline(out, key, indent).map(|()| false);
        }
        out.write_str("? ")?;
        string(out, key, indent).map(|()| true)
    }
}

fn is_unprintable(character: char) -> bool {
    character != '\n'
        && (character.is_control() || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}'))
}

fn has_pair(text: &str, test: fn(char, char) -> bool) -> bool {
    text.chars().zip(text.chars().skip(1)).any(|(first, second)| test(first, second))
}

fn needs_escapes(text: &str) -> bool {
    text.contains(is_unprintable)
        || has_pair(text, |first, second| first == ' ' && is_break(second))
}

fn string(out: &mut impl Write, text: &str, indent: usize) -> fmt::Result {
    if !text.contains('\n') || needs_escapes(text) || text.ends_with(' ') {
        return inline(out, text, indent).and_then(|()| out.write_char('\n'));
    }
    block(out, text, indent)
}

fn inline(out: &mut impl Write, text: &str, indent: usize) -> fmt::Result {
    if text.contains('\n')
        || needs_escapes(text)
        || has_pair(text, |first, second| is_break(first) && second == ' ')
    {
        return double_quoted(out, text);
    }
    if !is_ambiguous(text) {
        return out.write_str(text);
    }
    out.write_char('\'')?;
    for (index, line) in text.split_inclusive(is_break).enumerate() {
        pad(out, if index == 0 || line.starts_with(is_break) { 0 } else { indent })?;
        out.write_str(&line.replace('\'', "''"))?;
    }
    pad(out, if text.ends_with(is_break) { indent } else { 0 })?;
    out.write_char('\'')
}

fn is_ambiguous(text: &str) -> bool {
    const WORDS: &[&str] =
        &["", "~", "?", "y", "n", "yes", "no", "on", "off", "true", "false", "null", "nil", "nan"];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
        || text.starts_with(|it: char| it.is_ascii_digit() || "+-. #,[]{}&*!|>'\"%@`".contains(it))
        || text.starts_with("? ")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(is_break)
}

fn double_quoted(out: &mut impl Write, text: &str) -> fmt::Result {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const LETTERS: &str = "0abtnvfre\"\\NLP";
    out.write_char('"')?;
    for character in text.chars() {
        let letter = ESCAPED.chars().zip(LETTERS.chars()).find(|it| it.0 == character);
        match (letter, u32::from(character)) {
            (Some((_, letter)), _) => write!(out, "\\{letter}"),
            _ if !is_unprintable(character) => out.write_char(character),
            (_, code @ ..0x100) => write!(out, "\\x{code:02X}"),
            (_, code) => write!(out, "\\u{code:04X}"),
        }?;
    }
    out.write_char('"')
}
