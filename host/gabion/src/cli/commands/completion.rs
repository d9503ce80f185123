use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::cli::session::Session;
use crate::cli::{Arguments, Exit};

#[derive(Args)]
pub(in crate::cli) struct Completion {
    /// The shell that will read the script
    shell: Shell,
}

impl Completion {
    pub(super) fn run(self, session: &Session) -> Exit {
        // The generator panics when a write fails, so it never gets the real stream.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "gabion", &mut script);
        session.terminal.print(&String::from_utf8_lossy(&script));
        Exit::Success
    }
}
