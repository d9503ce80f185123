use std::fmt;
use std::marker::PhantomData;

use serde_json::{Map, Value};

use crate::{Field, FieldType, Shape};

/// Some of the fields of `S`. A field that is left out is not known, while a `None` is unset.
pub struct Partial<S> {
    pub(crate) fields: Map<String, Value>,
    shape: PhantomData<fn() -> S>,
}

impl<S: Shape> Partial<S> {
    /// No field is known.
    pub fn new() -> Self {
        Self::of(Value::Null)
    }

    pub(crate) fn of(value: Value) -> Self {
        let fields = if let Value::Object(fields) = value { fields } else { Map::new() };
        Self { fields, shape: PhantomData }
    }

    /// The field's value, if it is known and fits its type.
    pub fn get<T: FieldType>(&self, field: Field<S, T>) -> Option<T> {
        T::decode(self.fields.get(field.name())?.clone()).ok()
    }

    #[must_use]
    pub fn with<T: FieldType>(mut self, field: Field<S, T>, value: T) -> Self {
        self.fields.insert(field.name().to_owned(), value.encode());
        self
    }
}

impl<S: Shape> Default for Partial<S> {
    fn default() -> Self {
        Self::new()
    }
}

/// Every field is known.
impl<S: Shape> From<&S> for Partial<S> {
    fn from(whole: &S) -> Self {
        Self::of(whole.encode())
    }
}

impl<S> Clone for Partial<S> {
    fn clone(&self) -> Self {
        Self { fields: self.fields.clone(), shape: PhantomData }
    }
}

impl<S> PartialEq for Partial<S> {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields
    }
}

impl<S> fmt::Debug for Partial<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(&self.fields).finish()
    }
}
