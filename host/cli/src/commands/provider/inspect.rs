use std::path::PathBuf;

use clap::{Args, ValueEnum};
use gabion_driver::Result;
use gabion_render::json;
use gabion_render::provider::{self, Inspection};
use gabion_toolkit::Standalone;

use super::COMPONENT;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Inspect {
    /// A component's file, or a built-in provider such as gabion:std. It runs with no grants
    #[arg(default_value = COMPONENT)]
    provider: PathBuf,

    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Layout,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    Text,
    Json,
    Markdown,
}

impl Inspect {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let directory = session.working_directory()?;
        let component =
            Standalone::open(&directory, &self.provider, session.surroundings())?.component;
        let inspection = Inspection {
            library: component.description(),
            digest: component.digest(),
            imports: component.imports(),
        };
        session.terminal.print(&match self.format {
            Layout::Text => provider::text(&inspection),
            Layout::Json => json::provider::inspection(&inspection),
            Layout::Markdown => provider::markdown(&inspection),
        });
        Ok(())
    }
}
