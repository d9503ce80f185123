//! What to write instead. The parser's own words name only the rule that failed.

use crate::{Error, ErrorKind, Position};

const BACKSLASH: &str =
    "between double quotes a backslash is written \\\\, so put a path in single ones";

/// A part of the parser's message, and the likeliest remedy.
const REMEDIES: [(&str, &str); 8] = [
    ("tabs disallowed", "indent with spaces"),
    ("mapping values are not allowed", "check the indentation, and quote any text that holds `: `"),
    ("did not find expected key", "line up the keys of an object, and check the quotes above"),
    ("unexpected character", "put text that starts with it in quotes"),
    ("anchor", "put text that starts with `*` or `&` in quotes"),
    ("trailing content", "only a comment may follow the closing quote, and no comma"),
    ("hexadecimal number", BACKSLASH),
    ("unknown escape", BACKSLASH),
];

pub(super) fn with_remedy(cause: &str) -> String {
    match REMEDIES.iter().find(|(part, _)| cause.contains(part)) {
        Some((_, remedy)) => format!("{cause}; {remedy}"),
        None => cause.to_owned(),
    }
}

/// A pasted no-break space cannot be seen, and the parser stumbles only some way after it.
pub(super) fn note_no_break_space(error: Error, text: &str) -> Error {
    let is_layout = |&(at, _): &(usize, &str)| {
        text[..at].ends_with([':', '-']) || text[..at].trim_end_matches(' ').ends_with('\n')
    };
    match text.match_indices('\u{a0}').find(is_layout) {
        Some((at, _)) if error.kind() == ErrorKind::Syntax => {
            let line = Position::after(&text[..at]).line;
            let cause = format!("line {line} has a no-break space, which YAML takes for text");
            Error::new(ErrorKind::Syntax, format!("{error}; {cause}"))
        }
        _ => error,
    }
}
