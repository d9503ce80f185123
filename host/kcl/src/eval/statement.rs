//! Statements, in files, schemas and lambdas.

use super::Evaluator;
use super::merge::Policy;
use super::scope::{Frame, FrameKind};
use super::variables::Setter;
use crate::error::{Fault, Result};
use crate::program::PackageId;
use crate::syntax::Span;
use crate::syntax::ast::{Assignment, Branches, Check, Statement, StatementKind};
use crate::value::Value;

impl Evaluator<'_> {
    /// Gives what a lambda that ends with this statement returns.
    pub(super) fn execute(&self, frame: &Frame, statement: &Statement) -> Result<Value> {
        self.execute_unplaced(frame, statement).map_err(|fault| fault.at(statement.span))
    }

    pub(super) fn execute_all(&self, frame: &Frame, body: &[Statement]) -> Result<Value> {
        body.iter().try_fold(Value::Undefined, |_, statement| self.execute(frame, statement))
    }

    fn execute_unplaced(&self, frame: &Frame, statement: &Statement) -> Result<Value> {
        self.budget.descend()?;
        let span = statement.span;
        self.latest.set(Some(span));
        if let StatementKind::Assign(_) | StatementKind::Attribute(_) = statement.kind {
            self.locals.borrow_mut().epoch += 1;
        }
        match &statement.kind {
            StatementKind::Expression(result) if frame.last == Some(span) => {
                self.evaluate_result(frame, result)
            }
            StatementKind::Expression(expression) => {
                let value = self.evaluate(frame, expression)?;
                let is_in_entry = frame.kind == FrameKind::File && frame.package == PackageId::MAIN;
                if is_in_entry && !value.is_absent() {
                    self.loose.borrow_mut().push((value.clone(), span));
                }
                Ok(value)
            }
            StatementKind::Assign(assignment) => self.assignment(frame, assignment, span),
            StatementKind::Update { target, operator, value } => self
                .with_target(&target.name.text, || {
                    self.update(frame, target, (*operator, value), span)
                }),
            StatementKind::Unify { name, value, .. } => self.with_target(&name.text, || {
                let addition = self.construct(frame, value)?;
                let mut value = self.copy(self.read(frame, &name.text)?)?;
                self.merge(&mut value, &addition, Policy::OPERATOR, span)?;
                self.assign_name(frame, &name.text, value.clone(), span).map(|()| value)
            }),
            StatementKind::Assert(check) => match self.failure(frame, check)? {
                Some(message) => Err(Fault::failed_check("the assertion", message)),
                None => Ok(Value::Undefined),
            },
            StatementKind::If(branches) => self.execute_all(frame, self.taken(frame, branches)?),
            StatementKind::Attribute(attribute) => {
                let name = &attribute.name.text;
                self.with_target(name, || self.declare_attribute(frame, attribute, span))?;
                Ok(Value::Undefined)
            }
            StatementKind::Schema(schema) => {
                self.reach_schema(frame.package, &schema.name.text);
                Ok(Value::Undefined)
            }
            StatementKind::Import(_) | StatementKind::TypeAlias { .. } => Ok(Value::Undefined),
        }
    }

    fn assignment(&self, frame: &Frame, assignment: &Assignment, span: Span) -> Result<Value> {
        let Assignment { targets, ty, value, .. } = assignment;
        let Some(last) = targets.last() else { return Ok(Value::Undefined) };
        if frame.kind == FrameKind::File
            && targets.len() == 1
            && self.take_settled(frame.package, &last.name.text)
        {
            return Ok(Value::Undefined);
        }
        self.with_target(&last.name.text, || {
            let value = self.as_annotated(self.evaluate(frame, value)?, ty, span)?;
            if let ([target], FrameKind::File | FrameKind::Schema) = (&targets[..], frame.kind) {
                // Only a lambda returns the value, so here what nothing else holds needs no copy.
                return self
                    .assign(frame, target, self.copy(value)?, span)
                    .map(|()| Value::Undefined);
            }
            for target in targets {
                self.assign(frame, target, self.copy(value.clone())?, span)?;
            }
            Ok(value)
        })
    }

    /// If the check does not hold, its message, which is empty if it has none.
    pub(super) fn failure(&self, frame: &Frame, check: &Check) -> Result<Option<String>> {
        if !check.guard.as_ref().map_or(Ok(true), |guard| self.holds(frame, guard))? {
            return Ok(None);
        }
        let holds = self.holds(frame, &check.test)?;
        // `kcl-lib` evaluates the message in any case, and so runs the setters of what it reads.
        let message = check.message.as_ref().map(|it| self.evaluate(frame, it)).transpose()?;
        let message = message.filter(|it| !it.is_absent());
        Ok((!holds).then(|| message.map(|it| it.to_string()).unwrap_or_default()))
    }

    /// Runs the statement that holds a setter, as far as that setter.
    pub(super) fn execute_ahead(
        &self,
        frame: &Frame,
        body: &[Statement],
        setter: &Setter,
    ) -> Result<()> {
        let statement = &body[setter.statement];
        let StatementKind::If(Branches { condition, then, otherwise }) = &statement.kind else {
            return self.execute(frame, statement).map(drop);
        };
        self.latest.set(Some(statement.span));
        let holds = self.holds(frame, condition)?;
        // A condition that has run statements makes `kcl-lib` forget which side it came for.
        if setter.branch == Some(holds) || self.latest.get() != Some(statement.span) {
            self.execute_until(frame, if holds { then } else { otherwise }, setter.span)?;
        }
        Ok(())
    }

    /// Tells whether it has run the statement at `end`.
    fn execute_until(&self, frame: &Frame, body: &[Statement], end: Span) -> Result<bool> {
        self.budget.descend()?;
        for statement in body {
            let is_done = if let StatementKind::If(branches) = &statement.kind {
                self.execute_until(frame, self.taken(frame, branches)?, end)?
            } else {
                self.execute(frame, statement)?;
                statement.span == end
            };
            if is_done {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
