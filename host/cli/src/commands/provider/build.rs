use std::path::PathBuf;

use clap::Args;
use gabion_driver::{Error, Result};
use gabion_render::json;
use gabion_render::text::escape;
use gabion_toolkit::Standalone;
use gabion_toolkit::build::{self, Sources};

use super::COMPONENT;
use crate::flags::FormatFlag;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Build {
    /// Where to write the component [default: provider.wasm, beside the sources]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlag,
}

impl Build {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let (directory, variables) =
            (session.working_directory()?, session.surroundings().variables);
        let sources = Sources::find(&directory, &variables)?;
        let path = match &self.output {
            Some(output) => directory.join(output),
            None => sources.directory.join(COMPONENT),
        };
        let name = path.strip_prefix(&directory).unwrap_or(&path);
        if path.extension().is_none_or(|it| it != "wasm") {
            let message = format!("a component's name ends in .wasm, unlike {}", name.display());
            return Err(Error::new("gabion.provider.build", message));
        }

        let bytes = sources.build()?;
        // A component that could not be used does not replace one that can.
        session.terminal.note("Loading the component, to check it against the contract.");
        let provider = Standalone::load(&directory, name, &bytes, session.surroundings())?;
        build::save(&path, &bytes)?;

        let name = name.to_string_lossy();
        session.answer(
            || format!("built {} ({} KiB)\n", escape(&name), bytes.len().div_ceil(1024)),
            || json::provider::built(&name, bytes.len(), provider.component.digest()),
        );
        Ok(())
    }
}
