//! Where `state-moves` sends an address.

use std::collections::HashMap;
use std::sync::Arc;

use gabion_lang::body::{NodeRef, StateMove};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{Implementation, Module};
use gabion_state::{Address, Entry, Segment, State};

use crate::scope::binding_of;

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
pub(crate) struct Routes(HashMap<*const Module, HashMap<Segment, Route>>);

struct Route {
    /// The destination as it is written, within the body.
    next: Address,
    /// The end of the chain.
    end: Segment,
}

impl Routes {
    /// For an entry that is recorded at `address` now. A move from there was meant for an earlier one.
    pub(crate) fn outlived(&mut self, root: &Module, address: &Address) -> Arc<[Address]> {
        let mut body = Some(root);
        let mut outlived = Vec::new();
        for segment in address.segments() {
            let Some(module) = body else { break };
            outlived.extend(self.of(module).get(segment).map(|route| route.next.clone()));
            body = module
                .body
                .node_index(segment.category, &segment.name)
                .and_then(|index| module.inner(index));
        }
        if outlived.is_empty() { Arc::default() } else { outlived.into() }
    }

    pub(crate) fn destination(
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
