//! From text to tokens. Indentation is recorded on each token, and the parser gives it its meaning.

use std::ops::Range;

use super::ast::{BinaryOperator, Comparison};
use super::token::{Kind, Token};
use super::{FileId, MAX_TOKENS, Span, invalid};
use crate::error::{Fault, Result};

/// So wide that a tab never lines up with spaces.
const TAB_WIDTH: u32 = 1 << 16;

/// The last token is [`Kind::End`], or else [`Kind::Invalid`] with the fault that says why. The
/// fault waits until the parser gets there, so that the first error in a file is the one reported.
pub(super) fn tokenize(
    file: FileId,
    text: &str,
    range: Range<usize>,
    limit: usize,
) -> (Vec<Token>, Option<Fault>) {
    let text = text.get(..range.end).unwrap_or(text);
    let mut lexer = Lexer { file, text, position: range.start, indent: 0, tokens: Vec::new() };
    let fault = lexer.run(limit).err();
    // An error at the end belongs on the last line that has something on it.
    if fault.is_none() {
        lexer.tokens.pop_if(|token| token.kind == Kind::Newline);
    }
    let end = lexer.tokens.last().map_or(range.start as u32, |token| token.end);
    let (kind, indent) =
        if fault.is_some() { (Kind::Invalid, lexer.indent) } else { (Kind::End, 0) };
    lexer.tokens.push(Token { kind, indent, start: end, end });
    (lexer.tokens, fault)
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    position: usize,
    indent: u32,
    tokens: Vec<Token>,
}

impl<'a> Lexer<'a> {
    fn run(&mut self, limit: usize) -> Result<()> {
        let mut open_braces = Vec::new();
        let mut closed_brace = None;
        self.measure_indent();
        while let [first, ..] = self.rest() {
            let start = self.position;
            let kind = match first {
                b' ' | b'\t' | b'\r' | b'\x0c' => {
                    self.position += 1;
                    continue;
                }
                b'#' => {
                    self.comment()?;
                    continue;
                }
                b'\\' => {
                    self.continue_line()?;
                    continue;
                }
                b'\n' => {
                    self.end_line();
                    continue;
                }
                _ => self.token()?,
            };
            if self.tokens.len() >= limit {
                let message =
                    format!("the program is longer than the limit of {MAX_TOKENS} tokens");
                return Err(Fault::limit(message).at(self.span(start)));
            }
            match kind {
                Kind::OpenBrace => {
                    open_braces.push(self.follows_lambda().then_some(self.tokens.len()))
                }
                Kind::CloseBrace => closed_brace = open_braces.pop().flatten(),
                Kind::Arrow
                    if self.tokens.last().is_some_and(|last| last.kind == Kind::CloseBrace) =>
                {
                    if let Some(index) = closed_brace {
                        self.tokens[index].kind = Kind::OpenParameters;
                    }
                }
                _ => {}
            }
            self.tokens.push(Token {
                kind,
                indent: self.indent,
                start: start as u32,
                end: self.position as u32,
            });
        }
        Ok(())
    }

    /// Only LF ends a comment, so one that runs past a CR hides what an editor shows as code.
    fn comment(&mut self) -> Result<()> {
        let start = self.position;
        self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'));
        let first_line = self.span(start);
        self.skip_while(|byte| matches!(byte, b'\r' | b' ' | b'\t'));
        if matches!(self.rest(), [] | [b'\n', ..]) {
            return Ok(());
        }
        let message = "this line ends in CR alone, so its comment hides the lines after it";
        Err(invalid(first_line, message).hint("save the file with LF or CR LF line ends"))
    }

