//! What an instance must satisfy: its checks, its required attributes, and `@deprecated`.

use std::rc::Rc;

use super::Building;
use crate::error::{Fault, Result};
use crate::eval::Evaluator;
use crate::eval::scope::Frame;
use crate::syntax::Span;
use crate::syntax::ast::{Decorator, Name};
use crate::value::{Dict, Value};

impl Evaluator<'_> {
    pub(super) fn run_checks(&self, this: &Rc<Building>) -> Result<()> {
        for (unit, body) in this.layout.bodies.iter().enumerate() {
            for check in &body.syntax.checks {
                let Some(message) = self.in_body(this, unit, |frame| self.failure(frame, check))?
                else {
                    continue;
                };
                let name = &this.layout.name;
                let values = &this.variables.borrow().values;
                let shown = Value::from(if values.is_empty() {
                    Dict::clone(&this.config)
                } else {
                    values.clone()
                });
                return Err(Fault::failed_check(&format!("a check of `{name}`"), message)
                    .at(this.span)
                    .related(check.span, "this does not hold")
                    .hint(format!("the instance is {name} {}", shown.summary())));
            }
        }
        Ok(())
    }

    /// Looks through all of a value, since instances within others are not judged when they are made.
    pub(super) fn require_attributes(&self, value: &Value) -> Result<()> {
        self.budget.descend()?;
        match value {
            Value::List(items) if !value.is_flat() => self.require_within(items.iter()),
            Value::Dict(dict) => {
                if let Some(instance) = &dict.instance {
                    let layout = self.layout(instance.schema)?;
                    let mut required = (layout.required.iter())
                        .filter(|(_, unit)| !instance.skipped.contains(unit))
                        .filter_map(|(at, _)| layout.declarations.name(*at));
                    if let Some(name) =
                        required.find(|name| dict.get(name).is_some_and(Value::is_absent))
                    {
                        let message = format!("`{}` requires a value for `{name}`", instance.name);
                        return Err(Fault::evaluation(message).at(instance.span));
                    }
                }
                if value.is_flat() {
                    Ok(())
                } else {
                    self.require_within(dict.iter().map(|(_, it)| it))
                }
            }
            _ => Ok(()),
        }
    }

    fn require_within<'v>(&self, parts: impl ExactSizeIterator<Item = &'v Value>) -> Result<()> {
        self.budget.work(parts.len())?;
        let mut collections = parts.filter(|it| matches!(it, Value::List(_) | Value::Dict(_)));
        collections.try_for_each(|it| self.require_attributes(it))
    }

    pub(super) fn refuse_deprecated(
        &self,
        frame: &Frame,
        decorators: &[Decorator],
        name: &Name,
        span: Span,
    ) -> Result<()> {
        for decorator in decorators.iter().filter(|decorator| &*decorator.name.text == "deprecated")
        {
            let arguments = self.arguments(frame, &decorator.arguments)?;
            if arguments.get("strict", 2).is_none_or(Value::is_truthy) {
                let version = arguments.get("version", 0).map(|it| format!(" since version {it}"));
                let reason = arguments.get("reason", 1).map(|it| format!(": {it}"));
                let (version, reason) = (version.unwrap_or_default(), reason.unwrap_or_default());
                return Err(Fault::evaluation(format!(
                    "`{}` is deprecated{version}{reason}",
                    name.text
                ))
                .at(span)
                .related(decorator.span, "it is marked here"));
            }
        }
        Ok(())
    }
}
