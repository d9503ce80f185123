//! The entry of `state-moves` that a node's rename needs.

use gabion_lang::Category;
use gabion_lang::body::{Body, Node, NodePath, StateMove};
use gabion_lang::source::Span;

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

    let (category, old) = (node.category, &node.name);
    let every = if node.for_each.is_some() { "[*]" } else { "" };
    let entry = format!("{{ from: {category}.{old}{every}, to: {category}.{new}{every} }}");
    let undone = undone_move(body, node, new).map_err(|other| {
        format!(
            "`{BLOCK}` has a move from `{}`, which would take this node's objects elsewhere. Remove it once every stack has applied it",
            other.from
        )
    })?;
    let edit =
        undone.map(|it| Edit::new(&body.file, it.span, &entry)).or_else(|| added(body, entry));
    edits.push(edit.ok_or_else(|| format!("`{BLOCK}` must be a list, to take the move"))?);
    Ok(())
}

/// A node may take back an earlier name if plain renames alone have led it away from that. The first of them
/// must then give way. The error is a move that stands in the way of the rename.
fn undone_move<'a>(
    body: &'a Body,
    node: &Node,
    new: &str,
) -> Result<Option<&'a StateMove>, &'a StateMove> {
    let name_of = |path: &'a NodePath| {
        path.nodes.first().filter(|it| it.category == node.category).map(|it| &*it.name)
    };
    let leaving =
        |name: &str| Vec::from_iter(body.moves.iter().filter(|it| name_of(&it.from) == Some(name)));
    let own = leaving(&node.name);
    let Some(&first) = leaving(new).first() else {
        return own
            .into_iter()
            .find(|it| name_of(&it.to) != Some(&node.name))
            .map_or(Ok(None), Err);
    };
    let is_whole = |path: &NodePath| matches!(&path.nodes[..], [only] if only.key.is_none());
    let is_plain = |it: &StateMove| {
        it.keeps_keys == node.for_each.is_some() && is_whole(&it.from) && is_whole(&it.to)
    };
    let mut name = new;
    for _ in &body.moves {
        name = match leaving(name)[..] {
            [only] if is_plain(only) => name_of(&only.to).ok_or(only)?,
            [.., other] => return Err(other),
            [] => break,
        };
        if name == &*node.name {
            return own.first().map_or(Ok(Some(first)), |other| Err(other));
        }
    }
    Err(first)
}

fn added(body: &Body, entry: String) -> Option<Edit> {
    let top = tree::declaration_around(&body.file, body.span)?;
    match tree::pair(top.value.as_object()?, BLOCK) {
        Some(block) => append(&body.file, block.value.as_list().map(|_| &block.value)?, &[entry]),
        None => append(&body.file, &top.value, &[format!("{BLOCK}: [\n\t{entry},\n]")]),
    }
}
