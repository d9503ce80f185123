use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use gabion_driver::{Error, Result};
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_project::formatting;
use gabion_render::text::{count, escape, escape_lines};

use crate::Exit;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Fmt {
    /// Files and directories, or - to filter standard input [default: the project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write nothing; list the files that would change, and exit 1 if there are any
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub(super) fn run(mut self, session: &Session) -> Result<Exit> {
        let is_input = |path: &PathBuf| path.as_os_str() == "-";
        match self.paths.as_slice() {
            [only] if is_input(only) => return self.filter(session),
            paths if paths.iter().any(is_input) => {
                let error =
                    Error::new("gabion.format.arguments", "`-` cannot be given with other paths");
                session.terminal.report(error.with_hint("write `./-` for a file").problems());
                return Ok(Exit::Usage);
            }
            // A library's directory has no factory, and is formatted all the same.
            [] => self.paths.push(session.project().map(|it| it.way_to_root()).unwrap_or_default()),
            _ => {}
        }
        self.files(session)
    }

    fn files(&self, session: &Session) -> Result<Exit> {
        let base = session.working_directory()?;
        let (mut seen, mut changed, mut problems) = (HashSet::new(), 0, Vec::new());
        for found in self.paths.iter().flat_map(|path| formatting::find(&base, path)) {
            let outcome = found.and_then(|path| {
                let is_new = base.join(&path).canonicalize().map_or(true, |it| seen.insert(it));
                if is_new && let Some(text) = formatting::correction(&base, &path)? {
                    if !self.check {
                        formatting::rewrite(&base, &path, &text)?;
                    }
                    session.terminal.print(&format!("{}\n", escape(&path.to_string_lossy())));
                    changed += 1;
                }
                Ok(())
            });
            if let Err(error) = outcome {
                problems.extend_from_slice(error.problems());
            }
        }
        let unformatted = self.check && changed > 0;
        if unformatted {
            let files = count(changed, "file");
            session
                .terminal
                .note(&format!("{files} would change; run `gabion fmt` without `--check`."));
        }
        if !problems.is_empty() {
            return Err(problems.into());
        }
        if seen.is_empty() {
            session.terminal.note("There are no .ub files to format.");
        }
        Ok(if unformatted { Exit::Failure } else { Exit::Success })
    }

    fn filter(&self, session: &Session) -> Result<Exit> {
        let (name, mut bytes) = (Path::new("standard input"), Vec::new());
        let read = io::stdin().take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes);
        read.map_err(|error| Error::io("read", name, &error))?;
        let text = formatting::canonical(name, &bytes)?;
        if !self.check {
            let is_seen = session.terminal.results_are_seen();
            session.terminal.print(&if is_seen { escape_lines(&text) + "\n" } else { text });
        } else if text.as_bytes() != bytes {
            session.terminal.print("-\n");
            return Ok(Exit::Failure);
        }
        Ok(Exit::Success)
    }
}
