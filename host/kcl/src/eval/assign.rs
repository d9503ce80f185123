//! Assignments to names and to parts of values.

use std::rc::Rc;

use super::Evaluator;
use super::access::position_in;
use super::locals::LocalKind;
use super::scope::{Binding, Frame, FrameKind};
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
        let path = self.path(frame, target)?;
        let root = self.current(self.read(frame, &target.name.text)?)?;
        let before = path.iter().try_fold(root, |value, key| self.index(&value, key))?;
        let value = self.binary(before, operator, right, span)?;
        self.assign(frame, target, value.clone(), span)?;
        Ok(value)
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
        let path = self.path(frame, target)?;
        let Some((key, way)) = path.split_last() else {
            return self.assign_name(frame, name, value, span);
        };
        if self.imported(frame, name).is_some() {
            return Err(Fault::evaluation(format!(
                "the values of the package `{name}` cannot be changed"
            )));
        }
        let root = self.current(self.read(frame, name)?)?;
        let mut holder = way.iter().try_fold(root.clone(), |value, key| self.index(&value, key))?;
        self.in_place(&mut holder, None, |holder| self.set_part(holder, key, value, span))?;
        let root = self.current(root)?;
        match (self.binding(frame, name), frame.kind) {
            (Binding::Attribute(this, position), FrameKind::Schema) => {
                this.variables.borrow_mut().slot(position).value = root;
                self.configure(this, position, name, span)?;
            }
            (Binding::Global(id, position), FrameKind::File) => {
                self.write_global(id, position, root, span)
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

    fn set_part(&self, whole: &mut Value, key: &Value, part: Value, span: Span) -> Result<()> {
        match (&mut *whole, key) {
            (Value::List(list), Value::Int(index)) => {
                let position = position_in(list.len(), *index)?;
                self.own_list(list)?[position] = part;
            }
            (Value::Dict(dict), Value::Str(key)) => {
                let dict = self.own_dict(dict)?;
                dict.entry(key).value = part;
                // `kcl-lib` computes nothing anew for a schema that was given arguments.
                if let Some(instance) = &mut dict.instance
                    && instance.arguments.values().next().is_none()
                {
                    Rc::make_mut(instance).configured.insert(key);
                    let mut rebuilt = self.rebuild(dict, span)?;
                    if let Value::Dict(new) = &mut rebuilt {
                        let place = |key: &str| dict.keys().position(key).unwrap_or(usize::MAX);
                        self.own_dict(new)?
                            .rearrange(|members| members.sort_by_key(|(key, _)| place(key)));
                    }
                    *whole = rebuilt;
                }
            }
            _ => return Err(whole.unfit(&format!("cannot assign to `{key}` of"))),
        }
        self.budget.admit(whole.clone()).map(drop)
    }
}
