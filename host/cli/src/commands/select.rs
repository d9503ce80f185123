use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use gabion_driver::{Error, Result};
use gabion_select::Syntax;

use crate::selection::{self, DocumentFlags};
use crate::session::Session;

const LARGEST_INPUT: u64 = 256 << 20;

#[derive(Args)]
pub(crate) struct Select {
    /// A JSON or YAML file [default: standard input, also written -]
    file: Option<PathBuf>,

    #[command(flatten)]
    document: DocumentFlags,
}

impl Select {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let file = self.file.as_deref().filter(|path| *path != Path::new("-"));
        let name = file.unwrap_or(Path::new("standard input"));
        let bytes = match file {
            Some(path) => File::open(session.working_directory()?.join(path)).and_then(read),
            None if self.file.is_none() && io::stdin().is_terminal() => {
                return Err(Error::new("gabion.select.no-input", "there is nothing to read")
                    .with_hint("name a file, pipe a document in, or give `-` and type one"));
            }
            None => read(io::stdin()),
        };
        let bytes = bytes.map_err(|error| Error::io("read", name, &error))?;
        let selected = gabion_select::decode(&bytes)
            .and_then(|text| gabion_select::select(&text, syntax(name), &self.document.selectors))
            .map_err(|error| match error.position() {
                None => error.into(),
                Some(_) => {
                    Error::new("gabion.select.unreadable", format!("{}: {error}", name.display()))
                }
            })?;
        let format = self.document.format;
        selection::print_rendered(session, &selected.render(format)?, format);
        Ok(())
    }
}

fn read(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(LARGEST_INPUT + 1).read_to_end(&mut bytes)? as u64 > LARGEST_INPUT {
        return Err(io::Error::other("it is larger than the limit of 256 MiB"));
    }
    Ok(bytes)
}

fn syntax(path: &Path) -> Syntax {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json" | "jsonl" | "ndjson") => Syntax::Json,
        Some("yaml" | "yml") => Syntax::Yaml,
        _ => Syntax::Detect,
    }
}
