use std::path::PathBuf;

use clap::Args;

use super::COMPONENT;
use crate::cli::Exit;
use crate::cli::flags::FormatFlag;
use crate::cli::session::Session;
use crate::project::{Error, Result, Standalone};
use crate::render::json;
use crate::render::text::escape;
use crate::toolkit::build::{self, Sources};

#[derive(Args)]
pub(in crate::cli) struct Build {
    /// Where to write the component [default: provider.wasm, beside the sources]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlag,
}

impl Build {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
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
        Ok(Exit::Success)
    }
}
