use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use crate::cli::flags::{ApplyFlags, FormatFlag, GrantFlags};
use crate::cli::session::Session;
use crate::cli::{Exit, applying};
use crate::project::{Planned, Result};

#[derive(Args)]
#[command(mut_arg("format", |format| format.alias("output")))]
pub(in crate::cli) struct Apply {
    /// The saved plan
    plan: PathBuf,

    /// The stack file to take grants from [default: the plan's, if it is there]
    #[arg(short, long, value_name = "STACK")]
    config: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlag,

    /// The most provider calls at once [default: the plan's]
    #[arg(long, value_name = "N")]
    parallelism: Option<NonZeroUsize>,

    #[command(flatten)]
    flags: ApplyFlags,

    #[command(flatten)]
    grants: GrantFlags,
}

impl Apply {
    pub(super) async fn run(self, session: &Session) -> Exit {
        if self.flags.ui {
            return applying::refuse_ui(session);
        }
        applying::apply(session, self.open(session).await, &self.flags, self.parallelism).await
    }

    async fn open(&self, session: &Session) -> Result<Planned> {
        let path = session.working_directory()?.join(&self.plan);
        session.project()?.open_plan(&path, self.config.as_deref(), self.grants.grant()).await
    }
}
