//! Source that is legal, but seldom means what its author thought.

use std::sync::Arc;

use super::ast::{Expr, ExprKind, Pair, StringForm, TemplatePart};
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
            ExprKind::Integer(decimal) => looks_octal(text, *decimal),
            ExprKind::Binary { .. } => looks_like_one_value(text),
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

/// A date, a range or a fraction: integers with an operator and no space between them.
fn looks_like_one_value(text: &str) -> Option<Doubt> {
    const CODE: &str = "gabion.syntax.unspaced-arithmetic";
    let split = |sign| text.split(sign).map(|it| it.parse().ok()).collect::<Option<Vec<u64>>>();
    if split('-').is_some() {
        let hint = "a date or a range needs quotes; to subtract, put spaces around `-`";
        return Some(Doubt::new(CODE, "`-` between numbers subtracts them", hint));
    }
    let is_exact = matches!(split('/')?[..], [whole, part] if whole.checked_rem(part) == Some(0));
    let hint =
        "a fraction is written like `0.5`, and text needs quotes; to divide, put spaces around `/`";
    (!is_exact).then(|| Doubt::new(CODE, "`/` divides integers, and drops the remainder", hint))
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
