//! What a task works with: its tenant's records, directories and policy.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::rc::Rc;

use gabion_engine::apply::Control;
use gabion_engine::state::StackId;

use super::reporter::Reporter;
use crate::project::{Bundle, Error, Hosted, Hosting, Result, Surroundings};
use crate::protocol::{Fault, Run, RunId};
use crate::server::config::{Site, Tenant};
use crate::server::records::{Records, Ticket};

pub(super) struct Workshop {
    pub site: Site,
    pub tenant: Tenant,
    pub records: Records,
    pub reporter: Rc<Reporter>,
    pub control: Control,
}

impl Workshop {
    /// The run's bundle, with the stack's directory to work in.
    pub(super) async fn unpack(&self, run: &Run, root: &str) -> Result<Hosted> {
        let archive = self.records.archive(&self.tenant.name, run.bundle).await?;
        let bundle =
            Bundle::unpack(&archive, self.tenant.policy.bundle_size).map_err(Fault::from)?;
        let directory = self.directory(&run.factory, &run.stack);
        let directory = (DirBuilder::new().recursive(true).mode(0o700).create(&directory))
            .and_then(|()| directory.canonicalize())
            .map_err(|error| Error::io("make", &directory, &error))?;
        self.host(&run.factory, &run.stack, directory, bundle.rooted_at(root))
    }

    pub(super) fn host(
        &self,
        factory: &str,
        stack: &str,
        root: PathBuf,
        bundle: Bundle,
    ) -> Result<Hosted> {
        let Tenant { name, policy, variables } = &self.tenant;
        let hosting = Hosting {
            id: StackId::new(factory, stack)?,
            vault: self.site.vault_of(name),
            hidden: self.site.hidden()?,
            ceiling: policy.grants.clone(),
            most_parallelism: policy.parallelism,
        };
        let surroundings = Surroundings {
            variables: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            config_directory: None,
            cache_directory: Some(self.site.cache.clone()),
            asset_directory: None,
            program: std::env::current_exe().ok(),
            user: Some(name.clone()),
            observer: self.reporter.clone(),
        };
        Ok(Hosted::new(root, bundle, hosting, surroundings))
    }

    pub(super) fn directory(&self, factory: &str, stack: &str) -> PathBuf {
        self.site.files.join(&self.tenant.name).join(factory).join(stack)
    }

    pub(super) fn ticket(&self, run: RunId) -> Ticket {
        Ticket::new(&self.tenant.name, run)
    }
}
