//! `kcl-lib` passes collections by reference, and some merges change them in place. Here a change
//! makes a copy, so it is carried back to the variable that the collection was read from.

use std::rc::Rc;

use super::Evaluator;
use super::scope::{Binding, Frame};
use crate::error::Result;
use crate::syntax::ast::{BinaryOperator, Entry, Expression, ExpressionKind as Kind, Item};
use crate::value::Value;

/// A new value for a part of a variable.
#[derive(Clone)]
pub(super) struct Change {
    /// Keys and indexes.
    pub path: Vec<Value>,
    pub value: Value,
    /// Whether a statement asked for it. If not, a merge made it in passing.
    pub is_assignment: bool,
}

impl Change {
    /// The level of the collection that changes, where the variable's own value is the first.
    pub fn depth(&self) -> usize {
        self.path.len() + usize::from(!self.is_assignment)
    }
}

/// Shared collections that merges have replaced, each with its successor, oldest first.
pub(super) type Copies = Vec<(Value, Value)>;

/// What the merges have made of `value`, if they met it.
pub(super) fn successor(copies: &Copies, value: &Value) -> Option<Value> {
    let last = copies.iter().fold(value, |it, (old, new)| if old.is_same(it) { new } else { it });
    (!std::ptr::eq(last, value)).then(|| last.clone())
}

impl Evaluator<'_> {
    /// Runs `work`, and tells which shared collections its merges have replaced.
    pub(super) fn noting_copies<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<(R, Copies)> {
        let outer = self.copies.take();
        let result = work();
        let copies = self.copies.replace(outer);
        Ok((result?, copies))
    }

    /// Makes a change at the place that `origin` names, if it names one.
    pub(super) fn change_origin(
        &self,
        frame: &Frame,
        origin: &Expression,
        change: Change,
    ) -> Result<()> {
        let Some((binding, name, mut path)) = self.place(frame, origin) else { return Ok(()) };
        if !change.is_assignment && matches!(binding, Binding::Global(..) | Binding::Attribute(..))
        {
            let message =
                format!("a merge into this value changes `{name}` too, as it does in kcl-lib");
            self.warn(
                origin.span,
                message,
                "to merge into a copy, write `{**value}` or `[*value]`",
            );
        }
        path.extend(change.path);
        let Some(before) = self.peek(&binding) else { return Ok(()) };
        self.change(frame, &binding, name, before, Change { path, ..change }, origin.span).map(drop)
    }

    /// Gives the successors in `copies` to the variables that `source` has put into its value.
    pub(super) fn share_copies(
        &self,
        frame: &Frame,
        source: &Expression,
        copies: &Copies,
    ) -> Result<()> {
        if copies.is_empty() {
            return Ok(());
        }
        self.budget.descend()?;
        let share = |part: &Expression| self.share_copies(frame, part, copies);
        match &source.kind {
            Kind::Config(entries) => self.share_with_entries(frame, entries, copies),
            Kind::Construct(construct) => {
                self.share_with_entries(frame, &construct.entries, copies)
            }
            Kind::List(items) => items.iter().try_for_each(|item| match item {
                Item::Value(value) => share(value),
                _ => Ok(()),
            }),
            Kind::Parenthesized(inner) => share(inner),
            Kind::Conditional { then, otherwise, .. } => {
                share(then).and_then(|()| share(otherwise))
            }
            Kind::Binary { first, rest }
                if rest.iter().all(|(it, _)| *it == BinaryOperator::Or) =>
            {
                rest.iter().map(|(_, it)| it).chain([&**first]).try_for_each(share)
            }
            _ => {
                self.budget.work(copies.len())?;
                match self.peek_at(frame, source).and_then(|value| successor(copies, &value)) {
                    Some(value) => self.change_origin(
                        frame,
                        source,
                        Change { path: Vec::new(), value, is_assignment: false },
                    ),
                    None => Ok(()),
                }
            }
        }
    }

    pub(super) fn share_with_entries(
        &self,
        frame: &Frame,
        entries: &[Entry],
        copies: &Copies,
    ) -> Result<()> {
        entries.iter().try_for_each(|entry| match entry {
            Entry::Pair { value, .. } => self.share_copies(frame, value, copies),
            // These are copied.
            Entry::If { .. } | Entry::Spread(_) => Ok(()),
        })
    }

    /// The variable and the path that an expression names. Nothing is run to find out.
    fn place<'a>(
        &self,
        frame: &Frame<'a>,
        expression: &'a Expression,
    ) -> Option<(Binding<'a>, &'a Rc<str>, Vec<Value>)> {
        let (object, key) = match &expression.kind {
            Kind::Name(name) => return Some((self.binding(frame, name), name, Vec::new())),
            Kind::Parenthesized(inner) | Kind::Cast { value: inner, .. } => {
                return self.place(frame, inner);
            }
            Kind::Member { object, name, .. } => {
                if let Kind::Name(package) = &object.kind
                    && let Some(imported) = self.imported(frame, package)
                {
                    return Some((
                        self.imported_binding(imported, &name.text)?,
                        &name.text,
                        Vec::new(),
                    ));
                }
                (object, Value::Str(name.text.clone()))
            }
            Kind::Index { object, index, .. } => (object, self.peek_at(frame, index)?),
            _ => return None,
        };
        let mut place = self.place(frame, object)?;
        place.2.push(key);
        Some(place)
    }

    fn peek_at(&self, frame: &Frame, expression: &Expression) -> Option<Value> {
        if let Kind::Literal(literal) = &expression.kind {
            return Some(literal.into());
        }
        let (binding, _, path) = self.place(frame, expression)?;
        path.iter().try_fold(self.peek(&binding)?, |value, key| self.index(&value, key).ok())
    }

    fn peek(&self, binding: &Binding) -> Option<Value> {
        match binding {
            Binding::Local(index) => Some(self.locals.borrow_mut().get(*index).value.clone()),
            Binding::Captured(value) => Some((*value).clone()),
            Binding::Attribute(this, position) => {
                Some(this.variables.borrow_mut().visible(*position))
            }
            Binding::Global(id, position) => {
                Some(self.packages[id.0].variables.borrow_mut().visible(*position))
            }
            Binding::Elsewhere => None,
        }
    }
}
