//! One-line strings, escapes and slots. Inside a string the cursor moves without skipping space.

use std::sync::Arc;

use super::ast::{Expr, ExprKind, Slot, StringForm, TemplatePart};
use super::parser::{Failed, Parse, Parser};
use super::{block, hints, scan};
use crate::diagnostic::Fix;
use crate::source::Span;

/// The value of a string, as it is put together.
pub(super) struct Content {
    pub interpolated: bool,
    pub text: String,
    parts: Vec<TemplatePart>,
}

impl Content {
    fn end_text(&mut self) {
        if !self.text.is_empty() {
            self.parts.push(TemplatePart::Text(std::mem::take(&mut self.text).into()));
        }
    }

    fn into_kind(mut self, form: StringForm) -> ExprKind {
        if !self.interpolated {
            return ExprKind::String { value: self.text.into(), form };
        }
        self.end_text();
        ExprKind::Template { parts: self.parts, form }
    }
}

impl Parser<'_> {
    pub fn at_string(&self) -> bool {
        matches!(self.rest().as_bytes(), [b'\'' | b'"', ..] | [b'$', b'\'' | b'"', ..])
    }

    /// Moves past the string even if it fails.
    pub fn string(&mut self) -> Parse<Expr> {
        let start = self.cursor.at;
        let mut content =
            Content { interpolated: self.at("$"), text: String::new(), parts: Vec::new() };
        self.cursor.at += usize::from(content.interpolated);
        let form = if self.at("\"") {
            self.double_quoted()
        } else if !self.at("'''") {
            self.quoted(&mut content)
        } else if let Some(opening) = block::opening(self.rest()).filter(|_| !self.in_slot) {
            self.block(opening, &mut content)
        } else {
            self.raw(&mut content)
        };
        self.advance(0);
        self.node(start, content.into_kind(form?))
    }

    fn double_quoted(&mut self) -> Parse<StringForm> {
        let rest = self.rest();
        let closed = scan::quoted_length(rest);
        let length = closed.unwrap_or_else(|| scan::line(rest).len());
        let hint = hints::for_double_quotes(&rest[..length], &rest[length..]);
        self.error(
            "gabion.syntax.double-quote",
            self.span_ahead(length),
            "double quotes do not make a string",
            hint,
        );
        if closed.is_some() {
            self.offer(self.span_ahead(length), Fix::Quote);
        }
        self.cursor.at += length;
        closed.map(|_| StringForm::Quoted).ok_or(Failed)
    }

    fn quoted(&mut self, content: &mut Content) -> Parse<StringForm> {
        let opening = self.span_ahead(1);
        self.cursor.at += 1;
        loop {
            match self.rest().as_bytes() {
                [b'\'', ..] => {
                    self.cursor.at += 1;
                    return Ok(StringForm::Quoted);
                }
                [] | [b'\n' | b'\r', ..] => {
                    let hint =
                        "add the closing quote; a quote inside is written \\' and a line break \\n";
                    return Err(self.unclosed_string(opening, hint));
                }
                [b'\\', b'{', b'{', ..] | [b'\\', b'}', b'}', ..] if content.interpolated => {
                    self.piece(content)
                }
                [b'\\', ..] => self.escape(content),
                _ => self.piece(content),
            }
        }
    }

    fn escape(&mut self, content: &mut Content) {
        content.text.push(match self.rest().as_bytes().get(1) {
            Some(b'\\') => '\\',
            Some(b'\'') => '\'',
            Some(b'n') => '\n',
            Some(b't') => '\t',
            Some(b'r') => '\r',
            Some(b'0') => '\0',
            _ => {
                let hint = r"the escapes are \\ \' \n \t \r and \0; between ''' and ''' a backslash is plain text";
                self.error("gabion.syntax.escape", self.span_ahead(1), "this backslash starts no escape", hint);
                self.cursor.at += 1;
                return;
            }
        });
        self.cursor.at += 2;
    }

    fn raw(&mut self, content: &mut Content) -> Parse<StringForm> {
        let (opening, after_opening) = (self.span_ahead(3), &self.rest()[3..]);
        self.cursor.at += 3;
        // Where lines end in CR alone, a block would pass for one line that starts with its mode.
        let after_mode = after_opening.strip_prefix(['|', '>', '\\']).unwrap_or_default();
        if !self.in_slot && after_mode.trim_start_matches(['-', ' ', '\t']).starts_with('\r') {
            self.unclosed_string(opening, "save the file with LF or CR LF line ends");
        }
        while !self.at("'''") || self.at("''''") {
            if self.rest().is_empty() || self.at("\n") {
                if !self.in_slot {
                    self.skip_malformed_block(after_opening);
                }
                let hint = "text of several lines starts with '''| or '''> or '''\\, an optional `-`, and then a line break";
                return Err(self.unclosed_string(opening, hint));
            }
            self.piece(content);
        }
        self.cursor.at += 3;
        Ok(StringForm::Raw)
    }

    fn unclosed_string(&mut self, opening: Span, hint: &str) -> Failed {
        self.error(
            "gabion.syntax.unclosed-string",
            opening,
            "this string is not closed on its line",
            hint,
        )
    }

    /// Reads one slot, one pair that starts with a backslash, or one character.
    pub fn piece(&mut self, content: &mut Content) {
        let rest = self.rest();
        let (skipped, kept) = match rest.as_bytes() {
            [b'{', b'{', ..] if content.interpolated => return self.slot(content),
            [b'\\', b'{', b'{', ..] if content.interpolated => (1, 2),
            [b'\\', b'}', b'}', ..] if content.interpolated => {
                let hint = "outside a slot `}}` is plain text; remove the backslash";
                self.error(
                    "gabion.syntax.escape",
                    self.span_ahead(3),
                    "`\\}}` is not an escape",
                    hint,
                );
                (1, 2)
            }
            [b'\\', b'\\', ..] => (0, 2),
            _ => (0, rest.chars().next().map_or(0, char::len_utf8)),
        };
        content.text.push_str(&rest[skipped..skipped + kept]);
        self.cursor.at += skipped + kept;
    }

    fn slot(&mut self, content: &mut Content) {
        let (outer_slot, outer_brackets) = (self.in_slot, self.brackets.len());
        self.in_slot = true;
        let slot = self.nested(Self::slot_inside);
        self.in_slot = outer_slot;
        match slot {
            Ok(slot) => {
                content.end_text();
                content.parts.push(TemplatePart::Slot(slot));
            }
            Err(Failed) => self.brackets.truncate(outer_brackets),
        }
    }

    fn slot_inside(&mut self) -> Parse<Slot> {
        let start = self.cursor.at;
        self.advance(2);
        if self.at("}}") {
            let span = Span::from(start..self.cursor.at + 2);
            return Err(self.error(
                "gabion.syntax.slot",
                span,
                "this slot is empty",
                "for plain braces write `\\{{`",
            ));
        }
        let value = self.value()?;
        let format = if self.eat(":") { Some(self.format()?) } else { None };
        if !self.at("}}") {
            return Err(self.unexpected("`}}` to close the slot"));
        }
        self.cursor.at += 2;
        Ok(Slot { span: Span::from(start..self.cursor.at), value, format })
    }

    fn format(&mut self) -> Parse<Arc<str>> {
        if !self.at("%") {
            return Err(self.unexpected("a format such as `%d` after the `:`"));
        }
        let start = self.cursor.at;
        while let Some(next) =
            self.rest().chars().next().filter(|&next| next != '\n' && !self.at("}}"))
        {
            self.cursor.at += next.len_utf8();
        }
        Ok(self.text[start..self.cursor.at].trim_end_matches(scan::BLANKS).into())
    }
}
