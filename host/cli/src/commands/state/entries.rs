//! `state move`, `remove` and `rebind`.

use clap::Args;
use gabion_driver::{Result, editing};
use gabion_lang::LibraryPath;
use gabion_state::{Address, Edited};
use serde_json::json;

use super::{Change, ChangeFlags, entries};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Move {
    /// The address in state
    from: Address,

    /// The address that the factory now declares
    to: Address,

    #[command(flatten)]
    flags: ChangeFlags,
}

#[derive(Args)]
pub(crate) struct Remove {
    /// Such as resource.id, or "resource.page['a']" with its quotes
    address: Address,

    #[command(flatten)]
    flags: ChangeFlags,
}

#[derive(Args)]
pub(crate) struct Rebind {
    /// The import's old path, from the root. Without it, the stack file is what has moved
    #[arg(requires = "to", value_parser = library)]
    from: Option<LibraryPath>,

    /// Its new path
    #[arg(value_parser = library)]
    to: Option<LibraryPath>,

    #[command(flatten)]
    flags: ChangeFlags,
}

fn library(text: &str) -> Result<LibraryPath, String> {
    let is_provider = text.ends_with(".wasm") || text.contains(':');
    let start = if text.starts_with('.') || text.contains(':') { "" } else { "./" };
    match is_provider {
        true => format!("{start}{text}").parse().map_err(|error| format!("{error}")),
        false => Ok(LibraryPath::directory(text)),
    }
}

impl Move {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let Self { from, to, flags } = self;
        let change = flags.open(session, "state move")?;
        let engine = change.project.driver.engine_for(&change.stack)?;
        let repository = change.repository().await?;
        let Edited { count, revision } =
            editing::move_entry(&repository, &engine, &from, &to, change.lock.clone()).await?;
        let fields =
            json!({ "ok": true, "from": from, "to": to, "moved": count, "state-rev": revision });
        change.answer(
            session,
            "state-move-result",
            format!("Moved {from} to {to} ({}).", entries(count)),
            fields,
        );
        Ok(())
    }
}

impl Remove {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let Self { address, flags } = self;
        let change = flags.open(session, "state remove")?;
        let edited =
            editing::remove_entry(&change.repository().await?, &address, change.lock.clone())
                .await?;
        let fields = json!({ "ok": true, "address": address, "state-rev": edited.revision });
        change.answer(
            session,
            "state-remove-result",
            format!("Removed {address} from state; nothing was destroyed."),
            fields,
        );
        Ok(())
    }
}

impl Rebind {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        const KIND: &str = "state-rebind-result";
        let change = self.flags.open(session, "state rebind")?;
        let Change { project, stack, lock } = &change;
        let Some((from, to)) = self.from.zip(self.to) else {
            let (from, to) = project.driver.follow_stack_file(stack, lock.clone()).await?;
            let text = match from == to {
                true => format!("The state belongs to {to} already."),
                false => format!("The state of {from} now belongs to {to}."),
            };
            change.answer(
                session,
                KIND,
                text,
                json!({ "ok": true, "from": from, "to": to, "rebound": 0 }),
            );
            return Ok(());
        };
        project.driver.check_rebinding(&from, &to)?;
        let Edited { count, revision } =
            editing::rebind(&change.repository().await?, &from, &to, lock.clone()).await?;
        let fields =
            json!({ "ok": true, "from": from, "to": to, "rebound": count, "state-rev": revision });
        change.answer(
            session,
            KIND,
            format!("Rebound {} from {from} to {to}.", entries(count)),
            fields,
        );
        Ok(())
    }
}
