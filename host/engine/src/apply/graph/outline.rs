//! The order in which apply would run a plan, for those who draw or check it.

use std::collections::{BTreeSet, HashMap, HashSet};

use gabion_lang::diagnostic::Diagnostic;
use petgraph::Direction;
use petgraph::graph::NodeIndex;

use super::{Graph, Part, Task};
use crate::engine::Engine;
use crate::plan::{Need, Plan};

/// A step of a plan, or one half of a replacement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GraphNode {
    /// The position of its step in the plan.
    pub step: usize,
    pub is_deletion: bool,
    /// The positions, in the graph, of the nodes that it waits for directly. They are sorted.
    pub waits_for: Vec<usize>,
}

impl Engine {
    /// Refuses a plan whose steps cannot be put in an order. Deletes alone can always come first.
    pub(crate) fn check_order(&self, plan: &Plan) -> Result<(), Diagnostic> {
        let musts = plan.precedences.iter().filter(|it| it.need == Need::Must);
        if musts.flat_map(|it| &it.first).all(|half| half.is_deletion) {
            return Ok(());
        }
        Graph::build(plan, &self.root_scope(&self.libraries(&plan.inputs, plan.estate.as_deref())))
            .map(drop)
    }

    /// The scheduler's own graph, in the order of the steps. A replacement's delete precedes its create.
    pub fn graph(&self, plan: &Plan) -> Result<Vec<GraphNode>, Diagnostic> {
        let root = self.root_scope(&self.libraries(&plan.inputs, plan.estate.as_deref()));
        let Graph { tasks, .. } = Graph::build(plan, &root)?;
        let shown = |vertex: NodeIndex| match &tasks[vertex] {
            Task::Work(work) if !matches!(work.part, Part::Check(_) | Part::Enter(..)) => {
                Some((work.position, !matches!(work.part, Part::Delete(_)), vertex))
            }
            _ => None,
        };
        let mut vertices: Vec<_> = tasks.node_indices().filter_map(shown).collect();
        vertices.sort_unstable();
        let positions: HashMap<_, _> = vertices.iter().map(|it| it.2).zip(0..).collect();

        let node = |&(step, is_forward, vertex): &(usize, bool, NodeIndex)| {
            let (mut waits_for, mut seen, mut pending) =
                (BTreeSet::new(), HashSet::new(), vec![vertex]);
            while let Some(later) = pending.pop() {
                for earlier in tasks.neighbors_directed(later, Direction::Incoming) {
                    match positions.get(&earlier) {
                        Some(&position) => _ = waits_for.insert(position),
                        None => pending.extend(seen.insert(earlier).then_some(earlier)),
                    }
                }
            }
            GraphNode { step, is_deletion: !is_forward, waits_for: waits_for.into_iter().collect() }
        };
        Ok(vertices.iter().map(node).collect())
    }
}
