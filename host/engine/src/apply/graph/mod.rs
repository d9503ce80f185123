//! The graph that apply runs: a vertex for each instance, and two for a replacement.
//!
//! Many-to-many dependencies pass through a join vertex, which keeps the edges linear in the steps.

mod deletions;
mod outline;
mod precedences;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::graph::{Dependency, Item};
use gabion_state::Address;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::plan::{Decision, Half, Plan, Step, pairs_by_key};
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
}

#[derive(Clone, Copy)]
pub(super) struct Replacement {
    pub check: NodeIndex,
    pub delete: NodeIndex,
    /// The join between the delete and the create, which opens at once if the object is kept.
    pub gate: NodeIndex,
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
    /// Binds the inputs of a composite's body.
    Enter(Instance, Rc<Scope>),
    /// Evaluates a composite's outputs and records the call.
    Leave(Instance, Rc<Scope>),
}

impl Work<'_> {
    pub(super) fn instance(&self) -> Option<&Instance> {
        match &self.part {
            Part::Leaf(instance)
            | Part::Check(instance)
            | Part::Enter(instance, _)
            | Part::Leave(instance, _) => Some(instance),
            Part::Delete(instance) => instance.as_ref(),
        }
    }

    /// Whether the step is over when this part is.
    pub(super) fn ends_step(&self) -> bool {
        matches!(self.part, Part::Leaf(_) | Part::Leave(..) | Part::Delete(None))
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
        let mut builder = Builder::default();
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
            builder.add_body(root, ends)?;
        }
        if let Some(address) = builder.unclaimed.keys().min() {
            return Err(mismatch(address));
        }
        builder.add_deletions(plan)?;
        Ok(Self {
            tasks: builder.tasks,
            replacements: builder.replacements,
            guesses: builder.guesses,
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

    /// Puts the items of one body between two vertices.
    fn add_body(&mut self, scope: &Rc<Scope>, body: Ends) -> Result<(), Diagnostic> {
        let module = &scope.module;
        let mut done: HashMap<Item, NodeIndex> = HashMap::new();
        let mut instance_done = HashMap::new();
        self.before(body.first, body.last);
        for &item in module.graph.order().iter().filter(|item| !matches!(item, Item::Output(_))) {
            let ready = self.join();
            self.before(body.first, ready);
            let (paired, whole): (Vec<&Dependency>, Vec<_>) = module
                .graph
                .dependencies(item)
                .iter()
                .partition(|dependency| pairs_by_key(module, dependency));
            for dependency in whole {
                self.before(done[&dependency.item], ready);
            }
            let Item::Node(index) = item else {
                done.insert(item, ready);
                continue;
            };

            let finished = self.join();
            self.before(ready, finished);
            self.before(finished, body.last);
            for (position, step) in
                self.unclaimed.remove(&scope.node_address(index, None)).unwrap_or_default()
            {
                let key = step.address.key();
                let ends =
                    self.add_instance(Instance::new(scope, index, key.cloned()), position, step)?;
                self.before(ready, ends.first);
                self.before(ends.last, finished);
                for dependency in &paired {
                    let partner = instance_done
                        .get(&(dependency.item, key))
                        .unwrap_or(&done[&dependency.item]);
                    self.before(*partner, ends.first);
                }
                instance_done.insert((item, key), ends.last);
            }
            done.insert(item, finished);
        }
        Ok(())
    }

    fn add_instance(
        &mut self,
        instance: Instance,
        position: usize,
        step: &'a Step,
    ) -> Result<Ends, Diagnostic> {
        let inner = instance.inner_scope();
        let keyed = instance.node().for_each.is_some();
        if step.binding != instance.binding()
            || step.is_composite() != inner.is_some()
            || step.address.key().is_some() != keyed
        {
            return Err(mismatch(&step.address));
        }
        let ends = if let Some(inner) = inner {
            let first = self.work(position, step, Part::Enter(instance.clone(), inner.clone()));
            let last = self.work(position, step, Part::Leave(instance.clone(), inner.clone()));
            self.add_body(&inner, Ends { first, last })?;
            Ends { first, last }
        } else if step.decision == Decision::Replace || step.conditional {
            let first = self.work(position, step, Part::Check(instance.clone()));
            let last = self.work(position, step, Part::Leaf(instance.clone()));
            self.before(first, last);
            Ends { first, last }
        } else {
            let only = self.work(position, step, Part::Leaf(instance.clone()));
            Ends { first: only, last: only }
        };
        self.declared.push(Declared { step, position, instance, ends });
        Ok(ends)
    }
}

pub(super) fn mismatch(address: &Address) -> Diagnostic {
    plan_again(
        "gabion.apply.malformed-plan",
        format!("the plan's step for {address} does not fit the factory"),
    )
}
