//! The graph that apply runs: a vertex for each instance, and two for a replacement.
//!
//! Many-to-many dependencies pass through a join vertex, which keeps the edges linear in the steps.

mod bodies;
mod deletions;
mod outline;
mod precedences;
mod successions;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_state::Address;
use petgraph::graph::{DiGraph, NodeIndex};

use super::order::Edge;
use crate::plan::{Decision, Half, Plan, Step};
use crate::problem::plan_again;
use crate::scope::{Instance, Scope};

pub use self::outline::GraphNode;

pub(super) struct Graph<'a> {
    /// An edge leads from what must come first.
    pub tasks: DiGraph<Task<'a>, ()>,
    /// By the position of their step.
    pub replacements: BTreeMap<usize, Replacement>,
    /// The joins of the orders that may be needed. They open early if that can spare an object.
    pub guesses: Vec<NodeIndex>,
    /// The positions of the replacements that are to create first, and for which that order cannot hold.
    pub hindered: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Replacement {
    pub check: NodeIndex,
    pub delete: NodeIndex,
    /// The join between the delete and the create, which opens at once if the object is kept. `None` if
    /// the create comes first.
    pub gate: Option<NodeIndex>,
    /// The object may be kept, but the graph does not put its check before its delete.
    pub is_held: bool,
}

pub(super) enum Task<'a> {
    Join,
    Work(Work<'a>),
}

pub(super) struct Work<'a> {
    pub step: &'a Step,
    /// Of the step in the plan. The earliest ready step runs first.
    pub position: usize,
    pub part: Part,
}

/// The share of a step that one vertex does.
pub(super) enum Part {
    /// All of a provider's node, or the create half of a replacement.
    Leaf(Instance),
    /// Settles a conditional step. Checks the new inputs of a replacement, if they can be had before the
    /// old object goes.
    Check(Instance),
    /// An orphan, or the delete half of a replacement.
    Delete(Option<Instance>),
    /// Binds one input of a composite's body.
    Argument(Rc<Scope>, usize),
    /// Hands one of its outputs to the body outside.
    Output(Rc<Scope>, usize),
    /// Records the call.
    Leave(Rc<Scope>),
}

impl Work<'_> {
    pub(super) fn instance(&self) -> Option<&Instance> {
        match &self.part {
            Part::Leaf(instance) | Part::Check(instance) => Some(instance),
            Part::Argument(inner, _) | Part::Output(inner, _) | Part::Leave(inner) => {
                inner.caller.as_ref()
            }
            Part::Delete(instance) => instance.as_ref(),
        }
    }

    /// Whether the step is over when this part is, if `decision` is what it comes to.
    pub(super) fn ends_step(&self, decision: Decision) -> bool {
        let deletes_last =
            decision == Decision::Replace && self.step.succession().is_some_and(|it| !it.keeps_old);
        match self.part {
            Part::Leaf(_) => !deletes_last,
            Part::Delete(Some(_)) => deletes_last,
            Part::Leave(_) | Part::Delete(None) => true,
            Part::Check(_) | Part::Argument(..) | Part::Output(..) => false,
        }
    }
}

/// The first and last vertex of an instance.
#[derive(Clone, Copy)]
struct Ends {
    first: NodeIndex,
    last: NodeIndex,
}

#[derive(Default)]
struct Builder<'a> {
    tasks: DiGraph<Task<'a>, ()>,
    /// Steps that no node has claimed yet, by their address without its last key.
    unclaimed: HashMap<Address, Vec<(usize, &'a Step)>>,
    declared: Vec<Declared<'a>>,
    absent: HashSet<&'a Address>,
    deferred: HashSet<&'a Address>,
    hindered: Vec<usize>,
    /// The wishes that put the nodes of a composite after its constraints.
    constraints_first: Vec<Edge>,
    /// For each join that stands for all the users of a group of dependencies, those users.
    group_users: HashMap<NodeIndex, Vec<NodeIndex>>,
    /// The vertices that precedences may name.
    halves: HashMap<Half, NodeIndex>,
    /// Where their edges enter a step, if that is not where they leave it.
    entrances: HashMap<Half, NodeIndex>,
    guesses: Vec<NodeIndex>,
    replacements: BTreeMap<usize, Replacement>,
}

struct Declared<'a> {
    step: &'a Step,
    position: usize,
    instance: Instance,
    ends: Ends,
}

impl<'a> Graph<'a> {
    pub(super) fn build(plan: &'a Plan, root: &Rc<Scope>) -> Result<Self, Diagnostic> {
        let mut builder = Builder {
            absent: plan.absent.iter().collect(),
            deferred: plan.deferred.iter().map(|it| &it.address).collect(),
            ..Builder::default()
        };
        for (position, step) in
            plan.steps.iter().enumerate().filter(|(_, step)| step.decision != Decision::Destroy)
        {
            builder
                .unclaimed
                .entry(step.address.with_key(None))
                .or_default()
                .push((position, step));
        }
        if !plan.destroy {
            let ends = Ends { first: builder.join(), last: builder.join() };
            builder.add_body(root, ends, None)?;
            builder.declared.sort_unstable_by_key(|it| it.position);
        }
        if let Some(address) = builder.unclaimed.keys().min() {
            return Err(mismatch(address));
        }
        builder.add_deletions(plan)?;
        Ok(Self {
            tasks: builder.tasks,
            replacements: builder.replacements,
            guesses: builder.guesses,
            hindered: builder.hindered,
        })
    }
}

impl<'a> Builder<'a> {
    fn join(&mut self) -> NodeIndex {
        self.tasks.add_node(Task::Join)
    }

    fn work(&mut self, position: usize, step: &'a Step, part: Part) -> NodeIndex {
        self.tasks.add_node(Task::Work(Work { step, position, part }))
    }

    fn before(&mut self, first: NodeIndex, then: NodeIndex) {
        self.tasks.add_edge(first, then, ());
    }
}

pub(super) fn mismatch(address: &Address) -> Diagnostic {
    plan_again(
        "gabion.apply.malformed-plan",
        format!("the plan's step for {address} does not fit the factory"),
    )
}
