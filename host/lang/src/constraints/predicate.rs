//! Runs a predicate over every combination of its loops.

use std::sync::Arc;

use itertools::Itertools;

use super::verify::{Functions, MAX_VIOLATIONS, violated};
use super::{Constraint, Predicate};
use crate::diagnostic::Diagnostic;
use crate::eval::{Environment, Evaluator, wrong_kind};
use crate::source::SourceFile;
use crate::syntax::ast::Expr;
use crate::value::{Brief, Data, Map, Value};

/// The levels of a chain multiply, so a short one could otherwise run for years.
const MAX_ITEMS: usize = 1_000_000;

pub(super) fn failures(
    constraint: &Constraint,
    predicate: &Predicate,
    inputs: &Value,
    functions: Functions<'_>,
) -> Vec<Diagnostic> {
    let mut run = Run { constraint, inputs, functions, bindings: Vec::new(), items: 0 };
    let loops = &predicate.loops;
    let mut found = Vec::new();
    // What is left of each loop that has begun.
    let mut open: Vec<std::vec::IntoIter<Value>> = Vec::new();
    loop {
        let outcome = match loops.get(open.len()) {
            Some((_, source)) => run.items(source).map(|items| open.push(items.into_iter())),
            None => run.test(predicate),
        };
        if let Err(mut failure) = outcome {
            failure.message += &run.position();
            // An expression that cannot be evaluated would most likely fail for every item.
            let is_fault = failure.code != "gabion.constraint.violated";
            found.push(failure);
            if is_fault || found.len() == MAX_VIOLATIONS {
                return found;
            }
        }
        let item = loop {
            let Some(innermost) = open.last_mut() else { return found };
            match innermost.next() {
                Some(item) => break item,
                None => _ = open.pop(),
            }
        };
        run.bindings.truncate(open.len() - 1);
        run.bindings.push((&loops[open.len() - 1].0, item));
    }
}

struct Run<'a> {
    constraint: &'a Constraint,
    inputs: &'a Value,
    functions: Functions<'a>,
    /// The current item of each loop, as a map of `key` and `value`.
    bindings: Vec<(&'a str, Value)>,
    items: usize,
}

impl Run<'_> {
    fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostic> {
        Evaluator::new().evaluate_leniently(self, expr, &self.bindings)
    }

    fn items(&mut self, source: &Expr) -> Result<Vec<Value>, Diagnostic> {
        let collection = self.evaluate(source)?;
        let secret = collection.is_sensitive();
        let item = |key: Value, value: &Value| {
            let item = [("key".into(), key), ("value".into(), value.clone())];
            Value::from(Map::from(item)).sensitive_if(secret)
        };
        let items: Vec<_> = match collection.data() {
            Data::Null | Data::Unknown(_) => Vec::new(),
            Data::List(items) => {
                (0_i64..).zip(items.iter()).map(|(at, value)| item(at.into(), value)).collect()
            }
            Data::Map(entries) => {
                entries.iter().map(|(key, value)| item(key.clone().into(), value)).collect()
            }
            _ => {
                return Err(self.wrong_kind(source, "`@for-each`", "a list or a map", &collection));
            }
        };
        self.items += items.len();
        if self.items > MAX_ITEMS {
            let message =
                format!("this constraint visits more than the limit of {MAX_ITEMS} items");
            return Err(
                Diagnostic::error("gabion.eval.limit", message).at(self.file(), source.span())
            );
        }
        Ok(items)
    }

    fn test(&self, predicate: &Predicate) -> Result<(), Diagnostic> {
        if self.truth(&predicate.when, "`when`")? != Some(true)
            || self.truth(&predicate.require, "`require`")? != Some(false)
        {
            return Ok(());
        }
        let message = predicate.message.as_deref().map(str::to_owned).unwrap_or_else(|| {
            let mut words = self.file().slice(predicate.require.span()).split_whitespace();
            format!("`{}` must hold", Brief(words.join(" ")))
        });
        Err(violated(self.constraint, message))
    }

    /// `None` while it is unknown.
    fn truth(&self, expr: &Expr, key: &str) -> Result<Option<bool>, Diagnostic> {
        let value = self.evaluate(expr)?;
        match value.as_bool() {
            None if !value.is_unknown() => Err(self.wrong_kind(expr, key, "a boolean", &value)),
            truth => Ok(truth),
        }
    }

    fn wrong_kind(&self, expr: &Expr, key: &str, expected: &str, found: &Value) -> Diagnostic {
        wrong_kind(key, expected, found).at(self.file(), expr.span())
    }

    fn position(&self) -> String {
        let describe = |(name, item): &(&str, Value)| {
            let key = item.as_map()?.get("key")?.clone().sensitive_if(item.is_sensitive());
            Some(format!("{name}.key is {}", Brief(key)))
        };
        let keys: Vec<_> = self.bindings.iter().filter_map(describe).collect();
        if keys.is_empty() { String::new() } else { format!(" (where {})", keys.join(" and ")) }
    }
}

impl Environment for Run<'_> {
    fn file(&self) -> &Arc<SourceFile> {
        &self.constraint.file
    }

    fn input(&self, name: &str) -> Option<Value> {
        let input = self.inputs.as_map()?.get(name).cloned().unwrap_or_default();
        Some(input.sensitive_if(self.inputs.is_sensitive()))
    }

    fn call(&self, alias: &str, function: &str, arguments: &[Value]) -> Result<Value, String> {
        (self.functions)(alias, function, arguments)
    }
}
