//! From text to a syntax tree. Nothing here knows what a key or a name means.
//!
//! The parser reads characters rather than tokens, because space is significant around operators
//! and strings hold expressions. It takes linear time and goes on after an error.

pub mod ast;
pub mod context;

mod block;
mod expression;
mod hints;
mod layout;
mod pair;
mod parser;
mod recovery;
mod scan;
mod string;

use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::source::{MAX_SOURCE_BYTES, SourceFile, Span};
use ast::{Expr, File};
pub(crate) use block::OPEN_BLOCK;
use parser::Parser;
pub(crate) use scan::{BLANKS, after_space};

pub fn parse(source: &Arc<SourceFile>) -> Parsed {
    if let Err(diagnostic) = check_size(source.name(), source.text().len()) {
        return Parsed { file: File::default(), diagnostics: vec![diagnostic], doubts: Vec::new() };
    }
    let mut parser = Parser::new(source);
    let pairs = parser.pairs(None);
    let (pairs, doubts) = match parser.is_unbalanced || parser.halted {
        true => layout::reread(source),
        false => (pairs, parser.doubts),
    };
    Parsed {
        file: File { pairs, comments: parser.comments },
        diagnostics: parser.diagnostics,
        doubts,
    }
}

/// Parses a text that is one value and nothing else.
pub fn parse_expression(source: &Arc<SourceFile>) -> Result<Expr, Vec<Diagnostic>> {
    check_size(source.name(), source.text().len()).map_err(|diagnostic| vec![diagnostic])?;
    let mut parser = Parser::new(source);
    let value = parser.value();
    if value.is_ok() && !parser.rest().is_empty() {
        parser.unexpected("the end of the expression");
    }
    match value {
        Ok(value) if parser.diagnostics.is_empty() => Ok(value),
        _ => Err(parser.diagnostics),
    }
}

/// A tree, complete only if there are no diagnostics.
#[derive(Debug)]
pub struct Parsed {
    pub file: File,
    pub diagnostics: Vec<Diagnostic>,
    /// Where an error has left text out of the tree, or may have given it another meaning.
    pub doubts: Vec<Span>,
}

impl Parsed {
    pub fn into_result(self) -> Result<File, Vec<Diagnostic>> {
        if self.diagnostics.is_empty() { Ok(self.file) } else { Err(self.diagnostics) }
    }
}

/// How deep source may nest. No tree from the parser has more levels above its leaves, so
/// recursion over an expression is bounded.
pub const MAX_NESTING: usize = 256;

/// The word that `text` starts with, after any space and comments.
pub(crate) fn first_word(text: &str) -> &str {
    scan::word(scan::after_space(text))
}

/// Whether `text` can be written as a key without quotes.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with('-')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

pub(crate) fn check_size(name: &str, length: usize) -> Result<(), Diagnostic> {
    if length <= MAX_SOURCE_BYTES {
        return Ok(());
    }
    Err(Diagnostic::error(
        "gabion.source.too-large",
        format!("{name} is over the limit of 64 MiB for a source file"),
    ))
}
