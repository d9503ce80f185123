//! Arithmetic and comparison.

use std::cmp::Ordering;
use std::fmt::Display;
use std::rc::Rc;

use super::Evaluator;
use super::merge::Policy;
use crate::budget::Budget;
use crate::error::{Fault, Result};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOperator as Operator, Comparison, UnaryOperator};
use crate::value::Value;

/// About how many bytes are compared in the time of one step.
const BYTES_PER_STEP: usize = 256;

pub(super) fn unary(operator: UnaryOperator, operand: &Value) -> Result<Value> {
    Ok(match (operator, operand) {
        (UnaryOperator::Not, _) => Value::Bool(!operand.is_truthy()),
        (UnaryOperator::Plus, Value::Int(_) | Value::Float(_)) => operand.clone(),
        (UnaryOperator::Minus, Value::Int(number)) => {
            Value::Int(number.checked_neg().ok_or_else(overflow)?)
        }
        (UnaryOperator::Minus, Value::Float(number)) => Value::Float(0.0 - number),
        (UnaryOperator::Invert, Value::Int(number)) => Value::Int(!number),
        _ => return Err(operand.unfit("this operator does not take")),
    })
}

impl Evaluator<'_> {
    /// `and` and `or` come here once their left side has not decided.
    pub(super) fn binary(
        &self,
        mut left: Value,
        operator: Operator,
        right: Value,
        span: Span,
    ) -> Result<Value> {
        if let (Value::List(list), Operator::Add, Value::List(more)) = (&mut left, operator, &right)
        {
            Budget::fits((list.len() + more.len()).saturating_mul(size_of::<Value>()))?;
            self.budget
                .allocate_items(more.len() + if list.is_shared() { list.len() } else { 0 })?;
            Rc::make_mut(list).append(more);
            return self.budget.admit(left);
        }
        let unsuited = || mismatch(&left, operator, &right);
        match (&left, operator, &right) {
            (_, Operator::And | Operator::Or, _) => Ok(right),
            (Value::Int(a), _, Value::Int(b)) if operator != Operator::Divide => {
                integers(*a, operator, *b).map(Value::Int)
            }
            (Value::Str(a), Operator::Add, Value::Str(b)) => {
                self.budget.allocate(a.len() + b.len())?;
                Ok([&**a, &**b].concat().into())
            }
            (Value::Int(count), Operator::Multiply, whole @ (Value::Str(_) | Value::List(_)))
            | (whole @ (Value::Str(_) | Value::List(_)), Operator::Multiply, Value::Int(count)) => {
                self.repeat(whole, usize::try_from((*count).max(0)).unwrap_or(usize::MAX))
            }
            (Value::List(_) | Value::Dict(_), Operator::BitOr, Value::List(_) | Value::Dict(_))
            | (Value::None | Value::Undefined, Operator::BitOr, _)
            | (_, Operator::BitOr, Value::None | Value::Undefined) => {
                left = self.copy(left)?;
                self.merge(&mut left, &right, Policy::OPERATOR, span)?;
                self.budget.admit(left)
            }
            _ => match (left.as_number(), right.as_number()) {
                (Some(a), Some(b)) => floats(a, operator, b).map(Value::Float).ok_or_else(unsuited),
                _ => Err(unsuited()),
            },
        }
    }

    fn repeat(&self, whole: &Value, count: usize) -> Result<Value> {
        match whole {
            Value::Str(text) => {
                self.budget.allocate(text.len().saturating_mul(count))?;
                Ok(text.repeat(count).into())
            }
            Value::List(items) => {
                let length = items.len().saturating_mul(count);
                self.budget.allocate_items(length)?;
                let repeated: Vec<_> = items.iter().cycle().take(length).cloned().collect();
                self.copy(self.budget.admit(repeated.into())?)
            }
            _ => Ok(whole.clone()),
        }
    }

    pub(super) fn compare(
        &self,
        left: &Value,
        comparison: Comparison,
        right: &Value,
    ) -> Result<bool> {
        let bytes = match (comparison, right) {
            (Comparison::In | Comparison::NotIn, Value::List(_) | Value::Str(_)) => {
                right.extent().bytes
            }
            _ => left.extent().bytes.min(right.extent().bytes),
        };
        self.budget.work(bytes as usize / BYTES_PER_STEP)?;
        let unsuited = || mismatch(left, comparison, right);
        let is_ordered = |accepts: fn(Ordering) -> bool| {
            left.order(right).map(|order| order.is_some_and(accepts)).ok_or_else(unsuited)
        };
        match comparison {
            Comparison::Equal | Comparison::Is => Ok(left.equals(right)),
            Comparison::NotEqual | Comparison::IsNot => Ok(!left.equals(right)),
            Comparison::Less => is_ordered(Ordering::is_lt),
            Comparison::LessOrEqual => is_ordered(Ordering::is_le),
            Comparison::Greater => is_ordered(Ordering::is_gt),
            Comparison::GreaterOrEqual => is_ordered(Ordering::is_ge),
            Comparison::In => contains(right, left).ok_or_else(unsuited),
            Comparison::NotIn => contains(right, left).map(|found| !found).ok_or_else(unsuited),
        }
    }
}

fn contains(whole: &Value, part: &Value) -> Option<bool> {
    match (whole, part) {
        (Value::Str(text), Value::Str(part)) => Some(text.contains(&**part)),
        (Value::Dict(dict), Value::Str(key)) => Some(dict.get(key).is_some()),
        (Value::List(items), _) => Some(items.iter().any(|item| item.equals(part))),
        (Value::Str(_) | Value::Dict(_), _) => Some(false),
        _ => None,
    }
}

fn integers(a: i64, operator: Operator, b: i64) -> Result<i64> {
    let count = || {
        u32::try_from(b)
            .map_err(|_| Fault::evaluation(format!("`{operator}` of integers does not take {b}")))
    };
    let rounds_down = |remainder: i64| remainder != 0 && (remainder < 0) != (b < 0);
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::FloorDivide | Operator::Remainder if b == 0 => {
            return Err(Fault::evaluation("division by zero"));
        }
        Operator::FloorDivide => a.checked_div(b).map(|it| it - i64::from(rounds_down(a % b))),
        Operator::Remainder => a.checked_rem(b).map(|it| if rounds_down(it) { it + b } else { it }),
        Operator::Power => a.checked_pow(count()?),
        Operator::ShiftLeft => a.checked_shl(count()?),
        Operator::ShiftRight => a.checked_shr(count()?),
        Operator::BitAnd => Some(a & b),
        Operator::BitXor => Some(a ^ b),
        Operator::BitOr => Some(a | b),
        Operator::Divide | Operator::And | Operator::Or => None,
    };
    result.ok_or_else(overflow)
}

fn floats(a: f64, operator: Operator, b: f64) -> Option<f64> {
    Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::FloorDivide => (a / b).floor(),
        Operator::Remainder => a % b,
        Operator::Power => a.powf(b),
        _ => return None,
    })
}

fn overflow() -> Fault {
    Fault::evaluation("the result does not fit a 64-bit integer")
}

fn mismatch(left: &Value, symbol: impl Display, right: &Value) -> Fault {
    right.unfit(&format!("`{symbol}` does not take {} and", left.type_name()))
}
