//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, ValueEnum};
use gabion_contract::grants::Grant;
use gabion_driver::{GivenInputs, PlanRequest, RunRequest};
use gabion_lang::value::{Map, Value};
use gabion_server::client::ServerUrl;
use gabion_state::Address;

/// The session holds its value, because a compiled factory finds its root by it.
#[derive(Args)]
pub(super) struct StackFlag {
    /// The stack file [default: the only one beside factory.ub]
    #[arg(short, long, value_name = "STACK")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

/// The session holds its value, because an error has to be printed in the same format.
#[derive(Args)]
pub(super) struct FormatFlag {
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
}

pub(super) const MARKDOWN: &str = "markdown";

/// Only the plan is markdown, and all else that the command prints is text.
pub(super) fn with_markdown(format: Arg) -> Arg {
    let parser = PossibleValuesParser::new(["text", "json", MARKDOWN]);
    format.value_parser(parser.map(|name| Format::from_str(&name, false).unwrap_or(Format::Text)))
}

/// Of every command that says something about a stack.
#[derive(Args)]
pub(super) struct LookFlags {
    #[command(flatten)]
    stack: StackFlag,

    #[command(flatten)]
    format: FormatFlag,
}

/// Of every command that asks providers about a stack.
#[derive(Args)]
pub(super) struct RunFlags {
    #[command(flatten)]
    look: LookFlags,

    /// The most provider calls at once [default: the stack file's, or 10]
    #[arg(long, value_name = "N")]
    parallelism: Option<NonZeroUsize>,

    /// Go on although the stack file's pin does not list this factory
    #[arg(long)]
    allow_version_mismatch: bool,

    #[command(flatten)]
    inputs: InputFlags,

    #[command(flatten)]
    grants: GrantFlags,
}

/// Of every command that records what providers find.
#[derive(Args)]
pub(super) struct RecordFlags {
    #[command(flatten)]
    pub run: RunFlags,

    #[command(flatten)]
    pub lock: LockFlag,
}

#[derive(Args)]
pub(super) struct ServerFlag {
    /// Work on the server at URL, with the token in GABION_TOKEN
    #[arg(id = "server", long = "server", value_name = "URL")]
    pub url: Option<ServerUrl>,
}

/// On a server, grants come from the stack file alone.
pub(super) fn without_grant_flags(server: Arg) -> Arg {
    let flags = ["allow_read", "allow_write", "allow_exec", "allow_net", "allow_env", "allow_all"];
    server.conflicts_with_all(flags)
}

#[derive(Args)]
#[command(mut_arg("server", without_grant_flags))]
pub(super) struct PlanFlags {
    /// Plan only ADDRESS and what it depends on; to destroy, what depends on it. May be repeated
    #[arg(long, value_name = "ADDRESS")]
    target: Vec<Address>,

    /// Leave out ADDRESS and what depends on it; to destroy, what it depends on. May be repeated
    #[arg(long, value_name = "ADDRESS")]
    exclude: Vec<Address>,

    /// Go by state, and do not look for what was changed outside
    #[arg(long)]
    no_refresh: bool,

    /// Print (create), (update) and so on in place of symbols
    #[arg(long)]
    ascii: bool,

    #[command(flatten)]
    pub server: ServerFlag,

    #[command(flatten)]
    run: RunFlags,
}

#[derive(Args)]
pub(super) struct ReplaceFlag {
    /// Replace the resource, or run the action, although nothing calls for it; may be repeated
    #[arg(long, value_name = "ADDRESS")]
    pub replace: Vec<Address>,
}

impl PlanFlags {
    pub(super) fn request(&self, destroy: bool, replace: Vec<Address>) -> PlanRequest {
        let (targets, excludes) = (self.target.clone(), self.exclude.clone());
        let (run, lock_timeout) = (self.run.request(), Duration::ZERO);
        PlanRequest {
            run,
            destroy,
            no_refresh: self.no_refresh,
            targets,
            excludes,
            replace,
            earlier_rounds: Vec::new(),
            starts_afresh: false,
            lock_timeout,
        }
    }
}

impl RunFlags {
    pub(super) fn request(&self) -> RunRequest {
        RunRequest {
            inputs: self.inputs.given(),
            parallelism: self.parallelism,
            ignore_pin: self.allow_version_mismatch,
            grant: self.grants.grant(),
        }
    }
}

pub(super) const ONE_ARGUMENT: &str =
    "`--input` takes one argument, NAME=VALUE; put it in quotes if it has a space";

#[derive(Args)]
pub(super) struct InputFlags {
    /// Set an input, over any other source; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    input: Vec<String>,

