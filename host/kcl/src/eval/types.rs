//! Types as a running program needs them: to check values, and to turn dicts into instances.

use std::rc::Rc;

use itertools::Itertools;

use super::Evaluator;
use super::package::Declared;
use crate::error::{ErrorKind, Fault, Result};
use crate::program::Imported;
use crate::syntax::Span;
use crate::syntax::ast::{self, QualifiedName, TypeKind};
use crate::value::{Arguments, SchemaId, Sorts, Value};

pub(super) enum Type {
    Any,
    Bool,
    Int,
    Float,
    Str,
    Unit,
    Function,
    Literal(Value),
    Schema(SchemaId),
    List(Rc<Type>),
    /// Keys are not checked.
    Dict(Rc<Type>),
    Union(Vec<Rc<Type>>),
}

impl Type {
    fn takes(&self, value: &Value) -> bool {
        self.admits(value, &|_, _| true)
    }

    /// Whether the sorts of a collection's parts show, without a look at each, that all are of this type.
    fn takes_all_parts(&self, collection: &Value) -> bool {
        matches!(self, Self::Any) || collection.extent().parts.are_among(self.sorts())
    }

    /// Those of which it takes every value.
    fn sorts(&self) -> Sorts {
        match self {
            Self::Bool => Sorts::BOOL,
            Self::Int => Sorts::INT,
            Self::Float => Sorts::INT | Sorts::FLOAT,
            Self::Str => Sorts::STR,
            Self::Unit => Sorts::UNIT,
            Self::Function => Sorts::CALLABLE,
            Self::Union(members) => members.iter().fold(Sorts::EMPTY, |all, it| all | it.sorts()),
            _ => Sorts::EMPTY,
        }
    }

