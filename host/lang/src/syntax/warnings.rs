//! Source that is legal, but seldom means what its author thought.

use std::sync::Arc;

use super::pair::Within;
use super::parser::Parser;
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};

/// The warnings of one file, in source order.
pub fn warnings(source: &Arc<SourceFile>) -> Vec<Diagnostic> {
    // Most files have no candidate, and need not be parsed a second time.
    let starts_padded = |bytes: &[u8]| matches!(bytes, [before, b'0', b'0'..=b'7'] if !before.is_ascii_alphanumeric());
    if !source.text().as_bytes().windows(3).any(starts_padded) {
        return Vec::new();
    }
    let mut parser = Parser::new(source);
    parser.pairs(Within::File);
    // Recovery may read a part twice.
    parser.padded_integers.sort();
    parser.padded_integers.dedup();
    parser.padded_integers.into_iter().filter_map(|span| looks_octal(source, span)).collect()
}

fn looks_octal(source: &Arc<SourceFile>, span: Span) -> Option<Diagnostic> {
    let digits = source.slice(span);
    let decimal: i64 = digits.parse().ok()?;
    let octal = i64::from_str_radix(digits, 8).ok().filter(|&octal| octal != decimal)?;
    let message = format!("a leading zero does not make a number octal: this is {decimal}");
    let hint = format!("write `{octal}` for the octal number, or `{decimal}` for the decimal one");
    Some(
        Diagnostic::warning("gabion.syntax.leading-zero", message).at(source, span).with_hint(hint),
    )
}
