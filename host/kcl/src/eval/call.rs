//! Lambdas, and calls of anything that can be called.

use std::any::Any;
use std::rc::Rc;

use super::instance::Building;
use super::locals::LocalKind;
use super::scope::{Frame, FrameKind};
use super::{Caller, Evaluator, with};
use crate::budget;
use crate::error::{Fault, Result};
use crate::syntax::Span;
use crate::syntax::ast::{self, Expression, Lambda, Parameter, TypeKind};
use crate::value::{Arguments, Call, Closure, Dict, Function, Value};

/// Of lambdas and schemas within each other.
const MAX_CALLS: usize = 10_000;

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn close_over(&self, frame: &Frame, lambda: &Rc<Lambda>) -> Result<Value> {
        let captured = Rc::new(self.locals.borrow().capture(frame));
        self.budget.allocate_items(2 * captured.len() + 4)?;
        let this = frame.this.cloned();
        self.captured.borrow_mut().extend(this.as_ref().map(Rc::downgrade));
        let this = this.map(|it| it as Rc<dyn Any>);
        let depth = captured.iter().map(|(_, value)| value.extent().depth).max().unwrap_or(0) + 1;
        self.budget.admit(
            Function::Lambda(Closure { lambda: lambda.clone(), captured, this, depth }).into(),
        )
    }

    pub(super) fn arguments(&self, frame: &Frame, arguments: &ast::Arguments) -> Result<Arguments> {
        let positional =
            arguments.positional.iter().map(|value| self.current(self.evaluate(frame, value)?));
        let named = (arguments.named.iter()).map(|(name, value)| {
            Ok((name.text.clone(), self.current(self.evaluate(frame, value)?)?))
        });
        Ok(Arguments {
            positional: positional.collect::<Result<_>>()?,
            named: named.collect::<Result<_>>()?,
        })
    }

    #[inline(never)]
    pub(super) fn call_expression(
        &self,
        frame: &Frame,
        function: &Expression,
        arguments: &ast::Arguments,
        span: Span,
    ) -> Result<Value> {
        let function = self.evaluate(frame, function)?;
        self.call(frame, &function, self.arguments(frame, arguments)?, span)
    }

    pub(super) fn call(
        &self,
        frame: &Frame,
        function: &Value,
        arguments: Arguments,
        span: Span,
    ) -> Result<Value> {
        let call_native = |native, text, arguments| {
            let runtime = &Caller { evaluator: self, frame, span };
            let (context, budget) = (self.context, self.budget);
            Call { native, runtime, context, span, budget, text, arguments }.run()
        };
        match function {
            Value::Function(function) => match &**function {
                Function::Lambda(closure) => {
                    self.nested(|| self.call_lambda(frame, closure, arguments, span))
                }
                Function::Native(native) => call_native(native, "", arguments),
                Function::Method(native, text) => call_native(native, text, arguments),
                Function::Instances(schema) => {
                    self.instances(*schema, arguments.values().next().is_some_and(Value::is_truthy))
                }
            },
            Value::Schema(schema) => {
                self.instantiate(*schema, Rc::new(Dict::default()), arguments, span)
            }
            // This is what ends `a?.b()`.
            Value::None | Value::Undefined => Ok(Value::Undefined),
            _ => Err(Fault::evaluation(format!("{} cannot be called", function.type_name()))),
        }
    }

    /// Runs a lambda or a schema, and drops its locals.
    pub(super) fn nested<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.calls.get() == MAX_CALLS {
            return Err(budget::too_deep());
        }
        with(&self.calls, self.calls.get() + 1, || self.scoped(work))
    }

    fn within_lambda<R>(&self, work: impl FnOnce() -> R) -> R {
        with(&self.is_in_lambda, true, || with(&self.unfinished, 0, work))
    }

    fn call_lambda(
        &self,
        caller: &Frame,
        Closure { lambda, captured, this, .. }: &Closure,
        arguments: Arguments,
        span: Span,
    ) -> Result<Value> {
        let this = this.clone().and_then(|it| it.downcast::<Building>().ok());
        let may_build = lambda.returns.as_ref().is_some_and(has_name);
        let frame = Frame {
            this: this.as_ref().or(caller.this),
            captured: Some(captured),
            last: lambda.body.last().map(|it| it.span).filter(|_| !may_build),
            ..self.frame(
                if this.is_some() { FrameKind::Method } else { FrameKind::Lambda },
                lambda.span.file,
            )
        };
        let epoch = self.locals.borrow().epoch;
        let values =
            self.within_lambda(|| self.parameters(&frame, &lambda.parameters, &arguments, span))?;
        // Only the parameters hold the values now, so that an accumulator can grow in place.
        drop(arguments);
        for (Parameter { name, .. }, value) in lambda.parameters.iter().zip(values) {
            self.declare(frame.package, name, LocalKind::Parameter, value);
        }
        let result = self.within_lambda(|| self.execute_all(&frame, &lambda.body))?;
        self.locals.borrow_mut().epoch = epoch;
        self.as_annotated(result, &lambda.returns, span)
    }

    /// The value of each parameter.
    pub(super) fn parameters(
        &self,
        frame: &Frame,
        parameters: &[Parameter],
        arguments: &Arguments,
        span: Span,
    ) -> Result<Vec<Value>> {
        let value = |(position, parameter): (usize, &Parameter)| {
            let default =
                parameter.default.as_ref().map(|it| self.evaluate(frame, it)).transpose()?;
            let given = arguments.get(&parameter.name.text, position).cloned();
            self.as_annotated(given.or(default).unwrap_or(Value::None), &parameter.ty, span)
        };
        parameters.iter().enumerate().map(value).collect()
    }
}

/// Whether a type may turn a dict into an instance.
fn has_name(ty: &ast::Type) -> bool {
    match &ty.kind {
        TypeKind::Named(_) => true,
        TypeKind::List(item) | TypeKind::Dict(_, item) => has_name(item),
        TypeKind::Union(members) => members.iter().any(has_name),
        _ => false,
    }
}
