//! How JSON spells a number and a string. Messages quote text in the same way.

pub(crate) fn is_number(text: &[u8]) -> bool {
    fn digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| digits(unsigned));
    if let Some([b'.', fraction @ ..]) = rest {
        rest = digits(fraction);
    }
    if let Some([b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..]) = rest {
        rest = digits(power);
    }
    matches!(rest, Some([]))
}

pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::new();
    write_quoted(&mut out, text);
    out
}

pub(crate) fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' => *out += "\\\"",
            '\\' => *out += "\\\\",
            '\n' => *out += "\\n",
            '\r' => *out += "\\r",
            '\t' => *out += "\\t",
            '\x08' => *out += "\\b",
            '\x0c' => *out += "\\f",
            ..' ' => *out += &format!("\\u{:04x}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out.push('"');
}
