//! The type of an expression.

use super::scope::ScopeKind;
use super::types::{Function, Ty};
use super::{Checker, mistyped};
use crate::syntax::Span;
use crate::syntax::ast::{
    Expression, ExpressionKind, Lambda, Piece, StatementKind, Type, TypeKind,
};

impl Checker<'_> {
    pub(super) fn infer(&mut self, expression: &Expression) -> Ty {
        self.expression(expression, Ty::ANY)
    }

    /// Reports an expression that does not have the type `expected`.
    pub(super) fn demand(&mut self, expression: &Expression, expected: Ty) {
        let found = self.expression(expression, expected);
        self.expect(found, expected, expression.span, None);
    }

    /// The entries of dict literals in the expression are checked against `expected`. Whether the
    /// whole has that type is for the caller to ask.
    pub(super) fn expression(&mut self, expression: &Expression, expected: Ty) -> Ty {
        let span = expression.span;
        if !self.may_descend(span) {
            return Ty::ANY;
        }
        match &expression.kind {
            ExpressionKind::Literal(literal) => self.literal(literal),
            ExpressionKind::Interpolation(pieces) => {
                for piece in pieces {
                    if let Piece::Value(value, _) = piece {
                        self.infer(value);
                    }
                }
                Ty::STR
            }
            ExpressionKind::Name(name) => self.name(name, span),
            ExpressionKind::Parenthesized(inner) => self.expression(inner, expected),
            ExpressionKind::List(items) => self.list(items, expected),
            ExpressionKind::Config(entries) => self.config(entries, expected),
            ExpressionKind::ListComprehension { item, clauses } => {
                self.list_comprehension(item, clauses, expected)
            }
            ExpressionKind::DictComprehension { pair, clauses } => {
                self.dict_comprehension(pair, clauses, expected)
            }
            ExpressionKind::Quantifier(quantifier) => self.quantifier(quantifier, expected),
            ExpressionKind::Lambda(lambda) => self.lambda(lambda),
            ExpressionKind::Construct(construct) => self.construct(construct),
            ExpressionKind::Call { function, arguments } => self.call(function, arguments, span),
            ExpressionKind::Member { object, name, .. } => {
                let object = self.expression(object, expected);
                self.member(object, &name.text, name.span)
            }
            ExpressionKind::Index { object, index, .. } => {
                let object = self.expression(object, expected);
                self.index(object, index, span)
            }
            ExpressionKind::Slice { object, bounds, .. } => {
                let object = self.expression(object, expected);
                self.slice(object, &bounds[..], span)
            }
            ExpressionKind::Unary { operator, operand } => {
                let operand = self.expression(operand, expected);
                self.unary(*operator, operand, span)
            }
            ExpressionKind::Binary { first, rest } => {
                let first = self.expression(first, expected);
                rest.iter().fold(first, |left, (operator, right)| {
                    let right = self.expression(right, expected);
                    self.binary(left, *operator, right, span)
                })
            }
            ExpressionKind::Compare { first, rest } => {
                let left = self.expression(first, expected);
                // Of a chain, `kcl-lib` checks the first two operands only.
                if let Some((comparison, right)) = rest.first() {
                    let right = self.expression(right, expected);
                    self.compare(left, *comparison, right, span);
                }
                Ty::BOOL
            }
            ExpressionKind::Cast { value, ty } => {
                let found = self.expression(value, expected);
                self.cast(found, ty, span)
            }
            ExpressionKind::Conditional { condition, then, otherwise } => {
                self.expression(condition, expected);
                let branches =
                    [self.expression(then, expected), self.expression(otherwise, expected)];
                self.types.join(&branches)
            }
        }
    }

    fn cast(&mut self, found: Ty, target: &Type, span: Span) -> Ty {
        use TypeKind::{Bool, Float, Int, Named, Str};
        if !matches!(target.kind, Named(_) | Bool | Int | Float | Str) {
            let fault = mistyped(target.span, "`as` takes the name of a type");
            self.report(fault.hint("give this type a name with `type Name = …`"));
        }
        let (target, wide) = (self.annotation(target), self.types.widen(found));
        if found == Ty::ANY {
            return found;
        }
        if target != Ty::ANY && !self.types.is_subtype(target, wide) {
            let predicate =
                format!("cannot be cast to `{}`: `as` only narrows", self.types.describe(target));
            self.unfit(found, span, &predicate);
        }
        target
    }

    fn lambda(&mut self, lambda: &Lambda) -> Ty {
        let mut function = self.signature(lambda);
        for default in lambda.parameters.iter().filter_map(|it| it.default.as_ref()) {
            self.infer(default);
        }
        let found = self.scoped(ScopeKind::Lambda, |checker| {
            for (parameter, resolved) in lambda.parameters.iter().zip(&function.parameters) {
                checker.bind(&resolved.name, resolved.ty, parameter.name.span);
            }
            let Some((last, before)) = lambda.body.split_last() else { return Ty::ANY };
            use StatementKind::{Assert, Assign, Expression, Update};
            if !matches!(last.kind, Expression(_) | Assign(_) | Update { .. } | Assert(_)) {
                let fault = mistyped(last.span, "a lambda cannot end in this statement");
                checker.report(fault.hint("end it in the expression that it returns"));
            }
            checker.statements(before);
            checker.statement(last, function.returns)
        });
        match &lambda.returns {
            Some(declared) => {
                self.expect(found, function.returns, lambda.span, Some(declared.span))
            }
            None => function.returns = found,
        }
        self.types.function(function)
    }

    /// What a lambda declares, without its body.
    pub(super) fn signature(&mut self, lambda: &Lambda) -> Function {
        let parameters = self.parameters(&lambda.parameters);
        let returns = lambda.returns.as_ref().map_or(Ty::ANY, |ty| self.annotation(ty));
        Function::new(parameters, returns)
    }
}
