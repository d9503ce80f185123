//! The bodies of schemas, mixins and rules, once every declaration is known.

use super::scope::ScopeKind;
use super::types::{Function, Parameter, SchemaId, Ty};
use super::{Checker, misnamed, missing};
use crate::syntax::ast::{self, BinaryOperator, Decorator, Name, Schema, Statement, StatementKind};

impl Checker<'_> {
    pub(super) fn schema_body(&mut self, tree: &Schema) {
        let Some(&id) = self.package_globals().schemas.get(&tree.name.span) else {
            let message =
                format!("a {} can only be declared at the top level of a file", tree.kind);
            return self.refuse(tree.name.span, message);
        };
        self.decorators(&tree.decorators);
        self.schema = Some(id);
        self.scoped(ScopeKind::Schema, |checker| {
            checker.declare_assigned(&tree.body);
            let parameters = checker.types.schema(id).parameters.clone();
            for (parameter, resolved) in tree.parameters.iter().zip(parameters) {
                checker.bind_beside_attributes(id, &parameter.name, resolved.ty);
            }
            if let (Some(signature), Some(value)) =
                (&tree.index_signature, checker.types.schema(id).rest)
            {
                if let Some(alias) = &signature.alias {
                    checker.bind_beside_attributes(id, alias, Ty::STR);
                }
                if let Some(default) = &signature.default {
                    checker.demand(default, value);
                }
            }
            checker.statements(&tree.body);
            tree.checks.iter().for_each(|check| checker.condition(check));
        });
        self.schema = None;
    }

    /// What a body assigns can be used above its assignment too.
    fn declare_assigned(&mut self, body: &[Statement]) {
        for statement in body {
            if let StatementKind::If(branches) = &statement.kind
                && self.may_descend(statement.span)
            {
                self.declare_assigned(&branches.then);
                self.declare_assigned(&branches.otherwise);
            }
            for Name { text, span } in statement.kind.assigned() {
                if self.own_variable(text).is_none() {
                    self.bind(text, Ty::ANY, *span);
                }
            }
        }
    }

    fn bind_beside_attributes(&mut self, id: SchemaId, name: &Name, ty: Ty) {
        let assigned =
            self.scopes.last().and_then(|scope| scope.variables.get(&name.text)).map(|it| it.span);
        let declared = self.types.schema(id).attributes.get(&name.text).map(|it| it.span);
        if let Some(other) = declared.or(assigned) {
            let fault =
                misnamed(name.span, format!("`{}` is the name of an attribute too", name.text));
            self.report(fault.related(other, "this is the attribute").hint("rename one of them"));
        }
        self.bind(&name.text, ty, name.span);
    }

    pub(super) fn attribute(&mut self, attribute: &ast::Attribute) {
        self.decorators(&attribute.decorators);
        let declared = self.schema.and_then(|it| self.types.attribute(it, &attribute.name.text));
        let (Some(default), Some(declared)) = (&attribute.default, declared) else { return };
        let found = self.expression(default, declared.ty);
        if attribute.operator == Some(BinaryOperator::BitOr) {
            self.binary(found, BinaryOperator::BitOr, declared.ty, attribute.name.span);
        }
        self.expect(found, declared.ty, attribute.name.span, None);
    }

    fn decorators(&mut self, decorators: &[Decorator]) {
        for Decorator { name, arguments, span } in decorators {
            match &*name.text {
                "info" => {}
                "deprecated" => {
                    let parameters =
                        [("version", Ty::STR), ("reason", Ty::STR), ("strict", Ty::BOOL)].map(
                            |(name, ty)| Parameter { name: name.into(), ty, is_required: false },
                        );
                    let function = Function::new(parameters.into(), Ty::ANY);
                    self.arguments("`deprecated`", &function, arguments, *span);
                }
                other => {
                    let fault = missing("there is no decorator", other, name.span);
                    self.report(fault.hint("the decorators are `deprecated` and `info`"));
                }
            }
        }
    }
}
