//! Looking ahead. Each function takes the text that is still to be read, and reports nothing.

pub(crate) const BLANKS: [char; 3] = [' ', '\t', '\r'];

/// The name or meta name that `text` starts with, or the empty string.
///
/// Underscores and letters beyond ASCII are taken in, so that a bad name is one error.
pub(super) fn word(text: &str) -> &str {
    let name = text.strip_prefix('@').unwrap_or(text);
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return "";
    }
    let after = name.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '-');
    text[..text.len() - after.len()].trim_end_matches('-')
}

/// One or more words joined by dots.
pub(super) fn dotted(text: &str) -> &str {
    let mut length = word(text).len();
    while length > 0
        && let Some(next) =
            text[length..].strip_prefix('.').map(word).filter(|next| !next.is_empty())
    {
        length += 1 + next.len();
    }
    &text[..length]
}

pub(super) fn after_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    text.strip_prefix(keyword)
        .filter(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '-'))
}

pub(super) fn after_digits(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit())
}

pub(super) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The rest of the current line, without its LF.
pub(super) fn line(text: &str) -> &str {
    text.split_once('\n').map_or(text, |(line, _)| line)
}

pub(crate) fn after_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t', '\r', '\n']);
        if !text.starts_with('#') {
            return text;
        }
        text = &text[line(text).len()..];
    }
}

/// The length of the string that the first character of `text` opens, if it closes on its line.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\n' => break,
            b'\\' => _ = bytes.next().filter(|(_, escaped)| *escaped != b'\n')?,
            _ if byte == quote => return Some(at + 1),
            _ => {}
        }
    }
    None
}

pub(super) fn starts_value(text: &str) -> bool {
    let opener =
        text.starts_with(['(', '[', '{', '\'', '"', '$', '-', '!']) && !text.starts_with("!=");
    opener || starts_with_digit(text) || !word(text).is_empty()
}

/// Whether `text`, which follows a bracket, is `for` and a name.
pub(super) fn starts_comprehension(text: &str) -> bool {
    after_keyword(text, "for").is_some_and(|rest| !word(after_space(rest)).is_empty())
}

/// Whether `text` is a selector and an object.
pub(super) fn starts_selector(text: &str) -> bool {
    let selector = dotted(text);
    let body = after_space(&text[selector.len()..]).strip_prefix('{');
    !selector.is_empty()
        && !selector.contains('@')
        && body.is_some_and(|body| !starts_comprehension(after_space(body)))
}

pub(super) fn starts_pair(text: &str) -> bool {
    let key =
        if text.starts_with('\'') { quoted_length(text).unwrap_or(0) } else { dotted(text).len() };
    key > 0 && after_space(&text[key..]).starts_with(':') || starts_selector(text)
}
