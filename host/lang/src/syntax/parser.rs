//! The parser's place in the text, and the moves that every rule makes.

use std::sync::Arc;

use super::ast::{Expr, ExprKind, Ident};
use super::{MAX_NESTING, hints, is_name, scan};
use crate::diagnostic::{Diagnostic, Fix};
use crate::source::{SourceFile, Span};

#[derive(Default)]
pub(super) struct Parser<'a> {
    pub source: Arc<SourceFile>,
    pub text: &'a str,
    pub cursor: Cursor,
    /// The brackets that are open, outermost first. A rule that fails leaves its own for recovery.
    pub brackets: Vec<Bracket>,
    /// A slot is confined to its line, so neither line breaks nor comments are space there.
    pub in_slot: bool,
    pub comments: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
    pub doubts: Vec<Span>,
    /// Whether the pair at hand has an error that no pair inside it accounts for.
    pub is_damaged: bool,
    /// Whether a `{` or a `}` has been found to lack its partner.
    pub is_unbalanced: bool,
    /// Where indentation has overruled the braces. Only a second reading lets it.
    pub repairs: Option<Vec<usize>>,
    /// Set when a limit was reached. No text is left from then on.
    pub halted: bool,
    /// The first object whose `}` is indented less than its `{`, and so may belong to an outer one.
    pub likely_unclosed: Option<usize>,
    /// How many more bytes may be read a second time.
    pub rewind_budget: usize,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    /// The next offset to read. Outside strings, space has been skipped already.
    pub at: usize,
    /// Where the last token ended.
    pub token_end: usize,
    /// The indentation of the current line.
    pub indent: usize,
    pub first_on_line: bool,
    /// The end of the line of the last error. A second error on a line mostly follows from the first.
    pub quiet_until: usize,
    /// Whether text has been skipped, after which brackets may not match up.
    pub derailed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Bracket {
    pub at: usize,
    pub closer: char,
}

/// A rule could not go on, and has reported why.
pub(super) struct Failed;

pub(super) type Parse<T> = Result<T, Failed>;

impl<'a> Parser<'a> {
    pub fn new(source: &'a Arc<SourceFile>) -> Parser<'a> {
        let (text, rewind_budget) = (source.text(), source.text().len() * 4);
        let mut parser =
            Parser { source: source.clone(), text, rewind_budget, ..Parser::default() };
        parser.advance(0);
        parser
    }

    pub fn rest(&self) -> &'a str {
        if self.halted { "" } else { &self.text[self.cursor.at..] }
    }

    pub fn at(&self, prefix: &str) -> bool {
        self.rest().starts_with(prefix)
    }

    /// Whether space lies between the last token and the next.
    pub fn spaced(&self) -> bool {
        self.cursor.at != self.cursor.token_end
    }

    pub fn span_from(&self, start: usize) -> Span {
        Span::from(start..self.cursor.token_end.max(start))
    }

    /// The span of the next `length` bytes.
    pub fn span_ahead(&self, length: usize) -> Span {
        Span::from(self.cursor.at..self.cursor.at + length)
    }

    /// Takes a token of `length` bytes and the space after it.
    pub fn advance(&mut self, length: usize) {
        self.cursor.at += length;
        self.cursor.token_end = self.cursor.at;
        self.cursor.first_on_line = false;
        loop {
            let rest = self.rest();
            self.cursor.at += match rest.as_bytes() {
                [b' ' | b'\t' | b'\r', ..] => 1,
                _ if self.in_slot => return,
                [b'\n', ..] => {
                    self.cursor.indent =
                        rest[1..].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
                    self.cursor.first_on_line = true;
                    1 + self.cursor.indent
                }
                [b'#', ..] => {
                    let length = rest.find(['\r', '\n']).unwrap_or(rest.len());
                    if rest[length..]
                        .trim_start_matches('\r')
                        .chars()
                        .next()
                        .is_some_and(|it| it != '\n')
                    {
                        self.refuse_comment(
                            length,
                            "a CR alone does not end this comment".into(),
                            "save the file with LF or CR LF line ends",
                        );
                    }
                    self.comments.push(self.span_ahead(length));
                    length
                }
                [b'/', b'/', ..] => self.foreign_comment(scan::line(rest).len()),
                [b'/', b'*', ..] => {
                    self.foreign_comment(rest.find("*/").map_or(rest.len(), |end| end + 2))
                }
                _ => return,
            };
        }
    }

