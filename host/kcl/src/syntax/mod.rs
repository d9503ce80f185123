//! From text to the tree of [`ast`]. Parsing stops at the first error.

pub(crate) mod ast;
mod collection;
mod expression;
mod lexer;
mod number;
mod parser;
mod schema;
mod statement;
mod string;
mod token;
mod types;

use crate::error::{ErrorKind, Fault, Result};
pub(crate) use crate::span::{FileId, Span};
use parser::Parser;
use token::Kind;

/// How many tokens all the files of a program may have, which bounds the memory of their trees.
pub(crate) const MAX_TOKENS: usize = 10_000_000;

pub(crate) struct Parsed {
    pub body: Vec<ast::Statement>,
    /// Whether it may call `Schema.instances()`.
    pub may_list_instances: bool,
}

/// Parses a file, and takes the number of its tokens from `tokens_left`.
pub(crate) fn parse(file: FileId, text: &str, tokens_left: &mut usize) -> Result<Parsed> {
    let mut parser = Parser::new(file, text, 0..text.len(), tokens_left);
    Ok(Parsed { body: parser.file()?, may_list_instances: parser.may_list_instances })
}

/// Parses a type alone, such as `{str:[int]}`.
pub(crate) fn parse_type(text: &str) -> Result<ast::Type> {
    let mut tokens_left = MAX_TOKENS;
    let mut parser = Parser::new(FileId::default(), text, 0..text.len(), &mut tokens_left);
    let ty = parser.ty()?;
    parser.expect(Kind::End, "the end of the type")?;
    Ok(ty)
}

fn invalid(span: Span, message: impl Into<String>) -> Fault {
    Fault::new(ErrorKind::Syntax, message).at(span)
}

fn unsupported(span: Span, what: &str) -> Fault {
    Fault::new(ErrorKind::Unsupported, format!("{what} is not supported")).at(span)
}
