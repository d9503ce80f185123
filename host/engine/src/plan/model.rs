//! A plan: what apply would do, and why.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;

use gabion_lang::value::{Map, Value};
use gabion_lang::{Digest, LibraryPath, Name};
use gabion_state::{Address, Dependencies, FactoryInfo, Move, StateRevision};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::step::Step;

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub factory: FactoryInfo,
    pub stack: String,
    /// `None` when the stack has no state yet.
    pub state_revision: Option<StateRevision>,
    pub generated_at: Timestamp,
    /// The factory's inputs, with defaults filled in.
    pub inputs: Map,
    /// The owner that the markers in the steps name.
    pub estate: Option<String>,
    pub destroy: bool,
    /// It went by state, and so may miss what was changed outside.
    pub no_refresh: bool,
    pub parallelism: NonZeroUsize,
    /// What the operator limited the plan to, and left out of it.
    pub targets: Vec<Address>,
    pub excludes: Vec<Address>,
    /// Every component that the plan relied on. Apply refuses any other bytes.
    pub components: BTreeMap<LibraryPath, Digest>,
    /// One for each entry that moves. Every other address in the plan is one after the moves.
    pub moves: Vec<Move>,
    /// Declared nodes in dependency order, then the entries to destroy.
    pub steps: Vec<Step>,
    /// The orders that objects need beyond those of the source.
    pub precedences: Vec<Precedence>,
    /// Entries and intents that have no node and no object. Apply drops them when it succeeds.
    pub forgotten: Vec<Forgotten>,
    /// The nodes that wait for a later round, sorted. Their entries stay as they are.
    pub deferred: Vec<Deferred>,
    /// The nodes whose `@when` is false, sorted.
    pub absent: Vec<Address>,
    /// The `library-config.ALIAS` nodes that were evaluated.
    pub configs: Vec<String>,
    /// The outputs that apply evaluates or removes, by name. In a whole plan, that is all of them.
    pub outputs: Vec<OutputChange>,
}

/// A node that cannot be planned before this plan has been applied.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Deferred {
    /// It has no key of its own.
    pub address: Address,
    pub cause: Deferral,
    /// References such as `resource.id.hex`, or an address.
    pub waits_for: Vec<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Deferral {
    /// Its keys are not known.
    ForEach,
    When,
    /// Which object `@import` or `@adopt` means is not known, or whether that can stay.
    Import,
    /// It depends on a node that is deferred.
    Dependency,
    /// It would delete, or needs, what a deferred node's object uses or holds.
    Obstacle,
}

/// All of `first` are to be over before any of `then` starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precedence {
    pub first: Vec<Half>,
    pub then: Vec<Half>,
    pub need: Need,
}

/// A step by its position in the plan, or the delete of a replacement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Half {
    pub step: usize,
    pub is_deletion: bool,
}

/// What happens when a precedence would close a cycle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// There is no plan.
    Must,
    /// It gives way to the order of deletions.
    Should,
    /// It gives way to every other order.
    May,
}

/// An action, a data source or a composite call that is recorded but no longer declared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forgotten {
    pub address: Address,
    /// The order of deletions still passes through it.
    pub depends_on: Dependencies,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OutputChange {
    pub name: Name,
    pub before: Option<Value>,
    /// May be unknown in part.
    pub after: Option<Value>,
}

impl Plan {
    pub fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty()
    }

    /// Whether entries may have no step, and yet stay.
    pub(crate) fn leaves_out(&self) -> bool {
        self.is_partial() || !self.deferred.is_empty()
    }

    /// What the next round is to be [told](super::PlanOptions::earlier_rounds) of this one. Empty if this is the last.
    pub fn deferred_addresses(&self) -> Vec<Address> {
        self.deferred.iter().map(|it| it.address.clone()).collect()
    }

    /// The same plan with nothing marked as a secret, for those who ask to see them.
    pub fn revealed(mut self) -> Self {
        self.steps.iter_mut().for_each(Step::reveal);
        let outputs = self.outputs.iter_mut().flat_map(|it| [&mut it.before, &mut it.after]);
        outputs.flatten().chain(self.inputs.values_mut()).for_each(|it| *it = it.revealed());
        self
    }

    /// Whether there is anything for an operator to approve.
    pub fn has_changes(&self) -> bool {
        !self.moves.is_empty()
            || self.steps.iter().any(Step::is_change)
            || self.outputs.iter().any(OutputChange::is_change)
    }
}

impl Precedence {
    /// The positions of the steps that wait for another.
    pub(crate) fn waiting(all: &[Self]) -> HashSet<usize> {
        all.iter().flat_map(|it| &it.then).filter(|it| !it.is_deletion).map(|it| it.step).collect()
    }

    /// The positions of the steps that must wait for something to be freed.
    pub(crate) fn successors(all: &[Self]) -> HashSet<usize> {
        let musts = all.iter().filter(|it| it.need == Need::Must);
        musts.flat_map(|it| &it.then).filter(|it| !it.is_deletion).map(|it| it.step).collect()
    }
}

impl OutputChange {
    pub fn is_change(&self) -> bool {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => !before.same(after),
            _ => true,
        }
    }
}
