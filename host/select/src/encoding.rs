use std::borrow::Cow;

use crate::{Error, ErrorKind, Position};

/// Turns UTF-8, or UTF-16 with a byte-order mark, into text without the mark. UTF-8 is not copied.
///
/// ```
/// assert_eq!(gabion_select::decode(b"\xff\xfe4\x002\x00").unwrap(), "42");
/// ```
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Err(refusal("", "the text is UTF-32")),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => utf8(rest),
        _ => utf8(bytes),
    }
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        let cause = format!("byte 0x{:02X} is not UTF-8, and may be Latin-1 or the like", rest[0]);
        refusal(str::from_utf8(valid).unwrap_or_default(), &cause)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, Error> {
    let (pairs, rest) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| refusal(&text, "the UTF-16 text has a lone surrogate"))?);
    }
    if !rest.is_empty() {
        return Err(refusal(&text, "the UTF-16 text ends in the middle of a character"));
    }
    Ok(text.into())
}

fn refusal(before: &str, cause: &str) -> Error {
    Error::new(ErrorKind::Encoding, format!("{cause}; save the file as UTF-8"))
        .at(Position::after(before))
}
