//! Types, the declarations of inputs and object fields, and values against them.

mod advice;
mod expression;
mod modifiers;
pub(super) mod pattern;
mod read;
mod resolver;

use std::fmt;
use std::sync::Arc;

use derive_more::Display;
use itertools::Itertools;

use crate::Name;
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::Expr;
use crate::value::{Key, Quoted, Value, braced};

pub use modifiers::Modifiers;
pub use read::read_declarations;
pub(crate) use resolver::Resolver;
pub use resolver::{Fittings, InputError, fit, resolve, summary};

/// A type. It displays in the language's syntax, without the modifiers of its fields.
#[derive(Clone, Debug, Default, Display)]
#[display(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Null,
    /// Takes any value, which can be passed on but not read.
    Opaque,
    /// Only providers declare it; an asset's content has it too.
    Bytes,
    /// Only providers declare it: integer nanoseconds, or a string such as `'30s'`.
    Duration,
    /// The type of an asset's path. Nothing declares it.
    AssetPath,
    /// Passes every check. It also stands for a type that could not be read.
    #[default]
    Unknown,
    #[display("list({_0})")]
    List(Arc<Type>),
    #[display("map({_0})")]
    Map(Arc<Type>),
    /// Never holds another optional: see [`Type::optional`].
    #[display("optional({_0})")]
    Optional(Arc<Type>),
    #[display("tuple({})", _0.iter().format(", "))]
    Tuple(Arc<[Type]>),
    /// An `open` object keeps fields that it does not declare.
    #[display("{}", object_type(braced(fields.iter().map(|it| (&it.name, &it.ty))), *open))]
    Object {
        fields: Arc<[Declaration]>,
        open: bool,
    },
    /// The configuration of the provider at this import path.
    #[display("library-config({})", Quoted(_0))]
    LibraryConfig(Name),
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub fn optional(inner: Type) -> Type {
        if inner.is_optional() { inner } else { Type::Optional(Arc::new(inner)) }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Type::Optional(_))
    }

    /// The fields of the outermost objects in this type.
    pub(crate) fn outer_fields(&self) -> Vec<&Declaration> {
        match self {
            Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => inner.outer_fields(),
            Type::Tuple(members) => members.iter().flat_map(Type::outer_fields).collect(),
            Type::Object { fields, .. } => fields.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// This type without its `optional`.
    pub fn required(&self) -> &Type {
        match self {
            Type::Optional(inner) => inner,
            other => other,
        }
    }
}

pub(crate) fn object_type(fields: impl fmt::Display, open: bool) -> impl fmt::Display {
    let (start, end) = if open { ("open(", ")") } else { ("", "") };
    fmt::from_fn(move |f| write!(f, "{start}object({fields}){end}"))
}

/// An input, an object's field, or a field or parameter in a provider's schema.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Declaration {
    pub name: Name,
    /// Of the name. It is empty when a provider made the declaration.
    pub span: Span,
    pub ty: Type,
    pub default: Option<DefaultValue>,
    /// Empty when there is none.
    pub description: String,
    pub sensitive: bool,
    /// It is `sensitive` only because its body has faults, which may have hidden the mark.
    pub is_presumed_sensitive: bool,
    pub modifiers: Modifiers,
}

impl Declaration {
    pub fn new(name: impl Into<Name>, ty: Type) -> Declaration {
        Declaration { name: name.into(), ty, ..Declaration::default() }
    }

    #[must_use]
    pub fn with_default(mut self, value: Value) -> Declaration {
        self.default = Some(DefaultValue::Literal(value));
        self
    }

    /// Whether leaving it out is an error.
    pub fn is_required(&self) -> bool {
        self.default.is_none() && !matches!(self.ty, Type::Optional(_) | Type::Unknown)
    }

    pub fn is_marked_sensitive(&self) -> bool {
        self.sensitive && !self.is_presumed_sensitive
    }

    /// A pair that gives it a value to start from, such as `path: ''`.
    pub fn blank(&self) -> String {
        let value = match (self.modifiers.choices().first(), self.ty.required()) {
            (Some(first), _) => &first.to_string(),
            (_, Type::String | Type::Duration) => "''",
            (_, Type::Integer | Type::Number) => "0",
            (_, Type::Boolean) => "false",
            (_, Type::List(_) | Type::Tuple(_)) => "[]",
            (_, Type::Map(_) | Type::Object { .. }) => "{}",
            _ => "null",
        };
        format!("{}: {value}", Key(&self.name))
    }

    /// After a fault that has been reported: it then takes any value, or none.
    pub(crate) fn give_up(&mut self) {
        (self.ty, self.default, self.modifiers) = (Type::Unknown, None, Modifiers::default());
    }
}

/// What an absent input or field takes.
#[derive(Clone, Debug)]
pub enum DefaultValue {
    Literal(Value),
    /// Evaluated when it is used, so one that nobody needs cannot fail.
    Computed {
        file: Arc<SourceFile>,
        expr: Expr,
    },
}

impl DefaultValue {
    pub fn value(&self) -> Result<Value, Diagnostic> {
        match self {
            DefaultValue::Literal(value) => Ok(value.clone()),
            DefaultValue::Computed { file, expr } => crate::eval::constant(file, expr),
        }
    }
}
