//! What `#[function]` implements, and the routing of calls to it.

use serde_json::Value;

use super::describe::{self, wit};
use super::{Exports, Provider, find, parse, print};
use crate::bindings::functions::exports::gabion::provider::functions;
use crate::bindings::types::Failure;
use crate::shape::schema::Declaration;
use crate::{Error, FieldType, Result};

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a provider's function",
    note = "put `#[gabion_sdk::function]` on a plain `fn`"
)]
pub trait Function {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    const VARIADIC: bool;

    fn parameters() -> Vec<Declaration>;
    fn returns() -> String;
    fn call(arguments: &mut Arguments) -> Result<Value>;
}

/// The arguments that are yet to be taken.
pub struct Arguments(std::vec::IntoIter<Value>);

impl Arguments {
    pub fn one<T: FieldType>(&mut self, name: &str) -> Result<T> {
        let value = self.0.next().ok_or_else(|| Error::invalid(name, "is missing"))?;
        T::check(&value).and_then(|()| T::decode(value)).map_err(|error| error.inside(name))
    }

    pub fn rest<T: FieldType>(&mut self, name: &str) -> Result<Vec<T>> {
        (0..self.0.len()).map(|_| self.one(name)).collect()
    }
}

#[diagnostic::on_unimplemented(
    message = "a function cannot return `{Self}`",
    note = "return a type that a field can have, or a `gabion_sdk::Result` of one"
)]
pub trait Returned {
    fn returned_type() -> String;
    fn reply(self) -> Result<Value>;
}

impl<T: FieldType> Returned for T {
    fn returned_type() -> String {
        T::type_name()
    }

    fn reply(self) -> Result<Value> {
        Ok(self.encode())
    }
}

impl<T: FieldType> Returned for Result<T> {
    fn returned_type() -> String {
        T::type_name()
    }

    fn reply(self) -> Result<Value> {
        self?.reply()
    }
}

pub struct FunctionEntry {
    name: &'static str,
    pub(super) describe: fn() -> wit::Signature,
    call: fn(&mut Arguments) -> Result<Value>,
}

impl FunctionEntry {
    pub const fn of<F: Function>() -> Self {
        Self { name: F::NAME, describe: describe::function::<F>, call: F::call }
    }
}

impl<P: Provider> functions::Guest for Exports<P> {
    fn call(name: String, arguments: Vec<String>) -> Result<String, Failure> {
        let function = find(P::FUNCTIONS, &name, |entry| entry.name)?;
        let arguments = arguments.iter().map(|json| parse(json)).collect::<Result<Vec<_>>>()?;
        Ok(print(&(function.call)(&mut Arguments(arguments.into_iter()))?))
    }
}
