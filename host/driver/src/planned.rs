//! Planning, applying and refreshing.

use std::num::NonZeroUsize;
use std::time::Duration;

use gabion_contract::grants::{Grant, Grants};
use gabion_engine::Engine;
use gabion_engine::apply::{ApplyOptions, Control, Event, GraphNode, Report};
use gabion_engine::plan::{
    DEFAULT_PARALLELISM, LinkedState, Plan, PlanOptions, RefreshOptions, Refreshed, SavedPlan,
};
use gabion_lang::inputs::Need;
use gabion_lang::program::Program;
use gabion_render as render;
use gabion_state::{Address, FactoryInfo};

use crate::error::{Error, Result};
use crate::host::Location;
use crate::inputs::{GivenInputs, Supplied};
use crate::stack::Stack;
use crate::storage::Storage;

/// A plan, with all that it takes to save or apply it.
pub struct Planned {
    pub(crate) saved: SavedPlan,
    pub(crate) engine: Engine,
    pub(crate) storage: Storage,
}

/// What a plan and a refresh both take.
#[derive(Default)]
pub struct RunRequest {
    pub inputs: GivenInputs,
    /// Overrides the stack file's.
    pub parallelism: Option<NonZeroUsize>,
    pub ignore_pin: bool,
    /// What every provider gets besides the stack file's grants.
    pub grant: Grant,
}

pub struct PlanRequest {
    pub run: RunRequest,
    pub destroy: bool,
    pub no_refresh: bool,
    pub targets: Vec<Address>,
    pub excludes: Vec<Address>,
    pub replace: Vec<Address>,
    /// What each earlier round of the same request has deferred.
    pub earlier_rounds: Vec<Vec<Address>>,
    /// No rounds came before but those, whatever an unfinished request has left in state.
    pub starts_afresh: bool,
    /// Unless it is zero, the plan waits this long for the lock, and keeps it for its apply.
    pub lock_timeout: Duration,
}

/// A factory with a stack's inputs and grants.
pub(crate) struct Prepared {
    pub engine: Engine,
    pub storage: Storage,
    /// Those of a plan of everything.
    pub options: PlanOptions,
    input_files: Vec<String>,
    upstream: Vec<LinkedState>,
    grants: Grants,
}

pub struct ApplyRequest {
    /// Zero fails at once when another run has the lock.
    pub lock_timeout: Duration,
    /// Overrides the plan's.
    pub parallelism: Option<NonZeroUsize>,
    pub fail_fast: bool,
    pub control: Control,
}

impl Stack {
    /// Unless it takes the lock, it changes nothing but the compile cache.
    pub async fn plan(&self, request: PlanRequest) -> Result<Planned> {
        let PlanRequest {
            run,
            destroy,
            no_refresh,
            targets,
            excludes,
            replace,
            earlier_rounds,
            starts_afresh,
            lock_timeout,
        } = request;
        let Prepared { engine, storage, options, input_files, upstream, grants } =
            self.prepare(run, if destroy { Need::Configurations } else { Need::All }).await?;
        let options = PlanOptions {
            destroy,
            no_refresh,
            targets,
            excludes,
            replace,
            earlier_rounds,
            starts_afresh,
            ..options
        };
        storage.wait_for_turn("apply", lock_timeout).await?;
        let plan = engine.plan(&storage.for_reading().await?, options).await?;
        // A grant to a path goes to whatever is put there later.
        let built_in = grants.libraries().filter(|it| it.built_in().is_some());
        let unused =
            self.unused_grants(&grants, &Vec::from_iter(plan.components.keys().chain(built_in)));
        self.driver.observer.warn(&unused);

        let Location { stack_file, store, encrypter, .. } = self.location.clone();
        let root = self.driver.packed.as_ref().map(|it| it.root.clone()).unwrap_or_default();
        let saved =
            SavedPlan { plan, stack_file, root, input_files, upstream, store, encrypter, grants };
        Ok(Planned { saved, engine, storage })
    }

