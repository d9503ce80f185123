//! What every sandbox starts from, with or without a factory around it.

use std::path::Path;

use gabion_sandbox::{Sandbox, Settings};

use super::inputs::is_input_variable;
use super::{Error, Result, Surroundings};

/// The variables that hold a factory's inputs are left out, so that no grant passes them on.
pub(super) fn settings(surroundings: &Surroundings, root: &Path) -> Settings {
    Settings {
        root: root.to_owned(),
        cache_directory: surroundings.cache_directory.clone(),
        environment: (surroundings.variables.clone().into_iter())
            .filter(|(name, _)| !is_input_variable(name))
            .collect(),
        ..Settings::default()
    }
}

pub(super) fn start(settings: Settings) -> Result<Sandbox> {
    Sandbox::new(settings).map_err(|error| {
        Error::new("gabion.sandbox.start", format!("cannot start the sandbox: {error}"))
    })
}
