//! Reporting an error, and finding the place to go on from.

use super::parser::{Failed, Parser};
use super::{hints, scan};
use crate::diagnostic::{Diagnostic, Fix};
use crate::source::Span;

/// A file with more errors than this is hardly `.ub` at all.
const MAX_ERRORS: usize = 100;

impl Parser<'_> {
    pub fn error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        hint: &str,
    ) -> Failed {
        self.report(Diagnostic::error(code, message).with_hint(hint), span)
    }

    /// Gives `fix` to the error at `span`, unless that has gone unreported.
    pub fn offer(&mut self, span: Span, fix: Fix) {
        if let Some(last) = self.diagnostics.last_mut().filter(|it| it.span == Some(span)) {
            last.fixes.push(fix);
        }
    }

    fn report(&mut self, diagnostic: Diagnostic, span: Span) -> Failed {
        let start = span.range().start;
        self.is_damaged = true;
        if self.halted || start < self.cursor.quiet_until {
            return Failed;
        }
        if self.diagnostics.len() == MAX_ERRORS {
            let message = format!("stopped reading after {MAX_ERRORS} errors");
            return self.halt(
                Diagnostic::error("gabion.syntax.too-many-errors", message).at(&self.source, span),
            );
        }
        self.cursor.quiet_until = start + scan::line(&self.text[start..]).len() + 1;
        self.diagnostics.push(diagnostic.at(&self.source, span));
        Failed
    }

    pub fn halt(&mut self, diagnostic: Diagnostic) -> Failed {
        if !self.halted {
            self.halted = true;
            self.diagnostics.push(diagnostic);
        }
        Failed
    }

    /// Reports that the next token is not what the grammar wants.
    pub fn unexpected(&mut self, expected: &str) -> Failed {
        let rest = self.rest();
        if rest.is_empty() {
            return self.unexpected_end(expected);
        }
        let (found, length) = hints::describe(&self.source, rest);
        let mut diagnostic = Diagnostic::error(
            "gabion.syntax.unexpected",
            format!("expected {expected}, found {found}"),
        );
        diagnostic.hint =
            hints::for_unexpected(&self.text[..self.cursor.at], rest).map(str::to_owned);
        if let Some(bracket) = self
            .brackets
            .last()
            .filter(|bracket| bracket.closer != '}' && self.cursor.first_on_line)
        {
            diagnostic = diagnostic.with_related(
                &self.source,
                Span::from(bracket.at..bracket.at + 1),
                "this bracket is still open",
            );
        }
        self.report(diagnostic, self.span_ahead(length))
    }

    fn unexpected_end(&mut self, expected: &str) -> Failed {
        // Skipped text may have held whatever seems to be missing.
        if self.cursor.derailed || self.repairs.is_some() {
            return Failed;
        }
        let Some(&bracket) = self.brackets.last() else {
            let message = format!("expected {expected}, found the end of the text");
            return self.report(
                Diagnostic::error("gabion.syntax.unexpected", message),
                self.span_from(self.cursor.token_end),
            );
        };
        let at = self
            .likely_unclosed
            .filter(|&at| bracket.closer == '}' && at > bracket.at)
            .unwrap_or(bracket.at);
        let message = format!("this `{}` is never closed", &self.text[at..=at]);
        let diagnostic = Diagnostic::error("gabion.syntax.unclosed", message)
            .at(&self.source, Span::from(at..at + 1))
            .with_hint(format!("add the matching `{}`", bracket.closer));
        self.halt(diagnostic)
    }

    /// Skips the rest of a pair that failed. It began on a line indented by `indent`, inside
    /// `outer` brackets.
    pub fn skip_pair(&mut self, in_object: bool, start: usize, indent: usize, outer: usize) {
        self.cursor.derailed = true;
        let mut closers: Vec<char> =
            self.brackets.drain(outer..).map(|bracket| bracket.closer).collect();
        let mut open_braces = closers.iter().filter(|&&closer| closer == '}').count();
        while let Some(next) = self.rest().chars().next() {
            // Indentation outranks brackets, since the error may be a missing one.
            let on_own_line = self.cursor.first_on_line && self.cursor.at > start;
            let next_pair = on_own_line
                && (closers.is_empty() || self.cursor.indent <= indent)
                && scan::starts_pair(self.rest());
            let own_end = open_braces == 0 || on_own_line && self.cursor.indent < indent;
            if next_pair || next == '\n' || next == '}' && in_object && own_end {
                return;
            }
            match next {
                '(' => closers.push(')'),
                '[' => closers.push(']'),
                '{' => {
                    closers.push('}');
                    open_braces += 1;
                }
                '}' if open_braces > 0 => {
                    while closers.pop().is_some_and(|closer| closer != '}') {}
                    open_braces -= 1;
                }
                '}' => self.is_unbalanced = true,
                ')' | ']' => _ = closers.pop_if(|closer| *closer == next),
                _ => {}
            }
            self.skip_token(next);
        }
    }

    fn skip_token(&mut self, first: char) {
        if self.at_string() {
            _ = self.string();
        } else {
            self.advance(scan::word(self.rest()).len().max(first.len_utf8()));
        }
    }
}
