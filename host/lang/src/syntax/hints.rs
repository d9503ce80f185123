//! Words for syntax errors, above all for habits from other languages.

use super::{is_name, scan};
use crate::source::{RETYPE, SourceFile, is_invisible};

const INTERPOLATION: &str = "to put a value into a string, write $'text {{ input.name }}'";
pub(super) const CONDITIONAL: &str =
    "a conditional is `if a then b else c`; as an operand or a condition it needs parentheses";
const NUMBER: &str = "a number is written like `1000` or `0.5`, with no exponent, radix, separator or unit; other text needs quotes";

const BLOCK: &str = "text of several lines starts with '''| and ends with ''' on a line of its own";
const BRACES: &str = "is the value of the previous key missing? Indentation makes no block: an object is `key: { a: 1 }`";

pub(super) fn for_double_quotes(string: &str, after: &str) -> &'static str {
    if string.contains("${") || string.contains("{{") {
        INTERPOLATION
    } else if string == "\"\"" && after.starts_with('"') {
        BLOCK
    } else if after.starts_with(':') && is_name(string.trim_matches('"')) {
        "a key that is a name needs no quotes; any other takes single quotes"
    } else {
        "use single quotes: 'text'"
    }
}

/// For digits that run into letters, as in `0o644` or `30s`.
pub(super) fn for_bad_number(source: &SourceFile, digits: &str, suffix: &str) -> String {
    if source.is_private() {
        return NUMBER.to_owned();
    }
    let radix = match (digits, suffix.as_bytes()) {
        ("0", [b'x', ..]) => Some(16),
        ("0", [b'o', ..]) => Some(8),
        ("0", [b'b', ..]) => Some(2),
        _ => None,
    };
    match radix.and_then(|radix| i64::from_str_radix(&suffix[1..], radix).ok()) {
        Some(value) => format!("integers are decimal; this one is `{value}`"),
        None if matches!(suffix, "ms" | "s" | "m" | "h") => {
            format!("a duration is a string: '{digits}{suffix}'")
        }
        None => NUMBER.to_owned(),
    }
}

/// For a word that stands where a key belongs, with `rest` and not a colon after it.
pub(super) fn for_stray_word(word: &str, rest: &str) -> Option<&'static str> {
    if !rest.starts_with(['"', '\'']) {
        return for_word(word);
    }
    Some(match word {
        "output" => "an output is declared as `outputs: { name: { value: … } }`",
        "provider" => "a provider is named under `imports`, and configured under `library-configs`",
        "backend" => "the stack file says where state is kept: `state: local { path: '…' }`",
        "dynamic" => "a list of blocks is a comprehension: `[ for x in xs : { … } ]`",
        _ => return for_word(word),
    })
}

/// What to call the token that `rest` starts with, and its length.
pub(super) fn describe(source: &SourceFile, rest: &str) -> (String, usize) {
    const LONGEST_SHOWN: usize = 40;
    let word = scan::word(rest);
    match rest.chars().next() {
        None | Some('\n') => ("the end of the line".to_owned(), 0),
        Some(_) if word.len() > LONGEST_SHOWN => ("a name".to_owned(), word.len()),
        Some(_) if !word.is_empty() => (source.quote(word, "a name"), word.len()),
        Some('\'' | '"') => ("a string".to_owned(), 1),
        Some('0'..='9') => ("a number".to_owned(), rest.len() - scan::after_digits(rest).len()),
        Some(other) if other.is_ascii_graphic() => (format!("`{other}`"), 1),
        Some(other) => (format!("the character U+{:04X}", u32::from(other)), other.len_utf8()),
    }
}

/// Quotes come first: a key that is respelled names another variable, header or tag.
pub(super) fn for_bad_name(source: &SourceFile, word: &str) -> String {
    let word = if source.is_private() { "a_b" } else { word };
    let quoted = format!("a map key needs quotes, as in `{{ '{word}': … }}` and `x['{word}']`");
    match respelled(word) {
        Some(name) if word.starts_with('@') => format!("write `{name}`"),
        Some(name) => format!("{quoted}; an input, a node or an argument is spelt `{name}`"),
        None => quoted,
    }
}

pub(super) fn respelled(word: &str) -> Option<String> {
    Some(word.trim_matches('_').replace('_', "-")).filter(|it| is_name(it.trim_start_matches('@')))
}

