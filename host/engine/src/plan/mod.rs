//! Planning: compare what a factory declares with what is recorded and what is really there.
//!
//! A plan takes no lock and writes nothing, and its provider calls cannot change anything.

mod addressing;
mod adoption;
mod because;
mod by_hand;
mod census;
mod checks;
pub mod decide;
pub(crate) mod dependencies;
pub(crate) mod estate;
mod file;
mod files;
mod footprints;
mod leaf;
mod model;
pub(crate) mod moves;
mod orphans;
mod outputs;
mod ownership;
mod place;
mod prior;
mod recorded;
mod refresh;
mod removals;
mod renames;
mod resource;
mod selection;
mod spelling;
mod walk;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_lock::Semaphore;
use gabion_contract::Access;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Map, Value};
use gabion_state::{Address, Entry, Move, Repository, State};

use self::adoption::Adoption;
use self::files::{ByPath, Notes};
use self::orphans::Unplanned;
use self::recorded::Configs;
use self::selection::Filter;
use crate::client::Occasion;
use crate::locator::Locator;
use crate::scope::Scope;
use crate::{Engine, Problem};

pub use self::adoption::Findings;
pub use self::file::SavedPlan;
pub use self::model::{
    Chain, Decision, Drift, Forgotten, Half, Link, Need, Observation, OutputChange, Plan,
    Precedence, Recovery, ReplaceCause, Step,
};
pub(crate) use self::ownership::shared_object;
pub(crate) use self::prior::with_volatile;
pub use self::refresh::{RefreshOptions, Refreshed};

pub const DEFAULT_PARALLELISM: NonZeroUsize = NonZeroUsize::new(10).unwrap();

/// The most node instances that one factory may have.
pub const MAX_INSTANCES: usize = 1_000_000;

#[derive(Debug, Clone)]
pub struct PlanOptions {
    /// The factory's inputs, already checked against its declarations.
    pub inputs: Map,
    /// Plan to remove everything that is recorded.
    pub destroy: bool,
    /// The most provider calls at once, now and by default at apply.
    pub parallelism: NonZeroUsize,
    /// If there are any, only these are planned, with what they depend on. A destroy takes what depends
    /// on them instead.
    pub targets: Vec<Address>,
    /// These are left alone, with what depends on them. A destroy spares what they depend on instead.
    pub excludes: Vec<Address>,
    /// Resources to replace, and actions to run, although nothing calls for it.
    pub replace: Vec<Address>,
    /// The owner that markers name.
    pub estate: Option<String>,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            inputs: Map::new(),
            destroy: false,
            parallelism: DEFAULT_PARALLELISM,
            targets: Vec::new(),
            excludes: Vec::new(),
            replace: Vec::new(),
            estate: None,
        }
    }
}

impl Engine {
    /// Works out what apply would do, or reports every problem that does not follow from another.
    pub async fn plan(
        &self,
        repository: &Repository,
        options: PlanOptions,
    ) -> Result<Plan, Vec<Problem>> {
        let mut loaded =
            repository.load().await.map_err(|error| vec![Diagnostic::from(error).into()])?;
        let mut moves = self.declared_moves(&loaded.state)?;
        ownership::identify_recorded(&self.libraries, &mut loaded.state).await;
        let (reads, locator, mut lessons) = (Rc::default(), Rc::default(), Lessons::default());
        // Who wants which object, what ends with it and who reads it are known only after the walk, and
        // change the outputs that the walk went by. So planning starts again, until a round learns nothing.
        let Draft { steps, precedences, forgotten, configs, outputs } = loop {
            let mut state = Cow::Borrowed(&loaded.state);
            self.moving(&loaded.state, &moves).into_iter().for_each(|it| state.to_mut().apply(it));
            match (Planner {
                moves: moves.iter().map(|it| (&it.to, it)).collect(),
                reads: Rc::clone(&reads),
                locator: Rc::clone(&locator),
                lessons: lessons.clone(),
                ..Planner::new(self, &state, &options)
            })
            .run()
            .await?
            {
                Round::Complete(draft) => break draft,
                Round::Renamed(renames) => moves = moves::compose(moves, renames),
                Round::Learnt(more) => lessons = more,
            }
        };
        let plan = Plan {
            factory: self.factory().clone(),
            stack: repository.id().stack.clone(),
            state_revision: loaded.revision,
            generated_at: self.platform.now(),
            inputs: options.inputs,
            estate: options.estate,
            destroy: options.destroy,
            parallelism: options.parallelism,
            targets: options.targets,
            excludes: options.excludes,
            components: self.libraries.digests(),
            moves,
            steps,
            precedences,
            forgotten,
            configs,
            outputs,
        };
        self.check_order(&plan).map_err(|diagnostic| vec![diagnostic.into()])?;
        Ok(plan)
    }
}

