use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::{Args, Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use gabion_driver::{Error, Result};

use crate::session::Session;
use crate::{Arguments, Exit};

const EXIT_CODES: [(Exit, &str); 6] = [
    (Exit::Success, "Success, with or without changes"),
    (Exit::Failure, "Failure"),
    (Exit::Changes, "There are changes, with --detailed-exitcode"),
    (Exit::NoSuchField, "No such output, or no such field for -S"),
    (Exit::Usage, "A mistake in the arguments"),
    (Exit::Interrupted, "Interrupted"),
];

#[derive(Args)]
pub(crate) struct Manual {
    /// Where to write them; made if need be
    #[arg(value_name = "DIR")]
    target: PathBuf,
}

impl Manual {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let directory = session.working_directory()?.join(self.target);
        let mut program = Arguments::command().disable_help_subcommand(true);
        // This gives each subcommand its full name and the global flags.
        program.build();
        fs::create_dir_all(&directory)
            .and_then(|()| write_pages(&program, None, &directory))
            .map_err(|error| Error::io("write manual pages to", &directory, &error))
    }
}

fn write_pages(command: &Command, parent: Option<&str>, directory: &Path) -> io::Result<()> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    // The generator's own synopsis shows flags without their values.
    let usage = command.clone().render_usage().to_string().replacen("Usage:", "", 1);
    let page = Man::new(command.clone().override_usage(usage))
        .title(name.to_uppercase())
        // An empty date would be dropped, and the fields after it would move up.
        .date(" ")
        .source(concat!("Gabion ", env!("CARGO_PKG_VERSION")))
        .manual("Gabion Manual");
    let mut text = Vec::new();
    page.render(&mut text)?;
    text.extend(parent.map_or_else(exit_status, see_also).to_roff().into_bytes());
    fs::write(directory.join(page.get_filename()), text)?;

    let mut shown = command.get_subcommands().filter(|it| !it.is_hide_set());
    shown.try_for_each(|it| write_pages(it, Some(name), directory))
}

fn exit_status() -> Roff {
    let mut section = Roff::new();
    section.control("SH", ["EXIT STATUS"]);
    for (exit, meaning) in EXIT_CODES {
        section.control("TP", []).text([bold((exit as u8).to_string())]).text([roman(meaning)]);
    }
    section
}

fn see_also(page: &str) -> Roff {
    let mut section = Roff::new();
    section.control("SH", ["SEE ALSO"]).text([bold(page), roman("(1)")]);
    section
}
