//! The `gabion` program: arguments, the process's environment, the terminal and exit codes.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

mod applying;
mod board;
mod commands;
mod flags;
mod progress;
mod prompt;
mod proposal;
mod remote;
mod selection;
mod session;
mod signals;
mod terminal;
mod usage;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};
use gabion_driver::{Error, NO_SUCH_OUTPUT};
use gabion_render::view::NO_SUCH_FIELD;
use tokio::runtime::Builder;

use self::commands::Command;
use self::session::Session;

/// Infrastructure as code with sandboxed WebAssembly providers.
#[derive(Parser)]
#[command(name = "gabion", bin_name = "gabion", version, max_term_width = 100)]
struct Arguments {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 900)]
    directory: Option<PathBuf>,

    /// Write assets out under DIR while providers use them
    #[arg(long, value_name = "DIR", global = true, hide = true)]
    asset_cache_dir: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Success = 0,
    Failure = 1,
    /// Only with `--detailed-exitcode`.
    Changes = 2,
    NoSuchField = 3,
    Usage = 64,
    Interrupted = 130,
}

impl Exit {
    /// That of a failure whose problems have these codes.
    fn of_faults<'a>(mut codes: impl Iterator<Item = &'a str>) -> Self {
        let is_absence = codes.any(|code| [NO_SUCH_OUTPUT, NO_SUCH_FIELD].contains(&code));
        if is_absence { Self::NoSuchField } else { Self::Failure }
    }
}

/// Runs the `gabion` program with the arguments and environment of this process.
pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let parse = |command: clap::Command| {
        usage::refuse_single_dash_out(&words)?;
        let matches = command.try_get_matches_from(&words)?;
        usage::refuse_misused_markdown(&matches)?;
        Ok((Arguments::from_arg_matches(&matches)?, matches))
    };
    // Only help and errors need the name, and finding it reads a compiled factory whole.
    let named = |_| parse(Arguments::command().bin_name(session::program_name()));
    let exit = match parse(Arguments::command()).or_else::<clap::Error, _>(named) {
        Ok((arguments, matches)) => run(arguments, &matches),
        Err(error) => usage::explain(&error, &words),
    };
    ExitCode::from(exit as u8)
}

fn run(arguments: Arguments, matches: &ArgMatches) -> Exit {
    let session = Session::new(&arguments, matches);
    let terminal = &session.terminal;
    let mut builder = match &arguments.command {
        Command::Serve(serve) if serve.listens() => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    let command = async {
        let outcome = arguments.command.run(&session).await;
        let exit = outcome.unwrap_or_else(|error| session.fail(&error));
        session.watch.finish().await;
        exit
    };
    let exit = match builder.enable_all().build() {
        Ok(runtime) => runtime.block_on(command),
        Err(error) => session.fail(&Error::new("gabion.start", format!("cannot start: {error}"))),
    };
    if terminal.finish() { exit } else { Exit::Failure }
}
