//! Routes calls to data sources and actions.

use super::describe::{self, wit};
use super::{Exports, Provider, accept, encode, find};
use crate::bindings::actions::exports::gabion::provider::actions;
use crate::bindings::data_sources::exports::gabion::provider::data_sources;
use crate::bindings::types::{Failure, Subject};
use crate::{Action, DataSource, Result};

/// A data source or an action.
pub struct CallEntry {
    kind: &'static str,
    pub(super) describe: fn() -> wit::Kind,
    call: fn(&Subject) -> Result<String>,
}

impl CallEntry {
    pub const fn data_source<P: Provider, D: DataSource<Config = P::Config>>() -> Self {
        Self {
            kind: D::KIND,
            describe: || describe::kind::<D, D::Outputs>(D::KIND, D::DESCRIPTION),
            call: |subject| {
                let (inputs, config) = accept::<D, D::Config>(subject)?;
                inputs.validate(&config)?;
                inputs.read(&config).map(encode)
            },
        }
    }

    pub const fn action<P: Provider, A: Action<Config = P::Config>>() -> Self {
        Self {
            kind: A::KIND,
            describe: || describe::kind::<A, A::Outputs>(A::KIND, A::DESCRIPTION),
            call: |subject| {
                let (inputs, config) = accept::<A, A::Config>(subject)?;
                inputs.validate(&config)?;
                inputs.run(&config).map(encode)
            },
        }
    }
}

fn call(entries: &[CallEntry], subject: &Subject) -> Result<String, Failure> {
    Ok((find(entries, &subject.kind, |entry| entry.kind)?.call)(subject)?)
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
