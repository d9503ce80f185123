//! Assignments to names and to parts of values.

use std::rc::Rc;

use super::Evaluator;
use super::access::position_in;
use super::scope::{Binding, Frame, FrameKind, LocalKind};
use crate::error::{Fault, Result};
use crate::syntax::Span;
use crate::syntax::ast::{Expression, ExpressionKind, Step, Target};
use crate::value::Value;

/// An assignment to a part of a value.
#[derive(Clone)]
pub(super) struct Change {
    /// Keys and indexes. Never empty.
    pub path: Vec<Value>,
    pub value: Value,
}

impl Evaluator<'_> {
    pub(super) fn read_target(&self, frame: &Frame, target: &Target) -> Result<Value> {
        let root = self.read(frame, &target.name.text)?;
        self.path(frame, target)?.iter().try_fold(root, |value, key| self.index(&value, key))
    }

    fn path(&self, frame: &Frame, target: &Target) -> Result<Vec<Value>> {
        let key = |step: &Step| match step {
            Step::Member(name) => Ok(Value::Str(name.text.clone())),
            Step::Index(index) => self.evaluate(frame, index),
        };
        target.path.iter().map(key).collect()
    }

    pub(super) fn assign(
        &self,
        frame: &Frame,
        target: &Target,
        value: Value,
        span: Span,
    ) -> Result<()> {
        let name = &target.name.text;
        if target.path.is_empty() {
            return self.assign_name(frame, name, value, span);
        }
        if self.imported(frame, name).is_some() {
            return Err(Fault::evaluation(format!(
                "the values of the package `{name}` cannot be changed"
            )));
        }
        let change = Change { path: self.path(frame, target)?, value };
        self.change(frame, name, change, span)
    }

    pub(super) fn assign_name(
        &self,
        frame: &Frame,
        name: &Rc<str>,
        value: Value,
        span: Span,
    ) -> Result<()> {
        match (frame.kind, frame.this) {
            (FrameKind::Schema, Some(this)) => {
                return self.assign_attribute(this, name, value, span);
            }
            (FrameKind::File, _) => {
                if let Some(position) = self.packages[frame.package.0].declarations.position(name) {
                    self.write_global(frame.package, position, value, span);
                }
            }
            _ => self.bind(frame, frame.start, name, LocalKind::Variable, value),
        }
        Ok(())
    }

    fn change(&self, frame: &Frame, name: &Rc<str>, change: Change, span: Span) -> Result<()> {
        let mut value = self.read(frame, name)?;
        self.set_part(&mut value, &change.path, change.value.clone(), span)?;
        let value = self.budget.admit(value)?;
        match self.binding(frame, name) {
            Binding::Local(index) => {
                let mut locals = self.locals.borrow_mut();
                let local = locals.get(index);
                local.value = value;
                if matches!(local.kind, LocalKind::Parameter | LocalKind::Loop) {
                    local.changes.push(change);
                }
            }
            Binding::Attribute(this, position) => {
                self.change_attribute(this, position, name, value, span)?
            }
            Binding::Global(position) => {
                self.write_global(frame.package, position, value, span);
                if frame.kind != FrameKind::File {
                    self.packages[frame.package.0].variables.borrow_mut().settle(position);
                }
            }
            Binding::Captured(_) | Binding::Elsewhere => {
                self.bind(frame, frame.start, name, LocalKind::Variable, value);
            }
        }
        Ok(())
    }

    fn set_part(&self, whole: &mut Value, path: &[Value], value: Value, span: Span) -> Result<()> {
        self.budget.descend()?;
        let Some((key, rest)) = path.split_first() else {
            *whole = value;
            return Ok(());
        };
        match (&mut *whole, key) {
            (Value::List(list), Value::Int(index)) => {
                let position = position_in(list.len(), *index)?;
                self.set_part(&mut self.own_list(list)?[position], rest, value, span)
            }
            (Value::Dict(dict), Value::Str(key)) => {
                let dict = self.own_dict(dict)?;
                self.set_part(
                    &mut dict.slots_mut().entry(key.clone()).or_default().value,
                    rest,
                    value,
                    span,
                )?;
                if let Some(instance) = &mut dict.instance
                    && rest.is_empty()
                {
                    Rc::make_mut(instance).configure([key]);
                    *whole = self.rebuild(dict, span)?;
                }
                Ok(())
            }
            _ => {
                Err(Fault::evaluation(format!("cannot assign to `{key}` of {}", whole.type_name())))
            }
        }
    }

    /// Repeats the changes to a parameter or loop variable at the place that its value came from,
    /// since KCL passes collections by reference.
    pub(super) fn change_origin(
        &self,
        frame: &Frame,
        origin: &Expression,
        mut change: Change,
    ) -> Result<()> {
        let mut part = origin;
        loop {
            part = match &part.kind {
                ExpressionKind::Name(name) if self.imported(frame, name).is_none() => {
                    return self.change(frame, name, change, origin.span);
                }
                ExpressionKind::Parenthesized(inner) => inner,
                ExpressionKind::Cast { value, .. } => value,
                ExpressionKind::Conditional { condition, then, otherwise } => {
                    if self.holds(frame, condition)? { then } else { otherwise }
                }
                ExpressionKind::Member { object, name, .. } => {
                    change.path.insert(0, Value::Str(name.text.clone()));
                    object
                }
                ExpressionKind::Index { object, index, .. } => {
                    change.path.insert(0, self.evaluate(frame, index)?);
                    object
                }
                _ => return Ok(()),
            };
        }
    }
}
