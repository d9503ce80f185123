//! A project that a server runs for a tenant. Its sources are a bundle, its root is a directory that holds
//! nothing but what providers wrote, and the operator chooses where state goes and what may be granted.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gabion_engine::grants::{AwsGrant, DEFAULT_MEMORY, Grant, Grants};
use gabion_engine::plan::SavedPlan;
use gabion_engine::state::{Backend, StackId};
use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::source::SourceFile;
use gabion_lang::stack;
use gabion_store::{Context, Hidden};
use serde::{Deserialize, Serialize};

use super::factory::Factory;
use super::storage::{Location, Storage};
use super::{Bundle, Error, Planned, Project, Recorded, Result, Stack, Surroundings};

/// The operator's store and key.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Vault {
    pub store: Backend,
    pub encrypter: Backend,
    /// Where their relative paths start.
    pub base: PathBuf,
    pub config_directory: Option<PathBuf>,
    /// The server's, which no tenant sees. Each process fills in its own.
    #[serde(skip)]
    pub variables: BTreeMap<OsString, OsString>,
}

impl Vault {
    pub(crate) fn with_context<T>(&self, may_create: bool, work: impl FnOnce(&Context) -> T) -> T {
        work(&Context {
            root: &self.base,
            config_directory: self.config_directory.as_deref(),
            variable: &|name| self.variables.get(std::ffi::OsStr::new(name)).cloned(),
            may_create,
        })
    }
}

pub(crate) struct Hosting {
    pub id: StackId,
    /// Its store is the tenant's part of the server's.
    pub vault: Vault,
    pub hidden: Hidden,
    pub ceiling: Grant,
    pub most_parallelism: NonZeroUsize,
}

/// Where a hosted stack's state is, for a tenant, who has no use for the server's paths.
pub(crate) fn hosted_location(factory: &str, stack: &str) -> String {
    format!("{factory}/{stack} on the server")
}

impl Hosting {
    fn location(&self, stack_file: &str) -> Location {
        let Vault { store, encrypter, .. } = self.vault.clone();
        Location { id: self.id.clone(), stack_file: stack_file.to_owned(), store, encrypter }
    }

    /// Refuses what is over the ceiling, and fills in the bounds that a stack file can leave out.
    pub(super) fn admit(&self, mut grants: Grants, written: &stack::Stack) -> Result<Grants> {
        let libraries: Vec<LibraryPath> =
            grants.libraries().filter_map(|key| key.parse().ok()).collect();
        let endpoint = self.ceiling.aws.as_ref().and_then(|aws| aws.endpoint.clone());
        let mut refusals = Vec::new();
        for library in &libraries {
            let asked = grants.for_library(library);
            let excess = asked.missing_from(&self.ceiling);
            if !excess.is_empty() {
                refusals.push(self.refusal(library, &excess, written));
            } else if asked.aws.is_some() {
                let aws = Some(AwsGrant { endpoint: endpoint.clone(), ..AwsGrant::default() });
                grants.allow(library, Grant { aws, ..Grant::default() });
            }
        }
        let memory = self.ceiling.memory.filter(|bytes| *bytes < DEFAULT_MEMORY);
        grants.allow_everyone(Grant { memory, ..Grant::default() });
        if refusals.is_empty() { Ok(grants) } else { Err(refusals.into()) }
    }

    fn refusal(&self, library: &LibraryPath, excess: &[String], at: &stack::Stack) -> Diagnostic {
        let message =
            format!("'{library}' is granted more than this server allows: {}", excess.join(", "));
        let allowed = match self.ceiling.lines() {
            lines if lines.is_empty() => "nothing".to_owned(),
            lines => lines.join(", "),
        };
        let diagnostic = Diagnostic::error("gabion.server.ceiling", message)
            .with_hint(format!("remove that, or ask the operator; the policy allows {allowed}"));
        match at.grants {
            Some((_, span)) => diagnostic.at(&at.file, span),
            None => diagnostic,
        }
    }
}

/// One stack of one tenant.
pub(crate) struct Hosted {
    pub project: Project,
    hosting: Rc<Hosting>,
}

impl Hosted {
    /// `root` must be canonical before anything is planned. `surroundings` has the tenant's variables.
    pub(crate) fn new(
        root: PathBuf,
        bundle: Bundle,
        hosting: Hosting,
        surroundings: Surroundings,
    ) -> Self {
        let hosting = Rc::new(hosting);
        let project = Project {
            working_directory: root.clone(),
            root,
            surroundings: Rc::new(surroundings),
            bundle: Some(Rc::new(bundle)),
            hosting: Some(hosting.clone()),
        };
        Self { project, hosting }
    }

    /// The stack file at `path` in the bundle. What it says of store and key counts for nothing.
    pub(crate) fn stack(&self, path: &str) -> Result<Stack> {
        let path = path.trim_start_matches("./");
        let bytes = self.project.bundle.as_ref().and_then(|bundle| bundle.file(path));
        let bytes = bytes.ok_or_else(|| {
            Error::new("gabion.stack.not-found", format!("the bundle has no stack file {path}"))
                .with_hint("add it, or name another with `stack-file`")
        })?;
        let file = SourceFile::decode(path, bytes)?;
        let written = stack::Stack::read(&file)?;

        let id = &self.hosting.id;
        let factory = written.factory_name.as_deref().unwrap_or(&id.factory);
        let stack = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        if (factory, &*stack) != (&id.factory, &id.stack) {
            let message = format!("{path} is for the stack {factory}/{stack}, not for {id}");
            return Err(Error::new("gabion.plan.other-stack", message)
                .with_hint("a stack is called after its file, and its factory by `factory.name`"));
        }
        Ok(Stack { written, location: self.hosting.location(path) })
    }

    /// The policy may have narrowed since the plan was made, so it is consulted again.
    pub(crate) fn open_plan(&self, saved: SavedPlan) -> Result<Planned> {
        let stack = self.stack(&saved.stack_file)?;
        let grants = self.project.grants_of(&stack)?;
        let engine = Factory::load(&self.project, &stack.location)?.into_engine(grants)?;
        let storage = self.project.storage(&stack)?;
        Ok(Planned { saved, engine, storage })
    }

    /// Needs no bundle.
    pub(crate) async fn recorded(&self) -> Result<Recorded> {
        Recorded::load(&Storage::new(&self.project, self.hosting.location(""))?, None).await
    }
}
