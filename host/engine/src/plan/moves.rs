//! Finds the moves that `state-moves` declares.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{Address, Move, Record, State};

use crate::engine::Engine;
use crate::problem::Problem;

impl Engine {
    /// One move for each recorded address that the moves of the root and of its composites reach.
    pub(super) fn declared_moves(&self, state: &State) -> Result<Vec<Move>, Vec<Problem>> {
        let (mut moves, mut problems) = (Vec::new(), Vec::new());
        for from in state.addresses() {
            match self.routes.borrow_mut().destination(&self.program.root, state, from) {
                Ok(Some(to)) => moves.push(Move { from: from.clone(), to, inferred: false }),
                Ok(None) => {}
                Err(diagnostic) => problems.push(Problem::at(from, diagnostic)),
            }
        }
        problems.extend(collisions(state, &moves));
        if problems.is_empty() { Ok(moves) } else { Err(problems) }
    }

    pub(crate) fn outlived_moves(&self, address: &Address) -> Arc<[Address]> {
        self.routes.borrow_mut().outlived(&self.program.root, address)
    }

    /// The records that carry out `moves`.
    pub(crate) fn moving(&self, state: &State, moves: &[Move]) -> Vec<Record> {
        state.moving(moves, |address| self.outlived_moves(address))
    }
}

/// The moves that would put two entries at one address.
pub(crate) fn collisions(state: &State, moves: &[Move]) -> Vec<Problem> {
    let leaving: BTreeSet<_> = moves.iter().map(|it| &it.from).collect();
    let mut arrivals = HashMap::new();
    let mut problems = Vec::new();
    for Move { from, to, .. } in moves {
        let reason = match arrivals.insert(to, from) {
            Some(other) => format!("{other} moves there too"),
            // An object may take the address of the call that it comes out of.
            None if to.covers(from)
                && state.at(to).is_some_and(|it| it.composite)
                && state.object(from).is_some() =>
            {
                continue;
            }
            None if state.at(to).is_some() && !leaving.contains(to) => {
                "state has an entry there already".to_owned()
            }
            None => continue,
        };
        let diagnostic = Diagnostic::error(
            "gabion.plan.move-occupied",
            format!("it cannot move to {to}: {reason}"),
        )
        .with_hint(
            "choose a free destination; or, if the entry there is of a node that is gone, destroy that first; \
             take the move out of `state-moves` only if this stack has applied it before",
        );
        problems.push(Problem::at(from, diagnostic));
    }
    problems
}

/// `later` starts from the addresses at which `earlier` ends.
pub(super) fn compose(earlier: Vec<Move>, later: Vec<Move>) -> Vec<Move> {
    let mut by_end: HashMap<_, _> =
        earlier.into_iter().map(|it| (it.to, (it.from, it.inferred))).collect();
    let continued: Vec<_> = (later.into_iter())
        .map(|it| (it.to, (by_end.remove(&it.from).map_or(it.from, |(start, _)| start), true)))
        .collect();
    let all = by_end.into_iter().chain(continued).filter(|(to, (from, _))| to != from);
    let mut moves: Vec<_> = all.map(|(to, (from, inferred))| Move { from, to, inferred }).collect();
    moves.sort_unstable_by(|a, b| a.from.cmp(&b.from));
    moves
}
