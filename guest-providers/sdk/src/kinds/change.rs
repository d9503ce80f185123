//! What an existing object is about to undergo.

use std::fmt;
use std::marker::PhantomData;

use serde_json::Value;

use crate::{Field, Found, Partial, Resource, Result};

/// What is known of an object that is about to change.
pub struct Prior<R: Resource> {
    /// The recorded inputs.
    pub inputs: R,
    /// The recorded outputs.
    pub outputs: R::Outputs,
    /// What the plan's read saw, if there was one.
    pub observed: Option<Found<R>>,
    changed: Vec<String>,
    is_unfinished: bool,
    pub(crate) equivalent: Vec<String>,
    pub(crate) unknown: Vec<String>,
    pub(crate) kept: Vec<String>,
}

impl<R: Resource> Prior<R> {
    /// Compares `desired` with what was recorded and observed, as is done before `update` and
    /// `advise`. Tests call it to call those.
    pub fn new(
        config: &R::Config,
        desired: &R,
        inputs: R,
        outputs: R::Outputs,
        observed: Option<Found<R>>,
    ) -> Result<Self> {
        let (wanted, recorded) = (Partial::from(desired).fields, Partial::from(&inputs).fields);
        let mut live = recorded.clone();
        live.extend(observed.iter().flat_map(|found| found.inputs.fields.clone()));
        let written = [wanted, recorded, live].map(Value::Object);

        let (mut changed, mut equivalent) = (Vec::new(), Vec::new());
        if written[0] != written[1] || written[0] != written[2] {
            let normalized = |value: &Value| {
                R::decode(value.clone())?.normalize(config).map(|inputs| inputs.encode())
            };
            // An old or outside value that has no normal form must not block its own repair.
            let lenient = |value| normalized(value).unwrap_or_else(|_| value.clone());
            let normal = [normalized(&written[0])?, lenient(&written[1]), lenient(&written[2])];
            for name in R::declarations().iter().map(|field| field.name) {
                let differs = |all: &[Value; 3]| all.iter().any(|one| one[name] != all[0][name]);
                match (differs(&written), differs(&normal)) {
                    (_, true) => changed.push(name.to_owned()),
                    (true, false) => equivalent.push(name.to_owned()),
                    (false, false) => {}
                }
            }
        }
        Ok(Self { changed, equivalent, ..Self::unchanged(inputs, outputs, observed) })
    }

    pub(crate) fn unchanged(inputs: R, outputs: R::Outputs, observed: Option<Found<R>>) -> Self {
        let (changed, is_unfinished, equivalent, unknown, kept) = Default::default();
        Self { inputs, outputs, observed, changed, is_unfinished, equivalent, unknown, kept }
    }

    /// Whether the object's create was cut off. `update` must then also do whatever `create` does
    /// after its first request. Never so in [`Resource::advise`].
    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished
    }

    /// The same object, as a create that was cut off has left it.
    #[must_use]
    pub fn unfinished(self) -> Self {
        Self { is_unfinished: true, ..self }
    }

    /// Whether the desired input is unknown, or differs from the recorded or the observed one by
    /// more than [its spelling](Resource::normalize). Never so for one that is [kept](Self::keeps).
    pub fn changed<T>(&self, input: Field<R, T>) -> bool {
        !self.keeps(input)
            && (self.is_unknown(input) || self.changed.iter().any(|name| name == input.name()))
    }

    /// Whether the input must stay as the live object has it, because its changes are ignored or the
    /// object is being let go. What it names, such as a file to upload, may have changed or be gone.
    pub fn keeps<T>(&self, input: Field<R, T>) -> bool {
        self.kept.iter().any(|name| name == input.name())
    }

    /// The same object, in an update that [keeps](Self::keeps) the input.
    #[must_use]
    pub fn keeping<T>(mut self, input: Field<R, T>) -> Self {
        self.kept.push(input.name().to_owned());
        self
    }

    /// Whether the desired input is known only at apply. Never so in [`Resource::update`].
    pub fn is_unknown<T>(&self, input: Field<R, T>) -> bool {
        self.unknown.iter().any(|name| name == input.name())
    }
}

/// What [`Resource::advise`] tells the planner.
#[must_use]
pub struct Advice<R> {
    pub(crate) replace: Vec<String>,
    pub(crate) recompute: Vec<String>,
    resource: PhantomData<fn() -> R>,
}

impl<R: Resource> Advice<R> {
    /// Leaves the plan as it is.
    pub fn new() -> Self {
        Self { replace: Vec::new(), recompute: Vec::new(), resource: PhantomData }
    }

    /// This change of the input replaces the object, though another might not.
    pub fn replace<T>(mut self, input: Field<R, T>) -> Self {
        self.replace.push(input.name().to_owned());
        self
    }

    /// Apply will compute the output again. This plans an update even if no input changed.
    pub fn recompute<T>(mut self, output: Field<R::Outputs, T>) -> Self {
        self.recompute.push(output.name().to_owned());
        self
    }
}

impl<R: Resource> Default for Advice<R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<R> PartialEq for Advice<R> {
    fn eq(&self, other: &Self) -> bool {
        (&self.replace, &self.recompute) == (&other.replace, &other.recompute)
    }
}

impl<R> fmt::Debug for Advice<R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut advice = formatter.debug_struct("Advice");
        advice.field("replace", &self.replace).field("recompute", &self.recompute).finish()
    }
}
