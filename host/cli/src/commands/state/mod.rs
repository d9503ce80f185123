//! The `state` commands. Only `move`, `import` and `recover` need the factory's source to be sound.

mod adoption;
mod entries;
mod history;
mod upkeep;
mod view;

use clap::{Args, Subcommand};
use gabion_driver::{Result, Stack};
use gabion_project::Project;
use gabion_render::json;
use gabion_state::{LockRequest, Repository};

use crate::Exit;
use crate::flags::{FormatFlag, LockFlag, StackFlag};
use crate::session::Session;

#[derive(Subcommand)]
pub(crate) enum State {
    /// List the addresses in state
    List(view::List),
    /// Print one entry
    Show(view::Show),
    /// Print the whole state as JSON, secrets included
    Pull(view::Pull),
    /// Replace the state with one that was pulled, here or in unobin
    Push(history::Push),
    /// Give an entry, and all that is inside it, another address
    Move(entries::Move),
    /// Forget one entry, and leave its object as it is
    Remove(entries::Remove),
    /// Take an object that exists into state
    Import(adoption::Import),
    /// Rebuild lost state from the markers on live objects
    Recover(adoption::Recover),
    /// Follow a component, a library or the stack file to its new path
    Rebind(entries::Rebind),
    /// List or delete earlier states
    #[command(subcommand)]
    Snapshots(history::Snapshots),
    /// Go back to an earlier state, or repair a damaged one
    Restore(history::Restore),
    /// Check every stored file
    Verify(history::Verify),
    /// Encrypt all stored files with the key that the stack file now names
    Rekey(upkeep::Rekey),
    /// Take the lock from a run that hangs
    ForceUnlock(upkeep::ForceUnlock),
}

impl State {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        match self {
            Self::List(command) => command.run(session).await?,
            Self::Show(command) => command.run(session).await?,
            Self::Pull(command) => command.run(session).await?,
            Self::Push(command) => command.run(session).await?,
            Self::Move(command) => command.run(session).await?,
            Self::Remove(command) => command.run(session).await?,
            Self::Import(command) => command.run(session).await?,
            Self::Recover(command) => command.run(session).await?,
            Self::Rebind(command) => command.run(session).await?,
            Self::Snapshots(command) => command.run(session).await?,
            Self::Restore(command) => command.run(session).await?,
            Self::Verify(command) => return command.run(session).await,
            Self::Rekey(command) => command.run(session).await?,
            Self::ForceUnlock(command) => command.run(session).await?,
        }
        Ok(Exit::Success)
    }
}

/// Of every command that changes what is stored.
#[derive(Args)]
struct ChangeFlags {
    #[command(flatten)]
    stack: StackFlag,

    #[command(flatten)]
    format: FormatFlag,

    #[command(flatten)]
    lock: LockFlag,
}

/// A stack that is about to be changed.
struct Change {
    project: Project,
    stack: Stack,
    lock: LockRequest,
}

impl ChangeFlags {
    fn open(&self, session: &Session, operation: &str) -> Result<Change> {
        let (project, stack) = session.stack(&self.stack)?;
        let lock = project.driver.lock_request(operation, self.lock.timeout());
        Ok(Change { project, stack, lock })
    }
}

impl Change {
    async fn repository(&self) -> Result<Repository> {
        self.project.driver.storage(&self.stack)?.existing().await
    }

    fn answer(
        &self,
        session: &Session,
        kind: &'static str,
        text: String,
        fields: serde_json::Value,
    ) {
        answer(session, &self.stack, kind, text, fields);
    }
}

/// `fields` is an object, to go beside the factory and the stack.
fn answer(
    session: &Session,
    stack: &Stack,
    kind: &'static str,
    text: String,
    fields: serde_json::Value,
) {
    session.answer(
        || gabion_render::text::escape_lines(&text) + "\n",
        || json::about(kind, &subject(stack), fields, &[]),
    );
}

fn subject(stack: &Stack) -> json::Subject {
    let factory = json::Factory::new(stack.factory_name(), None, stack.library_path());
    json::Subject { factory, stack: stack.name().to_owned() }
}

fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}
