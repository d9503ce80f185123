//! What derived code calls to take a value apart, put one together, and check it.

use serde_json::{Map, Value};

use super::schema::Rule;
use super::types::must;
use crate::{Error, FieldType, Result, Shape};

/// An object that is being decoded. Fields that nobody takes are ignored.
pub struct Object(Map<String, Value>);

impl Object {
    pub fn new(value: Value) -> Result<Self> {
        match value {
            Value::Object(fields) => Ok(Self(fields)),
            // The configuration of a provider whose struct has no fields.
            Value::Null => Ok(Self(Map::new())),
            _ => Err(must("be an object")),
        }
    }

    pub fn take<T: FieldType>(&mut self, name: &str) -> Result<T> {
        match self.0.remove(name) {
            Some(value) => T::decode(value).map_err(|error| error.inside(name)),
            None => T::decode(Value::Null).map_err(|_| Error::invalid(name, "is missing")),
        }
    }

    /// Null is kept by a type that can hold it, as in the language.
    pub fn take_or<T: FieldType>(&mut self, name: &str, default: fn() -> T) -> Result<T> {
        match self.0.get(name) {
            None => Ok(default()),
            Some(Value::Null) => Ok(self.take(name).unwrap_or_else(|_| default())),
            Some(_) => self.take(name),
        }
    }
}

pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}

pub fn no_choice<T: FieldType>() -> Error {
    must(super::schema::one_of(T::CHOICES))
}

type Check = fn(&Value) -> Result<()>;

pub fn check_shape<S: Shape>(value: &Value, fields: &[(&str, Check)]) -> Result<()> {
    for rule in S::rules() {
        if let Rule::Fields(kind, presence, names) = rule {
            let set: Vec<bool> = names.iter().map(|name| !value[name].is_null()).collect();
            if !presence.holds(&set) {
                return Err(must(format_args!("meet {kind}: {}", names.join(", "))));
            }
        }
    }
    fields.iter().try_for_each(|(name, check)| check(&value[name]).map_err(|it| it.inside(name)))
}
