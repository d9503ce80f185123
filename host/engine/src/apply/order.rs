//! Adds the orderings that are wanted but not always possible.
//!
//! Recorded dependencies come from earlier versions of the source, so together with today's they can form a
//! cycle. Such a wish is dropped; what a step needs in order to be evaluated never is.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};

pub(super) type Edge = (NodeIndex, NodeIndex);

/// Adds each wished edge that closes no cycle, earlier wishes first, and tells of each whether it did.
/// `graph` must be acyclic.
pub(super) fn add_where_possible<T>(graph: &mut DiGraph<T, ()>, wishes: &[Edge]) -> Vec<bool> {
    let mut granted = vec![false; wishes.len()];
    if wishes.is_empty() {
        return granted;
    }
    let mut tangles = vec![Tangle {
        graph: graph.map(|_, _| (), |_, ()| ()),
        wishes: wishes.iter().copied().enumerate().collect(),
    }];
    while let Some(tangle) = tangles.pop() {
        for mut part in tangle.split(&mut granted) {
            part.settle_some(&mut granted);
            tangles.extend((!part.wishes.is_empty()).then_some(part));
        }
    }
    for (&(from, to), _) in wishes.iter().zip(&granted).filter(|(_, granted)| **granted) {
        graph.add_edge(from, to, ());
    }
    granted
}

/// A part of the graph, with the wishes in it that are still open, each under its number.
#[derive(Default)]
struct Tangle {
    graph: DiGraph<(), ()>,
    wishes: VecDeque<(usize, Edge)>,
}

impl Tangle {
    /// Grants the wishes that lie on no cycle even with all the others, and gives the parts that hold the rest.
    fn split(mut self, granted: &mut [bool]) -> Vec<Self> {
        let firm = self.graph.edge_count();
        self.graph.extend_with_edges(self.wishes.iter().map(|(_, edge)| *edge));
        let mut parts = Vec::new();
        let mut home = vec![None; self.graph.node_count()];
        for members in kosaraju_scc(&self.graph).into_iter().filter(|members| members.len() > 1) {
            let mut part = Self::default();
            members
                .iter()
                .for_each(|it| home[it.index()] = Some((parts.len(), part.graph.add_node(()))));
            parts.push(part);
        }
        let inside = |(from, to): Edge| {
            let ((part, from), (other, to)) = home[from.index()].zip(home[to.index()])?;
            (part == other).then_some((part, (from, to)))
        };
        for edge in &self.graph.raw_edges()[..firm] {
            if let Some((part, (from, to))) = inside((edge.source(), edge.target())) {
                parts[part].graph.add_edge(from, to, ());
            }
        }
        for (number, edge) in self.wishes.into_iter().filter(|(_, (from, to))| from != to) {
            match inside(edge) {
                Some((part, edge)) => parts[part].wishes.push_back((number, edge)),
                None => granted[number] = true,
            }
        }
        parts
    }

    /// Tries wishes one by one, until that has cost as much as a look at the whole part. The wishes of
    /// a wide or a long replacement all fail through the same few vertices, so it then drops at once
    /// all that fail through the middle of the last cycle.
    fn settle_some(&mut self, granted: &mut [bool]) {
        let (mut effort, mut middle) = (0, None);
        let enough = self.graph.edge_count() + self.wishes.len();
        while effort <= enough
            && let Some((number, (from, to))) = self.wishes.pop_front()
        {
            match self.path(to, from, &mut effort) {
                Some(path) => middle = Some(path[path.len() / 2]),
                None => {
                    self.graph.add_edge(from, to, ());
                    granted[number] = true;
                }
            }
        }
        if let Some(middle) = middle {
            let after: HashSet<_> = Dfs::new(&self.graph, middle).iter(&self.graph).collect();
            let before: HashSet<_> =
                Dfs::new(&self.graph, middle).iter(Reversed(&self.graph)).collect();
            self.wishes.retain(|(_, (from, to))| !(after.contains(from) && before.contains(to)));
        }
    }

    /// A shortest one, from its end backwards.
    fn path(
        &self,
        start: NodeIndex,
        goal: NodeIndex,
        effort: &mut usize,
    ) -> Option<Vec<NodeIndex>> {
        let mut reached_from = HashMap::from([(start, None)]);
        let mut queue = VecDeque::from([start]);
        while let Some(vertex) = queue.pop_front() {
            if vertex == goal {
                return Some(std::iter::successors(Some(goal), |it| reached_from[it]).collect());
            }
            for next in self.graph.neighbors(vertex) {
                *effort += 1;
                if let Entry::Vacant(unseen) = reached_from.entry(next) {
                    unseen.insert(Some(vertex));
                    queue.push_back(next);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use petgraph::algo::has_path_connecting;

    use super::*;

    #[test]
    fn the_result_is_that_of_trying_each_wish_in_turn() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut graph = DiGraph::<(), ()>::new();
            let vertices: Vec<_> = (0..random.usize(2..40)).map(|_| graph.add_node(())).collect();
            let mut edge = || [(); 2].map(|()| vertices[random.usize(..vertices.len())]).into();
            let firm: Vec<Edge> = (0..vertices.len()).map(|_| edge()).collect();
            let wishes: Vec<Edge> = (0..vertices.len() * 2).map(|_| edge()).collect();
            graph.extend_with_edges(firm.into_iter().filter(|(from, to)| from < to));

            let mut expected = graph.clone();
            let in_turn = wishes.iter().map(|&(from, to)| {
                let is_possible = !has_path_connecting(&expected, to, from, None);
                expected.extend_with_edges(is_possible.then_some((from, to)));
                is_possible
            });
            assert_eq!(
                add_where_possible(&mut graph, &wishes),
                in_turn.collect::<Vec<_>>(),
                "seed {seed}"
            );
            assert_eq!(graph.edge_count(), expected.edge_count());
        }
    }
}
