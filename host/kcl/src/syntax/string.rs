//! The values of string literals: escapes, the margin of long strings, and `${…}`.

use std::borrow::Cow;
use std::ops::Range;
use std::str::Chars;

use super::ast::{ExpressionKind, Literal, Piece};
use super::parser::Parser;
use super::token::{Kind, Token};
use super::{Span, invalid, unsupported};
use crate::error::Result;

/// A string token, taken apart.
struct Quoted<'a> {
    /// What is between the quotes.
    body: &'a str,
    /// Where the body starts in the file.
    offset: usize,
    is_raw: bool,
    is_long: bool,
}

impl<'a> Parser<'a> {
    pub fn at_long_string(&self) -> bool {
        self.at(Kind::String) && self.quoted(self.peek()).is_long
    }

    pub fn string(&mut self) -> Result<ExpressionKind> {
        let token = self.advance();
        let quoted = self.quoted(token);
        let text = quoted.text(self.span(token))?;
        if quoted.is_raw || !quoted.body.contains("${") {
            return Ok(ExpressionKind::Literal(Literal::Str(text.into())));
        }
        self.interpolation(&quoted, &text, self.span(token))
    }

    /// A string in a place where `${…}` is only text.
    pub fn plain_string(&mut self) -> Result<std::rc::Rc<str>> {
        let token = self.advance();
        Ok(self.quoted(token).text(self.span(token))?.into())
    }

    fn quoted(&self, token: Token) -> Quoted<'a> {
        let source = self.source(token);
        let is_raw = source.starts_with(['r', 'R']);
        let source = &source[is_raw.into()..];
        let is_long = source.starts_with("\"\"\"") || source.starts_with("'''");
        let quotes = if is_long { 3 } else { 1 };
        let offset = token.start as usize + usize::from(is_raw) + quotes;
        Quoted { body: &source[quotes..source.len() - quotes], offset, is_raw, is_long }
    }

    /// Text comes from the string's value, and expressions from its source, where escapes are as
    /// they were written. Each `${` of the one is paired with the next of the other.
    fn interpolation(
        &mut self,
        quoted: &Quoted,
        mut text: &str,
        span: Span,
    ) -> Result<ExpressionKind> {
        if text.matches("${").count() != quoted.body.matches("${").count() {
            return Err(unsupported(
                span,
                "a `${` that is spelled with escapes, next to one that is not,",
            ));
        }
        let mut pieces = Vec::new();
        let mut pending = String::new();
        let mut searched = 0;
        while let Some((before, after)) = text.split_once("${") {
            let source = &quoted.body[searched..];
            let start = source.find("${").unwrap_or_default();
            let (Some((inside, rest)), Some(length)) =
                (after.split_once('}'), source[start..].find('}'))
            else {
                let start = (quoted.offset + searched + start) as u32;
                return Err(invalid(
                    Span { start, end: start + 2, ..span },
                    "this `${` has no `}`",
                )
                .hint("in a raw string, such as r\"${\", it is only text"));
            };
            if let Some(before) = before.strip_suffix('\\') {
                pending.extend([before, "${", inside, "}"]);
            } else {
                pending.push_str(before);
                if !pending.is_empty() {
                    pieces.push(Piece::Text(std::mem::take(&mut pending).into()));
                }
                let start = quoted.offset + searched + start;
                pieces.push(self.hole(start + 2..start + length)?);
            }
            searched += start + length + 1;
            text = rest;
        }
        pending.push_str(text);
        if !pending.is_empty() {
            pieces.push(Piece::Text(pending.into()));
        }
        Ok(ExpressionKind::Interpolation(pieces))
    }

    /// What is between `${` and `}`.
    fn hole(&mut self, range: Range<usize>) -> Result<Piece> {
        let source = self.text.get(range.clone()).unwrap_or_default();
        let format = source.rsplit_once('#').filter(|(_, name)| !name.contains(['"', '\'']));
        let Some((value, name)) =
            format.and_then(|(head, name)| Some((head.trim_end().strip_suffix(':')?, name)))
        else {
            return Ok(Piece::Value(self.embedded(range)?, None));
        };
        let encoding = name.parse().map_err(|_| {
            let (start, end) = ((range.end - name.len() - 1) as u32, range.end as u32);
            invalid(Span { file: self.file, start, end }, "this is not a format")
                .hint("the formats are `#json` and `#yaml`")
        })?;
        Ok(Piece::Value(self.embedded(range.start..range.start + value.len())?, Some(encoding)))
    }
}

impl<'a> Quoted<'a> {
    fn text(&self, span: Span) -> Result<Cow<'a, str>> {
        let mut text = Cow::Borrowed(self.body);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").into();
        }
        if !self.is_raw && text.contains('\\') {
            text = unescape(&text, span)?.into();
        }
        Ok(if self.is_long { without_margin(&text).into() } else { text })
    }
}

/// Drops a first line that is empty, and the indentation that all lines share. Blank lines have no
/// say in that, except for the indentation of the closing quotes.
fn without_margin(text: &str) -> String {
    let text = text.strip_prefix('\n').unwrap_or(text);
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let lines = || text.split_inclusive('\n');
    let margin =
        lines().filter(|line| &line[indent(line)..] != "\n").map(indent).min().unwrap_or(0);
    lines().map(|line| &line[indent(line).min(margin)..]).collect()
}

fn unescape(mut text: &str, span: Span) -> Result<String> {
    let mut value = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        value.push_str(before);
        let mut rest = after.chars();
        match rest.next() {
            Some('\n') => {}
            Some(same @ ('\\' | '\'' | '"')) => value.push(same),
            Some('a') => value.push('\x07'),
            Some('b') => value.push('\x08'),
            Some('f') => value.push('\x0c'),
            Some('n') => value.push('\n'),
            Some('r') => value.push('\r'),
            Some('t') => value.push('\t'),
            Some('v') => value.push('\x0b'),
            Some('0'..='7') => {
                let length =
                    after.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                rest = after.chars();
                value.push(code_point(&mut rest, length, 8, span)?);
            }
            Some('x') => value.push(code_point(&mut rest, 2, 16, span)?),
            Some('u') => value.push(code_point(&mut rest, 4, 16, span)?),
            Some('U') => value.push(code_point(&mut rest, 8, 16, span)?),
            Some('N') => {
                return Err(unsupported(span, "the escape `\\N{…}`")
                    .hint("write the character, or `\\u` and its number"));
            }
            other => value.extend(std::iter::once('\\').chain(other)),
        }
        text = rest.as_str();
    }
    value.push_str(text);
    Ok(value)
}

fn code_point(text: &mut Chars, digits: usize, radix: u32, span: Span) -> Result<char> {
    let number =
        (0..digits).try_fold(0, |number, _| Some(number * radix + text.next()?.to_digit(radix)?));
    match number {
        Some(number @ ..=0x10_ffff) => {
            Ok(char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER))
        }
        _ => Err(invalid(
            span,
            format!(
                "an escape in this string needs the {digits} hexadecimal digits of a character"
            ),
        )
        .hint("for a backslash itself, write `\\\\` or use a raw string, such as r\"C:\\users\"")),
    }
}
