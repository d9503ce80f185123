//! Addresses to markers and back.

use std::borrow::Cow;

use crate::class::{Class, LOWER_HEX, class, is_printable, push_hex};
use crate::key::{cut, escape_separators};
use crate::{
    Error, INTRODUCER, MAX_MARKER_CHARS, check_key, escape_key, tofu_address, unescape_key,
};

/// The marker to write for `address`: [`escape_address`] with every check made.
///
/// It refuses an invalid key, a malformed address and a marker that is too long. A marker is
/// returned as it is. The address may also be [as Gabion prints it](tofu_address).
///
/// ```
/// use gabion_marker::{Error, marker_for};
/// assert_eq!(marker_for(r#"module.m["x.y"].aws_eip.nat[2]"#)?, "module.m:x@dy.aws_eip.nat:2");
/// assert_eq!(marker_for(r#"aws_eip.nat["a]b"]"#), Err(Error::InvalidChar(']')));
/// # Ok::<(), Error>(())
/// ```
pub fn marker_for(address: &str) -> Result<String, Error> {
    let address = &*tofu_address(address)?;
    if cut(address, b'[').is_some() {
        check_keys(address)?;
    }
    let marker = escape_address(address);
    if !has_marker_shape(&marker) {
        return Err(Error::MalformedAddress);
    }
    check_writable(&marker)?;
    Ok(marker.into_owned())
}

/// Turns each `[2]` or `["key"]` into `:` and the escaped key. Text with no `[` is borrowed.
///
/// Nothing is checked, so two addresses with invalid keys may give one result. Use
/// [`marker_for`] for a marker that will be written.
pub fn escape_address(address: &str) -> Cow<'_, str> {
    respell(address, escape_key)
}

/// The address that `marker` names, for display; `None` unless it is well-formed and consists of
/// `module.NAME` pairs, a type and a name.
///
/// `[2]` and `["2"]` share a marker, which is shown as the first.
///
/// ```
/// use gabion_marker::unescape_address;
/// assert_eq!(unescape_address("aws_eip.nat:a@db").unwrap(), r#"aws_eip.nat["a.b"]"#);
/// assert_eq!(unescape_address("data.aws_vpc.main"), None);
/// ```
pub fn unescape_address(marker: &str) -> Option<String> {
    if !is_well_formed(marker) {
        return None;
    }
    let mut address = String::with_capacity(marker.len());
    let mut segments = segments(marker).peekable();
    loop {
        let (kind, instance) = (segments.next()?, segments.next()?);
        let (name, key) = split_segment(instance);
        address.extend([kind, ".", name]);
        if let Some(key) = key {
            push_key(&mut address, &unescape_key(key));
        }
        if segments.peek().is_none() {
            return Some(address);
        }
        if kind != "module" {
            return None;
        }
        address.push('.');
    }
}

/// Whether `marker` fits [`MAX_MARKER_CHARS`] and is two or more names joined by `.`, each
/// `[A-Za-z_][A-Za-z0-9_-]*` with an optional `:` and a key that has no `.` or `:`.
pub fn is_well_formed(marker: &str) -> bool {
    check_well_formed(marker).is_ok()
}

/// Whether the marker `observed` on a resource names the `declared` address.
///
/// Older spellings count, unless they are the current marker of another address.
///
/// ```
/// use gabion_marker::matches;
/// assert!(matches("t.n:a@db", r#"t.n["a.b"]"#));
/// assert!(matches("t.n:a.b", r#"t.n["a.b"]"#));
/// assert!(!matches("t.n:a@db", r#"t.n["a@db"]"#));
/// ```
pub fn matches(observed: &str, declared: &str) -> bool {
    if observed.is_empty() {
        return false;
    }
    let declared = &*tofu_address(declared).unwrap_or(Cow::Borrowed(declared));
    if observed == escape_address(declared) {
        return true;
    }
    if unescape_address(observed).is_some_and(|other| escape_address(&other) == observed) {
        return false;
    }
    observed == respell(declared, escape_separators)
        || observed == respell(declared, |key| Cow::Borrowed(key))
}

pub(crate) fn check_well_formed(marker: &str) -> Result<(), Error> {
    match marker.chars().count() {
        length if length > MAX_MARKER_CHARS => Err(Error::TooLong(length)),
        _ if has_marker_shape(marker) => Ok(()),
        _ => Err(Error::MalformedMarker),
    }
}

