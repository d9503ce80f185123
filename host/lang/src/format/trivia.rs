//! What the tree leaves out and the layout depends on: comments, line breaks and parentheses.

use crate::source::Span;
use crate::syntax::ast::{BinaryOperator, Expr, ExprKind, StringForm};
use crate::syntax::{BLANKS, after_space};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Copy, Default)]
pub(super) struct Trivia<'a> {
    pub text: &'a str,
    pub comments: &'a [Span],
}

impl<'a> Trivia<'a> {
    /// Whether nothing but its length keeps `expr` from standing on one line.
    pub fn is_flat(self, expr: &Expr) -> bool {
        !self.has_comment(self.extent(expr)) && self.has_flat_shape(expr)
    }

    fn has_flat_shape(self, expr: &Expr) -> bool {
        let opens_line =
            || self.text[expr.span().range()][1..].trim_start_matches(BLANKS).starts_with('\n');
        let mut flat = match expr.kind() {
            ExprKind::String { form, .. } | ExprKind::Template { form, .. } => {
                return !matches!(form, StringForm::Block { .. });
            }
            ExprKind::List(items) => items.is_empty() || !opens_line(),
            ExprKind::Object(pairs) => {
                pairs.is_empty() || !opens_line() && pairs.iter().all(|pair| pair.key().is_some())
            }
            _ => true,
        };
        expr.kind().for_each_child(|child| flat = flat && self.has_flat_shape(child));
        flat
    }

    pub fn has_comment(self, span: Span) -> bool {
        self.comment_from(span.start).is_some_and(|comment| comment.start < span.end)
    }

    fn comment_from(self, at: u32) -> Option<&'a Span> {
        self.comments.get(self.comments.partition_point(|comment| comment.start < at))
    }

    /// The span of `expr`. That of a `&&` or `||` chain takes in the parentheses around it, so that
    /// comments on its first and last operands stay between them.
    pub fn extent(self, expr: &Expr) -> Span {
        let span = expr.span();
        if !is_logical(expr) {
            return span;
        }
        let (before, after) =
            (self.before_space(span.start), after_space(&self.text[span.range().end..]));
        let is_grouping = |outside: &str| !outside.ends_with(|c: char| c.is_ascii_alphanumeric());
        match before.strip_suffix('(') {
            Some(outside) if is_grouping(outside) && after.starts_with(')') => {
                Span::from(outside.len()..self.text.len() - after.len() + 1)
            }
            _ => span,
        }
    }

    /// The text up to the end of the last token before `at`.
    fn before_space(self, at: u32) -> &'a str {
        let mut text = self.text[..at as usize].trim_end_matches(SPACE);
        let earlier = &self.comments[..self.comments.partition_point(|it| it.start < at)];
        for comment in earlier.iter().rev() {
            if (comment.end as usize) < text.len() {
                break;
            }
            text = self.text[..comment.start as usize].trim_end_matches(SPACE);
        }
        text
    }

    /// Whether a blank line comes before `at` and the parentheses that may open there.
    pub fn follows_blank_line(self, at: u32) -> bool {
        let before = &self.text[..at as usize];
        let gap = &before[before.trim_end_matches(|c| SPACE.contains(&c) || c == '(').len()..];
        has_blank_line(gap)
    }

    /// Whether a blank line lies anywhere in a stretch of space and comments.
    pub fn has_blank_line(self, span: Span) -> bool {
        has_blank_line(&self.text[span.range()])
    }

    pub fn starts_line(self, at: u32) -> bool {
        let before = self.text[..at as usize].trim_end_matches(BLANKS);
        before.is_empty() || before.ends_with('\n')
    }
}

fn has_blank_line(text: &str) -> bool {
    text.match_indices('\n')
        .any(|(at, _)| text[at + 1..].trim_start_matches(BLANKS).starts_with('\n'))
}

pub(super) fn is_logical(expr: &Expr) -> bool {
    matches!(operator(expr), Some(BinaryOperator::And | BinaryOperator::Or))
}

/// The first operator of a chain.
pub(super) fn operator(expr: &Expr) -> Option<BinaryOperator> {
    match expr.kind() {
        ExprKind::Binary { rest, .. } => Some(rest.first()?.operator),
        _ => None,
    }
}
