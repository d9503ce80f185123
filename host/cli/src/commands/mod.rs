//! One file for each command.

mod apply;
mod check;
mod compile;
mod completion;
mod console;
mod eval;
mod fmt;
mod init;
mod lsp;
mod manual;
mod marker;
mod output;
mod plan;
mod print_graph;
mod provider;
mod refresh;
mod schema;
mod select;
mod serve;
mod show;
mod state;
mod up;
mod version;

use clap::Subcommand;
use gabion_driver::Result;
use gabion_engine::Problem;
use gabion_lang::diagnostic::Severity;

use super::Exit;
use super::flags::{LookFlags, RecordFlags};
use super::session::Session;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Write a small project that applies at once
    Init(init::Init),
    /// Find the faults of the factory or of any .ub file, and with -c those of a stack
    Check(check::Check),
    /// Check the factory with a stack's inputs, grants and pin, and touch no state
    Validate(check::Validate),
    /// Describe the factory's inputs and outputs
    #[command(subcommand)]
    Schema(schema::Schema),
    /// Print the factory's nodes and what each depends on
    PrintGraph(print_graph::PrintGraph),
    /// Rewrite .ub files in the canonical format
    Fmt(fmt::Fmt),
    /// Serve an editor over the Language Server Protocol, on standard input and output
    Lsp(lsp::Lsp),
    /// Show what an apply would change, and change nothing
    Plan(plan::Plan),
    /// Print a plan that `plan -o` saved, with its values
    Show(show::Show),
    /// Carry out a plan that `plan -o` saved
    Apply(apply::Apply),
    /// Plan, ask, and apply
    Up(up::Up),
    /// Plan the removal of all that the stack holds, ask, and apply
    Destroy(up::PlanAndApply),
    /// Record what the providers find, and change no object
    Refresh(RecordFlags),
    /// Print the outputs of the last apply
    Output(output::Output),
    /// Evaluate expressions against a stack's inputs, locals and state
    Console(console::Console),
    /// Look into recorded state, change it or repair it
    #[command(subcommand)]
    State(state::State),
    /// Write one executable that holds Gabion, the factory, its assets and its providers
    Compile(compile::Compile),
    /// List this factory's version in a stack file, which then refuses any other
    Pin(compile::Pin),
    /// Plan and apply for others over HTTP, within limits that you set
    Serve(serve::Serve),
    /// Write, build, inspect and test providers
    #[command(subcommand)]
    Provider(provider::Provider),
    /// Convert keys and addresses to and from ownership markers
    #[command(subcommand)]
    Marker(marker::Marker),
    /// Evaluate a KCL file, and print it or fields of it
    Eval(eval::Eval),
    /// Print fields of a JSON or YAML document
    Select(select::Select),
    /// Print the version of Gabion and, in a project, the factory's content revision
    Version(LookFlags),
    /// Print a script that completes commands in a shell
    Completion(completion::Completion),
    /// Write the manual pages of a release archive
    #[command(hide = true)]
    Manual(manual::Manual),
}

impl Command {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        match self {
            Self::Init(command) => command.run(session)?,
            Self::Check(command) => command.run(session)?,
            Self::Validate(command) => command.run(session)?,
            Self::Schema(command) => command.run(session)?,
            Self::PrintGraph(command) => command.run(session)?,
            Self::Fmt(command) => return command.run(session),
            Self::Lsp(command) => command.run(session)?,
            Self::Plan(command) => return command.run(session).await,
            Self::Apply(command) => return Ok(command.run(session).await),
            Self::Up(up) => return up.common.run(session, false, up.flag.replace).await,
            Self::Destroy(command) => return command.run(session, true, Vec::new()).await,
            Self::Refresh(flags) => refresh::run(session, &flags).await?,
            Self::Show(command) => command.run(session).await?,
            Self::Output(command) => command.run(session).await?,
            Self::Console(command) => return command.run(session).await,
            Self::State(command) => command.run(session).await?,
            Self::Compile(command) => command.run(session)?,
            Self::Pin(command) => command.run(session)?,
            Self::Serve(command) => command.run(session).await?,
            Self::Provider(command) => return command.run(session).await,
            Self::Marker(command) => command.run(session)?,
            Self::Eval(command) => command.run(session)?,
            Self::Select(command) => command.run(session)?,
            Self::Version(_) => version::run(session),
            Self::Completion(command) => command.run(session),
            Self::Manual(command) => command.run(session)?,
        }
        Ok(Exit::Success)
    }
}

fn as_warnings(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.iter_mut().for_each(|it| it.diagnostic.severity = Severity::Warning);
    problems
}
