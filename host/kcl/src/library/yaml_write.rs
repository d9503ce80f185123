//! YAML as KCL's own functions write it, which quotes other strings than `gabion_select` does.

use gabion_select::Value as Node;

use super::call::Text;
use crate::error::Result;

const LONGEST_SIMPLE_KEY: usize = 128;

pub(super) fn write(document: &Node) -> Result<String> {
    let mut out = Text::default();
    node(&mut out, document, 0).map(|()| out.0)
}

/// Continues the current line and ends its last. Further lines are indented by `indent`.
fn node(out: &mut Text, value: &Node, indent: usize) -> Result<()> {
    match value {
        Node::Null => out.add("null\n"),
        Node::Bool(truth) => out.add(format_args!("{truth}\n")),
        Node::Number(number) => out.add(format_args!("{}\n", number.as_str().replace('+', ""))),
        Node::String(text) => string(out, text, indent.max(2)),
        Node::List(items) if items.is_empty() => out.add("[]\n"),
        Node::Object(object) if object.is_empty() => out.add("{}\n"),
        Node::List(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            out.repeat(' ', if index == 0 { 0 } else { indent })?;
            out.add("- ")?;
            node(out, item, indent + 2)
        }),
        Node::Object(object) => object.iter().enumerate().try_for_each(|(index, (key, value))| {
            out.repeat(' ', if index == 0 { 0 } else { indent })?;
            member(out, key, value, indent)
        }),
    }
}

fn member(out: &mut Text, key: &str, value: &Node, indent: usize) -> Result<()> {
    if key.len() > LONGEST_SIMPLE_KEY || key.contains(is_break) {
        out.add("? ")?;
        string(out, key, indent + 2)?;
        out.repeat(' ', indent)?;
        out.add(": ")?;
        return node(out, value, indent + 2);
    }
    inline(out, key, indent + 2)?;
    let inner = match value {
        Node::List(items) if !items.is_empty() => indent,
        Node::Object(object) if !object.is_empty() => indent + 2,
        _ => return out.add(": ").and_then(|()| node(out, value, indent + 2)),
    };
    out.add(":\n")?;
    out.repeat(' ', inner)?;
    node(out, value, inner)
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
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

fn string(out: &mut Text, text: &str, indent: usize) -> Result<()> {
    if !text.contains('\n') || needs_escapes(text) || text.ends_with(' ') {
        return inline(out, text, indent).and_then(|()| out.add('\n'));
    }
    out.add(if text.starts_with(|it| it == ' ' || is_break(it)) { "|2" } else { "|" })?;
    out.add(match text.strip_suffix(is_break) {
        None => "-\n",
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+\n",
        Some(_) => "\n",
    })?;
    for line in text.split_inclusive(is_break) {
        out.repeat(' ', if line.starts_with(is_break) { 0 } else { indent })?;
        out.add(line)?;
    }
    out.add(if text.ends_with(is_break) { "" } else { "\n" })
}

fn inline(out: &mut Text, text: &str, indent: usize) -> Result<()> {
    if text.contains('\n')
        || needs_escapes(text)
        || has_pair(text, |first, second| is_break(first) && second == ' ')
    {
        return double_quoted(out, text);
    }
    if !is_ambiguous(text) {
        return out.add(text);
    }
    out.add('\'')?;
    for (index, line) in text.split_inclusive(is_break).enumerate() {
        out.repeat(' ', if index == 0 || line.starts_with(is_break) { 0 } else { indent })?;
        out.add(line.replace('\'', "''"))?;
    }
    out.repeat(' ', if text.ends_with(is_break) { indent } else { 0 })?;
    out.add('\'')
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

fn double_quoted(out: &mut Text, text: &str) -> Result<()> {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const LETTERS: &str = "0abtnvfre\"\\NLP";
    out.add('"')?;
    for character in text.chars() {
        let letter = ESCAPED.chars().zip(LETTERS.chars()).find(|it| it.0 == character);
        match (letter, u32::from(character)) {
            (Some((_, letter)), _) => out.add(format_args!("\\{letter}")),
            _ if !is_unprintable(character) => out.add(character),
            (_, code @ ..0x100) => out.add(format_args!("\\x{code:02X}")),
            (_, code) => out.add(format_args!("\\u{code:04X}")),
        }?;
    }
    out.add('"')
}
