//! Adds the orderings that are wanted but not always possible.
//!
//! Recorded dependencies come from earlier versions of the source, so together with today's they can form a
//! cycle. Such a wish is dropped; what a step needs in order to be evaluated never is.

use std::collections::HashSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Edges looked at in all searches together. Past it, the remaining doubtful wishes are dropped, so that a
/// long chain of replacements cannot take quadratic time.
const SEARCH_BUDGET: usize = 4_000_000;

/// Adds each wished edge that closes no cycle, earlier wishes first. `graph` must be acyclic.
pub(super) fn add_where_possible<T>(graph: &mut DiGraph<T, ()>, wishes: &[(NodeIndex, NodeIndex)]) {
    if wishes.is_empty() {
        return;
    }
    let tentative: Vec<_> = wishes.iter().map(|&(from, to)| graph.add_edge(from, to, ())).collect();
    let mut component = vec![0; graph.node_count()];
    for (number, members) in kosaraju_scc(&*graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| component[member.index()] = number);
    }
    // Removing the last edge first keeps the other indexes valid.
    tentative.into_iter().rev().for_each(|edge| _ = graph.remove_edge(edge));

    let mut budget = SEARCH_BUDGET;
    for &(from, to) in wishes {
        let on_no_cycle = component[from.index()] != component[to.index()];
        if on_no_cycle || cannot_reach(graph, &component, to, from, &mut budget) {
            graph.add_edge(from, to, ());
        }
    }
}

/// Any path between two members of a component stays inside it, so the search does too.
fn cannot_reach<T>(
    graph: &DiGraph<T, ()>,
    component: &[usize],
    start: NodeIndex,
    goal: NodeIndex,
    budget: &mut usize,
) -> bool {
    let mut seen = HashSet::from([start]);
    let mut stack = vec![start];
    while let Some(vertex) = stack.pop() {
        if vertex == goal {
            return false;
        }
        for next in graph.neighbors(vertex) {
            let Some(left) = budget.checked_sub(1) else { return false };
            *budget = left;
            if component[next.index()] == component[start.index()] && seen.insert(next) {
                stack.push(next);
            }
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_later_wish_of_a_cycle_is_dropped() {
        let mut graph = DiGraph::<(), ()>::new();
        let [a, b, c, d] = [(); 4].map(|()| graph.add_node(()));
        graph.add_edge(a, b, ());
        add_where_possible(&mut graph, &[(b, c), (c, a), (c, d), (d, d)]);
        let edges: Vec<_> =
            graph.raw_edges().iter().map(|edge| (edge.source(), edge.target())).collect();
        assert_eq!(edges, [(a, b), (b, c), (c, d)]);
    }
}
