use super::scalar::looks_typed;
use crate::Value;

/// Readers look no further than 1,024 characters for the colon of a key that has no `?`.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// Words to which YAML 1.1 gives a meaning of their own.
const RESERVED: &[&str] = &[
    "y", "Y", "n", "N", "yes", "Yes", "YES", "no", "No", "NO", "on", "On", "ON", "off", "Off",
    "OFF", "=", "<<",
];

pub(crate) fn write(value: &Value) -> String {
    let mut out = String::new();
    node(&mut out, value, 0);
    out
}

/// Continues the current line and ends its last. Further lines are indented by `indent`.
fn node(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                *out += "- ";
                node(out, item, indent + 2);
            }
        }
        Value::Object(object) if !object.is_empty() => {
            for (index, (key, value)) in object.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                member(out, key, value, indent);
            }
        }
        Value::String(text) if suits_block(text, indent) => block(out, text, indent.max(2)),
        Value::String(text) => *out += &(one_line(text) + "\n"),
        _ => *out += &crate::json::write(value),
    }
}

fn member(out: &mut String, key: &str, value: &Value, indent: usize) {
    let key = one_line(key);
    if key.len() > LONGEST_SIMPLE_KEY {
        *out += &format!("? {key}\n");
        pad(out, indent);
        *out += ": ";
        return node(out, value, indent + 2);
    }
    *out += &key;
    let inner = match value {
        Value::List(items) if !items.is_empty() => indent,
        Value::Object(object) if !object.is_empty() => indent + 2,
        _ => {
            *out += ": ";
            return node(out, value, indent + 2);
        }
    };
    *out += ":\n";
    pad(out, inner);
    node(out, value, inner);
}

fn pad(out: &mut String, width: usize) {
    out.extend(std::iter::repeat_n(' ', width));
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}'..)
}

fn needs_indent_digit(text: &str) -> bool {
    text.starts_with([' ', '\n', '\t'])
}

fn suits_block(text: &str, indent: usize) -> bool {
    text.contains('\n')
        && !text.contains(" \n")
        && !text.ends_with(' ')
        && !text.contains(|c| needs_escape(c) && !matches!(c, '\n' | '\t'))
        // Readers disagree on what the digit means at the top of a document.
        && (indent > 0 || !needs_indent_digit(text))
}

fn block(out: &mut String, text: &str, indent: usize) {
    *out += if needs_indent_digit(text) { "|2" } else { "|" };
    *out += match text.strip_suffix('\n') {
        None => "-\n",
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
        Some(_) => "\n",
    };
    for line in text.split_terminator('\n') {
        pad(out, if line.is_empty() { 0 } else { indent });
        *out += line;
        out.push('\n');
    }
}

fn one_line(text: &str) -> String {
    if text.contains(needs_escape) || looks_typed(text) {
        return double_quoted(text);
    }
    let is_ambiguous = RESERVED.contains(&text)
        || matches!(text, "-" | "?")
        || text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || text.ends_with([' ', ':'])
        || crate::json::opens_like_json(text)
        || text.trim_start().starts_with("```")
        || text.contains(": ")
        || text.contains(" #");
    if is_ambiguous { format!("'{}'", text.replace('\'', "''")) } else { text.to_owned() }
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
