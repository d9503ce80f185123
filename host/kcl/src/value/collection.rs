//! Lists and dicts. A clone is a collection of its own, which copies its parts only when it changes.

use std::cell::Cell;
use std::ops::Deref;
use std::rc::Rc;

use super::{Arguments, Extent, Keys, SchemaId, Value};
use crate::syntax::Span;
use crate::syntax::ast::Merge;

#[derive(Clone, Default)]
pub(crate) struct List {
    items: Rc<Vec<Value>>,
    pub(super) extent: Cell<Option<Extent>>,
}

#[derive(Clone, Default)]
pub(crate) struct Dict {
    keys: Keys,
    /// One for each key.
    slots: Rc<Vec<Slot>>,
    pub instance: Option<Rc<Instance>>,
    /// The last key that was written for it, to place the errors of an instance that it becomes.
    pub origin: Option<Span>,
    pub(super) extent: Cell<Option<Extent>>,
}

/// A value, with the operator by which it merges into another dict.
#[derive(Clone, Default)]
pub(crate) struct Slot {
    pub value: Value,
    pub merge: Merge,
    /// For `key[0] = …`.
    pub index: Option<i32>,
}

/// What an instance keeps, so that it can be made again with more configuration.
#[derive(Clone)]
pub(crate) struct Instance {
    pub schema: SchemaId,
    pub name: Rc<str>,
    /// The attributes that were given, and not computed.
    pub configured: Keys,
    /// An entry that has changed it without adding to `configured`.
    pub patched: Option<Span>,
    /// The bodies of mixins that did not run.
    pub skipped: Vec<usize>,
    pub arguments: Arguments,
    pub span: Span,
}

impl Slot {
    /// Whether it replaces all of the value that it meets.
    pub fn overrides(&self) -> bool {
        self.merge == Merge::Override && self.index.is_none()
    }
}

impl Arguments {
    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(it, _)| **it == *name).map(|(_, value)| value)
    }

    /// For the parameter of this name and position.
    pub fn get(&self, name: &str, position: usize) -> Option<&Value> {
        self.keyword(name).or(self.positional.get(position))
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}

impl List {
    /// Whether a change would copy its items.
    pub fn is_shared(self: &Rc<Self>) -> bool {
        Rc::strong_count(self) > 1 || Rc::strong_count(&self.items) > 1
    }

    /// Whether its extent is known, so that a change has it walked again.
    pub fn is_measured(&self) -> bool {
        self.extent.get().is_some()
    }

    pub fn items_mut(&mut self) -> &mut Vec<Value> {
        self.extent.set(None);
        Rc::make_mut(&mut self.items)
    }

    /// Unlike other changes, this keeps the extent known.
    pub fn append(&mut self, more: &[Value]) {
        self.extent.set(self.extent.get().map(|it| more.iter().fold(it, Extent::plus_part)));
        match Rc::get_mut(&mut self.items) {
            Some(items) => items.extend_from_slice(more),
            None => self.items = Rc::new([&self.items, more].concat()),
        }
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Self::List(Rc::new(List { items: Rc::new(items), extent: Cell::new(None) }))
    }
}

impl Dict {
    /// An empty dict with room for `count` members, whose keys are likely to be these.
    pub fn expecting(keys: &Keys, count: usize) -> Self {
        let dict = Self::new(keys.expected(), Vec::with_capacity(count));
        dict.extent.set(Some(Extent::EMPTY));
        dict
    }

    /// A dict in which each of these keys is `Undefined`.
    pub fn blank(keys: &Keys) -> Self {
        Self::new(keys.clone(), (0..keys.len()).map(|_| Slot::default()).collect())
    }

    fn new(keys: Keys, slots: Vec<Slot>) -> Self {
        Self { keys, slots: Rc::new(slots), instance: None, origin: None, extent: Cell::new(None) }
    }

    /// Whether a change would copy its slots.
    pub fn is_shared(self: &Rc<Self>) -> bool {
        Rc::strong_count(self) > 1 || Rc::strong_count(&self.slots) > 1
    }

    /// The dict to change, which from here on shares its slots with no other.
    pub fn own(self: &mut Rc<Self>) -> &mut Self {
        let dict = Rc::make_mut(self);
        Rc::make_mut(&mut dict.slots);
        dict
    }

    /// Whether its extent is known, so that a change has it walked again.
    pub fn is_measured(&self) -> bool {
        self.extent.get().is_some()
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn slot(&self, key: &str) -> Option<&Slot> {
        self.slots.get(self.keys.position(key)?)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.slot(key).map(|slot| &slot.value)
    }

    pub fn members(&self) -> impl ExactSizeIterator<Item = (&Rc<str>, &Slot)> {
        self.keys.iter().zip(self.slots.iter())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Rc<str>, &Value)> {
        self.members().map(|(key, slot)| (key, &slot.value))
    }

    /// By the positions of their keys.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub fn slots_mut(&mut self) -> &mut [Slot] {
        self.own_slots()
    }

    fn own_slots(&mut self) -> &mut Vec<Slot> {
        self.extent.set(None);
        Rc::make_mut(&mut self.slots)
    }

    /// The key's slot, which is added as `Undefined` if there is none.
    pub fn entry(&mut self, key: &Rc<str>) -> &mut Slot {
        let position = self.keys.insert(key);
        let slots = self.own_slots();
        if position == slots.len() {
            slots.push(Slot::default());
        }
        &mut slots[position]
    }

    /// Adds a member, unless the key is there. Unlike other changes, this keeps the extent known.
    pub fn add(&mut self, key: &Rc<str>, slot: &Slot) -> bool {
        let is_new = self.keys.insert(key) == self.slots.len();
        if is_new {
            self.extent.set(self.extent.get().map(|it| it.plus_part(&slot.value).plus_text(key)));
            Rc::make_mut(&mut self.slots).push(slot.clone());
        }
        is_new
    }

    pub fn set_instance(&mut self, instance: Option<Rc<Instance>>) {
        // Only arguments count in the extent.
        if self.instance.iter().chain(&instance).any(|it| it.arguments.values().next().is_some()) {
            self.extent.set(None);
        }
        self.instance = instance;
    }

    /// Keeps the key's place and operator, if it is there.
    pub fn set(&mut self, key: Rc<str>, value: Value) {
        self.entry(&key).value = value;
    }

    /// The last member takes the place of the one that goes.
    pub fn swap_remove(&mut self, key: &str) {
        if let Some(position) = self.keys.position(key) {
            self.keys.swap_remove(position);
            self.own_slots().swap_remove(position);
        }
    }

    /// Lets `change` sort the members, or drop some.
    pub fn rearrange(&mut self, change: impl FnOnce(&mut Vec<(Rc<str>, Slot)>)) {
        let slots = std::mem::take(self.own_slots());
        let mut members: Vec<_> = self.keys.iter().cloned().zip(slots).collect();
        change(&mut members);
        self.keys = self.keys.expected();
        self.own_slots().reserve_exact(members.len());
        members.into_iter().for_each(|(key, slot)| *self.entry(&key) = slot);
    }
}

impl FromIterator<(Rc<str>, Value)> for Dict {
    fn from_iter<I: IntoIterator<Item = (Rc<str>, Value)>>(pairs: I) -> Self {
        let mut dict = Self::default();
        pairs.into_iter().for_each(|(key, value)| dict.set(key, value));
        dict
    }
}
