//! Comprehensions and quantifiers.

use std::rc::Rc;

use super::Evaluator;
use super::collections::key_text;
use super::locals::LocalKind;
use super::merge::Policy;
use super::scope::Frame;
use crate::error::{Fault, Result};
use crate::syntax::ast::{Clause, Expression, LoopVariables, Pair, Quantifier, QuantifierKind};
use crate::value::{Dict, Slot, Value};

/// Takes an index or key, and its value. Tells whether to go on.
type Turn<'a> = dyn FnMut(&Value, &Value) -> Result<bool> + 'a;

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn list_comprehension(
        &self,
        frame: &Frame,
        item: &Expression,
        clauses: &[Clause],
    ) -> Result<Value> {
        let mut items = Vec::new();
        self.for_clauses(frame, clauses, &mut || {
            self.push(&mut items, self.evaluate(frame, item)?)
        })?;
        self.budget.admit(items.into())
    }

    fn push(&self, items: &mut Vec<Value>, item: Value) -> Result<()> {
        crate::budget::Budget::fits(items.len() * size_of::<Value>())?;
        self.budget.allocate_items(1)?;
        items.push(item);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn dict_comprehension(
        &self,
        frame: &Frame,
        &Pair { ref key, operator: merge, ref value }: &Pair<Expression>,
        clauses: &[Clause],
    ) -> Result<Value> {
        let mut dict = Dict::default();
        self.for_clauses(frame, clauses, &mut || {
            let text = key_text(self.evaluate(frame, key)?).map_err(|fault| fault.at(key.span))?;
            let slot = Slot { value: self.copy(self.evaluate(frame, value)?)?, merge, index: None };
            self.pay_for_slots(1)?;
            self.merge_slot(&mut dict, &text, &slot, Policy::ENTRY, key.span)
        })?;
        self.budget.admit(dict.into())
    }

    fn for_clauses(
        &self,
        frame: &Frame,
        clauses: &[Clause],
        body: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let Some((clause, inner)) = clauses.split_first() else { return body() };
        let source = self.evaluate(frame, &clause.source)?;
        self.for_each(frame, &clause.variables, (&source, &clause.source), &mut |_, _| {
            for condition in &clause.conditions {
                if !self.holds(frame, condition)? {
                    return Ok(true);
                }
            }
            self.for_clauses(frame, inner, body).map(|()| true)
        })
    }

    #[inline(never)]
    pub(super) fn quantify(&self, frame: &Frame, quantifier: &Quantifier) -> Result<Value> {
        let Quantifier { kind, variables, test, guard, .. } = quantifier;
        let source = self.evaluate(frame, &quantifier.source)?;
        let (mut verdict, mut items, mut dropped) =
            (*kind == QuantifierKind::All, Vec::new(), Vec::new());
        self.for_each(frame, variables, (&source, &quantifier.source), &mut |key, item| {
            let applies = guard.as_ref().map_or(Ok(true), |guard| self.holds(frame, guard))?;
            match (kind, applies.then(|| self.evaluate(frame, test)).transpose()?) {
                (QuantifierKind::All | QuantifierKind::Any, Some(result))
                    if result.is_truthy() != verdict =>
                {
                    verdict = !verdict;
                    return Ok(false);
                }
                (QuantifierKind::Map, Some(result)) => self.push(&mut items, result)?,
                (QuantifierKind::Filter, Some(result)) if !result.is_truthy() => {
                    dropped.push(key.clone())
                }
                (QuantifierKind::Filter, _) => self.push(&mut items, item.clone())?,
                _ => {}
            }
            Ok(true)
        })?;
        match (kind, source) {
            (QuantifierKind::All | QuantifierKind::Any, _) => Ok(Value::Bool(verdict)),
            (QuantifierKind::Map, _) => self.budget.admit(items.into()),
            (_, Value::List(_)) => self.copy(self.budget.admit(items.into())?),
            (_, Value::Dict(mut dict)) => {
                let mut dropped = dropped.into_iter().peekable();
                let is_kept = |(key, _): &(Rc<str>, Slot)| {
                    dropped.next_if(|it| matches!(it, Value::Str(it) if it == key)).is_none()
                };
                self.own_dict(&mut dict)?.rearrange(|members| members.retain(is_kept));
                self.copy(Value::Dict(dict))
            }
            (_, source) if dropped.is_empty() => Ok(source),
            _ => Err(Fault::evaluation("`filter` takes a list or a dict")),
        }
    }

    fn for_each(
        &self,
        frame: &Frame,
        variables: &LoopVariables,
        (source, origin): (&Value, &Expression),
        turn: &mut Turn,
    ) -> Result<()> {
        let index = |index: usize| Value::Int(index as i64);
        let pairs: &mut dyn Iterator<Item = (Value, Value)> = match source {
            Value::List(items) => {
                &mut items.iter().enumerate().map(|(at, item)| (index(at), item.clone()))
            }
            Value::Dict(dict) => {
                &mut dict.iter().map(|(key, item)| (Value::Str(key.clone()), item.clone()))
            }
            Value::Str(text) => {
                &mut text.chars().enumerate().map(|(at, it)| (index(at), it.to_string().into()))
            }
            _ => {
                return Err(source
                    .unfit("a loop takes a list, a dict or a string, not")
                    .at(origin.span));
            }
        };
        let first_is_key = variables.second.is_some() || matches!(source, Value::Dict(_));
        for (key, item) in pairs {
            self.budget.descend()?;
            let goes_on = self.scoped(|| {
                let first = if first_is_key { &key } else { &item };
                self.declare(frame.package, &variables.first, LocalKind::Loop, first.clone());
                if let Some(second) = &variables.second {
                    self.declare(frame.package, second, LocalKind::Loop, item.clone());
                }
                turn(&key, &item)
            });
            if !goes_on? {
                break;
            }
        }
        for name in std::iter::once(&variables.first).chain(&variables.second) {
            self.locals.borrow_mut().outdate(&name.text, frame.start);
        }
        Ok(())
    }
}
