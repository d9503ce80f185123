//! State moves, and the chains that they form.

use std::collections::HashMap;

use super::node::read_ref;
use super::{Body, NodeRef, StateMove};
use crate::diagnostic::Diagnostic;
use crate::shape::{Entry, Reader};
use crate::{Category, Name};

const CODE: &str = "gabion.shape.state-move";

pub(super) fn read(reader: &mut Reader, block: Entry<'_>) -> Vec<StateMove> {
    let (mut moves, items) = (Vec::new(), reader.list(block));
    for item in items {
        let Some(([from, to], _)) = reader.record(item, "a state move", ["from", "to"], &[]) else {
            continue;
        };
        if let (Some(from), Some(to)) =
            (read_ref(reader, from.value()), read_ref(reader, to.value()))
        {
            moves.push(StateMove { from, to });
        }
    }
    check_chains(reader, &moves);
    // With a link missing, a chain would seem to end at a node that is not declared.
    if moves.len() < items.len() || reader.doubts(block.pair.span) { Vec::new() } else { moves }
}

impl Body {
    /// The destinations that no further move starts from. Each must be a node of this body.
    pub(crate) fn final_destinations(&self) -> impl Iterator<Item = &NodeRef> {
        let by_source = first_by_source(&self.moves);
        self.moves
            .iter()
            .map(|step| &step.to)
            .filter(move |to| !by_source.contains_key(&address(to)))
    }
}

type Address<'a> = (Category, &'a Name, Option<&'a Name>);

fn address(reference: &NodeRef) -> Address<'_> {
    (reference.category, &reference.name, reference.key.as_ref())
}

fn first_by_source(moves: &[StateMove]) -> HashMap<Address<'_>, usize> {
    moves.iter().enumerate().rev().map(|(index, step)| (address(&step.from), index)).collect()
}

fn check_chains(reader: &mut Reader, moves: &[StateMove]) {
    let by_source = first_by_source(moves);
    // For each move, the walk that reached it first. A walk that meets itself has found a cycle.
    let mut reached_by = vec![None; moves.len()];
    for (start, StateMove { from, .. }) in moves.iter().enumerate() {
        let first = by_source[&address(from)];
        if first != start {
            let diagnostic = Diagnostic::error(CODE, format!("`{from}` is moved twice"))
                .with_related(&reader.file, moves[first].from.span, "first moved here")
                .with_hint("keep one move for each source");
            reader.report(from.span, diagnostic);
        }
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| reached_by[index].is_none()) {
            reached_by[index] = Some(start);
            next = by_source.get(&address(&moves[index].to)).copied();
        }
        if let Some(index) = next.filter(|&index| reached_by[index] == Some(start)) {
            let from = &moves[index].from;
            reader.error(
                CODE,
                from.span,
                format!("moving `{from}` leads back to `{from}`"),
                "remove one of the moves",
            );
        }
    }
}
