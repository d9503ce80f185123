//! A JSON object whose members keep the order in which they are given.

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

#[derive(Default)]
pub(super) struct Object(pub Vec<(&'static str, Box<RawValue>)>);

pub(super) fn object() -> Object {
    Object::default()
}

impl Object {
    pub fn with(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.0.push((name, written(value)));
        self
    }

    /// Leaves the member out, where [`Self::with`] would write null.
    pub fn with_some(self, name: &'static str, value: Option<impl Serialize>) -> Self {
        value.into_iter().fold(self, |object, value| object.with(name, value))
    }

    pub fn with_list(self, name: &'static str, items: impl Iterator<Item: Serialize>) -> Self {
        self.with(name, items.map(written).collect::<Vec<_>>())
    }

    /// These members, and then those of `more`.
    pub fn and(mut self, more: Object) -> Self {
        self.0.extend(more.0);
        self
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

pub(super) fn written(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value)
        .expect("every key is a string, and `Masked` leaves nothing that JSON cannot hold")
}