    fn follows_lambda(&self) -> bool {
        self.tokens.last().is_some_and(|last| {
            self.text.get(last.start as usize..last.end as usize) == Some("lambda")
        })
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.position..).unwrap_or_default()
    }

    fn characters(&self) -> std::str::Chars<'a> {
        self.text.get(self.position..).unwrap_or_default().chars()
    }

    fn span(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.position as u32 }
    }

    fn skip_while(&mut self, holds: impl Fn(u8) -> bool) {
        let rest = self.rest();
        self.position += rest.iter().position(|byte| !holds(*byte)).unwrap_or(rest.len());
    }

    fn measure_indent(&mut self) {
        self.indent = 0;
        while let [blank @ (b' ' | b'\t'), ..] = self.rest() {
            self.indent = self.indent.saturating_add(if *blank == b' ' { 1 } else { TAB_WIDTH });
            self.position += 1;
        }
    }

    fn end_line(&mut self) {
        if let Some(last) = self.tokens.last().filter(|last| last.kind != Kind::Newline) {
            self.tokens.push(Token { kind: Kind::Newline, start: last.end, ..*last });
        }
        self.position += 1;
        self.measure_indent();
    }

    fn continue_line(&mut self) -> Result<()> {
        self.position += 1;
        self.position += match self.rest() {
            [] => 0,
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => {
                return Err(invalid(
                    self.span(self.position - 1),
                    "a `\\` must be the last character of its line",
                ));
            }
        };
        Ok(())
    }

    fn token(&mut self) -> Result<Kind> {
        let start = self.position;
        match self.rest() {
            [b'"' | b'\'', ..] => self.string(start),
            [b'r' | b'R', b'"' | b'\'', ..] => {
                self.position += 1;
                self.string(start)
            }
            [b'0'..=b'9', ..] => Ok(self.number()),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., ..] => self.word(),
            _ => self.sign(),
        }
    }

    fn word(&mut self) -> Result<Kind> {
        let mut characters = self.characters();
        let is_escaped = self.rest().starts_with(b"$");
        if !characters
            .nth(is_escaped.into())
            .is_some_and(|first| first == '_' || first.is_alphabetic())
        {
            return Err(self.stray());
        }
        self.position += usize::from(is_escaped);
        self.skip_while(|byte| byte == b'_' || byte.is_ascii_alphanumeric());
        let rest = self.characters().take_while(|it| *it == '_' || it.is_alphanumeric());
        self.position += rest.map(char::len_utf8).sum::<usize>();
        Ok(Kind::Word)
    }

    /// Takes any letters that follow too, which the parser reads as a unit.
    fn number(&mut self) -> Kind {
        let is_digit = |byte: u8| byte == b'_' || byte.is_ascii_digit();
        self.skip_while(is_digit);
        match self.rest() {
            [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.', ..] => {}
            [b'.', ..] => {
                self.position += 1;
                self.skip_while(is_digit);
            }
            _ => {}
        }
        if let [b'e' | b'E', b'+' | b'-', ..] = self.rest() {
            self.position += 2;
        }
        self.skip_while(|byte| byte == b'_' || byte.is_ascii_alphanumeric());
        Kind::Number
    }

    fn string(&mut self, start: usize) -> Result<Kind> {
        let rest = self.rest();
        let is_long = rest.starts_with(b"\"\"\"") || rest.starts_with(b"'''");
        let quotes = &rest[..if is_long { 3 } else { 1 }];
        self.position += quotes.len();
        let opening = self.span(start);
        loop {
            self.skip_while(|byte| byte != quotes[0] && byte != b'\\' && byte != b'\n');
            match self.rest() {
                rest if rest.starts_with(quotes) => break,
                [b'\n', ..] | [b'\\', b'\n' | b'\r', ..] if !is_long => {
                    let fault = invalid(opening, "this string is not closed on its line");
                    return Err(
                        fault.hint("a string of several lines goes between `\"\"\"` and `\"\"\"`")
                    );
                }
                [b'\\', _, ..] => self.position += 2,
                [_, ..] => self.position += 1,
                [] => return Err(invalid(opening, "this string is never closed")),
            }
        }
        self.position += quotes.len();
        Ok(Kind::String)
    }

    fn sign(&mut self) -> Result<Kind> {
        use BinaryOperator::*;
        let rest = self.rest();
        let operator = |operator, length: usize| match rest.get(length) {
            Some(b'=') => (Kind::Update(operator), length + 1),
            _ => (Kind::Operator(operator), length),
        };
        let (kind, length) = match rest {
            [b'(', ..] => (Kind::OpenParen, 1),
            [b')', ..] => (Kind::CloseParen, 1),
            [b'[', ..] => (Kind::OpenBracket, 1),
            [b']', ..] => (Kind::CloseBracket, 1),
            [b'{', ..] => (Kind::OpenBrace, 1),
            [b'}', ..] => (Kind::CloseBrace, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b':', ..] => (Kind::Colon, 1),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [b'.', ..] => (Kind::Dot, 1),
            [b'?', ..] => (Kind::Question, 1),
            [b'@', ..] => (Kind::At, 1),
            [b'~', ..] => (Kind::Tilde, 1),
            [b'=', b'=', ..] => (Kind::Compare(Comparison::Equal), 2),
            [b'=', ..] => (Kind::Assign, 1),
            [b'!', b'=', ..] => (Kind::Compare(Comparison::NotEqual), 2),
            [b'<', b'<', ..] => operator(ShiftLeft, 2),
            [b'<', b'=', ..] => (Kind::Compare(Comparison::LessOrEqual), 2),
            [b'<', ..] => (Kind::Compare(Comparison::Less), 1),
            [b'>', b'>', ..] => operator(ShiftRight, 2),
            [b'>', b'=', ..] => (Kind::Compare(Comparison::GreaterOrEqual), 2),
            [b'>', ..] => (Kind::Compare(Comparison::Greater), 1),
            [b'-', b'>', ..] => (Kind::Arrow, 2),
            [b'-', ..] => operator(Subtract, 1),
            [b'+', ..] => operator(Add, 1),
            [b'*', b'*', ..] => operator(Power, 2),
            [b'*', ..] => operator(Multiply, 1),
            [b'/', b'/', ..] => operator(FloorDivide, 2),
            [b'/', ..] => operator(Divide, 1),
            [b'%', ..] => operator(Remainder, 1),
            [b'^', ..] => operator(BitXor, 1),
            [b'&', b'&', ..] => return Err(self.foreign("&&", "write `and`")),
            [b'|', b'|', ..] => return Err(self.foreign("||", "write `or`")),
            [b'&', ..] => operator(BitAnd, 1),
            [b'|', ..] => operator(BitOr, 1),
            [b'!', ..] => return Err(self.foreign("!", "write `not`")),
            [b';', ..] => return Err(self.foreign(";", "a statement ends with its line")),
            _ => return Err(self.stray()),
        };
        self.position += length;
        Ok(kind)
    }

    fn foreign(&mut self, sign: &str, hint: &str) -> Fault {
        self.position += sign.len();
        invalid(self.span(self.position - sign.len()), format!("KCL has no `{sign}`")).hint(hint)
    }

    fn stray(&mut self) -> Fault {
        let start = self.position;
        let character = self.characters().next().unwrap_or_default();
        self.position += character.len_utf8();
        let fault = invalid(
            self.span(start),
            format!("unexpected character `{}`", character.escape_debug()),
        );
        match character {
            '`' | '“' | '”' | '‘' | '’' => fault.hint("a string goes between `\"` or `'`"),
            '\u{a0}' | '\u{200b}' | '\u{202f}' | '\u{feff}' => {
                fault.hint("it cannot be seen, and came with pasted text; type that part again")
            }
            '$' => fault.hint("`${…}` has a meaning only inside a string"),
            _ => fault,
        }
    }
}
