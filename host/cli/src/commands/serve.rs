use std::path::PathBuf;

use clap::{Args, Subcommand};
use gabion_driver::Result;
use gabion_server::{self as server, Config, Overrides};

use crate::session::{Session, this_program};
use crate::signals::Signals;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Serve {
    /// A YAML or JSON file of tenants, policy, store and key [default: one tenant, with a new token]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Where to listen [default: 127.0.0.1:8420]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,

    /// Where to keep the cache, stacks' files, and the default store and key [default: .gabion/server]
    #[arg(long = "directory", value_name = "DIR")]
    own_directory: Option<PathBuf>,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Print a new token, and its digest for the configuration file
    Token,
    /// The server's own child process
    #[command(hide = true)]
    Worker,
}

impl Serve {
    pub(crate) fn listens(&self) -> bool {
        self.command.is_none()
    }

    pub(super) async fn run(self, session: &Session) -> Result<()> {
        match self.command {
            Some(Command::Token) => {
                let (token, digest) = server::new_token();
                session.terminal.print(&format!("token: {token}\nsha256: {digest}\n"));
            }
            Some(Command::Worker) => server::worker::work(session.surroundings().variables).await?,
            None => self.listen(session).await?,
        }
        Ok(())
    }

    async fn listen(self, session: &Session) -> Result<()> {
        let overrides = Overrides {
            listen: self.listen,
            directory: self.own_directory,
            working_directory: session.working_directory()?,
            program: this_program()?,
        };
        let (config, export) = match &self.config {
            Some(path) => (Config::read(path, overrides, session.surroundings())?, String::new()),
            None => {
                let (token, digest) = server::new_token();
                let config = Config::for_one(digest, overrides, session.surroundings())?;
                (config, format!("export GABION_TOKEN={token}\n"))
            }
        };
        let announce = |address| {
            session.terminal.print(&format!("Listening on http://{address}\n{export}"));
            session.terminal.flush();
        };
        let mut signals = Signals::catch()?;
        server::serve(config, announce, async || _ = signals.next().await).await
    }
}
