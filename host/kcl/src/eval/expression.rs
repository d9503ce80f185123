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

/// Most strings that a program builds fit in this.
const SHORT_TEXT_BYTES: usize = 64;

impl Evaluator<'_> {
    pub(super) fn evaluate(&self, frame: &Frame, expression: &Expression) -> Result<Value> {
        self.evaluate_unplaced(frame, expression).map_err(|fault| fault.at(expression.span))
    }

    /// Evaluates what a lambda returns. The locals end before its last `+` or `|`, so that with
    /// `reduce` a step adds to the accumulator, and does not copy it.
    #[inline(never)]
    pub(super) fn evaluate_result(&self, frame: &Frame, mut result: &Expression) -> Result<Value> {
        while let ExpressionKind::Conditional { condition, then, otherwise } = &result.kind {
            result = if self.holds(frame, condition)? { then } else { otherwise };
        }
        let ExpressionKind::Binary { first, rest } = &result.kind else {
            return self.evaluate(frame, result);
        };
        let [(operator @ (BinaryOperator::Add | BinaryOperator::BitOr), second)] = &rest[..] else {
            return self.evaluate(frame, result);
        };
        let (left, right) = (self.evaluate(frame, first)?, self.evaluate(frame, second)?);
        let is_plain = |it: &Value| matches!(it, Value::Dict(dict) if dict.instance.is_none());
        // A merge that builds an instance runs its schema, which can read the locals.
        let runs_nothing = *operator == BinaryOperator::Add
            || (is_plain(&left) && is_plain(&right) && (left.is_flat() || right.is_flat()));
        if runs_nothing {
            self.locals.borrow_mut().truncate(frame.start);
        }
        self.binary(left, *operator, right, result.span).map_err(|fault| fault.at(result.span))
    }

    pub(super) fn holds(&self, frame: &Frame, condition: &Expression) -> Result<bool> {
        Ok(self.evaluate(frame, condition)?.is_truthy())
    }

    /// The side that the condition picks.
    pub(super) fn taken<'t, T>(&self, frame: &Frame, branches: &'t Branches<T>) -> Result<&'t [T]> {
        let Branches { condition, then, otherwise } = branches;
        Ok(if self.holds(frame, condition)? { then } else { otherwise })
    }

    #[inline(never)]
    fn float(&self, float: f64, span: Span) -> Value {
        if !digits::are_kept(self.context.sources.text(span), float) {
            let message = "this number has more digits than a float keeps, and is rounded";
            self.context.warn(span, message, "round it yourself, or make it a string");
        }
        Value::Float(float)
    }

    /// Its frame is on the stack many times for each level of a recursion, and a browser's stack is
    /// small. So the larger cases are never inlined.
    fn evaluate_unplaced(&self, frame: &Frame, expression: &Expression) -> Result<Value> {
        use ExpressionKind as Kind;
        self.budget.descend()?;
        let span = expression.span;
        match &expression.kind {
            Kind::Literal(Literal::Float(float)) => Ok(self.float(*float, span)),
            Kind::Literal(literal) => Ok(literal.into()),
            Kind::Interpolation(pieces) => self.interpolate(frame, pieces),
            Kind::Name(name) => self.current(self.read(frame, name)?),
            Kind::Member { .. } | Kind::Index { .. } => {
                self.current(self.reach(frame, expression)?)
            }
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
            Kind::Slice { object, bounds, is_optional } => {
                let object = self.current(self.evaluate(frame, object)?)?;
                if *is_optional && !object.is_truthy() {
                    return Ok(Value::None);
                }
                self.slice(frame, &object, bounds)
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

    #[inline(never)]
    fn interpolate(&self, frame: &Frame, pieces: &[Piece]) -> Result<Value> {
        let mut text = String::with_capacity(SHORT_TEXT_BYTES);
        for piece in pieces {
            match piece {
                Piece::Text(part) => text += part,
                Piece::Value(value, None) => match self.evaluate(frame, value)? {
                    Value::Str(part) => text += &part,
                    Value::Int(number) => _ = write!(text, "{number}"),
                    other => _ = write!(text, "{other}"),
                },
                Piece::Value(value, Some(encoding)) => {
                    text += &library::encode(&self.evaluate(frame, value)?, *encoding)?;
                }
            }
            Budget::fits(text.len())?;
        }
        self.budget.allocate(text.len())?;
        Ok(text.into())
    }

    #[inline(never)]
    fn operations(
        &self,
        frame: &Frame,
        first: &Expression,
        rest: &[(BinaryOperator, Expression)],
        span: Span,
    ) -> Result<Value> {
        let mut left = self.evaluate(frame, first)?;
        // What `+` has joined so far, in place of `left`, so that a long sum does not copy it each time.
        let mut text: Option<String> = None;
        for (operator, right) in rest {
            if *operator != BinaryOperator::Add {
                left = text.take().map_or(left, Value::from);
            }
            left = match operator {
                BinaryOperator::And if !left.is_truthy() => left,
                BinaryOperator::Or if left.is_truthy() => left,
                _ => match (&left, operator, self.evaluate(frame, right)?) {
                    (Value::Str(start), BinaryOperator::Add, Value::Str(part)) => {
                        self.join(&mut text, start, &part).map(|()| left)?
                    }
                    (_, _, right) => {
                        self.binary(text.take().map_or(left, Value::from), *operator, right, span)?
                    }
                },
            };
        }
        Ok(text.map_or(left, Value::from))
    }

    /// Appends `part` to `text`, which begins as `start`.
    fn join(&self, text: &mut Option<String>, start: &str, part: &str) -> Result<()> {
        let text = match text {
            Some(text) => text,
            None => {
                self.budget.allocate(start.len())?;
                text.insert(String::with_capacity(SHORT_TEXT_BYTES) + start)
            }
        };
        Budget::fits(text.len() + part.len())?;
        self.budget.allocate(part.len()).map(|()| *text += part)
    }

    #[inline(never)]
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
