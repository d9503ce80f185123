//! Source that is legal, but seldom means what its author thought.

use std::mem;
use std::sync::Arc;

use super::ast::{BinaryOperator, Expr, ExprKind, Operation, Pair, StringForm, TemplatePart};
use super::{hints, parse};
use crate::diagnostic::Diagnostic;
use crate::references::{ROOTS, walk};
use crate::source::{SourceFile, Span};

/// The warnings of one file, in source order.
pub fn warnings(source: &Arc<SourceFile>) -> Vec<Diagnostic> {
    warnings_in(source, &parse(source).file.pairs)
}

/// As [`warnings`], for a file that has been parsed already.
pub(crate) fn warnings_in(source: &Arc<SourceFile>, pairs: &[Pair]) -> Vec<Diagnostic> {
    let locate = |(span, doubt): (Span, Doubt)| doubt.warning(false).at(source, span);
    doubts(source, pairs).into_iter().map(locate).collect()
}

/// As [`warnings`], for a file that may hold secrets: they name places, and quote nothing.
pub fn discreet_warnings(source: &Arc<SourceFile>) -> Vec<Diagnostic> {
    let place = |(span, doubt): (Span, Doubt)| {
        let (mut warning, (line, column)) = (doubt.warning(true), source.line_column(span.start));
        warning.message += &format!(" ({}:{line}:{column})", source.name());
        warning
    };
    doubts(source, &parse(source).file.pairs).into_iter().map(place).collect()
}

fn doubts(source: &SourceFile, pairs: &[Pair]) -> Vec<(Span, Doubt)> {
    let mut found = Vec::new();
    for pair in pairs {
        walk(&pair.value, &mut |expr, _| {
            found.extend(Doubt::of(source, expr).map(|doubt| (expr.span(), doubt)));
        });
    }
    found.sort_by_key(|(span, _)| *span);
    found
}

/// A likely gap between what was meant and what is read.
pub(crate) struct Doubt {
    code: &'static str,
    message: &'static str,
    hint: &'static str,
    /// How the value is read, and a better hint. Both give the value away.
    particulars: Option<(String, String)>,
}

impl Doubt {
    pub fn new(code: &'static str, message: &'static str, hint: &'static str) -> Doubt {
        Doubt { code, message, hint, particulars: None }
    }

    /// About `expr` itself, and not what is inside it.
    pub fn of(source: &SourceFile, expr: &Expr) -> Option<Doubt> {
        let text = source.slice(expr.span());
        match expr.kind() {
            ExprKind::Integer(decimal) => looks_octal(text, *decimal).or_else(|| {
                looks_like_thousands(&source.text()[..expr.span().range().start], text)
            }),
            ExprKind::Binary { first, rest } => looks_like_one_value(first, rest),
            // The triple forms hold scripts and templates, whose braces are their own.
            ExprKind::String { value, form: StringForm::Quoted } => {
                looks_interpolated(value, "${").or_else(|| looks_interpolated(value, "{{"))
            }
            ExprKind::Template { parts, form: StringForm::Quoted } => {
                parts.iter().find_map(|part| match part {
                    TemplatePart::Text(text) => looks_interpolated(text, "${"),
                    TemplatePart::Slot(_) => None,
                })
            }
            _ => None,
        }
    }

    pub fn warning(self, is_secret: bool) -> Diagnostic {
        match self.particulars.filter(|_| !is_secret) {
            Some((reading, hint)) => {
                Diagnostic::warning(self.code, format!("{}: {reading}", self.message))
                    .with_hint(hint)
            }
            None => Diagnostic::warning(self.code, self.message).with_hint(self.hint),
        }
    }
}

fn looks_octal(digits: &str, decimal: i64) -> Option<Doubt> {
    let hint = hints::for_leading_zero(digits)?;
    let message = "a leading zero does not make a number octal";
    let doubt = Doubt::new("gabion.syntax.leading-zero", message, "write the number in decimal");
    Some(Doubt { particulars: Some((format!("this is {decimal}"), hint)), ..doubt })
}

/// The end of `10,000`. `before` is the text that leads up to the digits.
fn looks_like_thousands(before: &str, digits: &str) -> Option<Doubt> {
    let follows_number = || {
        let number = before.trim_end().strip_suffix(',');
        number.is_some_and(|it| it.ends_with(|last: char| last.is_ascii_digit()))
    };
    (digits == "000" && follows_number()).then(|| {
        let hint = "write a number with no separator, like `10000`";
        Doubt::new("gabion.syntax.thousands", "a comma between digits makes two numbers", hint)
    })
}

/// How many of a chain's first operations may be one date, range or fraction: numbers with the same
/// sign and no space between them.
pub(crate) fn unspaced_run<'a>(
    first: &'a Expr,
    rest: impl IntoIterator<Item = &'a Operation>,
) -> usize {
    let mut rest = rest.into_iter().peekable();
    let Some(&Operation { operator: sign, operand: second, .. }) = rest.peek() else { return 0 };
    let is_part = |expr: &Expr| match expr.kind() {
        ExprKind::Integer(_) => matches!(sign, BinaryOperator::Subtract | BinaryOperator::Divide),
        ExprKind::Float(_) => *sign == BinaryOperator::Subtract,
        _ => false,
    };
    let mut left = first;
    let run = rest.take_while(|Operation { operator, operand, .. }| {
        let left = mem::replace(&mut left, operand);
        let is_unspaced = left.span().end + 1 == operand.span().start;
        operator == sign && is_unspaced && is_part(left) && is_part(operand)
    });
    match (run.count(), sign, first.kind(), second.kind()) {
        (1, BinaryOperator::Divide, ExprKind::Integer(whole), ExprKind::Integer(part))
            if whole.checked_rem(*part) == Some(0) =>
        {
            0
        }
        (length, ..) => length,
    }
}

fn looks_like_one_value(first: &Expr, rest: &[Operation]) -> Option<Doubt> {
    let (message, hint) = match rest.first().filter(|_| unspaced_run(first, rest) > 0)?.operator {
        BinaryOperator::Subtract => (
            "`-` between numbers subtracts them",
            "a date or a range needs quotes; to subtract, put spaces around `-`",
        ),
        _ => (
            "`/` divides integers, and drops the remainder",
            "a fraction is written like `0.5`, and text needs quotes; to divide, put spaces around `/`",
        ),
    };
    Some(Doubt::new("gabion.syntax.unspaced-arithmetic", message, hint))
}

fn looks_interpolated(text: &str, opener: &str) -> Option<Doubt> {
    let is_reference = |inside: &str| {
        (inside.trim_start().split_once('.'))
            .is_some_and(|(root, _)| ROOTS.contains(&root) || matches!(root, "@each" | "var"))
    };
    let hint = "to put a value into a string, write $'text {{ input.name }}'; to keep the braces, write the string between ''' and '''";
    (text.split(opener).skip(1).any(is_reference)).then(|| {
        Doubt::new("gabion.syntax.plain-braces", "the braces in this string are plain text", hint)
    })
}
