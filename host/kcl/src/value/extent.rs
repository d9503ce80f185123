//! What is known of a value without a walk through it. A collection remembers this until it changes.

use std::cell::Cell;
use std::ops::BitOr;

use super::{Dict, Function, Value};
use crate::budget::{Budget, MAX_NESTING};
use crate::error::{Fault, Result};

/// How deep and how large a value is once all that it shares is written out.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub depth: u32,
    pub bytes: u32,
    /// Those of a collection's own items or members.
    pub parts: Sorts,
}

/// A set of the variants of [`Value`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Sorts(u8);

impl Sorts {
    /// `None` and `Undefined` are of no sort, since they fit every type.
    pub const EMPTY: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const INT: Self = Self(2);
    pub const FLOAT: Self = Self(4);
    pub const UNIT: Self = Self(8);
    pub const STR: Self = Self(16);
    pub const COLLECTION: Self = Self(32);
    /// A function or a schema.
    pub const CALLABLE: Self = Self(64);

    pub fn are_among(self, others: Self) -> bool {
        self.0 & !others.0 == 0
    }
}

impl BitOr for Sorts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Value {
    #[inline]
    pub fn extent(&self) -> Extent {
        match self {
            Self::Str(text) => Extent::LEAF.plus_text(text),
            Self::List(list) => cached(&list.extent, || Extent::around(list)),
            Self::Dict(dict) => cached(&dict.extent, || Extent::of_dict(dict)),
            Self::Function(function) => match &**function {
                Function::Lambda(closure) => Extent { depth: closure.depth, ..Extent::LEAF },
                Function::Method(..) => Extent { depth: 1, ..Extent::LEAF },
                Function::Native(_) | Function::Instances(_) => Extent::LEAF,
            },
            _ => Extent::LEAF,
        }
    }

    /// Whether no collection is inside it.
    pub fn is_flat(&self) -> bool {
        !Sorts::COLLECTION.are_among(self.extent().parts)
    }

    fn sort(&self) -> Sorts {
        match self {
            Self::Undefined | Self::None => Sorts::EMPTY,
            Self::Bool(_) => Sorts::BOOL,
            Self::Int(_) => Sorts::INT,
            Self::Float(_) => Sorts::FLOAT,
            Self::Unit(_) => Sorts::UNIT,
            Self::Str(_) => Sorts::STR,
            Self::List(_) | Self::Dict(_) => Sorts::COLLECTION,
            Self::Function(_) | Self::Schema(_) => Sorts::CALLABLE,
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

fn cached(cache: &Cell<Option<Extent>>, compute: impl FnOnce() -> Extent) -> Extent {
    let extent = cache.get().unwrap_or_else(compute);
    cache.set(Some(extent));
    extent
}

impl Extent {
    const LEAF: Self = Self { depth: 0, bytes: size_of::<Value>() as u32, parts: Sorts::EMPTY };
    pub(super) const EMPTY: Self = Self { depth: 1, ..Self::LEAF };

    pub(super) fn plus_text(self, text: &str) -> Self {
        let length = u32::try_from(text.len()).unwrap_or(u32::MAX);
        Self { bytes: self.bytes.saturating_add(length), ..self }
    }

    pub(super) fn plus_part(self, part: &Value) -> Self {
        let extent = part.extent();
        Self {
            depth: self.depth.max(extent.depth + 1),
            bytes: self.bytes.saturating_add(extent.bytes),
            parts: self.parts | part.sort(),
        }
    }

    fn around(items: &[Value]) -> Self {
        items.iter().fold(Self::EMPTY, Self::plus_part)
    }

    fn of_dict(dict: &Dict) -> Self {
        let mut whole =
            dict.iter().fold(Self::EMPTY, |whole, (key, it)| whole.plus_part(it).plus_text(key));
        if let Some(instance) = &dict.instance {
            let held = instance.arguments.values().map(|value| value.extent().depth + 1);
            whole.depth = held.fold(whole.depth, u32::max);
        }
        whole
    }
}
