//! The entry of `state-moves` that a node's rename needs.

use gabion_lang::Category;
use gabion_lang::body::{Body, NodePath, StateMove};
use gabion_lang::source::Span;
use gabion_lang::syntax::parse;

use crate::insertion::{Edit, append};
use crate::tree::{self, holds};

const BLOCK: &str = "state-moves";

/// Adds the move to `edits`, if `declaration` is the name of a node that has something to keep.
pub(super) fn declare(
    body: &Body,
    declaration: Span,
    new: &str,
    edits: &mut Vec<Edit>,
) -> Result<(), String> {
    let node = body.nodes.iter().find(|it| it.span == declaration);
    let Some(node) = node.filter(|it| it.category != Category::DataSource) else { return Ok(()) };
    // Earlier moves stay as they are, and chain: state remembers some by their destinations.
    edits.retain(|edit| !body.moves.iter().any(|it| holds(it.span, edit.place.span)));

    let (category, old) = (node.category, &*node.name);
    let every = if node.for_each.is_some() { "[*]" } else { "" };
    let entry = format!("{{ from: {category}.{old}{every}, to: {category}.{new}{every} }}");
    let starts_at = |path: &NodePath, name: &str| {
        path.nodes.first().is_some_and(|it| it.category == category && &*it.name == name)
    };
    let is_whole = |it: &StateMove| {
        [&it.from, &it.to].iter().all(|it| matches!(&it.nodes[..], [only] if only.key.is_none()))
    };
    let leaving =
        |name: &str| body.moves.iter().find(|it| is_whole(it) && starts_at(&it.from, name));
    let leads_here = |first: &StateMove| {
        let chain = std::iter::successors(Some(first), |it| leaving(&it.to.nodes[0].name));
        chain.take(body.moves.len()).any(|it| starts_at(&it.to, old))
    };
    let is_foreign = |it: &&StateMove| {
        let is_own = starts_at(&it.from, old) && starts_at(&it.to, old);
        starts_at(&it.from, old) && !is_own
            || starts_at(&it.from, new) && !starts_at(&it.to, new) && !leads_here(it)
    };
    if let Some(other) = body.moves.iter().find(is_foreign) {
        return Err(format!(
            "`{BLOCK}` has a move from `{}`, which would take this node's objects along. Remove it once every stack has applied it",
            other.from
        ));
    }
    // The node takes back an earlier name, so the move away from that name gives way.
    let edit = leaving(new).map(|earlier| Edit::new(&body.file, earlier.span, &entry));
    let edit = edit.or_else(|| added(body, entry));
    edits.push(edit.ok_or_else(|| format!("`{BLOCK}` must be a list, to take the move"))?);
    Ok(())
}

fn added(body: &Body, entry: String) -> Option<Edit> {
    let top = parse(&body.file).file.pairs.into_iter().find(|it| holds(it.span, body.span))?;
    match tree::pair(top.value.as_object()?, BLOCK) {
        Some(block) => append(&body.file, block.value.as_list().map(|_| &block.value)?, &[entry]),
        None => append(&body.file, &top.value, &[format!("{BLOCK}: [\n\t{entry},\n]")]),
    }
}