/// A marker that is read may hold any character, but one that is written must suit AWS.
pub(crate) fn check_writable(marker: &str) -> Result<(), Error> {
    check_well_formed(marker)?;
    let refused = |&character: &char| character != INTRODUCER && class(character) != Class::Plain;
    marker.chars().find(refused).map_or(Ok(()), |character| Err(Error::UnescapedChar(character)))
}

/// Reads a decimal with no sign and no leading zero.
pub(crate) fn canonical_number(text: &str) -> Option<i64> {
    if text.is_empty() || (text.len() > 1 && text.starts_with('0')) {
        return None;
    }
    text.chars()
        .try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))
}

fn respell(address: &str, spell_key: fn(&str) -> Cow<'_, str>) -> Cow<'_, str> {
    if cut(address, b'[').is_none() {
        return Cow::Borrowed(address);
    }
    let mut marker = String::with_capacity(address.len());
    let mut characters = address.chars();
    while let Some(character) = characters.next() {
        match character {
            '[' => {
                let rest = characters.as_str();
                let (key, after) = cut(rest, b']').unwrap_or((rest, ""));
                marker.push(':');
                marker.push_str(&spell_key(key.trim_matches('"')));
                characters = after.chars();
            }
            ']' | '"' => {}
            _ => marker.push(character),
        }
    }
    Cow::Owned(marker)
}

/// Reads the brackets strictly, since [`respell`] silently drops what it does not expect.
fn check_keys(address: &str) -> Result<(), Error> {
    let mut rest = address;
    while let Some((names, inside)) = cut(rest, b'[') {
        rest = after_key(inside)?;
        if !segments(names).skip(usize::from(names.starts_with('.'))).all(is_name)
            || !(rest.is_empty() || rest.starts_with('.'))
        {
            return Err(Error::MalformedAddress);
        }
    }
    if segments(rest).skip(1).all(is_name) { Ok(()) } else { Err(Error::MalformedAddress) }
}

/// Checks the index or quoted key that `text` starts with, and returns what follows its `]`.
fn after_key(text: &str) -> Result<&str, Error> {
    let Some(quoted) = text.strip_prefix('"') else {
        let index = cut(text, b']').filter(|(index, _)| canonical_number(index).is_some());
        return index.map(|(_, rest)| rest).ok_or(Error::MalformedAddress);
    };
    let (key, rest) = cut(quoted, b'"').ok_or(Error::MalformedAddress)?;
    check_key(key)?;
    rest.strip_prefix(']').ok_or(Error::MalformedAddress)
}

fn has_marker_shape(marker: &str) -> bool {
    cut(marker, b'.').is_some()
        && segments(marker).map(split_segment).all(|(name, key)| {
            is_name(name) && key.is_none_or(|key| !key.is_empty() && cut(key, b':').is_none())
        })
}

/// What is between the dots.
fn segments(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let parts = cut(text, b'.');
        rest = parts.map(|(_, after)| after);
        Some(parts.map_or(text, |(segment, _)| segment))
    })
}

fn split_segment(segment: &str) -> (&str, Option<&str>) {
    cut(segment, b':').map_or((segment, None), |(name, key)| (name, Some(key)))
}

fn is_name(name: &str) -> bool {
    name.bytes().next().is_some_and(|first| first.is_ascii_alphabetic() || first == b'_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// Appends `[index]`, or `["key"]` in HCL's quoting.
fn push_key(address: &mut String, key: &str) {
    if canonical_number(key).is_some() {
        address.extend(["[", key, "]"]);
        return;
    }
    address.push_str("[\"");
    let mut characters = key.chars();
    while let Some(character) = characters.next() {
        match character {
            '\n' => address.push_str("\\n"),
            '\r' => address.push_str("\\r"),
            '\t' => address.push_str("\\t"),
            '"' | '\\' => address.extend(['\\', character]),
            '$' | '%' if characters.as_str().starts_with('{') => address.extend([character; 2]),
            _ if is_printable(character) => address.push(character),
            _ => {
                let (prefix, width) = if character > '\u{ffff}' { ("\\U", 8) } else { ("\\u", 4) };
                address.push_str(prefix);
                push_hex(address, character, width, LOWER_HEX);
            }
        }
    }
    address.push_str("\"]");
}
