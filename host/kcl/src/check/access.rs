//! Members, indexes and slices.

use itertools::Itertools;

use super::types::{Fields, Function, Kind, Parameter, SchemaId, Ty};
use super::{Checker, misnamed, missing};
use crate::library::{MODULES, STRING_METHODS};
use crate::program::PackageId;
use crate::syntax::Span;
use crate::syntax::ast::{Expression, SchemaKind};
use crate::value::Value;

impl Checker<'_> {
    pub(super) fn member(&mut self, object: Ty, name: &str, span: Span) -> Ty {
        match *self.types.kind(object) {
            Kind::Any | Kind::Union(_) => Ty::ANY,
            Kind::Dict(ref dict) => dict.field(name),
            Kind::Schema(_) if name == "instances" => {
                let parameters =
                    vec![Parameter { name: "full_pkg".into(), ty: Ty::BOOL, is_required: false }];
                let returns = self.types.list(Ty::ANY);
                self.types.function(Function::new(parameters, returns))
            }
            Kind::Instance(schema) | Kind::Schema(schema) => self.schema_member(schema, name, span),
            Kind::Package(package) => self.package_member(package, name, span),
            Kind::Module(module) => self.module_member(module, name, span),
            Kind::Str(_) => match STRING_METHODS.iter().find(|it| it.name == name) {
                Some(method) => self.native(method),
                None => {
                    let fault = missing("a string has no method", name, span);
                    self.report(fault.suggest(name, STRING_METHODS.iter().map(|it| it.name)));
                    Ty::ANY
                }
            },
            _ => self.unfit(object, span, &format!("has no attribute `{name}`")),
        }
    }

    fn schema_member(&mut self, id: SchemaId, name: &str, span: Span) -> Ty {
        if let Some(attribute) = self.types.attribute(id, name) {
            return attribute.ty;
        }
        if self.types.rest(id).is_none() && self.types.schema(id).kind != SchemaKind::Mixin {
            self.unknown_attribute(&[id], name, span);
        }
        Ty::ANY
    }

    /// Reports a key that is not among the literals of the schema's index signature.
    pub(super) fn expect_indexed_key(&mut self, id: SchemaId, name: &str, span: Span) {
        let Some(key) = self.types.schema(id).key.filter(|key| *key != Ty::STR) else { return };
        let found = self.types.text(&name.into());
        if self.types.is_assignable(found, key) {
            return;
        }
        let (owner, keys) = (&self.types.schema(id).tree.name, self.types.describe(key));
        let fault = missing(&format!("`{}` takes no key", owner.text), name, span)
            .related(owner.span, "the schema is declared here")
            .hint(format!("its index signature allows {keys}"));
        self.report(fault);
    }

    /// Reports a name that none of these schemas declares.
    pub(super) fn unknown_attribute(&mut self, schemas: &[SchemaId], name: &str, span: Span) {
        if self.is_stopped {
            return;
        }
        let names: Vec<_> = schemas.iter().map(|it| &self.types.schema(*it).tree.name).collect();
        let owner = names.iter().map(|it| &it.text).join(" | ");
        let fault = missing(&format!("`{owner}` has no attribute"), name, span)
            .hint(format!("an attribute is declared with its type, as in `{name}: str`"))
            .suggest(name, schemas.iter().flat_map(|it| self.types.attribute_names(*it)));
        let fault = names
            .iter()
            .take(3)
            .fold(fault, |fault, it| fault.related(it.span, "the schema is declared here"));
        self.report(fault);
    }

    fn package_member(&mut self, package: PackageId, name: &str, span: Span) -> Ty {
        let (variables, owner) =
            (&self.globals[package.0].variables, &self.program.package(package).name);
        let fault = match variables.get(name) {
            _ if self.is_stopped => return Ty::ANY,
            Some(variable) if !name.starts_with('_') => return variable.ty,
            Some(_) => misnamed(span, format!("`{name}` is private to the package `{owner}`")),
            None => missing(&format!("the package `{owner}` has no"), name, span)
                .suggest(name, variables.keys().map(|it| &**it)),
        };
        self.report(fault);
        Ty::ANY
    }

    fn module_member(&mut self, module: &str, name: &str, span: Span) -> Ty {
        let Some(module) = MODULES.iter().find(|it| it.name == module) else { return Ty::ANY };
        if let Some(function) = module.functions.iter().find(|it| it.name == name) {
            return self.native(function);
        }
        match module.constants.iter().find(|it| it.0 == name).map(|it| it.1()) {
            _ if (module.name, name) == ("units", "NumberMultiplier") => Ty::UNIT,
            Some(Value::Int(_)) => Ty::INT,
            Some(Value::Str(_)) => Ty::STR,
            Some(_) => Ty::ANY,
            None => {
                let functions = module.functions.iter().map(|it| it.name);
                let known = functions.chain(module.constants.iter().map(|it| it.0));
                let fault = missing(&format!("the module `{}` has no", module.name), name, span);
                self.report(fault.suggest(name, known));
                Ty::ANY
            }
        }
    }

    pub(super) fn index(&mut self, object: Ty, index: &Expression, span: Span) -> Ty {
        match self.types.kind(object).clone() {
            Kind::Any => Ty::ANY,
            Kind::List(item) => {
                self.demand(index, Ty::INT);
                item
            }
            Kind::Str(_) => {
                self.demand(index, Ty::INT);
                Ty::STR
            }
            kind @ (Kind::Dict(_) | Kind::Instance(_) | Kind::Schema(_)) => {
                let key = self.infer(index);
                if key != Ty::NONE && !self.types.is_key(key) {
                    return self.unfit(key, index.span, "cannot be a key: keys are strings");
                }
                match (self.types.kind(key).clone(), kind) {
                    (Kind::Str(Some(name)), _) => self.member(object, &name, index.span),
                    (_, Kind::Dict(dict)) => dict.value,
                    _ => Ty::ANY,
                }
            }
            _ => self.unfit(object, span, "cannot be indexed"),
        }
    }

    pub(super) fn slice(&mut self, object: Ty, bounds: &[Option<Expression>], span: Span) -> Ty {
        let result = match self.types.kind(object) {
            Kind::Any => return Ty::ANY,
            Kind::List(_) => object,
            Kind::Str(_) => Ty::STR,
            _ => return self.unfit(object, span, "cannot be sliced"),
        };
        bounds.iter().flatten().for_each(|bound| self.demand(bound, Ty::INT));
        result
    }

    /// An instance, seen as a dict of the attributes that its schema declares itself.
    pub(super) fn as_dict(&mut self, schema: SchemaId) -> Ty {
        let schema = self.types.schema(schema);
        let fields: Fields =
            schema.attributes.iter().map(|(name, it)| (name.clone(), it.ty)).collect();
        self.types.dict(Ty::STR, schema.rest.unwrap_or(Ty::ANY), fields)
    }
}
