use std::path::PathBuf;

use clap::Args;
use gabion_driver::{Error, Result};
use gabion_project::kcl::{self, Evaluation};

use crate::selection::{self, DocumentFlags};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Eval {
    /// A .k file, from the working directory or the project's root
    // Clap's parser of paths would refuse the empty name in words of its own.
    file: String,

    #[command(flatten)]
    document: DocumentFlags,

    /// Give option("NAME") a value, which is JSON or else a string; may be repeated
    #[arg(short = 'D', long = "option", value_name = "NAME=VALUE", value_parser = binding)]
    options: Vec<(String, String)>,

    /// Let `import NAME` find a package in DIR; may be repeated
    #[arg(short = 'E', long = "external", value_name = "NAME=DIR", value_parser = binding)]
    packages: Vec<(String, String)>,
}

fn binding(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("it must be a name, then `=` and its value"),
    }
}

impl Eval {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let directory = session.working_directory()?;
        let package = |(name, path): (String, String)| -> Result<(String, PathBuf)> {
            // The dot makes the path fail for anything but a directory.
            let found = directory.join(&path).join(".").canonicalize();
            Ok((name, found.map_err(|error| Error::io("read the package", path.as_ref(), &error))?))
        };
        let evaluation = Evaluation {
            root: kcl::root(&directory),
            entry: &kcl::entry(&directory, self.file.as_ref())?,
            options: self.options,
            packages: self.packages.into_iter().map(package).collect::<Result<_>>()?,
            has_secrets: false,
            refuses_surprises: false,
        };
        let evaluated = evaluation.run(|text| {
            session.terminal.progress(&selection::terminal_safe(text));
            session.terminal.flush();
        })?;
        let DocumentFlags { selectors, format } = self.document;
        selection::print_rendered(session, &evaluated.document.render(&selectors, format)?, format);
        Ok(())
    }
}
