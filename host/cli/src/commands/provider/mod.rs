//! The commands for a provider's author, and for whoever is about to trust one.

mod build;
mod inspect;
mod new;
mod test;

use clap::Subcommand;
use gabion_driver::Result;

use crate::Exit;
use crate::session::Session;

/// Where `build` leaves a component.
const COMPONENT: &str = "provider.wasm";

#[derive(Subcommand)]
pub(crate) enum Provider {
    /// Write a provider that builds, passes its test and applies at once
    New(new::New),
    /// Build the provider in or above the working directory into a component
    Build(build::Build),
    /// Print a provider's kinds and fields, its digest, and the capabilities that it imports
    Inspect(inspect::Inspect),
    /// Create, update, replace and delete real objects, and name each breach of the contract
    Test(Box<test::Test>),
}

impl Provider {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        match self {
            Self::New(command) => command.run(session)?,
            Self::Build(command) => command.run(session)?,
            Self::Inspect(command) => command.run(session)?,
            Self::Test(command) => return command.run(session).await,
        }
        Ok(Exit::Success)
    }
}
