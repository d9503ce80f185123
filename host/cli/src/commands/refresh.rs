use gabion_driver::Result;
use gabion_render::{self as render, json};

use crate::flags::RecordFlags;
use crate::session::Session;

pub(super) async fn run(session: &Session, flags: &RecordFlags) -> Result<()> {
    let stack = session.stack()?;
    let (info, refreshed) = stack.refresh(flags.run.request(), flags.lock.timeout()).await?;
    session.answer(
        || render::refresh::text(&refreshed),
        || json::state::refreshed(&stack.subject(Some(&info)), &refreshed),
    );
    Ok(())
}
