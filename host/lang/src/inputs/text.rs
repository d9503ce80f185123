//! An input given as text, in a variable or on the command line.

use gabion_select::{ErrorKind, Syntax};

use super::{Reading, advice};
use crate::eval::constant_with_words;
use crate::references::walk;
use crate::source::SourceFile;
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{Doubt, parse_expression};
use crate::types::{Declaration, Type};
use crate::value::{Value, json};

const CODE: &str = "gabion.inputs.ambiguous";

/// Text that is nothing else is a string, which the type may then refuse.
pub(super) fn from_text(ty: &Type, text: &str) -> Reading {
    if ty.is_optional() && text == "null" {
        return (Value::NULL, None);
    }
    if matches!(ty.required(), Type::String) {
        return (text.into(), None);
    }
    let file = SourceFile::new("input", text);
    if let Ok(expr) = parse_expression(&file)
        && let Ok(value) = constant_with_words(&file, &expr)
    {
        return (value, doubt_of_expression(&file, &expr));
    }
    match json::parse(text) {
        // The type's own refusal says all that there is to say.
        Ok(value) if matches!(ty.required(), Type::Integer) => (value, None),
        Ok(value) => (value, doubt_of_json(text)),
        // No field's own mark can reach a secret in text that was not understood.
        Err(_) => (Value::from(text).sensitive_if(has_secret_field(ty)), None),
    }
}

fn doubt_of_expression(file: &SourceFile, whole: &Expr) -> Option<Doubt> {
    const QUOTE: &str = "text that is more than a name needs single quotes, inside the shell's own";
    let mut doubt = (file.text()[whole.span().range().end..].starts_with('#'))
        .then(|| Doubt::new(CODE, "`#` starts a comment", QUOTE));
    walk(whole, &mut |expr, bindings| match expr.kind() {
        _ if doubt.is_some() => {}
        ExprKind::Binary { first, .. }
            if first.as_word().is_some_and(|it| !bindings.contains(it)) =>
        {
            let is_one_word = !file.slice(expr.span()).contains(' ');
            doubt =
                is_one_word.then(|| Doubt::new(CODE, "the sign in a word is an operator", QUOTE));
        }
        // Nothing can be interpolated here, so braces in a string are meant as they are.
        ExprKind::String { .. } => {}
        _ => doubt = Doubt::of(file, expr),
    });
    doubt
}

fn doubt_of_json(text: &str) -> Option<Doubt> {
    match gabion_select::parse(text, Syntax::Json) {
        Ok(parsed) => advice::for_lost_digits(&parsed),
        Err(error) => (error.kind() == ErrorKind::DuplicateKey).then(|| {
            Doubt::new(CODE, "an object has the same key twice", "remove or rename one of them")
        }),
    }
}

pub(super) fn holds_secret(declaration: &Declaration) -> bool {
    declaration.sensitive || has_secret_field(&declaration.ty)
}

fn has_secret_field(ty: &Type) -> bool {
    match ty {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => has_secret_field(inner),
        Type::Tuple(members) => members.iter().any(has_secret_field),
        Type::Object { fields, .. } => fields.iter().any(holds_secret),
        _ => false,
    }
}
