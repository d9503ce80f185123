//! A provider for the tests that exports only `schema` and `data-sources`.

use gabion_sdk::{DataSource, Result, Shape};

gabion_sdk::provider! {
    name: "minimal",
    description: "One data source and nothing else.",
    data_sources: [Echo],
}

/// Gives back its input.
#[derive(Clone, Shape)]
struct Echo {
    /// Any text.
    text: String,
}

impl DataSource for Echo {
    type Config = ();
    type Outputs = Self;

    fn read(&self, _: &()) -> Result<Self> {
        Ok(self.clone())
    }
}
