//! A create never takes over an object that exists.

use gabion_sdk::{Error, Resource, Result};

use crate::config::Config;

/// Refuses to create what `inputs` name if it is there. `id` gives what an import calls it.
pub(crate) fn require<R: Resource<Config = Config>>(
    inputs: &R,
    config: &Config,
    id: impl FnOnce(R::Outputs) -> String,
) -> Result<()> {
    let Some(found) = inputs.read(config, None)? else { return Ok(()) };
    let message = format!(
        "it exists already; adopt it with `gabion state import ADDRESS {}`, or declare another",
        id(found.outputs)
    );
    Err(Error::Invalid { field: None, message })
}

/// [`require`] for a plan. A caller may create what it may not look for, and AWS then decides at apply.
pub(crate) fn check<R: Resource<Config = Config>>(
    inputs: &R,
    config: &Config,
    id: impl FnOnce(R::Outputs) -> String,
) -> Result<()> {
    match require(inputs, config, id) {
        Err(Error::Failed(_) | Error::Unsupported(_)) => Ok(()),
        outcome => outcome,
    }
}
