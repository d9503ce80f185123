use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use gabion_driver::Result;

use crate::Exit;
use crate::applying::{self, Runnable};
use crate::flags::{ApplyFlags, FormatFlag, GrantFlags, ServerFlag, without_grant_flags};
use crate::remote::RemotePlan;
use crate::session::Session;

#[derive(Args)]
#[command(mut_arg("server", without_grant_flags))]
pub(crate) struct Apply {
    /// The saved plan, or with --server its id
    plan: PathBuf,

    /// The stack file to take grants from [default: the plan's, if it is there]
    #[arg(short, long, value_name = "STACK", conflicts_with = "server")]
    config: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlag,

    /// The most provider calls at once [default: the plan's]
    #[arg(long, value_name = "N")]
    parallelism: Option<NonZeroUsize>,

    #[command(flatten)]
    flags: ApplyFlags,

    #[command(flatten)]
    server: ServerFlag,

    #[command(flatten)]
    grants: GrantFlags,
}

impl Apply {
    pub(super) async fn run(self, session: &Session) -> Exit {
        let apply = async {
            let plan = self.open(session).await?;
            applying::show_live(session, &plan, &self.flags)?;
            applying::apply(session, plan, &self.flags, self.parallelism, None).await
        };
        apply.await.unwrap_or_else(|error| applying::refuse(session, error))
    }

    async fn open(&self, session: &Session) -> Result<Runnable> {
        if let Some(url) = &self.server.url {
            return RemotePlan::open(session, url, &self.plan).map(Runnable::There);
        }
        let (path, project) = (session.working_directory()?.join(&self.plan), session.project()?);
        let planned = project.open_plan(&path, self.config.as_deref(), self.grants.grant()).await?;
        Ok(Runnable::Here(Box::new(planned)))
    }
}
