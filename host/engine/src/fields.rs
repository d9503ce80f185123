//! Inputs, outputs and configurations are maps of fields, in which an absent field equals a null one.

use gabion_lang::Name;
use gabion_lang::value::{Map, Value};

pub(crate) trait Fields {
    fn fields(&self) -> impl Iterator<Item = (&Name, &Value)>;

    /// Null when absent, and sensitive when the whole map is.
    fn field(&self, name: &str) -> Value;

    /// These fields, and then those of `over`, which win a clash of names.
    fn overlaid(&self, over: &Value) -> Value;

    /// The fields that are wholly known, and the names of the others.
    fn known_fields(&self) -> (Value, Vec<String>);
}

impl Fields for Value {
    fn fields(&self) -> impl Iterator<Item = (&Name, &Value)> {
        self.as_map().into_iter().flatten()
    }

    fn field(&self, name: &str) -> Value {
        let found = self.as_map().and_then(|map| map.get(name));
        found.map_or(Value::NULL, |value| value.clone().sensitive_if(self.is_sensitive()))
    }

    fn overlaid(&self, over: &Value) -> Value {
        let both =
            self.fields().chain(over.fields()).map(|(name, value)| (name.clone(), value.clone()));
        Value::from(both.collect::<Map>()).sensitive_if(self.is_sensitive() || over.is_sensitive())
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

pub(crate) fn no_fields() -> Value {
    Map::new().into()
}
