//! The words and signs of the language.

use super::ast::{BinaryOperator, Comparison};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// The indentation of the token's line. A line that `\` continues is one with the line before.
    pub indent: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name or a keyword: which of the two depends on where it stands.
    Word,
    Number,
    String,
    /// A run of line ends, blank lines and comments.
    Newline,
    End,
    /// Text that is no token. Nothing follows it.
    Invalid,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    /// A `{` after `lambda`, whose `}` is followed by `->`.
    OpenParameters,
    CloseBrace,
    Comma,
    Colon,
    Dot,
    Ellipsis,
    Question,
    At,
    Arrow,
    Tilde,
    Assign,
    /// Any but `and` and `or`, which are words.
    Operator(BinaryOperator),
    /// `+=` and the like.
    Update(BinaryOperator),
    /// Those that are signs, and not words.
    Compare(Comparison),
}