    /// With `exact`, an instance must be of the very schema. Otherwise the static checks answer for that.
    fn admits(&self, value: &Value, exact: &dyn Fn(SchemaId, &Value) -> bool) -> bool {
        match (self, value) {
            (Self::Any, _)
            | (_, Value::None | Value::Undefined)
            | (Self::Bool, Value::Bool(_))
            | (Self::Int | Self::Float, Value::Int(_))
            | (Self::Float, Value::Float(_))
            | (Self::Str, Value::Str(_))
            | (Self::Unit, Value::Unit(_))
            | (Self::Function, Value::Function(_) | Value::Schema(_)) => true,
            (Self::Literal(Value::Unit(literal)), Value::Unit(unit)) => literal == unit,
            (Self::Literal(literal), _) => {
                literal.type_name() == value.type_name() && literal.equals(value)
            }
            (Self::Schema(schema), Value::Dict(dict)) => {
                dict.instance.is_some() && exact(*schema, value)
            }
            (Self::List(item), Value::List(items)) => {
                item.takes_all_parts(value) || items.iter().all(|it| item.admits(it, exact))
            }
            (Self::Dict(item), Value::Dict(dict)) if dict.instance.is_none() => {
                item.takes_all_parts(value) || dict.iter().all(|(_, it)| item.admits(it, exact))
            }
            (Self::Union(members), _) => members.iter().any(|member| member.admits(value, exact)),
            _ => false,
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn resolve_type(&self, ty: &ast::Type) -> Result<Rc<Type>> {
        if let Some(known) = self.types.borrow().get(&ty.span) {
            return Ok(known.clone());
        }
        let resolved = self.resolve_anew(ty)?;
        self.types.borrow_mut().insert(ty.span, resolved.clone());
        Ok(resolved)
    }

    fn resolve_anew(&self, ty: &ast::Type) -> Result<Rc<Type>> {
        self.budget.descend()?;
        Ok(Rc::new(match &ty.kind {
            TypeKind::Any => Type::Any,
            TypeKind::Bool => Type::Bool,
            TypeKind::Int => Type::Int,
            TypeKind::Float => Type::Float,
            TypeKind::Str => Type::Str,
            TypeKind::Function { .. } => Type::Function,
            TypeKind::Literal(literal) => Type::Literal(literal.into()),
            TypeKind::Named(name) => return self.resolve_name(name),
            TypeKind::List(item) => Type::List(self.resolve_anew(item)?),
            TypeKind::Dict(_, item) => Type::Dict(self.resolve_anew(item)?),
            TypeKind::Union(members) => {
                // Flat, so that unions of aliases of unions cannot multiply the work of a check.
                let mut flat = Vec::new();
                for member in members {
                    let member = self.resolve_anew(member)?;
                    match &*member {
                        Type::Union(inner) => flat.extend(inner.iter().cloned()),
                        _ => flat.push(member),
                    }
                }
                self.budget.allocate_items(flat.len())?;
                Type::Union(flat)
            }
        }))
    }

    pub(super) fn resolve_name(&self, name: &QualifiedName) -> Result<Rc<Type>> {
        let file = self.program.file(name.span.file);
        let declared = match &name.parts[..] {
            [name] => self.packages[file.package.0].types.get(&name.text),
            [package, name] => match self.program.import_for_type(file, &package.text) {
                Some(Imported::Package(id)) => self.packages[id.0].types.get(&name.text),
                Some(Imported::System(_)) => return Ok(Rc::new(Type::Unit)),
                None => None,
            },
            _ => None,
        };
        match declared {
            Some(Declared::Schema(schema)) => Ok(Rc::new(Type::Schema(*schema))),
            Some(Declared::Alias(ty)) => self.resolve_type(ty),
            None => {
                Err(Fault::new(ErrorKind::Name, "this is not the name of a type").at(name.span))
            }
        }
    }

    pub(super) fn as_annotated(
        &self,
        value: Value,
        ty: &Option<ast::Type>,
        span: Span,
    ) -> Result<Value> {
        let Some(ty) = ty else { return Ok(value) };
        self.coerce(value, &*self.resolve_type(ty)?, span)
    }

    /// The value as one of this type, with its dicts turned into instances where the type has schemas.
    pub(super) fn coerce(&self, value: Value, ty: &Type, span: Span) -> Result<Value> {
        let converted = match value {
            Value::List(_) | Value::Dict(_) => self.convert(value, ty, span)?,
            scalar => scalar,
        };
        if ty.takes(&converted) { Ok(converted) } else { Err(self.misfit(&converted, ty)) }
    }

    /// `as`, which takes an instance only if the schema has all of its attributes.
    #[inline(never)]
    pub(super) fn cast(&self, value: Value, ty: &Type, span: Span) -> Result<Value> {
        let converted = self.convert(value, ty, span)?;
        let exact = |schema: SchemaId, value: &Value| match (self.layout(schema), value) {
            (Ok(layout), Value::Dict(dict)) => {
                layout.index_signature.is_some()
                    || dict.iter().all(|(key, _)| layout.declarations.position(key).is_some())
            }
            _ => false,
        };
        if ty.admits(&converted, &exact) { Ok(converted) } else { Err(self.misfit(&converted, ty)) }
    }

    /// As in `kcl-lib`, a list type or a dict type copies its level.
    fn convert(&self, value: Value, ty: &Type, span: Span) -> Result<Value> {
        self.budget.descend()?;
        let mut value = self.current(value)?;
        match (ty, &mut value) {
            (Type::Schema(schema), Value::Dict(dict))
                if dict.instance.is_none() && self.layout(*schema)?.misfit(dict).is_none() =>
            {
                let span = dict.origin.unwrap_or(span);
                return self.instantiate(*schema, dict.clone(), Arguments::default(), span);
            }
            (Type::List(item), Value::List(_)) => return self.convert_parts(value, item, span),
            (Type::Dict(item), Value::Dict(dict)) if dict.instance.is_none() => {
                return self.convert_parts(value, item, span);
            }
            (Type::Union(members), Value::List(_) | Value::Dict(_)) => {
                for member in members {
                    let candidate = self.convert(value.clone(), member, span)?;
                    if member.takes(&candidate) {
                        return Ok(candidate);
                    }
                }
            }
            _ => {}
        }
        Ok(value)
    }

    fn convert_parts(&self, mut value: Value, ty: &Type, span: Span) -> Result<Value> {
        self.unshare(&mut value, 1)?;
        if !value.is_flat() {
            self.replace_parts(&mut value, |part| match part {
                Value::List(_) | Value::Dict(_) => self.convert(part.clone(), ty, span).map(Some),
                _ => Ok(None),
            })?;
        } else if !ty.takes_all_parts(&value) {
            // The check that follows looks at each part.
            self.budget.work(value.extent().bytes as usize / size_of::<Value>())?;
        }
        self.budget.admit(value)
    }

    /// Names the innermost part of the value that does not fit.
    fn misfit(&self, value: &Value, ty: &Type) -> Fault {
        let inner = match (ty, value) {
            (Type::List(item), Value::List(items)) => {
                items.iter().find(|it| !item.takes(it)).map(|it| self.misfit(it, item))
            }
            (Type::Dict(item), Value::Dict(dict)) if dict.instance.is_none() => {
                dict.iter().find(|(_, it)| !item.takes(it)).map(|(_, it)| self.misfit(it, item))
            }
            (Type::Schema(schema), Value::Dict(dict)) if dict.instance.is_none() => self
                .layout(*schema)
                .ok()
                .and_then(|it| Some(it.no_such_attribute(it.misfit(dict)?))),
            _ => None,
        };
        inner.unwrap_or_else(|| {
            let (expected, found) = (self.describe(ty, 4), value.type_name());
            Fault::new(
                ErrorKind::Type,
                format!("expected {expected}, but found {found} {}", value.summary()),
            )
        })
    }

    fn describe(&self, ty: &Type, levels: usize) -> String {
        match ty {
            Type::List(_) | Type::Dict(_) if levels == 0 => "…".into(),
            Type::Any => "any".into(),
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Float => "float".into(),
            Type::Str => "str".into(),
            Type::Unit => "units.NumberMultiplier".into(),
            Type::Function => "a function".into(),
            Type::Literal(literal) => literal.summary(),
            Type::Schema(schema) => self.schemas[schema.0].syntax.name.text.to_string(),
            Type::List(item) => format!("[{}]", self.describe(item, levels - 1)),
            Type::Dict(item) => format!("{{str:{}}}", self.describe(item, levels - 1)),
            Type::Union(members) => {
                let shown = members.iter().take(12).map(|member| self.describe(member, levels));
                let rest = (members.len() > 12).then(|| "…".to_owned());
                shown.chain(rest).join(" | ")
            }
        }
    }
}
