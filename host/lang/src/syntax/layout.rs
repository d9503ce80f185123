//! Finding a missing or a stray `}` by the indentation, so that what follows it keeps its place in the tree.

use std::sync::Arc;

use super::ast::Pair;
use super::parser::Parser;
use super::scan;
use crate::source::{SourceFile, Span};

/// The `{` of an object.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub at: usize,
    /// Of its line.
    pub indent: usize,
    pub ends_line: bool,
}

/// The tree and the doubts of a text whose braces do not match. Its errors are known already.
pub(super) fn reread(source: &Arc<SourceFile>) -> (Vec<Pair>, Vec<Span>) {
    let mut parser = Parser::new(source);
    parser.repairs = Some(Vec::new());
    let pairs = parser.pairs(None);
    let mut repairs = parser.repairs.unwrap_or_default();
    repairs.dedup();
    let is_at_repair = |span: Span| repairs.first() == Some(&span.range().start);
    let is_misled = parser.diagnostics.iter().filter_map(|error| error.span).any(is_at_repair);
    // The indentation is believed only if it shows one slip, and nothing else is amiss.
    if repairs.len() != 1 || parser.is_unbalanced || parser.halted || is_misled {
        parser.doubts = vec![Span::from(0..parser.text.len())];
    }
    (pairs, parser.doubts)
}

impl Parser<'_> {
    /// Whether the next token starts a line that is indented like a part of the object, or like its `}`.
    fn is_inside(&self, opening: Opening) -> bool {
        self.cursor.first_on_line
            && !self.rest().is_empty()
            && self.cursor.indent + usize::from(self.at("}")) > opening.indent
    }

    /// Whether the object has ended without its `}`.
    pub fn lacks_brace(&self, opening: Opening) -> bool {
        self.repairs.is_some()
            && (self.rest().is_empty() || self.cursor.first_on_line && !self.is_inside(opening))
    }

    pub fn supply_brace(&mut self, opening: Opening) {
        self.brackets.pop();
        self.repairs.get_or_insert_default().push(self.cursor.at);
        // Within a line, nothing shows where it belongs. With nothing after it, the `{` may be the slip.
        if !opening.ends_line || self.cursor.token_end == opening.at + 1 {
            self.doubts.push(self.span_from(opening.at));
        }
    }

    /// A `}` that starts a line may not be the object's own, though it is indented like it.
    pub fn doubt_brace(&mut self, opening: Opening) {
        let is_judged = self.repairs.is_some() && self.cursor.first_on_line;
        let Some(after) = self.rest().strip_prefix('}').filter(|_| is_judged) else { return };
        self.is_unbalanced |= scan::starts_pair(after.trim_start_matches(scan::BLANKS));
        self.doubts.extend((!opening.ends_line).then_some(self.span_from(opening.at)));
    }

    /// Skips the next `}` if the object goes on after it. `suspect` is the start of the pair that
    /// may have lost the `{`.
    pub fn skip_stray_brace(&mut self, opening: Opening, suspect: usize) -> bool {
        if self.repairs.is_none() || !opening.ends_line {
            return false;
        }
        let before = self.cursor;
        self.advance(1);
        if !self.is_inside(opening) {
            self.cursor = before;
            return false;
        }
        self.repairs.get_or_insert_default().push(before.at);
        self.doubts.push(self.span_from(suspect));
        true
    }
}
