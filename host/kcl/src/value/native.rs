//! Functions that are written in Rust, and what they may ask of an evaluation.

use std::rc::Rc;

use super::{Arguments, Call, SchemaId, Value};
use crate::error::Result;

/// A function that is written in Rust.
pub(crate) struct Native {
    pub name: &'static str,
    /// A method's receiver is not among them.
    pub parameters: &'static [Parameter],
    /// Whether it takes arguments beyond its parameters.
    pub is_variadic: bool,
    /// A KCL type.
    pub returns: &'static str,
    pub(super) reads_keywords: bool,
    pub(super) run: fn(&Call) -> Result<Value>,
}

pub(crate) struct Parameter {
    pub name: &'static str,
    /// A KCL type.
    pub ty: &'static str,
    pub is_required: bool,
}

/// What the library needs from the evaluator.
pub(crate) trait Runtime {
    fn call(&self, function: &Value, arguments: Arguments) -> Result<Value>;
    /// A value that shares no collection with another.
    fn copy(&self, value: Value) -> Result<Value>;
    /// The package of an instance's schema, or `__main__`.
    fn package_name(&self, schema: SchemaId) -> Rc<str>;
}

pub(crate) const fn native(
    name: &'static str,
    parameters: &'static [Parameter],
    returns: &'static str,
    run: fn(&Call) -> Result<Value>,
) -> Native {
    Native { name, parameters, is_variadic: false, returns, reads_keywords: true, run }
}

pub(crate) const fn required(name: &'static str, ty: &'static str) -> Parameter {
    Parameter { name, ty, is_required: true }
}

pub(crate) const fn optional(name: &'static str, ty: &'static str) -> Parameter {
    Parameter { name, ty, is_required: false }
}

impl Native {
    pub const fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// KCL accepts the keywords of some functions, and then takes no notice of them.
    pub const fn ignoring_keywords(self) -> Self {
        Self { reads_keywords: false, ..self }
    }
}
