//! Pairs and objects.

use std::mem;

use super::ast::{Expr, ExprKind, Ident, Key, KeyForm, Pair, PairHead, Selector};
use super::layout::Opening;
use super::parser::{Cursor, Failed, Parse, Parser};
use super::{hints, scan};
use crate::diagnostic::Fix;
use crate::source::{RETYPE, Span, is_invisible};

/// What the pairs of one object, so far, mean for the doubts about the next.
#[derive(Default)]
struct Run {
    /// Where the first value starts that nothing has plainly ended. An error may have cut it short.
    open_value: Option<usize>,
    /// Where the last value starts, if a comma follows it. With no key next, it may be a list's item.
    listed_value: Option<usize>,
    /// The start and the indentation of the last pair on a line of its own that is not indented under another.
    leader: Option<(usize, usize)>,
    /// The indentation of the last pair's line, if it is in doubt. Deeper lines are then a part of it.
    doubted: Option<usize>,
}

impl Parser<'_> {
    /// Reads pairs up to the end of the object, or with no `opening` of the file. A pair whose value fails
    /// is kept, with [`ExprKind::Error`].
    pub fn pairs(&mut self, opening: Option<Opening>) -> Vec<Pair> {
        let (mut pairs, mut run) = (Vec::new(), Run::default());
        let was_damaged = mem::take(&mut self.is_damaged);
        while self.has_pair(opening, &run) {
            let (start, outer) = (self.cursor, self.brackets.len());
            let head = self.pair_head();
            let is_head_damaged = mem::take(&mut self.is_damaged);
            let value_start = self.cursor.at;
            let value = match &head {
                Ok(PairHead::Key(_)) => self.value(),
                Ok(_) => self.nested(Self::object),
                Err(Failed) => Err(Failed),
            };
            if value.is_err() {
                self.skip_pair(opening.is_some(), start.at, start.indent, outer);
            }
            self.end_pair(
                &mut pairs,
                &mut run,
                (start, head, is_head_damaged),
                (value_start, value),
            );
        }
        self.is_damaged = was_damaged;
        pairs
    }

    fn has_pair(&mut self, opening: Option<Opening>, run: &Run) -> bool {
        if let Some(opening) = opening {
            while !self.lacks_brace(opening) && self.at("}") {
                let leader = run.leader.filter(|(_, indent)| *indent <= self.cursor.indent);
                if !self.skip_stray_brace(opening, leader.map_or(self.cursor.at, |(at, _)| at)) {
                    return false;
                }
            }
        }
        !(self.rest().is_empty() || self.at("\n") || opening.is_some_and(|it| self.lacks_brace(it)))
    }

    /// It is apart from [`Self::pairs`], whose frame is on the stack at every level of nesting.
    fn end_pair(
        &mut self,
        pairs: &mut Vec<Pair>,
        run: &mut Run,
        (start, head, is_head_damaged): (Cursor, Parse<PairHead>, bool),
        (value_start, value): (usize, Parse<Expr>),
    ) {
        let span = self.span_from(start.at);
        let is_damaged = mem::take(&mut self.is_damaged) || value.is_err();
        let is_under = |indent| start.first_on_line && start.indent > indent;
        if start.first_on_line && !scan::word(&self.text[start.at..]).is_empty() {
            run.open_value = None;
        }
        if start.first_on_line && !run.leader.is_some_and(|(_, indent)| is_under(indent)) {
            run.leader = Some((start.at, start.indent));
        }
        match &head {
            _ if run.doubted.is_some_and(is_under) => self.doubts.push(span),
            Ok(head) if !is_damaged => {
                let from = run.open_value.unwrap_or(start.at);
                self.doubts
                    .extend(is_head_damaged.then(|| Span::from(from..head.span().range().end)));
                run.doubted = None;
            }
            _ => {
                let own = if head.is_ok() && !is_head_damaged { value_start } else { start.at };
                let earlier = run.open_value.or(run.listed_value.filter(|_| head.is_err()));
                self.doubts.push(self.span_from(earlier.unwrap_or(own)));
                run.doubted = Some(start.indent);
            }
        }
        let has_comma = value.is_ok() && self.eat(",");
        run.listed_value = has_comma.then_some(value_start);
        let is_ended = has_comma || value.as_ref().is_ok_and(|it| it.as_object().is_some());
        run.open_value = run.open_value.or(Some(value_start)).filter(|_| !is_ended);
        let value =
            value.unwrap_or_else(|_| Expr::new(ExprKind::Error, self.span_from(value_start)));
        pairs.extend(head.ok().map(|head| Pair { span, head, value }));
    }

    pub fn object(&mut self) -> Parse<Expr> {
        let (start, indent) = (self.cursor.at, self.cursor.indent);
        self.open('}');
        if scan::starts_comprehension(self.rest()) {
            return self.comprehension(start, true);
        }
        let opening = Opening { at: start, indent, ends_line: self.cursor.first_on_line };
        let pairs = self.pairs(Some(opening));
        if self.at("}") && self.cursor.first_on_line && self.cursor.indent < indent {
            self.likely_unclosed.get_or_insert(start);
        }
        if self.lacks_brace(opening) {
            self.supply_brace(opening);
        } else {
            self.is_unbalanced |= self.rest().is_empty();
            self.doubt_brace(opening);
            self.close("`}`")?;
        }
        self.node(start, ExprKind::Object(pairs))
    }

    fn pair_head(&mut self) -> Parse<PairHead> {
        if scan::starts_selector(self.rest()) {
            return self.selector().map(PairHead::Selector);
        }
        let key = self.key()?;
        self.colon(&key)?;
        if key.form == KeyForm::Plain && scan::starts_selector(self.rest()) {
            return Ok(PairHead::Named {
                name: Ident { name: key.name, span: key.span },
                selector: self.selector()?,
            });
        }
        Ok(PairHead::Key(key))
    }

    fn colon(&mut self, key: &Key) -> Parse<()> {
        if self.eat(":") {
            return Ok(());
        }
        if self.at("=") && !self.at("==") && !self.at("=>") {
            self.unexpected("`:` after the key");
            self.offer(self.span_ahead(1), Fix::replace("=", ":"));
            self.advance(1);
            return Ok(());
        }
        // The fault is the stray word, and not whatever the next line starts with.
        let follows_quote = self.text[..key.span.range().start].ends_with('\'');
        let hint = hints::for_stray_word(&key.name, self.rest())
            .or(follows_quote.then_some("a quote inside a string is written \\'"))
            .or(self.rest().starts_with(is_invisible).then_some(RETYPE))
            .unwrap_or("a pair is written `key: value`, and text needs single quotes");
        let found = hints::describe(&self.source, &self.text[key.span.range()]).0;
        Err(self.error(
            "gabion.syntax.unexpected",
            key.span,
            format!("{found} is read as a key, but no `:` follows"),
            hint,
        ))
    }

    fn selector(&mut self) -> Parse<Selector> {
        let start = self.cursor.at;
        let parts = self.dotted_names()?;
        Ok(Selector { parts, span: self.span_from(start) })
    }

    fn dotted_names(&mut self) -> Parse<Vec<Ident>> {
        let follows_value =
            !self.cursor.first_on_line && !self.text[..self.cursor.token_end].ends_with(['{', ',']);
        let expected = if follows_value && self.cursor.token_end > 0 {
            "an operator or the next key"
        } else {
            "a key"
        };
        let mut parts = vec![self.ident(expected)?];
        while self.eat_joining(".") {
            parts.push(self.ident("a name")?);
        }
        Ok(parts)
    }

    fn key(&mut self) -> Parse<Key> {
        let start = self.cursor.at;
        if self.at_string() {
            return self.quoted_key();
        }
        if self.at("}") && self.cursor.derailed {
            // Its `{` may have been in text that was skipped.
            return Err(Failed);
        }
        let form = match self.dotted_names()?.as_slice() {
            [only] if only.is_meta() => KeyForm::Meta,
            [_] => KeyForm::Plain,
            _ => KeyForm::Dotted,
        };
        let span = self.span_from(start);
        Ok(Key { name: self.text[span.range()].into(), span, form })
    }

    fn quoted_key(&mut self) -> Parse<Key> {
        let (start, plain) = (self.cursor.at, !self.at("$") && !self.at("'''"));
        let string = self.string()?;
        let span = self.span_from(start);
        if !plain {
            let hint = "for computed keys write `{ for x in xs : key => value }`";
            self.error(
                "gabion.syntax.key",
                span,
                "a key is a name or a string in plain single quotes",
                hint,
            );
        }
        Ok(Key {
            name: string.as_string().cloned().unwrap_or_default(),
            span,
            form: KeyForm::Quoted,
        })
    }
}
