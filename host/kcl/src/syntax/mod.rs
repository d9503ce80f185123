//! From text to the tree of [`ast`].

pub(crate) mod ast;

use crate::error::Result;

/// The place of a file in [`crate::program::Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileId(pub u32);

/// A range of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

pub(crate) fn parse(_file: FileId, _text: &str) -> Result<Vec<ast::Statement>> {
    unimplemented!()
}

/// Parses a type alone, such as `{str:[int]}`.
pub(crate) fn parse_type(_text: &str) -> Result<ast::Type> {
    unimplemented!()
}
