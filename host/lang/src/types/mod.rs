//! Types, the declarations of inputs and object fields, and values against them.

mod advice;
mod expression;
mod modifiers;
mod pattern;
mod read;
mod resolver;

use std::fmt;
use std::sync::Arc;

use crate::Name;
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::Expr;
use crate::value::{Key, Quoted, Value};

pub use modifiers::Modifiers;
pub use read::read_declarations;
pub(crate) use resolver::Resolver;
pub use resolver::{InputError, resolve, summary};

/// A type. It displays in the language's syntax, without the modifiers of its fields.
#[derive(Clone, Debug)]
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
    Unknown,
    List(Arc<Type>),
    Map(Arc<Type>),
    /// Never holds another optional: see [`Type::optional`].
    Optional(Arc<Type>),
    Tuple(Arc<[Type]>),
    /// An `open` object keeps fields that it does not declare.
    Object {
        fields: Arc<[Declaration]>,
        open: bool,
    },
    /// The configuration of the provider at this import path.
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

    /// This type without its `optional`.
    pub fn required(&self) -> &Type {
        match self {
            Type::Optional(inner) => inner,
            other => other,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::String => f.write_str("string"),
            Type::Integer => f.write_str("integer"),
            Type::Number => f.write_str("number"),
            Type::Boolean => f.write_str("boolean"),
            Type::Null => f.write_str("null"),
            Type::Opaque => f.write_str("opaque"),
            Type::Bytes => f.write_str("bytes"),
            Type::Duration => f.write_str("duration"),
            Type::AssetPath => f.write_str("asset-path"),
            Type::Unknown => f.write_str("unknown"),
            Type::List(element) => write!(f, "list({element})"),
            Type::Map(element) => write!(f, "map({element})"),
            Type::Optional(inner) => write!(f, "optional({inner})"),
            Type::Tuple(members) => {
                let members: Vec<_> = members.iter().map(Type::to_string).collect();
                write!(f, "tuple({})", members.join(", "))
            }
            Type::Object { fields, open } => {
                f.write_str(if *open { "open(object({" } else { "object({" })?;
                for (index, field) in fields.iter().enumerate() {
                    let separator = if index == 0 { "" } else { "," };
                    write!(f, "{separator} {}: {}", Key(&field.name), field.ty)?;
                }
                f.write_str(if fields.is_empty() { "})" } else { " })" })?;
                f.write_str(if *open { ")" } else { "" })
            }
            Type::LibraryConfig(path) => write!(f, "library-config({})", Quoted(path)),
        }
    }
}

/// An input, an object's field, or a field or parameter in a provider's schema.
#[derive(Clone, Debug)]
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
    pub modifiers: Modifiers,
}

impl Declaration {
    pub fn new(name: impl Into<Name>, ty: Type) -> Declaration {
        Declaration {
            name: name.into(),
            span: Span::default(),
            ty,
            default: None,
            description: String::new(),
            sensitive: false,
            modifiers: Modifiers::default(),
        }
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
