use clap::Args;
use gabion_driver::Result;
use gabion_render::{self as render, json};

use crate::Exit;
use crate::flags::{LockFlag, RunFlags};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Refresh {
    #[command(flatten)]
    flags: RunFlags,

    #[command(flatten)]
    lock: LockFlag,
}

impl Refresh {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        let (project, stack) = session.stack(&self.flags.stack)?;
        let (info, refreshed) =
            project.driver.refresh(&stack, self.flags.request(), self.lock.timeout()).await?;
        let factory = json::Factory::new(&info.name, Some(&info), stack.library_path());
        let subject = json::Subject { factory, stack: stack.name().to_owned() };
        session.answer(
            || render::refresh::text(&refreshed),
            || json::state::refreshed(&subject, &refreshed),
        );
        Ok(Exit::Success)
    }
}
