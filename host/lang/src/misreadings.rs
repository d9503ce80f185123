//! Text that parses, but would give another value than it seems to. The formatter takes it; nothing else does.

use std::mem;
use std::sync::Arc;

use gabion_select::digits;

use crate::diagnostic::{Diagnostic, Fix};
use crate::references::ROOTS;
use crate::source::SourceFile;
use crate::syntax::ast::{
    BinaryOperator, Expr, ExprKind, Operation, Pair, StringForm, TemplatePart,
};

/// The errors of this kind in one file, in source order.
pub fn misreadings(source: &Arc<SourceFile>, pairs: &[Pair]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut waiting: Vec<_> = pairs.iter().map(|pair| &pair.value).collect();
    while let Some(expr) = waiting.pop() {
        let error = Misreading::of(source, expr).map(|it| it.error(source.is_private()));
        found.extend(error.map(|error| error.at(source, expr.span())));
        match expr.kind() {
            // The braces of a template are its own, whatever names they hold.
            ExprKind::Call(call)
                if call.is_core()
                    && &*call.function.name == "template"
                    && call.arguments.first().is_some_and(|text| text.as_string().is_some()) =>
            {
                waiting.extend(&call.arguments[1..]);
            }
            kind => kind.for_each_child(|child| waiting.push(child)),
        }
    }
    found.sort_by_key(|error| error.span);
    found
}

/// A gap between what was written and what would be read.
pub(crate) struct Misreading {
    code: &'static str,
    message: &'static str,
    hint: &'static str,
    /// A better hint, which gives the value away.
    particular_hint: Option<String>,
    fix: Option<Fix>,
}

impl Misreading {
    pub fn new(code: &'static str, message: &'static str, hint: &'static str) -> Misreading {
        Misreading { code, message, hint, particular_hint: None, fix: None }
    }

    pub fn of_digits(code: &'static str) -> Misreading {
        let hint = "to keep every digit, make it a string; or round it to 15 digits";
        Misreading::new(code, "a number has more digits than 64 bits hold", hint)
    }

    /// About `expr` itself, and not what is inside it.
    pub fn of(source: &SourceFile, expr: &Expr) -> Option<Misreading> {
        let text = source.slice(expr.span());
        match expr.kind() {
            ExprKind::Float(float) if !digits::are_kept(text, *float) => {
                Some(Misreading::of_digits("gabion.syntax.number-range"))
            }
            ExprKind::Float(float) => has_leading_zero(text, *float as i64),
            ExprKind::Integer(integer) => has_leading_zero(text, *integer),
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

    pub fn error(self, is_secret: bool) -> Diagnostic {
        let hint = self.particular_hint.filter(|_| !is_secret);
        Diagnostic::error(self.code, self.message)
            .with_hint(hint.unwrap_or(self.hint.to_owned()))
            .with_fixes(self.fix)
    }
}

/// A mode such as `0644`, a postal code, or the end of `[10,000]`. Below 8, no base reads it otherwise.
fn has_leading_zero(number: &str, value: i64) -> Option<Misreading> {
    let has_zero = number.trim_start_matches('-').starts_with('0');
    (has_zero && value.unsigned_abs() >= 8 || number == "000").then(|| Misreading {
        code: "gabion.syntax.leading-zero",
        message: "a number cannot start with a zero",
        hint: "a number is decimal and has no separator, like `10000`; text needs quotes",
        particular_hint: for_leading_zero(number),
        fix: None,
    })
}

/// For digits such as `0644`, which are another number in octal.
pub(crate) fn for_leading_zero(digits: &str) -> Option<String> {
    let decimal: u64 = digits.strip_prefix('0')?.parse().ok()?;
    let octal = u64::from_str_radix(digits, 8).ok().filter(|&octal| octal != decimal)?;
    Some(format!("write `{octal}` for the octal number, or `{decimal}` for the decimal one"))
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
        let is_negative = matches!(operand.kind(), ExprKind::Integer(..0));
        operator == sign && is_unspaced && !is_negative && is_part(left) && is_part(operand)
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

fn looks_like_one_value(first: &Expr, rest: &[Operation]) -> Option<Misreading> {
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
    Some(Misreading::new("gabion.syntax.unspaced-arithmetic", message, hint))
}

fn looks_interpolated(text: &str, opener: &str) -> Option<Misreading> {
    let is_reference = |inside: &str| {
        (inside.trim_start().split_once('.'))
            .is_some_and(|(root, _)| ROOTS.contains(&root) || matches!(root, "@each" | "var"))
    };
    let hint = "to put a value into a string, write $'text {{ input.name }}'; to keep the braces, write the string between ''' and '''";
    let (code, message) =
        ("gabion.syntax.plain-braces", "the braces in this string are plain text");
    let fix = Some(if opener == "{{" { Fix::Prefix("$") } else { Fix::Quote });
    (text.split(opener).skip(1).any(is_reference))
        .then(|| Misreading { fix, ..Misreading::new(code, message, hint) })
}