    /// Take inputs from a JSON, YAML or KCL file, over the stack file's; may be repeated
    #[arg(long, value_name = "FILE")]
    inputs: Vec<PathBuf>,
}

impl InputFlags {
    pub(super) fn given(&self) -> GivenInputs {
        GivenInputs {
            assignments: self.input.clone(),
            files: self.inputs.clone(),
            ..GivenInputs::default()
        }
    }
}

#[derive(Args)]
pub(super) struct LockFlag {
    /// How long to wait for another run's lock, such as 30s [default: fail at once]
    #[arg(long, value_name = "DURATION", value_parser = gabion_lang::duration::parse)]
    lock_timeout: Option<Duration>,
}

impl LockFlag {
    pub(super) fn timeout(&self) -> Duration {
        self.lock_timeout.unwrap_or_default()
    }
}

#[derive(Args)]
pub(super) struct ApplyFlags {
    #[command(flatten)]
    pub lock: LockFlag,

    /// After a failure start nothing more, not even unrelated steps
    #[arg(long)]
    pub fail_fast: bool,

    /// Serve a page on this machine that shows the apply as it runs
    #[arg(long, conflicts_with = "server")]
    pub ui: bool,
}

const GRANTS: &str = "Grants for every provider, besides the stack file's";

#[derive(Args)]
pub(super) struct GrantFlags {
    /// Read under DIR, which starts at the project's root
    #[arg(long, value_name = "DIR", help_heading = GRANTS, value_parser = grant_parser("read"))]
    allow_read: Vec<Grant>,

    /// Read and write under DIR, which starts at the project's root
    #[arg(long, value_name = "DIR", help_heading = GRANTS, value_parser = grant_parser("write"))]
    allow_write: Vec<Grant>,

    /// Run PROGRAM with any arguments and variables, in any directory
    #[arg(long, value_name = "PROGRAM", help_heading = GRANTS, value_parser = grant_parser("exec"))]
    allow_exec: Vec<Grant>,

    /// Send requests to ORIGIN
    #[arg(long, value_name = "ORIGIN", help_heading = GRANTS, value_parser = grant_parser("net"))]
    allow_net: Vec<Grant>,

    /// See the variable NAME
    #[arg(long, value_name = "NAME", help_heading = GRANTS, value_parser = grant_parser("env"))]
    allow_env: Vec<Grant>,

    /// All of the above, without bounds
    #[arg(long, help_heading = GRANTS)]
    allow_all: bool,
}

impl GrantFlags {
    pub(super) fn grant(&self) -> Grant {
        let mut grant = Grant { all: self.allow_all, ..Grant::default() };
        [&self.allow_read, &self.allow_write, &self.allow_exec, &self.allow_net, &self.allow_env]
            .into_iter()
            .flatten()
            .for_each(|part| grant.merge(part.clone()));
        grant.exec_freely = std::mem::take(&mut grant.exec);
        grant
    }
}

/// Reads a flag's value as one item of a stack file's grant, so that both follow the same rules.
fn grant_parser(key: &'static str) -> impl Fn(&str) -> Result<Grant, String> + Clone {
    move |text| {
        let fields = Map::from([(key.into(), vec![Value::from(text)].into())]);
        Grant::from_value(key, &fields.into())
            .map_err(|errors| errors.into_iter().map(|error| error.message).collect())
    }
}
