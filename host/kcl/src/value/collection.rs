//! Lists and dicts. Each remembers its extent until it changes.

use std::cell::Cell;
use std::rc::Rc;

use derive_more::Deref;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::{Arguments, Function, SchemaId, Value};
use crate::budget::{Budget, MAX_NESTING};
use crate::error::{Fault, Result};
use crate::syntax::Span;
use crate::syntax::ast::Merge;

/// How deep and how large a value is once all that it shares is written out.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub depth: u32,
    pub bytes: u32,
}

#[derive(Clone, Default, Deref)]
pub(crate) struct List {
    #[deref(forward)]
    items: Vec<Value>,
    extent: Cell<Option<Extent>>,
}

#[derive(Clone, Default)]
pub(crate) struct Dict {
    slots: IndexMap<Rc<str>, Slot, FxBuildHasher>,
    pub instance: Option<Rc<Instance>>,
    /// The last key that was written for it, to place the errors of an instance that it becomes.
    pub origin: Option<Span>,
    extent: Cell<Option<Extent>>,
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
    pub configured: IndexSet<Rc<str>, FxBuildHasher>,
    /// An entry that has changed it without adding to `configured`.
    pub patched: Option<Span>,
    /// The bodies of mixins that did not run.
    pub skipped: Vec<usize>,
    pub arguments: Arguments,
    pub span: Span,
}

impl Value {
    pub fn extent(&self) -> Extent {
        let own = Extent { depth: 0, bytes: size_of::<Value>() as u32 };
        match self {
            Self::Str(text) => own.plus_text(text),
            Self::List(list) => cached(&list.extent, || own.around(list.iter().map(Self::extent))),
            Self::Dict(dict) => cached(&dict.extent, || {
                let members = dict.iter().map(|(key, value)| value.extent().plus_text(key));
                let arguments = dict.instance.iter().flat_map(|it| it.arguments.values());
                let held = arguments.map(|value| Extent { bytes: 0, ..value.extent() });
                own.around(members.chain(held))
            }),
            Self::Function(function) => match &**function {
                Function::Lambda(closure) => Extent { depth: closure.depth, ..own },
                Function::Method(..) => Extent { depth: 1, ..own },
                Function::Native(_) | Function::Instances(_) => own,
            },
            _ => own,
        }
    }
}

impl Budget {
    /// Pays for a list, before it is made.
    pub fn allocate_items(&self, count: usize) -> Result<()> {
        self.allocate(count.saturating_mul(size_of::<Value>()))
    }

    /// Passes a new collection, unless it would be too deep or too large written out. Every
    /// collection comes through here, so that code which walks a value may recurse.
    pub fn admit(&self, value: Value) -> Result<Value> {
        let extent = value.extent();
        if extent.depth as usize > MAX_NESTING {
            return Err(Fault::limit(format!(
                "a value nests deeper than the limit of {MAX_NESTING} levels"
            )));
        }
        Self::fits(extent.bytes as usize).map(|()| value)
    }
}

impl Slot {
    /// Whether it replaces all of the value that it meets.
    pub fn overrides(&self) -> bool {
        self.merge == Merge::Override && self.index.is_none()
    }
}

impl Instance {
    pub fn configure<'a>(&mut self, keys: impl IntoIterator<Item = &'a Rc<str>>) {
        self.configured.extend(keys.into_iter().cloned());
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

fn cached(cache: &Cell<Option<Extent>>, compute: impl FnOnce() -> Extent) -> Extent {
    let extent = cache.get().unwrap_or_else(compute);
    cache.set(Some(extent));
    extent
}

impl Extent {
    fn plus_text(self, text: &str) -> Self {
        let length = u32::try_from(text.len()).unwrap_or(u32::MAX);
        Self { bytes: self.bytes.saturating_add(length), ..self }
    }

    fn around(self, parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self { depth: 1, ..self }, |whole, part| Self {
            depth: whole.depth.max(part.depth + 1),
            bytes: whole.bytes.saturating_add(part.bytes),
        })
    }
}

impl List {
    pub fn items_mut(&mut self) -> &mut Vec<Value> {
        self.extent.set(None);
        &mut self.items
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Self::List(Rc::new(List { items, extent: Cell::new(None) }))
    }
}

impl Dict {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.slots.get(key).map(|slot| &slot.value)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Rc<str>, &Value)> {
        self.slots.iter().map(|(key, slot)| (key, &slot.value))
    }

    /// Keeps the key's place and operator, if it is there.
    pub fn set(&mut self, key: Rc<str>, value: Value) {
        self.slots_mut().entry(key).or_default().value = value;
    }

    pub fn slots(&self) -> &IndexMap<Rc<str>, Slot, FxBuildHasher> {
        &self.slots
    }

    pub fn slots_mut(&mut self) -> &mut IndexMap<Rc<str>, Slot, FxBuildHasher> {
        self.extent.set(None);
        &mut self.slots
    }
}

impl FromIterator<(Rc<str>, Value)> for Dict {
    fn from_iter<I: IntoIterator<Item = (Rc<str>, Value)>>(pairs: I) -> Self {
        let slot = |(key, value)| (key, Slot { value, ..Slot::default() });
        Self { slots: pairs.into_iter().map(slot).collect(), ..Self::default() }
    }
}
