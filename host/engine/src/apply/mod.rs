//! Carries out a plan, journalling each call that can change something before and after it is made.

mod ahead;
mod conditions;
mod control;
mod deletion;
mod estate;
mod finish;
mod graph;
mod leaf;
mod order;
mod place;
mod prepare;
mod progress;
mod report;
mod resource;
mod schedule;
mod succession;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Equalities, Map};
use gabion_state::{Address, Entry, Locking, Record, Repository, Session, StateRevision};

use self::conditions::Conditions;
use self::graph::Graph;
use self::schedule::Tally;
use crate::engine::Engine;
use crate::libraries::Libraries;
use crate::locator::Locator;
use crate::object::{ByObject, ObjectKey};
use crate::plan::{Decision, Plan, Precedence, complete_records};
use crate::problem::plan_again;

pub use self::control::Control;
pub use self::graph::GraphNode;
pub use self::report::{ApplyError, Event, Report, Stage, StepFailure};

pub struct ApplyOptions {
    pub lock: Locking,
    /// Overrides the plan's.
    pub parallelism: Option<NonZeroUsize>,
    /// After a failure, start nothing more, even on unrelated branches.
    pub fail_fast: bool,
    pub control: Control,
}

impl Engine {
    /// Whatever the outcome, state holds everything that was done.
    pub async fn apply(
        &self,
        repository: &Repository,
        plan: &Plan,
        options: ApplyOptions,
        on_event: &dyn Fn(Event),
    ) -> Report {
        let (started_at, start) = (self.platform.now(), self.platform.uptime());
        let mut ending = Ending::default();
        let outcome = self.apply_locked(repository, plan, options, on_event, &mut ending).await;
        Report {
            started_at,
            finished_at: self.platform.now(),
            elapsed: self.platform.uptime().saturating_sub(start),
            state_revision: ending.revision,
            succeeded: ending.succeeded,
            skipped: ending.skipped,
            lost: ending.lost,
            deferred: plan.deferred_addresses(),
            rescue: ending.rescue,
            outcome,
        }
    }

    async fn apply_locked(
        &self,
        repository: &Repository,
        plan: &Plan,
        options: ApplyOptions,
        on_event: &dyn Fn(Event),
        ending: &mut Ending,
    ) -> Result<Map, ApplyError> {
        let refuse = |diagnostic| ApplyError::Setup(vec![diagnostic]);
        self.check_origin(repository, plan).map_err(refuse)?;
        let libraries = &self.libraries(&plan.inputs, plan.estate.as_deref());
        let root = self.root_scope(libraries);
        // A program may print a file that an earlier run wrote, before the step of that file comes up.
        let priors = plan.steps.iter().filter_map(|step| step.prior.as_ref());
        libraries.shared.remember(priors.flat_map(|it| [&it.inputs, &it.outputs]));
        let graph = Graph::build(plan, &root).map_err(refuse)?;
        if let Some(&position) = graph.hindered.first() {
            return Err(refuse(graph::mismatch(&plan.steps[position].address)));
        }
        conditions::check_fingerprints(libraries, plan).map_err(refuse)?;

        let ApplyOptions { lock, parallelism, fail_fast, control } = options;
        let locked = control.unless_stopped(repository.enter(lock)).await;
        let session = locked
            .ok_or(ApplyError::Interrupted(Vec::new()))?
            .map_err(|error| refuse(error.into()))?;
        ending.revision = session.revision();
        if session.revision() != plan.state_revision {
            session.release().await;
            return Err(refuse(stale(plan.state_revision, ending.revision)));
        }

        let locator = Locator::default();
        let placed = control.unless_stopped(place::check_places(libraries, plan, &locator)).await;
        if let Err(error) =
            placed.map_or(Err(ApplyError::Interrupted(Vec::new())), |it| it.map_err(refuse))
        {
            session.release().await;
            return Err(error);
        }

        session.follow(self.providers.clone());
        let moves = self.moving(&session.state(), &plan.moves);
        session.append_together(moves);
        let run = Run::new(self, libraries, plan, session, locator).await;
        let parallelism = parallelism.unwrap_or(plan.parallelism).get();
        let work = async {
            run.remember_reruns();
            run.announce_successions();
            let tally =
                schedule::run(&run, &graph, parallelism, fail_fast, &control, on_event).await;
            let outputs = match tally.is_complete {
                true => Some(run.finish(&graph, &root, parallelism, &control).await),
                false => None,
            };
            (tally, outputs)
        };
        let (Tally { succeeded, skipped, mut failures, interrupted, .. }, outputs) =
            run.session.drive(work).await;
        (ending.succeeded, ending.skipped) = (succeeded, skipped);

        ending.lost = run.lost.take().into_iter().collect();
        drop((graph, root));
        libraries.shared.merge_remedies(failures.iter_mut().map(|it| &mut it.diagnostic));
        ending.rescue = run.session.rescue(self.factory()).await;
        match run.commit().await {
            Ok(revision) => ending.revision = revision,
            Err(diagnostic) => return Err(ApplyError::Finalize(vec![diagnostic], failures)),
        }
        match outputs {
            Some(outputs) => {
                outputs.map_err(|diagnostics| ApplyError::Finalize(diagnostics, failures))
            }
            None if interrupted || failures.is_empty() => Err(ApplyError::Interrupted(failures)),
            None => Err(ApplyError::Steps(failures)),
        }
    }

