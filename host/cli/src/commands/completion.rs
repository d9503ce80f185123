use std::sync::LazyLock;

use clap::builder::Resettable;
use clap::{Arg, ArgGroup, Args, Command, CommandFactory};
use clap_complete::Shell;

use crate::Arguments;
use crate::session::{Session, program_name};

#[derive(Args)]
pub(crate) struct Completion {
    /// The shell that will read the script
    shell: Shell,
}

impl Completion {
    pub(super) fn run(self, session: &Session) {
        static PROGRAM: LazyLock<Command> = LazyLock::new(Arguments::command);
        // The generator panics when a write fails, so it never gets the real stream.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut visible(&PROGRAM), program_name(), &mut script);
        session.terminal.print(&String::from_utf8_lossy(&script));
    }
}

/// A copy without the hidden commands and flags, which the generator would offer like any other.
fn visible(command: &'static Command) -> Command {
    let arguments: Vec<&Arg> = command.get_arguments().filter(|it| !it.is_hide_set()).collect();
    let narrowed = |group: &ArgGroup| {
        let members = group.get_args().filter(|id| arguments.iter().any(|it| it.get_id() == *id));
        group.clone().arg(Resettable::Reset).args(members.cloned())
    };
    Command::new(command.get_name())
        .version(command.get_version())
        .about(Resettable::from(command.get_about().cloned()))
        .args(arguments.iter().copied().cloned())
        .groups(command.get_groups().map(narrowed))
        .subcommands(command.get_subcommands().filter(|it| !it.is_hide_set()).map(visible))
}