/// A likely cause for finding `rest` after `before`.
pub(super) fn for_unexpected(before: &str, rest: &str) -> Option<&'static str> {
    if rest.starts_with(is_invisible) {
        return Some(RETYPE);
    }
    let previous = before.trim_end();
    let last_word =
        previous.rsplit(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or_default();
    if let Some(hint) = for_word(scan::word(rest)).or_else(|| for_word(last_word)) {
        return Some(hint);
    }
    let spaced = previous.len() != before.len();
    Some(match rest.as_bytes() {
        [..=0x08 | 0x0B | 0x0C | 0x0E..=0x1F, ..] => "remove this control character",
        [b'0'..=b'9', ..] if ends_in_digit_and_comma(before) => NUMBER,
        [b'+', b'0'..=b'9', ..] => "a number takes no `+`",
        [b'}' | b',', ..] if previous.ends_with(':') => "a key needs a value, which may be `null`",
        [b'$', b'{', ..] => INTERPOLATION,
        [b'=', b'>', ..] | [b'.', b'.', b'.', ..] => {
            "`=>` and `...` belong in `{ for x in xs : key => value... }`"
        }
        [b'=', ..] => "a pair is written `key: value`, and equality is `==`",
        [b'<', b'<', ..] => BLOCK,
        [b'<' | b'|' | b'>', ..] if previous.ends_with(':') => BLOCK,
        [b'~', ..] if previous.ends_with(':') => "the absent value is written `null`",
        [b'-', b'-', b'-', ..] => "a file is one document, and has no `---`",
        [b'{', ..] if previous.is_empty() => {
            "a file has no outer braces; it starts like `factory: {`"
        }
        [b'.' | b'/', b'/' | b'.' | b'a'..=b'z', ..] if previous.ends_with(':') => {
            "a file's path is text, and needs single quotes"
        }
        [b'$', ..] => "a reference has no `$`: write `input.name` or `local.name`",
        [b':', ..] if is_second_key(previous) => BRACES,
        [b'?', b'.', ..] | [b'.' | b'[' | b'(', ..] if spaced && !last_word.is_empty() => {
            "no space may stand inside a path or before the `(` of a call"
        }
        [b'?', ..] => CONDITIONAL,
        [b'.' | b'[', ..] if !spaced && previous.ends_with([')', ']', '}', '\'']) => {
            "only a name or a call takes `.` or `[ ]`; give this value a name in `locals` first"
        }
        [b'.', ..] => NUMBER,
        [b'(', ..] if !spaced => "a call is `@core.name(…)` or `alias.name(…)`",
        [b'%', ..] => "there is no remainder operator; write `@core.mod(a, b)`",
        [b'&' | b'|', ..] => "the logical operators are `&&` and `||`",
        [b';', ..] => "separate pairs with a line break or a comma",
        [b':', ..] => {
            "text such as a URL needs single quotes; or is the value of the previous key missing?"
        }
        [b'{', ..] if !last_word.is_empty() => {
            "only a pair with a plain name takes a selector: `name: alias.kind { … }`"
        }
        [b'`', ..] | [0xE2, 0x80, 0x98 | 0x99 | 0x9C | 0x9D, ..] => {
            "strings take plain single quotes: 'text'"
        }
        [b'-', ..] => "a list is written `[a, b]`",
        [b'\'', ..] if spaced && previous.ends_with('\'') => "is a comma missing before it?",
        _ => return None,
    })
}

fn ends_in_digit_and_comma(before: &str) -> bool {
    matches!(before.as_bytes(), [.., b'0'..=b'9', b','])
}

/// Whether `previous` ends in a word that opens its line, under a line that ends in a colon.
fn is_second_key(previous: &str) -> bool {
    let before_word = previous.trim_end_matches(|c: char| c.is_alphanumeric() || c == '-');
    let above = before_word.trim_end_matches(scan::BLANKS);
    above.ends_with('\n') && above.trim_end().ends_with(':')
}

fn for_word(word: &str) -> Option<&'static str> {
    match word {
        "and" | "or" | "not" => Some("the logical operators are `&&`, `||` and `!`"),
        "if" => Some(
            "a conditional is `if a then b else c`, in parentheses as an operand; a comprehension's filter is `when`",
        ),
        "then" | "else" | "elif" => Some(CONDITIONAL),
        "resource" | "data" | "module" => {
            Some("a node is declared as `resources: { name: alias.kind { … } }`")
        }
        "variable" => Some("an input is declared as `inputs: { name: { type: string } }`"),
        _ => None,
    }
}
