//! `state rekey` and `force-unlock`.

use std::time::Duration;

use clap::Args;
use gabion_driver::Result;
use gabion_render::text::count;
use serde_json::json;

use super::history::LookFlags;
use super::{ChangeFlags, answer};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Rekey {
    /// Where the old key is, as a stack file would say it [default: where it was when state was written]
    #[arg(long, value_name = "ENCRYPTION")]
    from: Option<String>,

    #[command(flatten)]
    flags: ChangeFlags,
}

#[derive(Args)]
pub(crate) struct ForceUnlock {
    #[command(flatten)]
    flags: LookFlags,
}

impl Rekey {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let change = self.flags.open(session, "state rekey")?;
        let storage = change.project.driver.storage(&change.stack)?;
        let resealed = storage.rekey(self.from.as_deref(), change.lock.clone()).await?;
        let text = match resealed {
            0 => "The state is under the key that the stack file names.".to_owned(),
            _ => format!(
                "Resealed {}. Plans that were saved under the old key must be made again.",
                count(resealed, "file")
            ),
        };
        change.answer(
            session,
            "state-rekey-result",
            text,
            json!({ "ok": true, "resealed": resealed }),
        );
        Ok(())
    }
}

impl ForceUnlock {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let (project, stack) = session.stack(&self.flags.stack)?;
        let storage = project.driver.storage(&stack)?;
        // An apply locks before its first write, and with nothing written it has started nothing.
        let holder = match storage.has_state().await? {
            true => {
                storage
                    .existing()
                    .await?
                    .force_unlock(project.driver.lock_request("state force-unlock", Duration::ZERO))
                    .await?
            }
            false => None,
        };
        let text = match &holder {
            None => "The state is not locked.".to_owned(),
            Some(holder) => format!(
                "Took the lock from {}. It can record nothing more; the next plan finds out what its open calls did.",
                holder.as_ref().map_or("another run".to_owned(), ToString::to_string)
            ),
        };
        let fields =
            json!({ "unlocked": holder.is_some(), "holder": holder.flatten().map(|it| it.name) });
        answer(session, &stack, "state-force-unlock-result", text, fields);
        Ok(())
    }
}
