//! An input given as text, in a variable or on the command line.

use crate::eval::constant_with_words;
use crate::source::SourceFile;
use crate::syntax::parse_expression;
use crate::types::Type;
use crate::value::{Value, json};

/// Never fails: text that is nothing else is a string, which the type may then refuse.
pub fn from_text(ty: &Type, text: &str) -> Value {
    if ty.is_optional() && text == "null" {
        return Value::NULL;
    }
    if matches!(ty.required(), Type::String) {
        return text.into();
    }
    let file = SourceFile::new("input", text);
    (parse_expression(&file).ok())
        .and_then(|expr| constant_with_words(&file, &expr).ok())
        .or_else(|| json::parse(text).ok())
        // No field's own mark can reach a secret in text that was not understood.
        .unwrap_or_else(|| Value::from(text).sensitive_if(has_secret_field(ty)))
}

pub(super) fn has_secret_field(ty: &Type) -> bool {
    match ty {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => has_secret_field(inner),
        Type::Tuple(members) => members.iter().any(has_secret_field),
        Type::Object { fields, .. } => {
            fields.iter().any(|field| field.sensitive || has_secret_field(&field.ty))
        }
        _ => false,
    }
}