/// What the rounds so far have read, and the files that it took, by the address in stored state.
type Reads = HashMap<Address, (Arc<Entry>, Observation, Vec<PathBuf>)>;

enum Round {
    Complete(Draft),
    Renamed(Vec<Move>),
    Learnt(Lessons),
}

/// What can be seen only when all steps are known, and has to be known when a step is decided.
#[derive(Clone, Default)]
struct Lessons {
    /// Each object that ends with another, and that one.
    containers: HashMap<Address, Address>,
    /// Each node that reads a file, and a step that changes it.
    rewriters: HashMap<Address, Address>,
    /// The nodes that read a file with a secret.
    secret_readers: HashSet<Address>,
}

impl Lessons {
    fn len(&self) -> usize {
        self.containers.len() + self.rewriters.len() + self.secret_readers.len()
    }
}

struct Draft {
    steps: Vec<Step>,
    precedences: Vec<Precedence>,
    forgotten: Vec<Forgotten>,
    configs: Vec<String>,
    outputs: Vec<OutputChange>,
}

/// One round of planning. Its methods are spread over this module's files, by subject.
struct Planner<'a> {
    engine: &'a Engine,
    /// As it is after `moves`.
    state: &'a State,
    /// By their destination.
    moves: BTreeMap<&'a Address, &'a Move>,
    reads: Rc<RefCell<Reads>>,
    locator: Rc<Locator>,
    lessons: Lessons,
    notes: RefCell<HashMap<Address, Notes>>,
    /// The recorded files that hold a secret.
    secret_files: OnceCell<ByPath<()>>,
    options: &'a PlanOptions,
    filter: Filter,
    parallelism: usize,
    /// Held while a provider is being asked about an instance.
    slots: Semaphore,
    instances: Cell<usize>,
    configs: RefCell<Configs>,
    /// The nodes and instances that the filter kept out.
    left_out: RefCell<HashSet<Address>>,
    problems: RefCell<Vec<Problem>>,
    /// Refusals that a rename or a lesson may lift. They count only if no further round follows.
    forbidden: RefCell<Vec<Problem>>,
    /// With this, a resource that has no entry looks for its object instead of planning one.
    adoption: Option<&'a Adoption<'a>>,
}

impl<'a> Planner<'a> {
    fn new(engine: &'a Engine, state: &'a State, options: &'a PlanOptions) -> Self {
        let targets = Some(options.targets.clone()).filter(|targets| !targets.is_empty());
        Self {
            engine,
            state,
            moves: BTreeMap::new(),
            reads: Rc::default(),
            locator: Rc::default(),
            lessons: Lessons::default(),
            notes: RefCell::default(),
            secret_files: OnceCell::new(),
            options,
            filter: Filter { targets, excluded: options.excludes.clone() },
            parallelism: options.parallelism.get(),
            slots: Semaphore::new(options.parallelism.get()),
            instances: Cell::new(0),
            configs: RefCell::default(),
            left_out: RefCell::default(),
            problems: RefCell::default(),
            forbidden: RefCell::default(),
            adoption: None,
        }
    }

