//! Assignments to names and to parts of values.

use std::rc::Rc;

use super::Evaluator;
use super::access::position_in;
use super::origin::Change;
use super::scope::{Binding, Frame, FrameKind, LocalKind};
use crate::error::{Fault, Result};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOperator, Expression, Step, Target};
use crate::value::Value;

impl Evaluator<'_> {
    /// `target += value` and the like.
    pub(super) fn update(
        &self,
        frame: &Frame,
        target: &Target,
        (operator, value): (BinaryOperator, &Expression),
        span: Span,
    ) -> Result<Value> {
        let right = self.evaluate(frame, value)?;
        let mut value = self.binary(self.read_target(frame, target)?, operator, right, span)?;
        if operator == BinaryOperator::BitOr && frame.kind == FrameKind::Schema {
            // `|` gives a copy, into which the configuration is merged once more.
            self.unshare(&mut value, usize::MAX)?;
        }
        self.assign(frame, target, value.clone(), span)?;
        Ok(value)
    }

    fn read_target(&self, frame: &Frame, target: &Target) -> Result<Value> {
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
        let change = Change { path: self.path(frame, target)?, value, is_assignment: true };
        let binding = self.binding(frame, name);
        let before = self.read(frame, name)?;
        let changed = self.change(frame, &binding, name, before, change, span)?;
        match (binding, frame.kind) {
            (Binding::Attribute(this, position), FrameKind::Schema) => {
                this.variables.borrow_mut().slot(position).value = changed;
                self.configure(this, position, name, span)?;
            }
            (Binding::Global(id, position), FrameKind::File) => {
                self.write_global(id, position, changed, span)
            }
            _ => {}
        }
        Ok(())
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

    /// Changes a variable whose value is `before`, and gives its new value.
    pub(super) fn change(
        &self,
        frame: &Frame,
        binding: &Binding,
        name: &Rc<str>,
        before: Value,
        change: Change,
        span: Span,
    ) -> Result<Value> {
        let mut value = before.clone();
        self.set_part(&mut value, &change.path, &change, span)?;
        let value = self.budget.admit(value)?;
        match *binding {
            Binding::Local(index) => {
                let mut locals = self.locals.borrow_mut();
                let local = locals.get(index);
                local.value = value.clone();
                if matches!(local.kind, LocalKind::Parameter | LocalKind::Loop) {
                    local.changes.push(change);
                }
            }
            Binding::Attribute(this, position) => {
                this.replace(position, name, change.depth(), (&before, &value))
            }
            Binding::Global(id, position) => {
                self.packages[id.0].variables.borrow_mut().replace(position, &before, &value);
            }
            Binding::Captured(_) | Binding::Elsewhere => {
                self.bind(frame, frame.start, name, LocalKind::Variable, value.clone());
            }
        }
        Ok(value)
    }

    fn set_part(
        &self,
        whole: &mut Value,
        path: &[Value],
        change: &Change,
        span: Span,
    ) -> Result<()> {
        self.budget.descend()?;
        let Some((key, rest)) = path.split_first() else {
            *whole = change.value.clone();
            return Ok(());
        };
        match (&mut *whole, key) {
            (Value::List(list), Value::Int(index)) => {
                let position = position_in(list.len(), *index)?;
                self.set_part(&mut self.own_list(list)?[position], rest, change, span)
            }
            (Value::Dict(dict), Value::Str(key)) => {
                let dict = self.own_dict(dict)?;
                let part = &mut dict.slots_mut().entry(key.clone()).or_default().value;
                self.set_part(part, rest, change, span)?;
                if let Some(instance) = &mut dict.instance
                    && rest.is_empty()
                    && change.is_assignment
// `kcl-lib` computes nothing anew for a schema that was given arguments.
&& instance.arguments.values().next().is_none()
                {
                    Rc::make_mut(instance).configure([key]);
                    let mut rebuilt = self.rebuild(dict, span)?;
                    if let Value::Dict(new) = &mut rebuilt {
                        let place =
                            |key: &str| dict.slots().get_index_of(key).unwrap_or(usize::MAX);
                        self.own_dict(new)?
                            .slots_mut()
                            .sort_by(|a, _, b, _| place(a).cmp(&place(b)));
                    }
                    *whole = rebuilt;
                }
                Ok(())
            }
            _ => {
                Err(Fault::evaluation(format!("cannot assign to `{key}` of {}", whole.type_name())))
            }
        }
    }
}
