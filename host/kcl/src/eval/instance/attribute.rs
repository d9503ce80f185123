//! Reading and setting the attributes of an instance that is being built.

use std::rc::Rc;

use super::Building;
use crate::error::Result;
use crate::eval::merge::Policy;
use crate::eval::scope::Frame;
use crate::eval::{Evaluator, with};
use crate::syntax::Span;
use crate::syntax::ast::{Attribute, BinaryOperator, Merge};
use crate::value::{Slot, Value};

impl Evaluator<'_> {
    /// Runs the attribute's last setter if it has not run, and earlier ones while there is no value.
    pub(in crate::eval) fn read_attribute(
        &self,
        this: &Rc<Building>,
        position: usize,
        name: &str,
    ) -> Result<Value> {
        let setters = this.layout.declarations.setters(position);
        let ahead = {
            let mut variables = this.variables.borrow_mut();
            let progress = variables.progress(position);
            if self.is_own_target(name, progress.ahead, setters.len()) {
                return Ok(variables.current(position));
            }
            match &progress.settled {
                Some(value) => return Ok(value.clone()),
                None if progress.ahead >= setters.len() => return Ok(variables.current(position)),
                None => progress.ahead,
            }
        };
        if this.turn.get().is_none() {
            this.finished
                .borrow_mut()
                .get_or_insert_with(|| this.variables.borrow().values.clone());
        }
        for (depth, setter) in setters.iter().rev().enumerate().skip(ahead) {
            this.variables.borrow_mut().progress(position).ahead = depth + 1;
            let body = &this.layout.bodies[setter.unit];
            if body.host.is_some() && body.host == this.turn.get() {
                this.interrupted.borrow_mut().push((setter.unit, setter.span));
            }
            let result = with(&this.is_ahead, true, || {
                self.in_frame(this, setter.unit, |frame| {
                    self.execute_ahead(frame, &body.syntax.body, setter)
                })
            });
            let mut variables = this.variables.borrow_mut();
            variables.progress(position).ahead = ahead;
            result?;
            if !matches!(variables.current(position), Value::Undefined) {
                break;
            }
        }
        Ok(this.variables.borrow_mut().settle(position))
    }

    pub(in crate::eval) fn declare_attribute(
        &self,
        frame: &Frame,
        attribute: &Attribute,
        span: Span,
    ) -> Result<()> {
        let name = &attribute.name.text;
        let Some(this) = frame.this else { return Ok(()) };
        let Some(position) = this.layout.declarations.position(name) else { return Ok(()) };
        let given = this.config.slot(name);
        if given.is_some() {
            self.refuse_deprecated(frame, &attribute.decorators, &attribute.name, this.span)?;
        }
        this.types.borrow_mut()[position] = Some(self.resolve_type(&attribute.ty)?);
        if let Some(default) =
            attribute.default.as_ref().filter(|_| !given.is_some_and(Slot::overrides))
        {
            let mut value = self.evaluate(frame, default)?;
            if let Some(operator @ BinaryOperator::BitOr) = attribute.operator {
                let before = this.variables.borrow().current(position);
                value = self.binary(before, operator, value, span)?;
            }
            if given.is_none() {
                value = self.as_declared(this, position, value, span)?;
            }
            this.set(position, value);
        }
        self.configure_with(this, position, name, given, span)
    }

    pub(in crate::eval) fn assign_attribute(
        &self,
        this: &Rc<Building>,
        name: &str,
        value: Value,
        span: Span,
    ) -> Result<()> {
        let Some(position) = this.layout.declarations.position(name) else { return Ok(()) };
        if this.is_ahead.get() && self.is_in_lambda.get() {
            if !value.equals(&this.variables.borrow().current(position)) {
                let message = format!(
                    "within a lambda, what reads `{name}` earlier does not see this, as in kcl-lib"
                );
                self.context.warn(span, message, "move this before its readers, or give it a type");
            }
            return Ok(());
        }
        this.set(position, self.as_declared(this, position, value, span)?);
        self.configure(this, position, name, span)
    }

    fn as_declared(
        &self,
        this: &Building,
        position: usize,
        value: Value,
        span: Span,
    ) -> Result<Value> {
        let ty = this.types.borrow()[position].clone();
        match ty {
            Some(ty) => self.coerce(value, &ty, span),
            None => Ok(value),
        }
    }

    /// Ends a setter: what the instance was given goes over whatever the schema has set.
    pub(in crate::eval) fn configure(
        &self,
        this: &Building,
        position: usize,
        name: &str,
        span: Span,
    ) -> Result<()> {
        self.configure_with(this, position, name, this.config.slot(name), span)
    }

    fn configure_with(
        &self,
        this: &Building,
        position: usize,
        name: &str,
        given: Option<&Slot>,
        span: Span,
    ) -> Result<()> {
        if let Some(given) = given {
            let given = Slot { value: self.current(given.value.clone())?, ..*given };
            let mut slot = std::mem::take(this.variables.borrow_mut().slot(position));
            self.apply(&mut slot, name, &given, Policy::DEFAULT, this.span)
                .and_then(|()| self.as_declared(this, position, slot.value, this.span))
                .map(|value| *this.variables.borrow_mut().slot(position) = Slot { value, ..slot })
                .map_err(|fault| match fault.0.span {
                    Some(_) => fault,
                    None => {
                        fault.at(this.span).related(span, format!("for the attribute `{name}`"))
                    }
                })?;
        }
        this.note_set(position, self.latest.get());
        Ok(())
    }
}

impl Building {
    pub(in crate::eval) fn note_set(&self, position: usize, latest: Option<Span>) {
        let setters = self.layout.declarations.setters(position);
        self.variables.borrow_mut().note_set(position, setters, latest);
    }

    fn set(&self, position: usize, value: Value) {
        let mut variables = self.variables.borrow_mut();
        let slot = variables.slot(position);
        (slot.value, slot.merge) = (value, Merge::Override);
    }
}