    /// Checks what the operator gave, and gives the scope to walk.
    fn start(&self) -> Result<Rc<Scope>, Vec<Problem>> {
        let inputs = Value::from(self.options.inputs.clone());
        let new_root =
            || self.engine.root_scope(&self.options.inputs, self.options.estate.as_deref());
        let root = new_root();
        root.violations(&inputs).into_iter().for_each(|violation| self.report(violation));
        self.check_addresses();
        self.stop_on_problems()?;
        if self.state.addresses().filter_map(|it| self.state.at(it)).any(|it| !it.config.is_null())
        {
            self.collect_recorded_configs(&new_root());
        }
        Ok(root)
    }

    async fn run(&self) -> Result<Round, Vec<Problem>> {
        let root = self.start()?;
        let (mut steps, outputs) = match self.options.destroy {
            true => Default::default(),
            false => self.walk_root(&root).await,
        };
        // After a failed node, its entries would be mistaken for orphans.
        self.stop_on_problems()?;
        self.assign_identities(&mut steps).await;
        self.stop_on_problems()?;

        let Unplanned { orphans, mut left_out } = self.unplanned(&steps);
        let renames = self.renames(&steps, &orphans);
        if !renames.is_empty() {
            return Ok(Round::Renamed(renames));
        }
        self.check_replacements(&steps);
        let going = self.removals(orphans.clone(), &left_out);
        left_out.extend(orphans.difference(&going));
        // A call's entry would overwrite an object that a partial plan lets stay at its address.
        let calls = steps.iter().filter(|step| step.composite).map(|step| &step.address);
        let aside = self.make_room(calls.filter(|it| !going.contains(it)));
        if !aside.is_empty() {
            return Ok(Round::Renamed(aside));
        }
        self.check_owners(&steps, &left_out);
        self.check_places_of_creates(&steps, &left_out);
        let (destroys, forgotten) = self.plan_removals(&going).await;
        let declared = steps.len();
        steps.extend(destroys);

        let mut lessons = self.lessons.clone();
        let related = self.relate_objects(&steps, &left_out, &mut lessons).await;
        let mut precedences = related.map_err(|error| self.report(error)).unwrap_or_default();
        precedences.extend(self.order_readers(&steps, &mut lessons));
        if lessons.len() > self.lessons.len() && self.problems.borrow().is_empty() {
            return Ok(Round::Learnt(lessons));
        }
        self.problems.borrow_mut().append(&mut self.forbidden.take());
        self.stop_on_problems()?;
        self.check_steps(&steps, &precedences).await;
        self.stop_on_problems()?;

        because::explain(&root.module, &mut steps[..declared]);
        let outputs = self.output_changes(&outputs, &going);
        Ok(Round::Complete(Draft {
            steps,
            precedences,
            forgotten,
            configs: self.configs.borrow().names(),
            outputs,
        }))
    }

    fn report(&self, problem: impl Into<Problem>) {
        self.problems.borrow_mut().push(problem.into());
    }

    fn forbid(&self, address: &Address, refusal: Diagnostic) {
        self.forbidden.borrow_mut().push(self.blame(address, refusal));
    }

    /// Points at the node of `address`, if it is declared.
    fn blame(&self, address: &Address, diagnostic: Diagnostic) -> Problem {
        match addressing::node_at(&self.engine.program.root, address)
            .filter(|_| diagnostic.span.is_none())
        {
            Some((module, index)) => Problem::at(
                address,
                diagnostic.at(&module.body.file, module.body.nodes[index].span),
            ),
            None => Problem::at(address, diagnostic),
        }
    }

    fn stop_on_problems(&self) -> Result<(), Vec<Problem>> {
        let mut problems = self.problems.take();
        // Reads finish in any order, and the report should not depend on it.
        problems.sort_by(|a, b| a.address.cmp(&b.address));
        let shared = self.engine.libraries.shared.borrow();
        shared.merge_remedies(problems.iter_mut().map(|problem| &mut problem.diagnostic));
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    fn occasion(&self, address: &Address, timeout: Option<Duration>) -> Occasion {
        Occasion::start(&*self.engine.platform, Some(address), Access::ReadOnly, timeout)
    }
}
