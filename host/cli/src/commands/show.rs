use std::path::PathBuf;

use clap::Args;
use gabion_driver::{Result, Storage, Unsealed};
use gabion_render::{self as render, json};

use crate::selection::ViewFlags;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Show {
    /// The saved plan
    plan: PathBuf,

    /// Print (create), (update) and so on in place of symbols
    #[arg(long)]
    ascii: bool,

    #[command(flatten)]
    view: ViewFlags,
}

impl Show {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let path = session.working_directory()?.join(&self.plan);
        let project = session.project()?;
        let Unsealed { saved, location } = project.read_plan(&path).await?;
        let state_location = Storage::new(&project.driver, location)?.describe();
        let plan = if self.view.reveal { saved.plan.revealed() } else { saved.plan };
        let setting = render::plan::Setting {
            state_location: &state_location,
            grants: &saved.grants,
            ascii: self.ascii,
            colour: session.terminal.colours_results(),
        };
        self.view.answer(
            session,
            None,
            || render::plan::text(&plan, &setting),
            || json::plan::with_values(&plan, &saved.grants),
        )
    }
}
