//! Pairs and objects.

use super::ast::{Expr, ExprKind, Ident, Key, KeyForm, Pair, PairHead, Selector};
use super::parser::{Failed, Parse, Parser};
use super::{hints, scan};
use crate::source::{RETYPE, is_invisible};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    File,
    Object,
}

impl Parser<'_> {
    /// Reads pairs up to the end of the file or the object, leaving out those that fail.
    pub fn pairs(&mut self, within: Within) -> Vec<Pair> {
        let mut pairs = Vec::new();
        while !(self.rest().is_empty() || self.at("\n") || within == Within::Object && self.at("}"))
        {
            let (start, indent, outer) = (self.cursor.at, self.cursor.indent, self.brackets.len());
            match self.pair() {
                Ok(pair) => pairs.push(pair),
                Err(Failed) => self.skip_pair(within, start, indent, outer),
            }
        }
        pairs
    }

    pub fn object(&mut self) -> Parse<Expr> {
        let (start, indent) = (self.cursor.at, self.cursor.indent);
        self.open('}');
        if scan::starts_comprehension(self.rest()) {
            return self.comprehension(start, true);
        }
        let pairs = self.pairs(Within::Object);
        if self.at("}") && self.cursor.first_on_line && self.cursor.indent < indent {
            self.likely_unclosed.get_or_insert(start);
        }
        self.close("`}`")?;
        self.node(start, ExprKind::Object(pairs))
    }

    fn pair(&mut self) -> Parse<Pair> {
        let start = self.cursor.at;
        let head = self.pair_head()?;
        let value = if matches!(head, PairHead::Key(_)) {
            self.value()?
        } else {
            self.nested(Self::object)?
        };
        let span = self.span_from(start);
        self.eat(",");
        Ok(Pair { span, head, value })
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
            self.advance(1);
            return Ok(());
        }
        // The fault is the stray word, and not whatever the next line starts with.
        let follows_quote = self.text[..key.span.range().start].ends_with('\'');
        let hint = hints::for_stray_word(&key.name, self.rest())
            .or(follows_quote.then_some("a quote inside a string is written \\'"))
            .or(self.rest().starts_with(is_invisible).then_some(RETYPE))
            .unwrap_or("a pair is written `key: value`, and text needs single quotes");
        let found = hints::describe(self.source, &self.text[key.span.range()]).0;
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
