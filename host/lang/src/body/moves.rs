//! State moves, and the chains that they form.

use std::collections::HashMap;
use std::iter::once;

use super::node::{as_ref, leading_ref, read_ref};
use super::{Body, NodePath, NodeRef, StateMove};
use crate::diagnostic::Diagnostic;
use crate::shape::{Entry, Reader};
use crate::syntax::ast::{BinaryOperator, Expr, ExprKind, Operation, Step, StepKind};
use crate::{Category, Name};

const CODE: &str = "gabion.shape.state-move";

pub(super) fn read(reader: &mut Reader, block: Entry<'_>) -> Vec<StateMove> {
    let (mut moves, items) = (Vec::new(), reader.list(block));
    for item in items {
        let Some(([from, to], _)) = reader.record(item, "a state move", ["from", "to"], &[]) else {
            continue;
        };
        let (from, to) = (from.value(), to.value());
        let (ends, keeps_keys) = match (every_instance(from), every_instance(to)) {
            (None, None) => (read_path(reader, from).zip(read_path(reader, to)), false),
            (Some(from), Some(to)) => (Some((from, to)), true),
            _ => {
                let message =
                    "`[*]` must end both sides of a move, and neither may lead into a composite";
                let hint = "write `{ from: resource.old[*], to: resource.new[*] }`";
                reader.error(CODE, item.span(), message, hint);
                continue;
            }
        };
        moves.extend(ends.map(|(from, to)| StateMove { from, to, keeps_keys, span: item.span() }));
    }
    check_chains(reader, &moves);
    // With a link missing, a chain would seem to end at a node that is not declared.
    if moves.len() < items.len() || reader.doubts(block.pair.span) { Vec::new() } else { moves }
}

/// `resource.name[*]`
fn every_instance(expr: &Expr) -> Option<NodePath> {
    let (node, [Step { kind: StepKind::Splat, .. }]) = leading_ref(expr)? else { return None };
    Some(NodePath { nodes: vec![node], span: expr.span() })
}

/// The `/` of an address parses as a division.
fn read_path(reader: &mut Reader, expr: &Expr) -> Option<NodePath> {
    let nodes = match expr.kind() {
        ExprKind::Binary { first, rest } if rest.iter().all(is_slash) => {
            let parts = once(first).chain(rest.iter().map(|it| &it.operand));
            parts.map(|part| read_ref(reader, part)).collect::<Option<_>>()?
        }
        _ => vec![read_ref(reader, expr)?],
    };
    Some(NodePath { nodes, span: expr.span() })
}

fn is_slash(operation: &Operation) -> bool {
    operation.operator == BinaryOperator::Divide
}

/// Whether a chain of operations spells an address, such as `resource.net/resource.vpc`.
pub(crate) fn is_address(first: &Expr, rest: &[&Operation]) -> bool {
    as_ref(first).is_some() && rest.iter().all(|it| is_slash(it) && as_ref(&it.operand).is_some())
}

impl Body {
    /// The moves to where no further one leads away. Each such destination must be declared.
    pub(crate) fn final_moves(&self) -> impl Iterator<Item = &StateMove> {
        let by_source = first_by_source(&self.moves);
        let is_final = move |(own, step): &(usize, &StateMove)| {
            let to = address(step, &step.to);
            // A node may move into a composite that has taken its name.
            let leads_on = |end| {
                leaving(&by_source, &to[..end]).is_some_and(|it| it != *own || end == to.len())
            };
            !(1..=to.len()).any(leads_on)
        };
        self.moves.iter().enumerate().filter(is_final).map(|(_, step)| step)
    }

    /// The nodes of this body that those destinations are, or lie in.
    pub(crate) fn receiving_nodes(&self) -> impl Iterator<Item = &NodeRef> {
        self.final_moves().filter_map(|step| step.to.nodes.first())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Instances<'a> {
    One(Option<&'a Name>),
    All,
}

type Segment<'a> = (Category, &'a Name, Instances<'a>);
type Address<'a> = Vec<Segment<'a>>;

/// That of one end of `step`.
fn address<'a>(step: &StateMove, end: &'a NodePath) -> Address<'a> {
    let instances = |key| if step.keeps_keys { Instances::All } else { Instances::One(key) };
    end.nodes.iter().map(|it| (it.category, &it.name, instances(it.key.as_ref()))).collect()
}

/// The position of the move that leads away from `from`.
fn leaving<'a>(by_source: &HashMap<Address<'a>, usize>, from: &[Segment<'a>]) -> Option<usize> {
    let with_all = || match *from {
        [(category, name, Instances::One(Some(_)))] => {
            by_source.get(&[(category, name, Instances::All)][..])
        }
        _ => None,
    };
    by_source.get(from).or_else(with_all).copied()
}

fn first_by_source(moves: &[StateMove]) -> HashMap<Address<'_>, usize> {
    moves.iter().enumerate().rev().map(|(index, step)| (address(step, &step.from), index)).collect()
}

fn check_chains(reader: &mut Reader, moves: &[StateMove]) {
    let by_source = first_by_source(moves);
    // For each move, the walk that reached it first. A walk that meets itself has found a cycle.
    let mut reached_by = vec![None; moves.len()];
    for (start, step @ StateMove { from, .. }) in moves.iter().enumerate() {
        let first = by_source[&address(step, from)];
        if first != start {
            let every = if step.keeps_keys { "[*]" } else { "" };
            let diagnostic = Diagnostic::error(CODE, format!("`{from}{every}` is moved twice"))
                .with_related(&reader.file, moves[first].from.span, "first moved here")
                .with_hint("keep one move for each source");
            reader.report(from.span, diagnostic);
        }
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| reached_by[index].is_none()) {
            reached_by[index] = Some(start);
            next = leaving(&by_source, &address(&moves[index], &moves[index].to));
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
