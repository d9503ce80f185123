//! Which types each operator takes, and what it gives.

use std::fmt::Display;

use super::Checker;
use super::types::{Kind, Ty};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOperator, Comparison, UnaryOperator};

/// A sum of lists that has more literals than this forgets their values, so that a long one stays linear.
const MAX_SUMMED_LITERALS: usize = 1024;

impl Checker<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: Ty, span: Span) -> Ty {
        let operand = self.types.operand(operand);
        match (operator, self.types.kind(operand)) {
            (UnaryOperator::Not, _) | (_, Kind::Any | Kind::Int(_)) => operand,
            (UnaryOperator::Plus | UnaryOperator::Minus, Kind::Float(_)) => operand,
            (UnaryOperator::Invert, _) => self.unfit(operand, span, "cannot be inverted with `~`"),
            _ => self.unfit(operand, span, "cannot take a sign"),
        }
    }

    pub(super) fn binary(
        &mut self,
        left: Ty,
        operator: BinaryOperator,
        right: Ty,
        span: Span,
    ) -> Ty {
        let (left, right) = (self.types.operand(left), self.types.operand(right));
        self.binary_result(left, operator, right).unwrap_or_else(|| {
            self.unsupported(left, operator, right, span);
            Ty::ANY
        })
    }

    fn binary_result(&mut self, left: Ty, operator: BinaryOperator, right: Ty) -> Option<Ty> {
        use BinaryOperator::*;
        let is_repeatable = |kind: &Kind| {
            matches!(kind, Kind::Int(_) | Kind::Float(_) | Kind::Str(_) | Kind::List(_))
        };
        Some(match (self.types.kind(left).clone(), operator, self.types.kind(right).clone()) {
            (Kind::Any, _, _) | (_, _, Kind::Any) => Ty::ANY,
            (_, And, _) => Ty::BOOL,
            (_, Or, _) => self.types.join(&[left, right]),
            (Kind::Int(_), _, Kind::Int(_)) => Ty::INT,
            (Kind::Int(_) | Kind::Float(_), _, Kind::Int(_) | Kind::Float(_)) => match operator {
                Add | Subtract | Multiply | Divide | FloorDivide | Power => Ty::FLOAT,
                Remainder => Ty::INT,
                _ => return None,
            },
            (Kind::Str(_), Add, Kind::Str(_))
            | (Kind::Str(_), Multiply, Kind::Int(_))
            | (Kind::Int(_), Multiply, Kind::Str(_)) => Ty::STR,
            (Kind::Int(_), Multiply, _) if self.types.is_all(right, is_repeatable) => right,
            (_, Multiply, Kind::Int(_)) if self.types.is_all(left, is_repeatable) => left,
            (Kind::List(left), Add | BitOr, Kind::List(right)) => {
                let mut item = self.types.join(&[left, right]);
                if matches!(self.types.kind(item), Kind::Union(all) if all.len() > MAX_SUMMED_LITERALS)
                {
                    item = self.types.widen(item);
                }
                self.types.list(item)
            }
            (Kind::None, BitOr, _) => right,
            (_, BitOr, Kind::None) => left,
            (Kind::Dict(left), BitOr, Kind::Dict(right)) => {
                let key = self.types.join(&[left.key, right.key]);
                let value = self.types.join(&[left.value, right.value]);
                self.types.dict(
                    key,
                    value,
                    left.fields.iter().chain(&*right.fields).cloned().collect(),
                )
            }
            (Kind::Instance(_) | Kind::Schema(_), BitOr, right) if is_config(&right) => left,
            _ => return None,
        })
    }

    pub(super) fn compare(&mut self, left: Ty, comparison: Comparison, right: Ty, span: Span) {
        use Comparison::*;
        let (left, right) = (self.types.operand(left), self.types.operand(right));
        let types = &self.types;
        let both = |test: fn(&Kind) -> bool| types.is_all(left, test) && types.is_all(right, test);
        let both_are = |test: fn(&Kind) -> bool| test(types.kind(left)) && test(types.kind(right));
        let has_none = left == Ty::NONE || right == Ty::NONE;
        let is_valid = match comparison {
            _ if left == Ty::ANY || right == Ty::ANY => true,
            Equal | NotEqual => {
                has_none
                    || both(is_scalar)
                    || both_are(is_config)
                    || both_are(|it| matches!(it, Kind::List(_)))
            }
            Less | LessOrEqual | Greater | GreaterOrEqual => both(is_ordered),
            Is | IsNot => has_none || both(is_ordered),
            In | NotIn => {
                is_config(types.kind(right))
                    || matches!(types.kind(right), Kind::Str(_) | Kind::List(_))
            }
        };
        if !is_valid {
            self.unsupported(left, comparison, right, span);
        }
    }

    fn unsupported(&mut self, left: Ty, symbol: impl Display, right: Ty, span: Span) {
        let [left, right] = [left, right].map(|ty| {
            let wide = if ty == Ty::NONE { ty } else { self.types.widen(ty) };
            self.types.describe(wide)
        });
        self.refuse(span, format!("`{symbol}` does not work on `{left}` and `{right}`"));
    }
}

fn is_ordered(kind: &Kind) -> bool {
    matches!(kind, Kind::Bool(_) | Kind::Int(_) | Kind::Float(_))
}

fn is_scalar(kind: &Kind) -> bool {
    is_ordered(kind) || matches!(kind, Kind::Str(_))
}

fn is_config(kind: &Kind) -> bool {
    matches!(kind, Kind::Dict(_) | Kind::Instance(_) | Kind::Schema(_))
}
