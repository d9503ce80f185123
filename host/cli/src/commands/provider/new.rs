use std::path::PathBuf;

use clap::Args;
use gabion_driver::Result;
use gabion_render::json;
use gabion_render::text::escape;
use gabion_toolkit::scaffold::{self, Language};

use crate::flags::FormatFlag;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct New {
    /// Where to write it: a new or an empty directory
    #[arg(value_name = "DIR")]
    target: PathBuf,

    /// What to write it in
    #[arg(long, default_value = "rust")]
    language: Language,

    /// The provider's name [default: the directory's]
    #[arg(long)]
    name: Option<String>,

    #[command(flatten)]
    format: FormatFlag,
}

impl New {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let directory = session.working_directory()?.join(&self.target);
        let last_part = directory.file_name().unwrap_or_default().to_string_lossy();
        let name = self.name.as_deref().unwrap_or(&last_part);
        let files = scaffold::write(&directory, name, self.language)?;

        let shown = |file: &str| self.target.join(file).display().to_string();
        let text = || {
            let (vendored, own): (Vec<_>, Vec<_>) =
                files.iter().partition(|file| scaffold::is_vendored(file));
            let sdk = vendored.first().and_then(|file| file.split_inclusive('/').next());
            let paths = own.into_iter().map(String::as_str).chain(sdk);
            paths.map(|path| format!("created {}\n", escape(&shown(path)))).collect()
        };
        let paths: Vec<_> = files.iter().map(|file| shown(file)).collect();
        session.answer(text, || json::provider::created(&paths));
        session.terminal.note("Next, run `gabion provider build` in it.");
        Ok(())
    }
}
