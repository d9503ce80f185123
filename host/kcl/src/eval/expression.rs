//! Expressions.

use std::fmt::Write;

use gabion_select::digits;

use super::scope::Frame;
use super::{Evaluator, operators};
use crate::budget::Budget;
use crate::error::Result;
use crate::library;
use crate::syntax::Span;
use crate::syntax::ast::{
    BinaryOperator, Branches, Comparison, Expression, ExpressionKind, Literal, Piece,
};
use crate::value::Value;

impl Evaluator<'_> {
    pub(super) fn evaluate(&self, frame: &Frame, expression: &Expression) -> Result<Value> {
        self.evaluate_unplaced(frame, expression).map_err(|fault| fault.at(expression.span))
    }

    pub(super) fn holds(&self, frame: &Frame, condition: &Expression) -> Result<bool> {
        Ok(self.evaluate(frame, condition)?.is_truthy())
    }

    /// The side that the condition picks.
    pub(super) fn taken<'t, T>(&self, frame: &Frame, branches: &'t Branches<T>) -> Result<&'t [T]> {
        let Branches { condition, then, otherwise } = branches;
        Ok(if self.holds(frame, condition)? { then } else { otherwise })
    }

    fn float(&self, float: f64, span: Span) -> Value {
        if !digits::are_kept(self.context.sources.text(span), float) {
            let message = "this number has more digits than a float keeps, and is rounded";
            self.context.warn(span, message, "round it yourself, or make it a string");
        }
        Value::Float(float)
    }

    fn evaluate_unplaced(&self, frame: &Frame, expression: &Expression) -> Result<Value> {
        use ExpressionKind as Kind;
        self.budget.descend()?;
        let span = expression.span;
        match &expression.kind {
            Kind::Literal(Literal::Float(float)) => Ok(self.float(*float, span)),
            Kind::Literal(literal) => Ok(literal.into()),
            Kind::Interpolation(pieces) => self.interpolate(frame, pieces),
            Kind::Name(name) => self.current(self.read(frame, name)?),
            Kind::Parenthesized(inner) => self.evaluate(frame, inner),
            Kind::List(items) => self.list(frame, items),
            Kind::Config(entries) => self.config(frame, entries),
            Kind::ListComprehension { item, clauses } => {
                self.list_comprehension(frame, item, clauses)
            }
            Kind::DictComprehension { pair, clauses } => {
                self.dict_comprehension(frame, pair, clauses)
            }
            Kind::Quantifier(quantifier) => self.quantify(frame, quantifier),
            Kind::Lambda(lambda) => self.close_over(frame, lambda),
            Kind::Construct(construct) => self.construct(frame, construct),
            Kind::Call { function, arguments } => {
                self.call_expression(frame, function, arguments, span)
            }
            Kind::Member { object, name, is_optional } => {
                if let Kind::Name(package) = &object.kind
                    && let Some(imported) = self.imported(frame, package)
                {
                    return self.current(self.read_imported(frame, imported, &name.text)?);
                }
                self.access(frame, object, *is_optional, |object| self.member(object, &name.text))
            }
            Kind::Index { object, index, is_optional } => {
                self.access(frame, object, *is_optional, |object| {
                    self.index(&object, &self.evaluate(frame, index)?)
                })
            }
            Kind::Slice { object, bounds, is_optional } => {
                self.access(frame, object, *is_optional, |object| {
                    self.slice(frame, &object, bounds)
                })
            }
            Kind::Unary { operator, operand } => {
                operators::unary(*operator, &self.evaluate(frame, operand)?)
            }
            Kind::Binary { first, rest } => self.operations(frame, first, rest, span),
            Kind::Compare { first, rest } => self.comparisons(frame, first, rest),
            Kind::Cast { value, ty } => {
                self.cast(self.evaluate(frame, value)?, &*self.resolve_type(ty)?, span)
            }
            Kind::Conditional { condition, then, otherwise } => {
                self.evaluate(frame, if self.holds(frame, condition)? { then } else { otherwise })
            }
        }
    }

    fn access(
        &self,
        frame: &Frame,
        object: &Expression,
        is_optional: bool,
        part: impl FnOnce(Value) -> Result<Value>,
    ) -> Result<Value> {
        let object = self.current(self.evaluate(frame, object)?)?;
        if is_optional && !object.is_truthy() { Ok(Value::None) } else { part(object) }
    }

    fn interpolate(&self, frame: &Frame, pieces: &[Piece]) -> Result<Value> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(part) => text += part,
                Piece::Value(value, None) => _ = write!(text, "{}", self.evaluate(frame, value)?),
                Piece::Value(value, Some(encoding)) => {
                    text += &library::encode(&self.evaluate(frame, value)?, *encoding)?;
                }
            }
            Budget::fits(text.len())?;
        }
        self.budget.allocate(text.len())?;
        Ok(text.into())
    }

    fn operations(
        &self,
        frame: &Frame,
        first: &Expression,
        rest: &[(BinaryOperator, Expression)],
        span: Span,
    ) -> Result<Value> {
        rest.iter().try_fold(self.evaluate(frame, first)?, |left, (operator, right)| match operator
        {
            BinaryOperator::And if !left.is_truthy() => Ok(left),
            BinaryOperator::Or if left.is_truthy() => Ok(left),
            _ => self.binary(left, *operator, self.evaluate(frame, right)?, span),
        })
    }

    fn comparisons(
        &self,
        frame: &Frame,
        first: &Expression,
        rest: &[(Comparison, Expression)],
    ) -> Result<Value> {
        let mut left = self.evaluate(frame, first)?;
        for (comparison, right) in rest {
            let right = self.evaluate(frame, right)?;
            if !self.compare(&left, *comparison, &right)? {
                return Ok(Value::Bool(false));
            }
            left = right;
        }
        Ok(Value::Bool(true))
    }
}
