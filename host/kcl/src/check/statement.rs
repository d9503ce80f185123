//! Statements, and how an assignment gives a variable its type.

use super::Checker;
use super::scope::Variable;
use super::types::{Kind, Ty};
use crate::syntax::ast::{
    Assignment, BinaryOperator, Branches, Check, Expression, Name, Statement, StatementKind, Step,
    Target,
};

impl Checker<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement, Ty::ANY);
        }
    }

    /// Gives the type that a lambda returns if it ends in this statement.
    pub(super) fn statement(&mut self, statement: &Statement, expected: Ty) -> Ty {
        if !self.may_descend(statement.span) {
            return Ty::ANY;
        }
        match &statement.kind {
            StatementKind::Expression(expression) => return self.expression(expression, expected),
            StatementKind::Assign(assignment) => return self.assign(assignment),
            StatementKind::Update { target, operator, value } => {
                return self.update(target, *operator, value);
            }
            StatementKind::Import(import) if !self.scopes.is_empty() => {
                self.bind(&import.name.text, Ty::ANY, import.name.span);
            }
            StatementKind::Import(_) => {}
            StatementKind::TypeAlias { name, ty } => {
                let ty = self.alias(name, ty);
                self.bind(&name.text, ty, name.span);
            }
            StatementKind::Unify { name, value, .. } => {
                let variable = self.assigned_variable(name);
                let found = self.construct(value);
                self.store(name, found, variable);
            }
            StatementKind::Assert(check) => self.condition(check),
            StatementKind::If(Branches { condition, then, otherwise }) => {
                self.infer(condition);
                self.statements(then);
                self.statements(otherwise);
            }
            StatementKind::Attribute(attribute) => self.attribute(attribute),
            StatementKind::Schema(schema) => self.schema_body(schema),
        }
        Ty::ANY
    }

    pub(super) fn condition(&mut self, check: &Check) {
        for part in std::iter::once(&check.test).chain(&check.guard) {
            self.infer(part);
        }
        if let Some(message) = &check.message {
            self.demand(message, Ty::STR);
        }
    }

    fn assign(&mut self, Assignment { targets, ty, value, .. }: &Assignment) -> Ty {
        let declared = ty.as_ref().map(|ty| self.annotation(ty));
        // The value is checked once, however many targets there are.
        let mut found = None;
        for target in targets {
            let name = &target.name;
            if self.scopes.is_empty() && !name.text.starts_with('_') {
                self.package_globals_mut().settled.insert(name.text.clone(), name.span);
            }
            if !target.path.is_empty() {
                let is_outer = self.own_variable(&name.text).is_none();
                let base = self.name(&name.text, name.span);
                let expected = self.follow(if is_outer { Ty::ANY } else { base }, target);
                let found = *found.get_or_insert_with(|| self.expression(value, expected));
                self.expect(found, expected, target.span, None);
                continue;
            }
            let variable = self.assigned_variable(name);
            let found = *found.get_or_insert_with(|| self.expression(value, variable.ty));
            if let Some(declared) = declared {
                self.redeclare(name, declared, variable);
                self.expect(found, declared, name.span, None);
            } else {
                self.store(name, found, variable);
            }
        }
        found.unwrap_or(Ty::ANY)
    }

    /// A new variable is declared before its value is checked, so that a lambda can call itself.
    fn assigned_variable(&mut self, name: &Name) -> Variable {
        self.own_variable(&name.text).unwrap_or_else(|| {
            self.bind(&name.text, Ty::ANY, name.span);
            Variable { ty: Ty::ANY, span: name.span }
        })
    }

    /// A variable keeps the first type that it gets.
    fn store(&mut self, name: &Name, found: Ty, variable: Variable) {
        if variable.ty == Ty::ANY {
            let ty = self.types.widen(found);
            self.bind(&name.text, ty, name.span);
        } else {
            self.expect(found, variable.ty, name.span, Some(variable.span));
        }
    }

    fn update(&mut self, target: &Target, operator: BinaryOperator, value: &Expression) -> Ty {
        let name = &target.name;
        // As in `kcl-lib`, a local variable of the same name makes no difference.
        if let Some(&settled) = self.package_globals().settled.get(&name.text) {
            self.immutable(name, settled);
        }
        let base = self.name(&name.text, name.span);
        let (current, operand) = (self.follow(base, target), self.infer(value));
        let found = self.binary(current, operator, operand, target.span);
        self.expect(found, current, target.span, None);
        found
    }

    /// The type at the end of a target's path.
    fn follow(&mut self, base: Ty, target: &Target) -> Ty {
        target.path.iter().fold(base, |ty, step| match step {
            Step::Member(name) => {
                if let Kind::Instance(schema) = *self.types.kind(ty) {
                    self.expect_indexed_key(schema, &name.text, name.span);
                }
                self.member(ty, &name.text, name.span)
            }
            Step::Index(index) => self.index(ty, index, target.span),
        })
    }
}
