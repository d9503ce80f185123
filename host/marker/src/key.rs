//! Instance keys: which are valid, and the two layers that escape them.

use std::borrow::Cow;

use crate::Error;
use crate::class::{Class, UPPER_HEX, class, plain_ascii, push_hex};

/// The punctuation that AWS allows in a tag value.
pub const EXTRAS: &str = "+-=_/@.:";

/// The character that opens an escape of [`encode`].
pub const INTRODUCER: char = '+';

/// In bytes. Most keys then take one allocation.
const ROOM_FOR_ESCAPES: usize = 32;

/// Whether `key` can become part of a marker. [`check_key`] says why not.
pub fn is_valid(key: &str) -> bool {
    check_key(key).is_ok()
}

/// Accepts a key of one or more printable characters, none of them in [`EXCLUDED`].
///
/// ```
/// use gabion_marker::{Error, check_key};
/// assert_eq!(check_key("web (canary)"), Ok(()));
/// assert_eq!(check_key("50%"), Err(Error::InvalidChar('%')));
/// assert_eq!(check_key(""), Err(Error::EmptyKey));
/// ```
pub fn check_key(key: &str) -> Result<(), Error> {
    match invalid_char(key) {
        Some(character) => Err(Error::InvalidChar(character)),
        None if key.is_empty() => Err(Error::EmptyKey),
        None => Ok(()),
    }
}

/// The first character that makes `key` invalid. The empty key is invalid without having one.
pub fn invalid_char(key: &str) -> Option<char> {
    after_plain_ascii(key).chars().find(|&character| class(character) == Class::Invalid)
}

fn after_plain_ascii(key: &str) -> &str {
    key.get(plain_ascii(key)..).unwrap_or_default()
}

/// Whether [`encode`] changes `key`.
pub fn needs_encode(key: &str) -> bool {
    first_encode_char(key).is_some()
}

/// The first character of `key` that [`encode`] changes.
pub fn first_encode_char(key: &str) -> Option<char> {
    split_plain(key).1.chars().next()
}

/// Cuts `key` before the first character that [`encode`] changes.
fn split_plain(key: &str) -> (&str, &str) {
    let mut rest = key;
    loop {
        rest = after_plain_ascii(rest);
        let mut characters = rest.chars();
        match characters.next() {
            Some(character) if class(character) == Class::Plain => rest = characters.as_str(),
            _ => return (key.get(..key.len() - rest.len()).unwrap_or_default(), rest),
        }
    }
}

/// The first layer: doubles `+`, and writes what AWS refuses as `+` and six hex digits.
///
/// It does not [check](check_key) the key. One that needs no encoding is borrowed.
///
/// ```
/// assert_eq!(gabion_marker::encode("c++ (é)"), "c++++ +000028é+000029");
/// ```
pub fn encode(key: &str) -> Cow<'_, str> {
    let (mut plain, mut rest) = split_plain(key);
    if rest.is_empty() {
        return Cow::Borrowed(key);
    }
    let mut encoded = String::with_capacity(key.len() + ROOM_FOR_ESCAPES);
    loop {
        encoded.push_str(plain);
        let mut characters = rest.chars();
        let Some(character) = characters.next() else { return Cow::Owned(encoded) };
        encoded.push(INTRODUCER);
        if character == INTRODUCER {
            encoded.push(INTRODUCER);
        } else {
            push_hex(&mut encoded, character, 6, UPPER_HEX);
        }
        (plain, rest) = split_plain(characters.as_str());
    }
}

/// Reverses [`encode`], and never fails.
///
/// A `+` that opens no escape stands for itself. Digits that name no character give U+FFFD.
///
/// ```
/// assert_eq!(gabion_marker::decode("+000028a++b+c"), "(a+b+c");
/// ```
pub fn decode(encoded: &str) -> Cow<'_, str> {
    unescape(encoded, INTRODUCER as u8, |rest| match rest.as_bytes() {
        [b'+', ..] => Some((INTRODUCER, 1)),
        bytes => {
            let add = |sum: u32, &digit: &u8| Some(sum * 16 + char::from(digit).to_digit(16)?);
            let point = bytes.get(..6)?.iter().try_fold(0, add)?;
            Some((char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER), 6))
        }
    })
}

/// Both layers: [`encode`], then `@` as `@@`, `.` as `@d` and `:` as `@c`.
///
/// It does not [check](check_key) the key. One that needs no escaping is borrowed.
///
/// ```
/// assert_eq!(gabion_marker::escape_key("a+b@c.org"), "a++b@@c@dorg");
/// ```
pub fn escape_key(key: &str) -> Cow<'_, str> {
    then(encode(key), escape_separators)
}

/// Reverses [`escape_key`], and never fails. An `@` that opens no escape stands for itself.
pub fn unescape_key(escaped: &str) -> Cow<'_, str> {
    let encoded = unescape(escaped, b'@', |rest| match rest.as_bytes().first()? {
        b'@' => Some(('@', 1)),
        b'd' => Some(('.', 1)),
        b'c' => Some((':', 1)),
        _ => None,
    });
    then(encoded, decode)
}

/// The second layer alone.
pub(crate) fn escape_separators(key: &str) -> Cow<'_, str> {
    if !key.bytes().any(|byte| matches!(byte, b'@' | b'.' | b':')) {
        return Cow::Borrowed(key);
    }
    let mut escaped = String::with_capacity(key.len() + ROOM_FOR_ESCAPES);
    for character in key.chars() {
        match character {
            '@' => escaped.push_str("@@"),
            '.' => escaped.push_str("@d"),
            ':' => escaped.push_str("@c"),
            _ => escaped.push(character),
        }
    }
    Cow::Owned(escaped)
}

/// Undoes one layer. `read` gets what follows an `opener`, and answers with the character that
/// is meant and the number of bytes that it used.
fn unescape(text: &str, opener: u8, read: fn(&str) -> Option<(char, usize)>) -> Cow<'_, str> {
    if cut(text, opener).is_none() {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = cut(rest, opener) {
        let (character, used) = read(after).unwrap_or((opener.into(), 0));
        plain.push_str(before);
        plain.push(character);
        rest = after.get(used..).unwrap_or_default();
    }
    plain.push_str(rest);
    Cow::Owned(plain)
}

/// `split_once` at an ASCII character. On text as short as a key, that takes longer to set up than to search.
pub(crate) fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let mut at = 0;
    while *text.as_bytes().get(at)? != separator {
        at += 1;
    }
    Some((text.get(..at)?, text.get(at + 1..)?))
}

fn then<'a>(text: Cow<'a, str>, layer: fn(&str) -> Cow<'_, str>) -> Cow<'a, str> {
    match layer(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(changed) => Cow::Owned(changed),
    }
}
