use clap::Args;
use gabion_driver::Result;

use crate::flags::{ServerFlag, StackFlag};
use crate::remote;
use crate::selection::ViewFlags;
use crate::session::Session;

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
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let (name, view) = (self.name.as_deref(), self.view.view());
        let rendered = match &self.server.url {
            Some(url) => remote::outputs(session, url, name, view).await?,
            None => {
                let recorded = session.stack()?.recorded().await?;
                if let Some(note) = recorded.absence().filter(|_| name.is_none()) {
                    session.terminal.note(&note);
                }
                recorded.outputs(name, view)?
            }
        };
        self.view.print(session, &rendered);
        Ok(())
    }
}
