//! Lists, comprehensions and quantifiers.

use super::Checker;
use super::scope::ScopeKind;
use super::types::{Fields, Kind, Ty};
use crate::syntax::Span;
use crate::syntax::ast::{
    Branches, Clause, Expression, Item, LoopVariables, Pair, Quantifier, QuantifierKind,
};

impl Checker<'_> {
    pub(super) fn list(&mut self, items: &[Item], expected: Ty) -> Ty {
        let item = self.items(items, self.expected_item(expected));
        self.types.list(item)
    }

    fn expected_item(&self, expected: Ty) -> Ty {
        match self.types.kind(expected) {
            Kind::List(item) => *item,
            _ => Ty::ANY,
        }
    }

    fn items(&mut self, items: &[Item], expected: Ty) -> Ty {
        let types: Vec<_> = items.iter().map(|item| self.item(item, expected)).collect();
        self.types.join(&types)
    }

    fn item(&mut self, item: &Item, expected: Ty) -> Ty {
        match item {
            Item::Value(value) => self.expression(value, expected),
            Item::Spread(source) => match self.expression(source, expected) {
                Ty::NONE => Ty::NONE,
                ty if self.types.is_all(ty, |kind| !matches!(kind, Kind::Str(_))) => {
                    self.elements(ty, source.span)[0]
                }
                ty => self.unfit(ty, source.span, "cannot be spread with `*`"),
            },
            Item::If(it) if !self.may_descend(it.condition.span) => Ty::ANY,
            Item::If(Branches { condition, then, otherwise }) => {
                self.expression(condition, expected);
                let branches = [self.items(then, expected), self.items(otherwise, expected)];
                self.types.join(&branches)
            }
        }
    }

    pub(super) fn list_comprehension(
        &mut self,
        item: &Expression,
        clauses: &[Clause],
        expected: Ty,
    ) -> Ty {
        let expected = self.expected_item(expected);
        let item = self.scoped(ScopeKind::Loop, |checker| {
            checker.clauses(clauses, expected);
            checker.expression(item, expected)
        });
        self.types.list(item)
    }

    pub(super) fn dict_comprehension(
        &mut self,
        Pair { key, value, .. }: &Pair<Expression>,
        clauses: &[Clause],
        expected: Ty,
    ) -> Ty {
        let expected_value = match self.types.kind(expected) {
            Kind::Dict(dict) => dict.value,
            _ => Ty::ANY,
        };
        let (key, value) = self.scoped(ScopeKind::Loop, |checker| {
            checker.clauses(clauses, expected);
            let key_type = checker.infer(key);
            checker.expect_key(key_type, key.span);
            (key_type, checker.expression(value, expected_value))
        });
        self.types.dict(key, value, Fields::default())
    }

    fn clauses(&mut self, clauses: &[Clause], expected: Ty) {
        for Clause { variables, source, conditions } in clauses {
            let ty = self.expression(source, expected);
            self.bind_loop(variables, ty, source.span);
            for condition in conditions {
                self.expression(condition, expected);
            }
        }
    }

    pub(super) fn quantifier(&mut self, quantifier: &Quantifier, expected: Ty) -> Ty {
        let source = self.expression(&quantifier.source, expected);
        let test = self.scoped(ScopeKind::Loop, |checker| {
            checker.bind_loop(&quantifier.variables, source, quantifier.source.span);
            if let Some(guard) = &quantifier.guard {
                checker.expression(guard, expected);
            }
            checker.expression(&quantifier.test, expected)
        });
        match quantifier.kind {
            QuantifierKind::All | QuantifierKind::Any => Ty::BOOL,
            QuantifierKind::Map => self.types.list(test),
            QuantifierKind::Filter => source,
        }
    }

    fn bind_loop(&mut self, variables: &LoopVariables, source: Ty, span: Span) {
        let [alone, pair @ ..] = self.elements(source, span);
        let types = if variables.second.is_some() { pair } else { [alone; 2] };
        for (name, ty) in std::iter::once(&variables.first).chain(&variables.second).zip(types) {
            let ty = self.types.widen(ty);
            self.bind(&name.text, ty, name.span);
        }
    }

    /// What a loop takes from its source: for a lone variable, and for the first and second of two.
    fn elements(&mut self, source: Ty, span: Span) -> [Ty; 3] {
        let mut columns: [Vec<Ty>; 3] = Default::default();
        for &member in self.types.alternatives(source).iter() {
            let row = match *self.types.kind(member) {
                Kind::Any => [Ty::ANY; 3],
                Kind::List(item) => [item, Ty::INT, item],
                Kind::Str(_) => [Ty::STR, Ty::INT, Ty::STR],
                Kind::Dict(ref dict) => [dict.key, dict.key, dict.value],
                Kind::Instance(id) | Kind::Schema(id) => {
                    [Ty::STR, Ty::STR, self.types.schema(id).rest.unwrap_or(Ty::ANY)]
                }
                _ => [self.unfit(member, span, "has no items to go through"); 3],
            };
            columns.iter_mut().zip(row).for_each(|(column, ty)| column.push(ty));
        }
        columns.map(|column| self.types.join(&column))
    }
}
