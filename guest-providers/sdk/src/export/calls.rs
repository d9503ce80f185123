//! Routes calls to data sources and actions.

use super::describe::{self, wit};
use super::{Exports, Provider, accept, decode, encode, find, open, parse};
use crate::bindings::actions::exports::gabion::provider::{action_hooks, actions};
use crate::bindings::data_sources::exports::gabion::provider::data_sources;
use crate::bindings::types::{Failure, Subject};
use crate::{Action, DataSource, Footprint, Partial, Result};

/// A data source or an action.
pub struct CallEntry {
    kind: &'static str,
    pub(super) describe: fn() -> wit::Kind,
    validate: fn(&Subject) -> Result<()>,
    call: fn(&Subject) -> Result<String>,
    footprint: fn(&Subject) -> Result<Footprint>,
}

impl CallEntry {
    pub const fn data_source<P: Provider, D: DataSource<Config = P::Config>>() -> Self {
        Self {
            kind: D::KIND,
            describe: || describe::kind::<D, D::Outputs>(D::KIND, D::DESCRIPTION),
            validate: |subject| {
                let (inputs, config) = accept::<D, D::Config>(subject)?;
                inputs.validate(&config)
            },
            call: |subject| {
                let (inputs, config) = open::<D, D::Config>(subject)?;
                inputs.read(&config).map(encode)
            },
            footprint: |subject| {
                let known = Partial::of(parse(&subject.inputs)?);
                D::footprint(&decode("configuration", &subject.config)?, &known)
            },
        }
    }

    pub const fn action<P: Provider, A: Action<Config = P::Config>>() -> Self {
        Self {
            kind: A::KIND,
            describe: || describe::kind::<A, A::Outputs>(A::KIND, A::DESCRIPTION),
            validate: |subject| {
                let (inputs, config) = accept::<A, A::Config>(subject)?;
                inputs.validate(&config)
            },
            call: |subject| {
                let (inputs, config) = open::<A, A::Config>(subject)?;
                inputs.run(&config).map(encode)
            },
            footprint: |_| Ok(Footprint::new()),
        }
    }
}

fn call(entries: &[CallEntry], subject: &Subject) -> Result<String, Failure> {
    let entry = find(entries, &subject.kind, |entry| entry.kind)?;
    (entry.validate)(subject)?;
    Ok((entry.call)(subject)?)
}

pub(super) fn footprint<P: Provider>(data_source: &str, subject: &Subject) -> Result<Footprint> {
    (find(P::DATA_SOURCES, data_source, |entry| entry.kind)?.footprint)(subject)
}

impl<P: Provider> data_sources::Guest for Exports<P> {
    fn read(subject: Subject) -> Result<String, Failure> {
        call(P::DATA_SOURCES, &subject)
    }
}

impl<P: Provider> actions::Guest for Exports<P> {
    fn run(subject: Subject) -> Result<String, Failure> {
        call(P::ACTIONS, &subject)
    }
}

impl<P: Provider> action_hooks::Guest for Exports<P> {
    fn validate(subject: Subject) -> Result<(), Failure> {
        Ok((find(P::ACTIONS, &subject.kind, |entry| entry.kind)?.validate)(&subject)?)
    }
}
