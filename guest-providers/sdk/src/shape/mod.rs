//! Structs that describe themselves to the host. `#[derive(Shape)]` writes the implementations.

mod object;
mod partial;
pub(crate) mod schema;
mod types;

use std::fmt;
use std::marker::PhantomData;

pub use self::object::{Object, check_shape, no_choice, object};
pub use self::partial::Partial;
use self::schema::{Declaration, Rule};
pub use self::types::{Bytes, FieldType, Literal, Opaque, bound, holds_markers};

/// A struct of inputs, outputs or configuration. Derive it: its members are no part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    note = "put `#[derive(gabion_sdk::Shape)]` on a struct with named fields"
)]
pub trait Shape: FieldType {
    #[doc(hidden)]
    const SHAPE_NAME: &'static str = "";
    #[doc(hidden)]
    const SHAPE_DESCRIPTION: &'static str = "";
    #[doc(hidden)]
    const MARKED_FOR_RESOURCE: bool = false;
    #[doc(hidden)]
    const MARKED_FOR_CONFIG: bool = false;

    #[doc(hidden)]
    fn declarations() -> Vec<Declaration>;

    #[doc(hidden)]
    fn rules() -> &'static [Rule] {
        &[]
    }
}

/// No configuration, or no outputs.
impl Shape for () {
    fn declarations() -> Vec<Declaration> {
        Vec::new()
    }
}

/// Names a field of type `T` in the shape `S`.
///
/// The derive makes a constant for each: the field `text` of `Note` is `Note::TEXT`.
pub struct Field<S, T> {
    name: &'static str,
    types: PhantomData<fn(S) -> T>,
}

pub const fn field<S, T>(name: &'static str) -> Field<S, T> {
    Field { name, types: PhantomData }
}

impl<S, T> Field<S, T> {
    /// The name that a factory writes.
    pub const fn name(self) -> &'static str {
        self.name
    }
}

impl<S, T> Clone for Field<S, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, T> Copy for Field<S, T> {}

impl<S, T> fmt::Display for Field<S, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

impl<S, T> fmt::Debug for Field<S, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Field").field(&self.name).finish()
    }
}
