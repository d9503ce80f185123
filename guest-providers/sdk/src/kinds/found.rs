//! Objects as a provider finds them, and as state recorded them.

use serde_json::Value;

use crate::{Field, FieldType, Partial, Resource, Result, Shape};

/// A live object.
#[non_exhaustive]
pub struct Found<R: Resource> {
    /// The inputs that could be read back. One that differs from the recorded one is drift.
    pub inputs: Partial<R>,
    pub outputs: R::Outputs,
}

impl<R: Resource> Found<R> {
    /// An object with none of its inputs read back.
    pub fn new(outputs: R::Outputs) -> Self {
        Self { inputs: Partial::new(), outputs }
    }

    /// Reports one input's live value.
    #[must_use]
    pub fn with_input<T: FieldType>(self, input: Field<R, T>, value: T) -> Self {
        Self { inputs: self.inputs.with(input, value), ..self }
    }

    /// Reports the live value of every input.
    #[must_use]
    pub fn with_inputs(self, inputs: &R) -> Self {
        Self { inputs: inputs.into(), ..self }
    }
}

/// Some of the objects that [`Resource::find`] was asked for.
#[non_exhaustive]
pub struct Page<R: Resource> {
    pub objects: Vec<Found<R>>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

impl<R: Resource> Page<R> {
    pub fn new(objects: Vec<Found<R>>, next: Option<String>) -> Self {
        Self { objects, next }
    }
}

/// A resource as an older version of the provider recorded it.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub(crate) version: u32,
    pub(crate) inputs: Value,
    pub(crate) outputs: Value,
}

impl Recorded {
    /// For tests of [`Resource::migrate`].
    pub fn new(version: u32, inputs: &impl Shape, outputs: &impl Shape) -> Self {
        Self { version, inputs: inputs.encode(), outputs: outputs.encode() }
    }

    /// The [`Resource::SCHEMA_VERSION`] that wrote it.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The inputs, as a struct that has the old fields, or some of them.
    pub fn inputs<S: Shape>(&self) -> Result<S> {
        S::decode(self.inputs.clone()).map_err(|error| error.about("recorded inputs"))
    }

    /// The outputs, as a struct that has the old fields, or some of them.
    pub fn outputs<S: Shape>(&self) -> Result<S> {
        S::decode(self.outputs.clone()).map_err(|error| error.about("recorded outputs"))
    }
}