    fn foreign_comment(&mut self, length: usize) -> usize {
        let message = format!("`{}` does not start a comment", &self.rest()[..2]);
        self.refuse_comment(length, message, "a comment runs from `#` to the end of the line");
        // After a value, it may be Python's division.
        let line = self.text[..self.cursor.at].rsplit('\n').next().unwrap_or_default();
        if self.at("//") && line.trim().is_empty() {
            self.offer(self.span_ahead(2), Fix::replace("//", "#"));
        }
        length
    }

    fn refuse_comment(&mut self, length: usize, message: String, hint: &str) -> usize {
        let was_damaged = self.is_damaged;
        self.error(
            "gabion.syntax.comment",
            self.span_ahead(if self.at("#") { 1 } else { 2 }),
            message,
            hint,
        );
        self.is_damaged = was_damaged;
        self.doubts.push(self.span_ahead(length));
        length
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        scan::after_keyword(self.rest(), keyword).is_some() && self.eat(keyword)
    }

    pub fn expect(&mut self, token: &str, expected: &str) -> Parse<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    pub fn expect_keyword(&mut self, keyword: &str, expected: &str) -> Parse<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    pub fn ident(&mut self, expected: &str) -> Parse<Ident> {
        let word = scan::word(self.rest());
        if word.is_empty() {
            return Err(self.unexpected(expected));
        }
        let span = self.span_ahead(word.len());
        if !is_name(word.strip_prefix('@').unwrap_or(word)) {
            let message = "a name may hold only ASCII letters, digits and hyphens";
            self.error(
                "gabion.syntax.name",
                span,
                message,
                &hints::for_bad_name(&self.source, word),
            );
            // Which is meant only the user knows: a key that is respelled names another header or tag.
            if self.rest()[word.len()..].starts_with(':') && !word.starts_with('@') {
                self.offer(span, Fix::Quote);
            }
            if let Some(respelled) = hints::respelled(word).filter(|_| !self.source.is_private()) {
                self.offer(span, Fix::replace(word, respelled));
            }
        }
        self.advance(word.len());
        Ok(Ident { name: word.into(), span })
    }

    /// Takes `dot` if it stands between the last token and a name, with no space on either side.
    pub fn eat_joining(&mut self, dot: &str) -> bool {
        !self.spaced()
            && self.rest().strip_prefix(dot).is_some_and(|rest| !scan::word(rest).is_empty())
            && self.eat(dot)
    }

    /// Takes the opening bracket that is next.
    pub fn open(&mut self, closer: char) {
        self.brackets.push(Bracket { at: self.cursor.at, closer });
        self.advance(1);
    }

    /// Takes the bracket that closes the innermost open one.
    pub fn close(&mut self, expected: &str) -> Parse<()> {
        if !self.at_closer() {
            return Err(self.unexpected(expected));
        }
        self.brackets.pop();
        self.advance(1);
        Ok(())
    }

    pub fn at_closer(&self) -> bool {
        self.brackets.last().is_some_and(|bracket| self.rest().starts_with(bracket.closer))
    }

    /// Runs a rule one level down. Every cycle among the rules passes through here.
    pub fn nested<T>(&mut self, rule: fn(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth == MAX_NESTING {
            return Err(self.too_deep(self.span_ahead(1)));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Makes the node that runs from `start` to the last token.
    pub fn node(&mut self, start: usize, kind: ExprKind) -> Parse<Expr> {
        self.node_at(self.span_from(start), kind)
    }

    pub fn node_at(&mut self, span: Span, kind: ExprKind) -> Parse<Expr> {
        let expr = Expr::new(kind, span);
        if expr.height() > MAX_NESTING { Err(self.too_deep(span)) } else { Ok(expr) }
    }

    fn too_deep(&mut self, span: Span) -> Failed {
        let message = format!("this is over the nesting limit of {MAX_NESTING} levels");
        self.halt(
            Diagnostic::error("gabion.syntax.too-deep", message)
                .at(&self.source, span)
                .with_hint("move inner parts into locals"),
        )
    }
}
