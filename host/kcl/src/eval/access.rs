//! Members, indexes and slices.

use super::Evaluator;
use super::scope::Frame;
use crate::error::{Fault, Result};
use crate::library::STRING_METHODS;
use crate::program::Imported;
use crate::syntax::ast::{Expression, ExpressionKind};
use crate::value::{Function, Value};

impl Evaluator<'_> {
    pub(super) fn imported(&self, frame: &Frame, name: &str) -> Option<Imported> {
        self.program.file(frame.file).import(name).filter(|_| !self.hides_import(frame, name))
    }

    /// Evaluates a chain such as `a.b[0]` without bringing the whole of `a` up to date, which may be
    /// large. What it gives may be outdated too.
    pub(super) fn reach(&self, frame: &Frame, expression: &Expression) -> Result<Value> {
        match &expression.kind {
            ExpressionKind::Name(name) => self.read(frame, name),
            ExpressionKind::Member { object, name, is_optional } => {
                if let ExpressionKind::Name(package) = &object.kind
                    && let Some(imported) = self.imported(frame, package)
                {
                    return self.read_imported(frame, imported, &name.text);
                }
                let object = self.holder(frame, object, *is_optional)?;
                object.map_or(Ok(Value::None), |object| self.member(object, &name.text))
            }
            ExpressionKind::Index { object, index, is_optional } => {
                let object = self.holder(frame, object, *is_optional)?;
                object.map_or(Ok(Value::None), |object| {
                    self.index(&object, &self.evaluate(frame, index)?)
                })
            }
            _ => self.evaluate(frame, expression),
        }
    }

    /// What stands before `.` or `[`, or `None` if a `?` ends the access there.
    fn holder(
        &self,
        frame: &Frame,
        object: &Expression,
        is_optional: bool,
    ) -> Result<Option<Value>> {
        let reached = match object.kind {
            ExpressionKind::Name(_)
            | ExpressionKind::Member { .. }
            | ExpressionKind::Index { .. } => {
                self.budget.descend().and_then(|()| self.reach(frame, object))
            }
            _ => self.evaluate(frame, object),
        };
        let mut value = reached.map_err(|fault| fault.at(object.span))?;
        self.follow(&mut value)?;
        Ok((!is_optional || value.is_truthy()).then_some(value))
    }

    fn member(&self, object: Value, name: &str) -> Result<Value> {
        let found = match &object {
            Value::Dict(dict) if dict.instance.is_none() => {
                Some(dict.get(name).cloned().unwrap_or_default())
            }
            Value::Dict(instance) => instance.get(name).cloned(),
            Value::Str(text) => (STRING_METHODS.iter().find(|native| native.name == name))
                .map(|native| Function::Method(native, text.clone()).into()),
            Value::Schema(schema) if name == "instances" => {
                Some(Function::Instances(*schema).into())
            }
            _ => None,
        };
        found.ok_or_else(|| {
            let fault =
                Fault::evaluation(format!("{} has no attribute `{name}`", object.type_name()));
            if object.is_absent() {
                fault.hint(format!("`?.{name}` gives None instead"))
            } else {
                fault
            }
        })
    }

    pub(super) fn index(&self, object: &Value, index: &Value) -> Result<Value> {
        match (object, index) {
            (Value::Dict(dict), Value::Str(key)) => Ok(dict.get(key).cloned().unwrap_or_default()),
            (Value::Dict(_), _) => Ok(Value::Undefined),
            (Value::List(items), Value::Int(index)) => {
                Ok(items[position_in(items.len(), *index)?].clone())
            }
            (Value::Str(text), Value::Int(index)) => {
                self.budget.work(text.len() / 64)?;
                if text.is_ascii() {
                    let position = position("string", text.len(), *index)?;
                    return Ok(text[position..=position].into());
                }
                let position = position("string", text.chars().count(), *index)?;
                Ok(text.chars().skip(position).take(1).collect::<String>().into())
            }
            _ => Err(index.unfit(&format!("{} cannot be indexed by", object.type_name()))),
        }
    }

    pub(super) fn slice(
        &self,
        frame: &Frame,
        object: &Value,
        bounds: &[Option<Expression>; 3],
    ) -> Result<Value> {
        let mut numbers = [None; 3];
        for (number, bound) in numbers.iter_mut().zip(bounds) {
            match bound.as_ref().map(|it| self.evaluate(frame, it)).transpose()? {
                Some(Value::Int(value)) => *number = Some(value),
                Some(other) if !other.is_absent() => {
                    return Err(other.unfit("a slice takes integers, not"));
                }
                _ => {}
            }
        }
        match object {
            Value::List(items) => {
                let positions = positions(items.len(), numbers)?;
                self.budget.allocate_items(positions.len())?;
                Ok(positions.map(|at| items[at].clone()).collect::<Vec<_>>().into())
            }
            Value::Str(text) => {
                self.budget.work(text.len() / 16)?;
                let part: String = if text.is_ascii() {
                    let bytes = text.as_bytes();
                    positions(bytes.len(), numbers)?.map(|at| char::from(bytes[at])).collect()
                } else {
                    let characters: Vec<char> = text.chars().collect();
                    positions(characters.len(), numbers)?.map(|at| characters[at]).collect()
                };
                self.budget.allocate(part.len())?;
                Ok(part.into())
            }
            _ => Err(Fault::evaluation(format!("{} cannot be sliced", object.type_name()))),
        }
    }
}

/// A negative index counts from the end.
pub(super) fn position_in(length: usize, index: i64) -> Result<usize> {
    position("list", length, index)
}

fn position(kind: &str, length: usize, index: i64) -> Result<usize> {
    let position = if index < 0 { index + length as i64 } else { index };
    usize::try_from(position).ok().filter(|position| *position < length).ok_or_else(|| {
        // `runtime.catch` shows these words to programs, so they are the ones that KCL uses.
        Fault::evaluation(format!("{kind} index out of range: {index}"))
            .hint(format!("the length is {length}"))
    })
}

fn positions(
    length: usize,
    [start, end, step]: [Option<i64>; 3],
) -> Result<impl ExactSizeIterator<Item = usize>> {
    let (length, step) = (length as i64, step.unwrap_or(1));
    if step == 0 {
        return Err(Fault::evaluation("the step of a slice cannot be 0"));
    }
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let clamp = |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(low, high);
    let (first, last) = if step > 0 { (low, high) } else { (high, low) };
    let (start, end) = (start.map_or(first, clamp), end.map_or(last, clamp));
    let distance = ((end - start) * step.signum()).max(0).unsigned_abs();
    let count = distance.div_ceil(step.unsigned_abs()) as usize;
    Ok((0..count).map(move |turn| (start + turn as i64 * step) as usize))
}
