//! From a type as it is written to a [`Ty`].

use std::rc::Rc;

use super::types::{Fields, Function, Kind, Parameter, Ty};
use super::{Checker, misnamed, mistyped};
use crate::syntax::ast::{self, Literal, QualifiedName, Type, TypeKind};
use crate::syntax::parse_type;
use crate::value::{self, Native};

impl Checker<'_> {
    pub(super) fn annotation(&mut self, ty: &Type) -> Ty {
        if !self.may_descend(ty.span) {
            return Ty::ANY;
        }
        match &ty.kind {
            TypeKind::Any => Ty::ANY,
            TypeKind::Bool => Ty::BOOL,
            TypeKind::Int => Ty::INT,
            TypeKind::Float => Ty::FLOAT,
            TypeKind::Str => Ty::STR,
            TypeKind::Literal(literal) => self.literal(literal),
            TypeKind::Named(name) => self.named_type(name),
            TypeKind::List(item) => {
                let item = self.annotation(item);
                self.types.list(item)
            }
            TypeKind::Dict(key, value) => {
                let (key, value) = (self.annotation(key), self.annotation(value));
                self.types.dict(key, value, Fields::default())
            }
            TypeKind::Union(members) => {
                let members: Vec<_> = members.iter().map(|it| self.annotation(it)).collect();
                self.types.union(&members)
            }
            TypeKind::Function { parameters, returns } => {
                let parameter = |it| Parameter {
                    name: Rc::default(),
                    ty: self.annotation(it),
                    is_required: true,
                };
                let parameters = parameters.iter().map(parameter).collect();
                let returns = self.annotation(returns);
                self.types.function(Function::new(parameters, returns))
            }
        }
    }

    pub(super) fn literal(&mut self, literal: &Literal) -> Ty {
        self.types.intern(match literal {
            Literal::Undefined | Literal::None => Kind::None,
            Literal::Bool(value) => Kind::Bool(Some(*value)),
            Literal::Int(value) => Kind::Int(Some(*value)),
            Literal::Float(value) => Kind::Float(Some(value.to_bits())),
            Literal::Unit(count, unit) => Kind::Unit(Some((*count, unit))),
            Literal::Str(text) => Kind::Str(Some(text.clone())),
        })
    }

    /// Types and values share their names, and a variable stands for its own type.
    pub(super) fn named_type(&mut self, name: &QualifiedName) -> Ty {
        let Some((first, rest)) = name.parts.split_first() else { return Ty::ANY };
        // An attribute may have the name of its own type, or of that type's package.
        let scopes = std::mem::take(&mut self.scopes);
        let global = self.find(&first.text);
        self.scopes = scopes;
        let Some(mut ty) = global.or_else(|| self.local(&first.text).map(|it| it.ty)) else {
            self.undefined(&first.text, first.span);
            return Ty::ANY;
        };
        for part in rest {
            ty = self.member(ty, &part.text, part.span);
        }
        self.instance_of(ty)
    }

    pub(super) fn instance_of(&mut self, ty: Ty) -> Ty {
        match *self.types.kind(ty) {
            Kind::Schema(schema) => self.types.intern(Kind::Instance(schema)),
            _ => ty,
        }
    }

    /// What the name of an alias stands for: an alias of a schema makes instances as the schema does.
    pub(super) fn alias(&mut self, name: &ast::Name, ty: &Type) -> Ty {
        self.refuse_reserved(name);
        let ty = self.annotation(ty);
        match *self.types.kind(ty) {
            Kind::Instance(schema) => self.types.intern(Kind::Schema(schema)),
            _ => ty,
        }
    }

    pub(super) fn refuse_reserved(&mut self, name: &ast::Name) {
        if matches!(&*name.text, "any" | "bool" | "int" | "float" | "str") {
            let message = format!(
                "`{}` is a built-in type, so another type cannot have that name",
                name.text
            );
            self.report(misnamed(name.span, message));
        }
    }

    pub(super) fn parameters(&mut self, parameters: &[ast::Parameter]) -> Vec<Parameter> {
        let mut after_default = parameters.iter().skip_while(|it| it.default.is_none());
        if let Some(ast::Parameter { name, .. }) = after_default.find(|it| it.default.is_none()) {
            let message =
                format!("`{}` has no default, but follows a parameter that has one", name.text);
            self.report(mistyped(name.span, message).hint("put those with defaults last"));
        }
        let parameter = |it: &ast::Parameter| Parameter {
            name: it.name.text.clone(),
            ty: it.ty.as_ref().map_or(Ty::ANY, |ty| self.annotation(ty)),
            is_required: it.default.is_none(),
        };
        parameters.iter().map(parameter).collect()
    }

    /// Signatures are parsed when they are first used, so that a small program pays for few.
    pub(super) fn native(&mut self, native: &'static Native) -> Ty {
        if let Some(known) = self.natives.get(&std::ptr::from_ref(native)) {
            return *known;
        }
        let mut parse = |text| match text {
            "None" => Ty::NONE,
            _ => parse_type(text).map_or(Ty::ANY, |ty| self.annotation(&ty)),
        };
        let returns = parse(native.returns);
        let parameter = |&value::Parameter { name, ty, is_required }| Parameter {
            name: name.into(),
            ty: parse(ty),
            is_required,
        };
        let parameters = native.parameters.iter().map(parameter).collect();
        let ty =
            self.types.function(Function { parameters, is_variadic: native.is_variadic, returns });
        self.natives.insert(native, ty);
        ty
    }
}
