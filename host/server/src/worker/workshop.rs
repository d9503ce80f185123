//! What a task works with: its tenant's records, directories and policy.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::rc::Rc;

use gabion_driver::{Driver, Error, Packed, Result, SOURCE_VERSION};
use gabion_engine::apply::Control;
use gabion_project::{Bundle, Machine, Surroundings};
use gabion_state::StackId;

use super::hosting::Hosting;
use super::reporter::Reporter;
use crate::archive;
use crate::config::{Site, Tenant};
use crate::protocol::{Fault, Run, RunId};
use crate::records::{Records, Ticket};

pub(super) struct Workshop {
    pub site: Site,
    pub tenant: Tenant,
    pub records: Records,
    pub reporter: Rc<Reporter>,
    pub control: Control,
}

impl Workshop {
    /// The run's bundle, with the stack's directory to work in.
    pub(super) async fn unpack(&self, run: &Run, root: &str) -> Result<Driver> {
        let archive = self.records.archive(&self.tenant.name, run.bundle).await?;
        let bundle =
            archive::unpack(&archive, self.tenant.policy.bundle_size).map_err(Fault::from)?;
        let directory = self.directory(&run.factory, &run.stack);
        let directory = (DirBuilder::new().recursive(true).mode(0o700).create(&directory))
            .and_then(|()| directory.canonicalize())
            .map_err(|error| Error::io("make", &directory, &error))?;
        Ok(self.driver(self.hosting(&run.factory, &run.stack)?, directory, bundle.rooted_at(root)))
    }

    pub(super) fn hosting(&self, factory: &str, stack: &str) -> Result<Rc<Hosting>> {
        let Tenant { name, policy, .. } = &self.tenant;
        Ok(Rc::new(Hosting {
            tenant: name.clone(),
            id: StackId::new(factory, stack)?,
            vault: self.site.vault_of(name),
            hidden: self.site.hidden()?,
            ceiling: policy.grants.clone(),
            most_parallelism: policy.parallelism,
        }))
    }

    /// `root` holds nothing but what providers wrote. It must be canonical before anything is planned.
    pub(super) fn driver(&self, hosting: Rc<Hosting>, root: PathBuf, bundle: Bundle) -> Driver {
        let Tenant { name, variables, .. } = &self.tenant;
        let surroundings = Surroundings {
            variables: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            config_directory: None,
            cache_directory: Some(self.site.cache.clone()),
            asset_directory: None,
            program: std::env::current_exe().ok(),
            user: Some(name.clone()),
            observer: self.reporter.clone(),
        };
        let (bundle, surroundings) = (Rc::new(bundle), Rc::new(surroundings));
        let packed =
            Packed { version: SOURCE_VERSION.into(), library_path: None, root: String::new() };
        Driver {
            sources: bundle.clone(),
            packed: Some(Rc::new(packed)),
            stack_files: bundle,
            site: Rc::new(Machine { working_directory: root.clone(), root, surroundings }),
            backends: hosting.clone(),
            policy: hosting,
            observer: self.reporter.clone(),
        }
    }

    pub(super) fn directory(&self, factory: &str, stack: &str) -> PathBuf {
        self.site.files.join(&self.tenant.name).join(factory).join(stack)
    }

    pub(super) fn ticket(&self, run: RunId) -> Ticket {
        Ticket::new(&self.tenant.name, run)
    }
}
