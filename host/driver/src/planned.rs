//! Planning, applying and refreshing.

use std::num::NonZeroUsize;
use std::time::Duration;

use gabion_contract::grants::{Grant, Grants};
use gabion_engine::Engine;
use gabion_engine::apply::{ApplyOptions, Control, Event, GraphNode, Report};
use gabion_engine::plan::{
    DEFAULT_PARALLELISM, Plan, PlanOptions, RefreshOptions, Refreshed, SavedPlan,
};
use gabion_lang::inputs::Need;
use gabion_lang::value::Map;
use gabion_render as render;
use gabion_state::{Address, FactoryInfo};

use crate::Driver;
use crate::error::{Error, Result};
use crate::host::Location;
use crate::inputs::{GivenInputs, Inputs};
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
    pub targets: Vec<Address>,
    pub excludes: Vec<Address>,
    pub replace: Vec<Address>,
    /// Unless it is zero, the plan waits this long for the lock, and keeps it for its apply.
    pub lock_timeout: Duration,
}

/// A factory with a stack's inputs and grants.
pub(crate) struct Prepared {
    pub engine: Engine,
    pub storage: Storage,
    pub inputs: Map,
    input_files: Vec<String>,
    grants: Grants,
    pub parallelism: NonZeroUsize,
}

pub struct ApplyRequest {
    /// Zero fails at once when another run has the lock.
    pub lock_timeout: Duration,
    /// Overrides the plan's.
    pub parallelism: Option<NonZeroUsize>,
    pub fail_fast: bool,
    pub control: Control,
}

impl Driver {
    /// Unless it takes the lock, it changes nothing but the compile cache.
    pub async fn plan(&self, stack: &Stack, request: PlanRequest) -> Result<Planned> {
        let PlanRequest { run, destroy, targets, excludes, replace, lock_timeout } = request;
        let Prepared { engine, storage, inputs, input_files, grants, parallelism } =
            self.prepare(stack, run, if destroy { Need::Configurations } else { Need::All })?;
        let options = PlanOptions {
            inputs,
            destroy,
            parallelism,
            targets,
            excludes,
            replace,
            estate: stack.written.estate.clone(),
        };
        storage.wait_for_turn("apply", lock_timeout).await?;
        let plan = engine.plan(&storage.for_reading().await?, options).await?;

        let Location { stack_file, store, encrypter, .. } = stack.location.clone();
        let saved = SavedPlan {
            plan,
            stack_file,
            root: self.packed.as_ref().map(|it| it.root.clone()).unwrap_or_default(),
            input_files,
            store,
            encrypter,
            grants,
        };
        Ok(Planned { saved, engine, storage })
    }

    pub async fn refresh(
        &self,
        stack: &Stack,
        request: RunRequest,
        lock_timeout: Duration,
    ) -> Result<(FactoryInfo, Refreshed)> {
        let Prepared { engine, storage, inputs, parallelism, .. } =
            self.prepare(stack, request, Need::Configurations)?;
        let refreshed = if storage.has_state().await? {
            let lock = self.lock_request("refresh", lock_timeout);
            engine
                .refresh(
                    &storage.for_writing().await?,
                    RefreshOptions { inputs, parallelism, lock },
                )
                .await?
        } else {
            self.observer.notice(&render::state::absence(&storage.describe()));
            Refreshed::default()
        };
        Ok((engine.factory().clone(), refreshed))
    }

    pub(crate) fn prepare(
        &self,
        stack: &Stack,
        request: RunRequest,
        need: Need,
    ) -> Result<Prepared> {
        let mut factory = self.factory_for(&stack.location)?;
        let Inputs { values: inputs, files: input_files } =
            self.inputs(&factory.program.root, &stack.written, &request.inputs, need)?;
        factory.protect(&input_files);
        let mut grants = self.grants_of(stack)?;
        grants.allow_everyone(request.grant);
        let engine = factory.into_engine(stack.factory_name(), grants.clone())?;
        if !request.ignore_pin {
            stack.check_pin(engine.factory())?;
        }

        let storage = self.storage(stack)?;
        let most = self.policy.most_parallelism();
        let parallelism = request
            .parallelism
            .or(stack.written.parallelism)
            .unwrap_or(DEFAULT_PARALLELISM)
            .min(most);
        Ok(Prepared { engine, storage, inputs, input_files, grants, parallelism })
    }
}

impl Planned {
    pub fn plan(&self) -> &Plan {
        &self.saved.plan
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
}

/// For a front end whose callers give addresses as text. `code` is that of its errors.
pub fn addresses(texts: &[String], code: &'static str) -> Result<Vec<Address>> {
    texts.iter().map(|text| text.parse().map_err(|it| Error::new(code, format!("{it}")))).collect()
}
