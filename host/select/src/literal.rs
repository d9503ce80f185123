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

pub(crate) fn write_quoted(out: &mut String, mut text: &str) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_length(text.as_bytes()));
        *out += plain;
        match rest.as_bytes().first() {
            None => return out.push('"'),
            Some(b'"') => *out += "\\\"",
            Some(b'\\') => *out += "\\\\",
            Some(b'\n') => *out += "\\n",
            Some(b'\r') => *out += "\\r",
            Some(b'\t') => *out += "\\t",
            Some(0x08) => *out += "\\b",
            Some(0x0c) => *out += "\\f",
            Some(control) => *out += &format!("\\u{control:04x}"),
        }
        text = &rest[1..];
    }
}

/// How many bytes, from the first, stand for themselves in a string.
#[inline]
pub(crate) fn plain_length(bytes: &[u8]) -> usize {
    static IS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0x20);
        while byte < table.len() {
            table[byte] = !matches!(byte as u8, b'"' | b'\\');
            byte += 1;
        }
        table
    };
    let mut length = 0;
    while length < bytes.len() && IS_PLAIN[usize::from(bytes[length])] {
        length += 1;
    }
    length
}
