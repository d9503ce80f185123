//! `state rekey` and `force-unlock`.

use std::time::Duration;

use clap::Args;
use gabion_driver::{Result, Stack};
use gabion_render::text::count;
use serde_json::json;

use super::{ChangeFlags, Done};

#[derive(Args)]
pub(crate) struct Rekey {
    /// Where the old key is, as a stack file would say it [default: where it was when state was written]
    #[arg(long, value_name = "ENCRYPTION")]
    from: Option<String>,

    #[command(flatten)]
    flags: ChangeFlags,
}

impl Rekey {
    pub(super) async fn run(self, stack: &Stack) -> Result<Done> {
        let lock = self.flags.lock(stack, "state rekey");
        let resealed = stack.storage()?.rekey(self.from.as_deref(), lock).await?;
        let text = match resealed {
            0 => "The state is under the key that the stack file names.".to_owned(),
            _ => format!(
                "Resealed {}. Plans that were saved under the old key must be made again.",
                count(resealed, "file")
            ),
        };
        Ok(Done("state-rekey-result", text, json!({ "ok": true, "resealed": resealed })))
    }
}

pub(super) async fn force_unlock(stack: &Stack) -> Result<Done> {
    let (storage, lock) =
        (stack.storage()?, stack.driver.lock_request("state force-unlock", Duration::ZERO));
    // An apply locks before its first write, and with nothing written it has started nothing.
    let holder = match storage.has_state().await? {
        true => storage.existing().await?.force_unlock(lock).await?,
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
    Ok(Done("state-force-unlock-result", text, fields))
}
