//! Finds the moves that `state-moves` declares.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use gabion_lang::body::{NodeRef, StateMove};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{Implementation, Module};
use gabion_state::{Address, Entry, Move, Record, Segment, State};

use crate::instance::binding_of;
use crate::{Engine, Problem};

impl Engine {
    /// One move for each recorded address that the moves of the root and of its composites reach.
    pub(super) fn declared_moves(&self, state: &State) -> Result<Vec<Move>, Vec<Problem>> {
        let (mut moves, mut problems) = (Vec::new(), Vec::new());
        for from in state.addresses() {
            match self.move_tables.borrow_mut().destination(&self.program.root, state, from) {
                Ok(Some(to)) => moves.push(Move { from: from.clone(), to, inferred: false }),
                Ok(None) => {}
                Err(diagnostic) => problems.push(Problem::at(from, diagnostic)),
            }
        }
        problems.extend(collisions(state, &moves));
        if problems.is_empty() { Ok(moves) } else { Err(problems) }
    }

    /// For an entry that is recorded at `address` now. A move from there was meant for an earlier one.
    pub(crate) fn outlived_moves(&self, address: &Address) -> Arc<[Address]> {
        let (mut tables, mut body) = (self.move_tables.borrow_mut(), Some(&*self.program.root));
        let mut outlived = Vec::new();
        for segment in address.segments() {
            let Some(module) = body else { break };
            outlived.extend(tables.of(module).get(segment).map(|route| route.next.clone()));
            body = module
                .body
                .node_index(segment.category, &segment.name)
                .and_then(|index| module.inner(index));
        }
        if outlived.is_empty() { Arc::default() } else { outlived.into() }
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
            None if state.at(to).is_some() && !leaving.contains(to) => {
                "state has an entry there already".to_owned()
            }
            None => continue,
        };
        let diagnostic = Diagnostic::error(
            "gabion.plan.move-occupied",
            format!("it cannot move to {to}: {reason}"),
        )
        .with_hint("if the move was applied before, remove it; if not, choose a free destination");
        problems.push(Problem::at(from, diagnostic));
    }
    problems
}

/// Refuses to move `entry` to what can be no instance of the node, or to a node of another kind.
pub(crate) fn check_destination(
    entry: &Entry,
    to: &Address,
    module: &Module,
    index: usize,
) -> Result<(), Diagnostic> {
    let node = &module.body.nodes[index];
    if node.for_each.is_some() != to.key().is_some() {
        let (has, hint) = match node.for_each {
            Some(_) => ("has", format!("name an instance, such as {to}['key']")),
            None => ("has no", "leave the key out".to_owned()),
        };
        let message = format!("it cannot move to {to}: that node {has} `@for-each`");
        return Err(Diagnostic::error("gabion.plan.move-key", message)
            .at(&module.body.file, node.span)
            .with_hint(hint));
    }
    let (old, new) = (&entry.binding, binding_of(module, index));
    let composite = matches!(module.implementation(index), Implementation::Composite { .. });
    if (entry.address.category(), entry.composite, &old.library, &old.kind)
        == (to.category(), composite, &new.library, &new.kind)
    {
        return Ok(());
    }
    let (was, is) = (entry.address.category(), to.category());
    let message = format!(
        "it cannot move to {to}: it is the {was} `{}` of '{}', and that is the {is} `{}` of '{}'",
        old.kind, old.library, new.kind, new.library
    );
    Err(Diagnostic::error("gabion.plan.move-kind", message)
        .at(&module.body.file, node.span)
        .with_hint("a move changes only an address; without it, the object is replaced"))
}

/// The moves of each body by their sources. The key is the body's place in memory.
#[derive(Default)]
pub(crate) struct Tables(HashMap<*const Module, HashMap<Segment, Route>>);

struct Route {
    /// The destination as it is written, within the body.
    next: Address,
    /// The end of the chain.
    end: Segment,
}

impl Tables {
    fn destination(
        &mut self,
        root: &Module,
        state: &State,
        from: &Address,
    ) -> Result<Option<Address>, Diagnostic> {
        let (mut body, mut to) = (Some(root), None);
        for (depth, segment) in from.segments().iter().enumerate() {
            let route = body.and_then(|module| self.of(module).get(segment));
            let is_outlived = |route: &Route| {
                state.at(from).is_some_and(|it| it.outlived_moves.contains(&route.next))
            };
            let moved = route.filter(|it| !is_outlived(it)).map(|it| it.end.clone());
            let next = Address::new(to.as_ref(), moved.clone().unwrap_or_else(|| segment.clone()));
            let node = body.and_then(|module| {
                Some((module, module.body.node_index(next.category(), &next.last().name)?))
            });
            if let (Some(_), Some((module, index)), Some(entry)) = (moved, node, state.at(from))
                && depth + 1 == from.segments().len()
            {
                check_destination(entry, &next, module, index)?;
            }
            body = node.and_then(|(module, index)| module.inner(index));
            to = Some(next);
        }
        Ok(to.filter(|to| to != from))
    }

    fn of(&mut self, module: &Module) -> &HashMap<Segment, Route> {
        self.0.entry(module).or_insert_with(|| {
            let segment = |node: &NodeRef| Segment {
                category: node.category,
                name: node.name.clone(),
                key: node.key.clone(),
            };
            let moves = module.body.moves.iter();
            let mut ends: HashMap<_, _> =
                moves.map(|it| (segment(&it.from), segment(&it.to))).collect();
            // Loading has refused cycles.
            for start in module.body.moves.iter().map(|it| segment(&it.from)) {
                let mut chain: Vec<_> =
                    std::iter::successors(Some(start), |at| ends.get(at).cloned()).collect();
                let Some(end) = chain.pop() else { continue };
                ends.extend(chain.into_iter().map(|link| (link, end.clone())));
            }
            let route = |it: &StateMove| {
                let (from, end) = ends.remove_entry(&segment(&it.from))?;
                Some((from, Route { next: Address::new(None, segment(&it.to)), end }))
            };
            module.body.moves.iter().filter_map(route).collect()
        })
    }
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
