//! Inputs, outputs and configurations are maps of fields, in which an absent field equals a null one.

use itertools::{EitherOrBoth, Itertools};

use super::{Entries, Map, Value};
use crate::Name;

pub trait Fields {
    fn fields(&self) -> impl Iterator<Item = (&Name, &Value)>;

    /// Null when absent, and sensitive when the whole map is.
    fn field(&self, name: &str) -> Value;

    /// Each field, sensitive when the whole map is. `None` if this is no map.
    fn members(&self) -> Option<Map>;

    /// The same names, each with the value that `change` gives.
    fn map_fields(&self, change: impl Fn(&Name, &Value) -> Value) -> Value;

    /// These fields, and then those of `over`, which win a clash of names.
    fn overlaid(&self, over: &Value) -> Value;

    /// The fields that are wholly known, and the names of the others.
    fn known_fields(&self) -> (Value, Vec<String>);
}

impl Fields for Value {
    fn fields(&self) -> impl Iterator<Item = (&Name, &Value)> {
        self.as_map().map_or(&[][..], Entries::as_slice).iter().map(|(name, value)| (name, value))
    }

    fn field(&self, name: &str) -> Value {
        let found = self.as_map().and_then(|map| map.get(name));
        found.map_or(Value::NULL, |value| value.clone().sensitive_if(self.is_sensitive()))
    }

    fn members(&self) -> Option<Map> {
        let mark = |(name, member): (&Name, &Value)| {
            (name.clone(), member.clone().sensitive_if(self.is_sensitive()))
        };
        Some(self.as_map()?.iter().map(mark).collect())
    }

    fn map_fields(&self, change: impl Fn(&Name, &Value) -> Value) -> Value {
        self.fields().map(|(name, it)| (name.clone(), change(name, it))).collect::<Entries>().into()
    }

    fn overlaid(&self, over: &Value) -> Value {
        let both = self.fields().merge_join_by(over.fields(), |own, other| own.0.cmp(other.0));
        let both = both.map(EitherOrBoth::into_right).map(|it| (it.0.clone(), it.1.clone()));
        Value::from(both.collect::<Entries>())
            .sensitive_if(self.is_sensitive() || over.is_sensitive())
    }

    fn known_fields(&self) -> (Value, Vec<String>) {
        if !self.has_unknown() {
            return (self.clone(), Vec::new());
        }
        let all = self.fields().map(|(name, value)| (name.clone(), value.clone()));
        let (unknown, known): (Map, Map) = all.partition(|(_, value)| value.has_unknown());
        (known.into(), unknown.keys().map(ToString::to_string).collect())
    }
}

pub fn no_fields() -> Value {
    Entries::default().into()
}
