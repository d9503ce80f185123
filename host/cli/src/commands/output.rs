use clap::Args;
use gabion_driver::Result;

use crate::flags::{ServerFlag, StackFlag};
use crate::selection::ViewFlags;
use crate::session::Session;
use crate::{Exit, remote};

#[derive(Args)]
pub(crate) struct Output {
    /// Print only this output's value
    name: Option<String>,

    #[command(flatten)]
    stack: StackFlag,

    #[command(flatten)]
    view: ViewFlags,

    #[command(flatten)]
    server: ServerFlag,
}

impl Output {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        let (name, view) = (self.name.as_deref(), self.view.view());
        let rendered = match &self.server.url {
            Some(url) => remote::outputs(session, url, &self.stack, name, view).await?,
            None => {
                let recorded = session.recorded(&self.stack).await?;
                if name.is_none() {
                    session.mention_absence(&recorded);
                }
                recorded.outputs(name, view)?
            }
        };
        self.view.print(session, &rendered);
        Ok(Exit::Success)
    }
}