    pub async fn refresh(
        &self,
        request: RunRequest,
        lock_timeout: Duration,
    ) -> Result<(FactoryInfo, Refreshed)> {
        let Prepared { engine, storage, options: PlanOptions { inputs, parallelism, .. }, .. } =
            self.prepare(request, Need::Configurations).await?;
        let refreshed = if storage.has_state().await? {
            let lock = self.driver.lock_request("refresh", lock_timeout);
            let options = RefreshOptions { inputs, parallelism, lock };
            engine.refresh(&storage.for_writing().await?, options).await?
        } else {
            self.driver.observer.notice(&render::state::absence(&storage.describe()));
            Refreshed::default()
        };
        Ok((engine.factory().clone(), refreshed))
    }

    pub(crate) async fn prepare(&self, request: RunRequest, need: Need) -> Result<Prepared> {
        let Self { driver, written, .. } = self;
        let Supplied { factory, inputs, input_files, upstream } =
            self.supplied(&request.inputs, need).await?;
        let mut grants = self.grants()?;
        grants.allow_everyone(request.grant);
        let engine = factory.into_engine(self.factory_name(), grants.clone())?;
        if !request.ignore_pin {
            self.check_pin(engine.factory())?;
        }

        let asked = request.parallelism.or(written.parallelism).unwrap_or(DEFAULT_PARALLELISM);
        let parallelism = asked.min(driver.policy.most_parallelism());
        let estate = written.estate.clone();
        let options = PlanOptions { inputs, parallelism, estate, ..PlanOptions::default() };
        Ok(Prepared { engine, storage: self.storage()?, options, input_files, upstream, grants })
    }
}

impl Planned {
    pub fn plan(&self) -> &Plan {
        &self.saved.plan
    }

    pub fn program(&self) -> &Program {
        self.engine.program()
    }

    /// How many steps call a provider.
    pub fn calls(&self) -> usize {
        self.plan().steps.iter().filter(|step| step.is_call()).count()
    }

    /// The grants that the plan was made under.
    pub fn grants(&self) -> &Grants {
        &self.saved.grants
    }

    pub fn graph(&self) -> Result<Vec<GraphNode>> {
        Ok(self.engine.graph(self.plan())?)
    }

    /// The plan as `gabion plan` prints it.
    pub fn text(&self, ascii: bool, colour: bool) -> String {
        let (state_location, grants) = (&self.storage.describe(), self.grants());
        render::plan::text(
            self.plan(),
            &render::plan::Setting { state_location, grants, ascii, colour },
        )
    }

    /// The plan as `gabion plan --format markdown` prints it.
    pub fn markdown(&self) -> String {
        render::markdown::plan(self.plan(), &self.storage.describe(), self.grants())
    }

    pub async fn apply(&self, request: ApplyRequest, on_event: &dyn Fn(Event)) -> Report {
        let repository = match self.storage.for_writing().await {
            Ok(repository) => repository,
            Err(error) => return error.into_report(self.storage.driver.site.platform().now()),
        };
        let lock = self.storage.locking("apply", request.lock_timeout);
        let ApplyRequest { parallelism, fail_fast, control, .. } = request;
        let options = ApplyOptions { lock, parallelism, fail_fast, control };
        let mut report = self.engine.apply(&repository, self.plan(), options, on_event).await;
        self.storage.keep_rescue(&mut report);
        report
    }

    /// Ends the run, and gives the part that takes long to free.
    pub fn into_plan(self) -> Plan {
        self.saved.plan
    }
}

/// For a front end whose callers give addresses as text. `code` is that of its errors.
pub fn addresses(texts: &[String], code: &'static str) -> Result<Vec<Address>> {
    texts.iter().map(|text| text.parse().map_err(|it| Error::new(code, format!("{it}")))).collect()
}
