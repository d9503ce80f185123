//! Planning: compare what a factory declares with what is recorded and what is really there.
//!
//! A plan takes no lock and writes nothing, and its provider calls cannot change anything. In each pass,
//! `walk` decides every declared node from what `past` knows of it, and `review` looks at all steps together.

mod addressing;
mod adoption;
mod by_hand;
pub mod decide;
pub(crate) mod estate;
mod file;
pub(crate) mod judge;
mod lessons;
mod model;
mod moves;
mod past;
mod prefixes;
mod problems;
mod refresh;
mod release;
mod review;
mod rounds;
mod selection;
mod step;
mod walk;

use std::borrow::Cow;
use std::collections::HashMap;
use std::num::NonZeroUsize;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::Map;
use gabion_state::{Address, Move, Repository};

use self::lessons::Lessons;
use self::past::{Memory, Past};
use self::review::{Pass, review};
use self::walk::{Guesses, Walked, walk};
use crate::engine::Engine;
use crate::problem::{Problem, alone};

pub use self::adoption::Findings;
pub use self::file::{LinkedState, SavedPlan};
pub use self::model::{Deferral, Deferred, Forgotten, Half, Need, OutputChange, Plan, Precedence};
pub(crate) use self::past::{complete_records, with_volatile};
pub use self::refresh::{RefreshOptions, Refreshed};
pub use self::release::may_be_marked;
pub(crate) use self::release::take_off_marker;
pub(crate) use self::review::{protected, retained, shared_object};
pub use self::step::{
    Chain, Change, Decision, Drift, Link, Observation, Recovery, ReplaceCause, Role, Setting, Step,
    Succession, Unfinished,
};

pub const DEFAULT_PARALLELISM: NonZeroUsize = NonZeroUsize::new(10).unwrap();

/// The most node instances that one factory may have.
pub const MAX_INSTANCES: usize = 1_000_000;

#[derive(Debug, Clone)]
pub struct PlanOptions {
    /// The factory's inputs, already checked against its declarations.
    pub inputs: Map,
    /// Plan to remove everything that is recorded.
    pub destroy: bool,
    /// Take state's word for each object, wherever state can give it.
    pub no_refresh: bool,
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
    /// What each earlier round of the same request has deferred.
    pub earlier_rounds: Vec<Vec<Address>>,
    /// No rounds came before but those, whatever an unfinished request has left in state.
    pub starts_afresh: bool,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            inputs: Map::new(),
            destroy: false,
            no_refresh: false,
            parallelism: DEFAULT_PARALLELISM,
            targets: Vec::new(),
            excludes: Vec::new(),
            replace: Vec::new(),
            estate: None,
            earlier_rounds: Vec::new(),
            starts_afresh: false,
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
        let mut loaded = repository.load().await.map_err(alone)?;
        let mut moves = self.declared_moves(&loaded.state)?;
        let libraries = self.libraries(&options.inputs, options.estate.as_deref());
        for entry in complete_records(&libraries, loaded.state.entries()).await {
            loaded.state.amend(entry);
        }
        let memory = Memory::of_plan(options.no_refresh);
        let (mut lessons, mut tried, mut may_guess) = (Lessons::default(), Vec::new(), true);

        // Who wants which object, what ends with it and who reads it are known only after the walk, and
        // change the outputs that the walk went by. So planning starts again, until a pass learns nothing.
        let plan = loop {
            let mut state = Cow::Borrowed(&loaded.state);
            self.moving(&loaded.state, &moves).into_iter().for_each(|it| state.to_mut().apply(it));
            let past = Past::new(self, &libraries, &state, &moves, &memory);
            addressing::check_request(&past, &options).await?;
            // One rename is often the start of a chain of them.
            let guesses = Some(Guesses::default()).filter(|_| !tried.is_empty() && may_guess);
            let pass = async {
                let walked = match options.destroy {
                    true => Walked::default(),
                    false => walk(&past, &options, &lessons, None, guesses.as_ref()).await?,
                };
                review(&past, &options, walked, &lessons, loaded.revision, &repository.id().stack)
                    .await
            };
            let (pass, guessed) =
                (pass.await, guesses.map(Guesses::into_moves).unwrap_or_default());
            if !guessed.is_empty() && !confirms(&pass, &guessed) {
                may_guess = false;
                continue;
            }
            match pass? {
                Pass::Complete(plan) => break Plan { moves, ..*plan },
                Pass::Learnt(more) => lessons = *more,
                Pass::Renamed(renames) => {
                    tried.push(moves.clone());
                    moves = moves::compose(moves, renames);
                    if tried.contains(&moves) {
                        return Err(alone(undecidable_moves()));
                    }
                }
            }
        };
        rounds::check_progress(self, &plan, &options).map_err(|it| vec![it])?;
        self.check_order(&plan).map_err(alone)?;
        Ok(plan)
    }
}

fn confirms(pass: &Result<Pass, Vec<Problem>>, guessed: &[Move]) -> bool {
    let Ok(Pass::Renamed(renames)) = pass else { return false };
    let found: HashMap<_, _> = renames.iter().map(|it| (&it.from, &it.to)).collect();
    guessed.iter().all(|it| found.get(&it.from) == Some(&&it.to))
}

fn undecidable_moves() -> Diagnostic {
    Diagnostic::error(
        "gabion.plan.unplaced",
        "state does not say enough to tell which node declares which object",
    )
    .with_hint("apply the stack as it was, whole, and then make the change")
}