    /// A plan is good only for the stack, sources and components that it was made from.
    fn check_origin(&self, repository: &Repository, plan: &Plan) -> Result<(), Diagnostic> {
        for (library, planned) in &plan.components {
            let found = self.providers.open(library)?.0.digest();
            if found != *planned {
                let (found, planned) = (found.short(), planned.short());
                let message = format!(
                    "'{library}' has changed since the plan: its digest is {found}, not {planned}"
                );
                return Err(plan_again("gabion.apply.component-changed", message));
            }
        }
        let (planned, found) = (&plan.factory, self.factory());
        if (&planned.name, &plan.stack) != (&found.name, &repository.id().stack) {
            let message =
                format!("the plan is for stack `{}` of factory `{}`", plan.stack, planned.name);
            return Err(plan_again("gabion.apply.other-stack", message));
        }
        if planned != found {
            let (what, planned, found) = match planned.version == found.version {
                true => ("content revision", &planned.content_revision, &found.content_revision),
                false => ("version", &planned.version, &found.version),
            };
            let message = format!(
                "the factory has changed since the plan: its {what} is {found}, not {planned}"
            );
            return Err(plan_again("gabion.apply.factory-changed", message));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Ending {
    revision: Option<StateRevision>,
    succeeded: usize,
    skipped: usize,
    lost: Vec<Address>,
    rescue: Option<Vec<u8>>,
}

fn stale(planned: Option<StateRevision>, found: Option<StateRevision>) -> Diagnostic {
    let name = |revision: Option<StateRevision>| match revision {
        Some(revision) => format!("at revision {:.12}", revision.to_string()),
        None => "empty".into(),
    };
    let message = format!(
        "the plan is stale: state was {} when it was made, and is now {}",
        name(planned),
        name(found)
    );
    plan_again("gabion.apply.stale-plan", message)
}

/// One apply in progress. Its methods are spread over this module's files, by subject.
struct Run<'a> {
    engine: &'a Engine,
    libraries: &'a Libraries,
    plan: &'a Plan,
    conditions: Conditions,
    /// Shared with the calls that may record a checkpoint.
    session: Rc<Session>,
    locator: Locator,
    /// The node that each object is declared by, as far as is known.
    owners: RefCell<ByObject<Address>>,
    /// The objects of entries that stay. No other entry's deletion may reach them.
    kept: RefCell<ByObject<Address>>,
    /// The objects that the plan found recorded.
    recorded: OnceCell<ByObject<()>>,
    /// The steps that wait for something to be freed.
    successors: HashSet<usize>,
    /// The steps that wait for another, though their source need not say so.
    waiting: HashSet<usize>,
    /// The objects that a replacement has deleted, and not made again so far.
    lost: RefCell<BTreeSet<Address>>,
    window: ahead::Window,
    equalities: Equalities,
    changes_nothing: bool,
    has_deletes: bool,
}

impl<'a> Run<'a> {
    async fn new(
        engine: &'a Engine,
        libraries: &'a Libraries,
        plan: &'a Plan,
        session: Session,
        locator: Locator,
    ) -> Self {
        let changes_nothing = !plan.steps.iter().any(|it| it.is_call() || !it.is_known());
        let has_deletes = plan
            .steps
            .iter()
            .any(|it| matches!(it.decision, Decision::Replace | Decision::Destroy));
        // Only a step that the plan could not name, or that clears up after a cut, asks who owns an object.
        let asks_owners =
            plan.steps.iter().any(|it| !it.is_known() || it.conditional || it.recovery().is_some());
        let objects =
            |is_needed: bool| plan.steps.iter().filter(move |it| is_needed && it.is_object());
        let owners = objects(asks_owners).filter_map(|step| {
            Some((ObjectKey::of(libraries, step.desired()?)?, step.address.clone()))
        });
        let staying = objects(has_deletes)
            .filter(|step| matches!(step.decision, Decision::NoOp | Decision::Update));
        let kept = staying.filter_map(|step| {
            Some((ObjectKey::of_entry(libraries, step.prior.as_ref()?)?, step.address.clone()))
        });
        let run = Self {
            engine,
            libraries,
            conditions: Conditions::of(plan),
            plan,
            session: Rc::new(session),
            locator,
            recorded: OnceCell::new(),
            successors: Precedence::successors(&plan.precedences),
            waiting: Precedence::waiting(&plan.precedences),
            lost: RefCell::default(),
            window: RefCell::default(),
            equalities: Equalities::default(),
            changes_nothing,
            has_deletes,
            owners: RefCell::new(owners.collect()),
            kept: RefCell::new(kept.collect()),
        };
        let mut left_out: BTreeMap<_, _> =
            run.left_out().into_iter().map(|it| (it.address.clone(), it)).collect();
        let completed = complete_records(libraries, left_out.values()).await;
        left_out.extend(completed.into_iter().map(|it| (it.address.clone(), Arc::new(it))));
        for entry in left_out.values() {
            if let Some(key) = ObjectKey::of_entry(libraries, entry) {
                run.owners.borrow_mut().insert(key.clone(), entry.address.clone());
                run.kept.borrow_mut().insert(key, entry.address.clone());
            }
        }
        run
    }

    /// Stores `entry`, unless that is what state already says.
    fn put(&self, entry: Entry) {
        if !self.has_recorded(&entry) {
            self.session.append(Record::Put(Arc::new(entry)));
        }
    }

    fn has_recorded(&self, entry: &Entry) -> bool {
        let state = self.session.state();
        let is_same = |old: &Arc<Entry>| match entry.inputs.is_large() || entry.outputs.is_large() {
            false => **old == *entry,
            true => {
                let (inputs, outputs) = (old.inputs.clone(), old.outputs.clone());
                self.equalities.hold(&inputs, &entry.inputs)
                    && self.equalities.hold(&outputs, &entry.outputs)
                    && **old == Entry { inputs, outputs, ..entry.clone() }
            }
        };
        state.intent(&entry.address).is_none() && state.entry(&entry.address).is_some_and(is_same)
    }

    async fn commit(self) -> Result<Option<StateRevision>, Diagnostic> {
        let session = Rc::into_inner(self.session).ok_or_else(|| {
            Diagnostic::error(
                "gabion.internal",
                "a provider call outlived the run, so the journal was not folded",
            )
            .with_hint("nothing is lost: the next apply folds it")
        })?;
        Ok(session.commit(self.engine.factory()).await?)
    }
}
