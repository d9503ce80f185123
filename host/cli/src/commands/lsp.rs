use std::io::{IsTerminal, stdin};

use clap::Args;
use gabion_driver::Result;
use gabion_driver::host::Observer;

use crate::session::Session;

#[derive(Args)]
pub(crate) struct Lsp {
    /// Some editors pass it. There is no other channel
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        if stdin().is_terminal() {
            session
                .terminal
                .notice("This command waits for an editor to speak to it. Ctrl+C ends it.");
        }
        gabion_lsp::serve(session.surroundings())
    }
}
