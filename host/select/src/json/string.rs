use std::borrow::Cow;

use crate::literal::plain_length;

/// Reads the string whose opening quote is at `*at`, and moves past it or to the fault. With
/// `decode` off, the content is checked but returned with its escapes.
#[inline]
pub(super) fn read<'a>(
    text: &'a str,
    at: &mut usize,
    decode: bool,
) -> Result<Cow<'a, str>, &'static str> {
    let (bytes, opening) = (text.as_bytes(), *at);
    let (mut decoded, mut start) = (String::new(), opening + 1);
    loop {
        *at = start + plain_length(&bytes[start..]);
        if *at == bytes.len() {
            *at = opening;
            return Err("this string is never closed");
        }
        let piece = &text[start..*at];
        match bytes[*at] {
            b'"' => {
                *at += 1;
                let is_verbatim = decoded.is_empty();
                return Ok(if is_verbatim {
                    text[opening + 1..*at - 1].into()
                } else {
                    (decoded + piece).into()
                });
            }
            b'\\' => {
                let (character, length) = escape(&bytes[*at + 1..])?;
                if decode {
                    decoded += piece;
                    decoded.push(character);
                }
                start = *at + 1 + length;
            }
            b'\n' | b'\r' => return Err("the line ends inside a string"),
            _ => return Err("a tab or other control character in a string must be escaped"),
        }
    }
}

/// The character that the bytes after a backslash stand for, and how many they are.
fn escape(bytes: &[u8]) -> Result<(char, usize), &'static str> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 4)?;
        digits.iter().try_fold(0, |sum, &digit| Some(sum * 16 + char::from(digit).to_digit(16)?))
    };
    let character = match bytes.first() {
        Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'b') => '\x08',
        Some(b'f') => '\x0c',
        Some(b'u') => {
            let first = unit(1).ok_or("\\u needs four hexadecimal digits")?;
            let (code, length) = match (first, bytes.get(5..7), unit(7)) {
                (0xd800..0xdc00, Some(b"\\u"), Some(low @ 0xdc00..0xe000)) => {
                    (0x10000 + ((first - 0xd800) << 10) + (low - 0xdc00), 11)
                }
                _ => (first, 5),
            };
            return Ok((char::from_u32(code).ok_or("this escape is a lone surrogate")?, length));
        }
        _ => return Err("unknown escape; a backslash itself is written \\\\"),
    };
    Ok((character, 1))
}
