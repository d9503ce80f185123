//! JSON is read in two steps: `check` goes over all of it, and `text` then builds what is asked for.

mod check;
mod string;
mod text;
mod write;

pub(crate) use check::check;
pub(crate) use write::write;

/// JSON's own words, and those that Python and JavaScript print in what is meant to be JSON.
const LITERALS: &[&str] = &["true", "false", "null", "none", "nan", "inf", "infinity", "undefined"];

/// Whether the author of a text that is not JSON meant it to be. YAML would accept much broken JSON,
/// and give it another meaning: `[1 2]` holds one string, and `{"a": }` a null.
pub(crate) fn opens_like_json(text: &str) -> bool {
    let text = text.trim_start();
    if text.starts_with(['{', '[']) {
        return !opens_with_bare_word(text);
    }
    let is_json_lines = text.split_once('\n').is_some_and(|(first, rest)| {
        rest.trim_start().starts_with(['{', '[', '"']) && check(first).is_ok()
    });
    let follows_comment = (text.starts_with("//") || text.starts_with("/*"))
        && ["\n{", "\n[", "*/ {", "*/ [", "*/{", "*/["].iter().any(|body| text.contains(body));
    is_json_lines || follows_comment
}

/// Whether the first key or item is an unquoted string, which shows YAML's flow style.
fn opens_with_bare_word(text: &str) -> bool {
    let first = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    let key = first.strip_prefix('{').map(str::trim_start);
    let rest = key.unwrap_or(first);
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_-./".contains(c));
    let word = rest[..rest.len() - after.len()].to_ascii_lowercase();
    if after.strip_prefix(':').is_some_and(|value| value.starts_with([' ', '\t', '\r', '\n'])) {
        return !word.is_empty() && !word.starts_with("//");
    }
    key.is_none()
        && word.starts_with(char::is_alphabetic)
        && after.trim_start().starts_with([',', ']'])
        && !LITERALS.contains(&word.as_str())
}

/// The first place from `at` on that holds no white space.
fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(at) {
        at += 1;
    }
    at
}

/// The first place from `at` on that is not part of a number or a bare word.
fn skip_word(bytes: &[u8], mut at: usize) -> usize {
    while let Some(b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'+' | b'-' | b'.') = bytes.get(at) {
        at += 1;
    }
    at
}

/// The start of the next document, past a `---` line if there is one.
fn skip_separator(bytes: &[u8], at: usize) -> usize {
    let at = skip_space(bytes, at);
    match bytes[at..] {
        [b'-', b'-', b'-'] | [b'-', b'-', b'-', b'\n' | b'\r' | b' ', ..] => {
            skip_space(bytes, at + 3)
        }
        _ => at,
    }
}
