//! List and dict literals.

use std::rc::Rc;

use super::Evaluator;
use super::merge::Policy;
use super::scope::Frame;
use crate::error::Result;
use crate::syntax::ast::{Entry, Item, Key, Pair};
use crate::value::{Dict, Slot, Value};

impl Evaluator<'_> {
    pub(super) fn list(&self, frame: &Frame, items: &[Item]) -> Result<Value> {
        let mut values = Vec::with_capacity(items.len());
        self.add_items(frame, items, &mut values)?;
        self.budget.admit(values.into())
    }

    fn add_items(&self, frame: &Frame, items: &[Item], values: &mut Vec<Value>) -> Result<()> {
        self.budget.descend()?;
        self.budget.allocate_items(items.len())?;
        for item in items {
            match item {
                Item::Value(value) => values.push(self.evaluate(frame, value)?),
                Item::Spread(source) => match self.evaluate(frame, source)? {
                    Value::List(more) => {
                        self.budget.allocate_items(more.len())?;
                        values.extend(more.iter().cloned());
                    }
                    Value::Dict(dict) => {
                        self.budget.allocate_items(dict.len())?;
                        values.extend(dict.iter().map(|(key, _)| Value::Str(key.clone())));
                    }
                    Value::None | Value::Undefined => {}
                    other => return Err(other.unfit("`*` does not take").at(source.span)),
                },
                Item::If(it) => self.add_items(frame, self.taken(frame, it)?, values)?,
            }
        }
        Ok(())
    }

    pub(super) fn config(&self, frame: &Frame, entries: &[Entry]) -> Result<Value> {
        let start = self.locals.borrow().len();
        let dict = self.scoped(|| self.entries(frame, entries, start))?;
        self.budget.admit(dict.into())
    }

    /// Each entry can read the earlier ones, which are the locals from `start` on.
    fn entries(&self, frame: &Frame, entries: &[Entry], start: usize) -> Result<Dict> {
        self.budget.descend()?;
        self.pay_for_slots(entries.len())?;
        let mut dict = Dict::default();
        dict.slots_mut().reserve_exact(entries.len());
        for entry in entries {
            self.locals.borrow_mut().renew(start);
            let (more, source) = match entry {
                Entry::Pair(pair) => {
                    self.add_pair(frame, &mut dict, pair, start)?;
                    continue;
                }
                Entry::Spread(source) => (self.evaluate(frame, source)?, source),
                Entry::If(branches) => {
                    let side = self.entries(frame, self.taken(frame, branches)?, start)?;
                    (self.budget.admit(side.into())?, &branches.condition)
                }
            };
            match self.copy(more)? {
                Value::Dict(more) => {
                    self.merge_slots(&mut dict, &more, Policy::ENTRY, source.span)?
                }
                Value::None | Value::Undefined => {}
                other => return Err(other.unfit("`**` does not take").at(source.span)),
            }
        }
        Ok(dict)
    }

    fn add_pair(
        &self,
        frame: &Frame,
        dict: &mut Dict,
        pair: &Pair<Key>,
        start: usize,
    ) -> Result<()> {
        let (key, span) = (&pair.key, pair.key.span());
        let value = self.evaluate(frame, &pair.value)?;
        let index = match key {
            Key::Element(_, index) => Some(i32::try_from(*index).unwrap_or(i32::MAX)),
            _ => None,
        };
        let text = match key {
            Key::Name(name) if self.locals.borrow().is_loop_variable(&name.text, frame.start) => {
                key_text(self.read(frame, &name.text)?)
            }
            Key::Name(name) | Key::Element(name, _) => Ok(name.text.clone()),
            Key::Computed(expression) => key_text(self.evaluate(frame, expression)?),
        };
        let text = text.map_err(|fault| fault.at(span))?;
        if let Some(name) = key.text() {
            // The entry's own name does not count as another holder of its value.
            self.bind(frame, start, name, frame.entries, Value::Undefined);
        }
        let slot = Slot { value, merge: pair.operator, index };
        self.merge_slot(dict, &text, &slot, Policy::ENTRY, span)?;
        dict.origin = Some(span);
        if let Some(name) = key.text() {
            let value = dict.get(name).cloned().unwrap_or_default();
            self.bind(frame, start, name, frame.entries, value);
        }
        Ok(())
    }
}

pub(super) fn key_text(key: Value) -> Result<Rc<str>> {
    match key {
        Value::Str(text) => Ok(text),
        _ => Err(key.unfit("a key must be a string, but this is")),
    }
}
