//! List and dict literals.

use std::rc::Rc;

use super::Evaluator;
use super::merge::Policy;
use super::scope::Frame;
use crate::error::Result;
use crate::syntax::ast::{Entry, Item, Key, Pair};
use crate::value::{Dict, Keys, Slot, Value};

/// A literal with more keys than this is rarely evaluated again with the same ones.
const MAX_REMEMBERED_KEYS: usize = 64;

impl Evaluator<'_> {
    #[inline(never)]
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

    #[inline(never)]
    pub(super) fn config(&self, frame: &Frame, entries: &[Entry]) -> Result<Value> {
        let start = self.locals.borrow().len();
        let dict = self.scoped(|| self.entries(frame, entries, start, false))?;
        self.budget.admit(dict.into())
    }

    /// Each entry can read the earlier ones, which are the locals from `start` on.
    /// With `is_followed`, more entries of the same dict come after these.
    fn entries(
        &self,
        frame: &Frame,
        entries: &[Entry],
        start: usize,
        is_followed: bool,
    ) -> Result<Dict> {
        self.budget.descend()?;
        self.pay_for_slots(entries.len())?;
        let mut dict = match self.literal_keys.borrow().get(&entries.as_ptr()) {
            Some(keys) => Dict::expecting(keys, entries.len()),
            None => Dict::expecting(&Keys::default(), entries.len()),
        };
        for (position, entry) in entries.iter().enumerate() {
            let has_readers = is_followed || position + 1 < entries.len();
            self.locals.borrow_mut().renew(start);
            let (more, source) = match entry {
                Entry::Pair(pair) => {
                    self.add_pair(frame, &mut dict, pair, start, has_readers)?;
                    continue;
                }
                Entry::Spread(source) => (self.evaluate(frame, source)?, source),
                Entry::If(branches) => {
                    let side =
                        self.entries(frame, self.taken(frame, branches)?, start, has_readers)?;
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
        if dict.len() <= MAX_REMEMBERED_KEYS {
            self.literal_keys.borrow_mut().insert(entries.as_ptr(), dict.keys().clone());
        }
        Ok(dict)
    }

    fn add_pair(
        &self,
        frame: &Frame,
        dict: &mut Dict,
        pair: &Pair<Key>,
        start: usize,
        has_readers: bool,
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
        let local = key.text().and_then(|name| self.locals.borrow().find(name, start));
        if let Some(index) = local {
            // The entry's own name does not count as another holder of its value.
            self.locals.borrow_mut().stack[index].value = Value::Undefined;
        }
        let slot = Slot { value, merge: pair.operator, index };
        self.merge_slot(dict, &text, &slot, Policy::ENTRY, span)?;
        dict.origin = Some(span);
        if let Some(name) = key.text().filter(|_| has_readers) {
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
