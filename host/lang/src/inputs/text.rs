//! An input given as text, in a variable or on the command line.

use gabion_select::{ErrorKind, Syntax};

use super::{ROUNDED, Reading};
use crate::eval::constant_with_words;
use crate::misreadings::Misreading;
use crate::references::walk;
use crate::source::SourceFile;
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::parse_expression;
use crate::types::{Declaration, Type};
use crate::value::Value;
use crate::value::json::{self, JsonError};

const CODE: &str = "gabion.inputs.ambiguous";

/// Text that is nothing else is a string, which the type may then refuse.
pub(super) fn from_text(ty: &Type, text: &str) -> Reading {
    if ty.is_optional() && text == "null" {
        return Ok(Value::NULL);
    }
    if matches!(ty.required(), Type::String) {
        // No quotes show the end of the text, so what a file with CR LF leaves there goes unseen.
        if text.ends_with('\r') && !text.contains('\n') {
            let hint = "save the file that sets it with LF line ends, or pass it in an inputs file";
            return Err(Misreading::new(
                "gabion.inputs.pasted",
                "the text ends in a carriage return",
                hint,
            ));
        }
        return Ok(text.into());
    }
    let file = SourceFile::new("input", text);
    if let Ok(expr) = parse_expression(&file)
        && let Ok(value) = constant_with_words(&file, &expr)
    {
        return misreading(&file, &expr).map_or(Ok(value), Err);
    }
    match (json::parse(text), gabion_select::parse(text, Syntax::Json)) {
        (Ok(_), Err(error)) if error.kind() == ErrorKind::DuplicateKey => {
            let hint = "remove or rename one of them";
            Err(Misreading::new(CODE, "an object has the same key twice", hint))
        }
        (Ok(value), _) => Ok(value),
        (Err(JsonError::Inexact { .. }), _) => Err(Misreading::of_digits(ROUNDED)),
        // No field's own mark can reach a secret in text that was not understood.
        (Err(_), _) => Ok(Value::from(text).sensitive_if(has_secret_field(ty))),
    }
}

fn misreading(file: &SourceFile, whole: &Expr) -> Option<Misreading> {
    const QUOTE: &str = "text that is more than a name needs single quotes, inside the shell's own";
    let mut found = (file.text()[whole.span().range().end..].starts_with('#'))
        .then(|| Misreading::new(CODE, "`#` starts a comment", QUOTE));
    walk(whole, &mut |expr, bindings| match expr.kind() {
        _ if found.is_some() => {}
        ExprKind::Binary { first, .. }
            if first.as_word().is_some_and(|it| !bindings.contains(it)) =>
        {
            let is_one_word = !file.slice(expr.span()).contains(' ');
            found = is_one_word
                .then(|| Misreading::new(CODE, "the sign in a word is an operator", QUOTE));
        }
        // Nothing can be interpolated here, so braces in a string are meant as they are.
        ExprKind::String { .. } => {}
        _ => found = Misreading::of(file, expr),
    });
    found
}

pub(super) fn holds_secret(declaration: &Declaration) -> bool {
    declaration.sensitive || has_secret_field(&declaration.ty)
}

fn has_secret_field(ty: &Type) -> bool {
    ty.outer_fields().into_iter().any(holds_secret)
}
