//! Folds the steps of each round into one graph, which has a vertex for each node of the source.
//!
//! The scheduler's own graph would not do: between two large `@for-each` nodes it has an edge for each pair.

use std::collections::{BTreeSet, HashMap, HashSet};

use gabion_engine::plan::Decision;
use gabion_lang::Category;
use gabion_render::graph::vertices;
use gabion_render::text::escape;
use gabion_state::Address;

use crate::frame::{Graph, Node};
use crate::news::Outline;

/// More would hide the nodes, and slow the browser.
const MOST_EDGES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Folded {
    pub graph: Graph,
    positions: HashMap<String, usize>,
    edges: BTreeSet<(usize, usize)>,
}

impl Folded {
    /// The position of the node that `address` is an instance of.
    pub(crate) fn find(&self, address: &Address) -> Option<usize> {
        self.positions.get(&without_keys(address)).copied()
    }

    /// Like [`Self::find`], but adds the node if it is new.
    pub(crate) fn place(&mut self, address: &Address) -> usize {
        let nodes = &mut self.graph.nodes;
        *self.positions.entry(without_keys(address)).or_insert_with_key(|name| {
            let (address, category) = (name.clone(), address.category().as_str());
            let (composite, is_deferred, is_leaving) = (false, false, true);
            nodes.push(Node { address, category, composite, is_deferred, is_leaving });
            nodes.len() - 1
        })
    }

    /// Gives the node of each step. What earlier rounds have drawn stays.
    pub(crate) fn add(&mut self, outline: &Outline) -> Vec<usize> {
        self.graph.factory = escape(&outline.factory).into_owned();
        self.graph.stack = escape(&outline.stack).into_owned();
        self.graph.nodes.iter_mut().for_each(|node| node.is_deferred = false);
        let nodes = Vec::from_iter(outline.steps.iter().map(|step| self.place(&step.address)));
        for (step, &node) in outline.steps.iter().zip(&nodes) {
            let node = &mut self.graph.nodes[node];
            node.composite |= step.is_composite;
            node.is_leaving &= step.decision == Decision::Destroy;
        }
        for address in &outline.deferred {
            let node = self.place(address);
            let node = &mut self.graph.nodes[node];
            (node.is_deferred, node.is_leaving) = (true, false);
        }
        self.join_members();
        self.join_recorded(outline, &nodes);
        self.join_declared(outline);
        self.graph.edges = self.edges.iter().copied().collect();
        nodes
    }

    /// A composite is over when its members are.
    fn join_members(&mut self) {
        for member in 0..self.graph.nodes.len() {
            let call = self.graph.nodes[member].address.rsplit_once('/');
            if let Some(&call) = call.and_then(|(call, _)| self.positions.get(call)) {
                self.join(call, member);
            }
        }
    }

    /// Only these reach into composites, and are known of what the source no longer has.
    fn join_recorded(&mut self, outline: &Outline, nodes: &[usize]) {
        let steps = outline.steps.iter().zip(nodes.iter().copied());
        let mut seen_groups = HashMap::<usize, HashSet<_>>::new();
        for (step, node) in steps.filter(|(step, _)| !step.is_composite) {
            if self.graph.omits_edges {
                return;
            }
            for used in step.depends_on.unseen(seen_groups.entry(node).or_default()) {
                match (step.decision, self.find(used)) {
                    (_, None) => {}
                    (Decision::Destroy, Some(used)) if !self.graph.nodes[used].is_leaving => {}
                    // Deletes run in reverse.
                    (Decision::Destroy, Some(used)) => self.join(used, node),
                    (_, Some(used)) => self.join(node, used),
                }
            }
        }
    }

    /// A step records no data source, and a deferred node has no step.
    fn join_declared(&mut self, outline: &Outline) {
        let is_unrecorded =
            |it: &Node| it.is_deferred || it.category == Category::DataSource.as_str();
        if !self.graph.nodes.iter().any(is_unrecorded) {
            return;
        }
        for vertex in vertices(&outline.root).unwrap_or_default() {
            let Some(&node) = self.positions.get(&vertex.address) else { continue };
            for needed in &vertex.needs {
                if let Some(&needed) = self.positions.get(needed)
                    && (self.graph.nodes[node].is_deferred
                        || is_unrecorded(&self.graph.nodes[needed]))
                {
                    self.join(node, needed);
                }
            }
        }
    }

    fn join(&mut self, waiting: usize, awaited: usize) {
        if waiting == awaited || self.edges.contains(&(waiting, awaited)) {
            return;
        }
        match self.edges.len() < MOST_EDGES {
            true => _ = self.edges.insert((waiting, awaited)),
            false => self.graph.omits_edges = true,
        }
    }
}

fn without_keys(address: &Address) -> String {
    let origin = address.origin();
    let parts = origin.segments().iter().map(|it| [it.category.as_str(), &it.name].join("."));
    Vec::from_iter(parts).join("/")
}
