//! Where `state-moves` sends an address.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use gabion_lang::body::{NodePath, NodeRef, StateMove};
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
    // A call is no object, so its composite may change. What is inside is judged on its own.
    let is_same_kind = composite || (&old.library, &old.kind) == (&new.library, &new.kind);
    if is_same_kind && (entry.address.category(), entry.composite) == (to.category(), composite) {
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

/// The moves of each body. The key is the body's place in memory.
#[derive(Default)]
pub(crate) struct Routes(HashMap<*const Module, BySource>);

struct BySource {
    /// A source may lead into composites.
    exact: HashMap<Vec<Segment>, Route>,
    /// From a node to a node, for the instances of any key.
    keeping_keys: HashMap<Segment, Segment>,
}

#[derive(Clone)]
struct Route {
    /// The destination as it is written, within the body.
    next: Address,
    /// As far along its chain as everything goes that takes this move.
    end: Address,
}

impl Routes {
    /// For an entry that is recorded at `address` now. A move from there was meant for an earlier one.
    pub(crate) fn outlived(&mut self, root: &Module, address: &Address) -> Arc<[Address]> {
        let (mut body, segments) = (Some(root), address.segments());
        let mut outlived = Vec::new();
        for (depth, segment) in segments.iter().enumerate() {
            let Some(module) = body else { break };
            outlived.extend(matching(self.of(module), &segments[depth..]).map(|it| it.1.next));
            body = inner(module, segment);
        }
        if outlived.is_empty() { Arc::default() } else { outlived.into() }
    }

    pub(crate) fn destination(
        &mut self,
        root: &Module,
        state: &State,
        from: &Address,
    ) -> Result<Option<Address>, Diagnostic> {
        let Some(entry) = state.at(from) else { return Ok(None) };
        let (mut module, mut depth, mut segments) = (root, 0, from.segments().to_vec());
        let mut is_named = false;
        loop {
            // Each move is taken once, since one may lead to an address that starts with its source.
            let (routes, mut taken) = (self.of(module), HashSet::new());
            loop {
                let is_open = |(length, route): &(usize, Route)| {
                    let is_outlived =
                        taken.is_empty() && entry.outlived_moves.contains(&route.next);
                    !is_outlived && !taken.contains(&segments[depth..depth + length])
                };
                let Some((length, route)) = matching(routes, &segments[depth..]).find(is_open)
                else {
                    break;
                };
                taken.insert(segments[depth..depth + length].to_vec());
                is_named |= depth + length == segments.len();
                segments.splice(depth..depth + length, route.end.segments().iter().cloned());
            }
            match inner(module, &segments[depth]).filter(|_| depth + 1 < segments.len()) {
                Some(next) => (module, depth) = (next, depth + 1),
                None => break,
            }
        }
        if segments == from.segments() {
            return Ok(None);
        }
        let Some(to) = address_of(segments) else { return Ok(None) };
        if let Some(index) = module.body.node_index(to.category(), &to.last().name)
            && is_named
            && depth + 1 == to.segments().len()
        {
            check_destination(entry, &to, module, index)?;
        }
        Ok(Some(to))
    }

    fn of(&mut self, module: &Module) -> &BySource {
        self.0.entry(module).or_insert_with(|| {
            let segments = |path: &NodePath| -> Vec<Segment> {
                let segment = |it: &NodeRef| Segment {
                    category: it.category,
                    name: it.name.clone(),
                    key: it.key.clone(),
                };
                path.nodes.iter().map(segment).collect()
            };
            let (keeping_keys, moves): (Vec<_>, Vec<_>) =
                module.body.moves.iter().partition(|it| it.keeps_keys);
            let mut ends: HashMap<_, _> =
                moves.iter().map(|it| (segments(&it.from), segments(&it.to))).collect();
            // Loading has refused cycles. A move out of a composite may branch off in the middle of a chain.
            let is_flat = moves.iter().all(|it| it.from.nodes.len() == 1);
            for start in moves.iter().filter(|_| is_flat).map(|it| segments(&it.from)) {
                let mut chain: Vec<_> =
                    std::iter::successors(Some(start), |at| ends.get(at).cloned()).collect();
                let Some(end) = chain.pop() else { continue };
                ends.extend(chain.into_iter().map(|link| (link, end.clone())));
            }
            let route = |it: &&StateMove| {
                let (from, end) = ends.remove_entry(&segments(&it.from))?;
                Some((from, Route { next: address_of(segments(&it.to))?, end: address_of(end)? }))
            };
            let nodes = |it: &StateMove| segments(&it.from).pop().zip(segments(&it.to).pop());
            BySource {
                exact: moves.iter().filter_map(route).collect(),
                keeping_keys: keeping_keys.into_iter().filter_map(nodes).collect(),
            }
        })
    }
}

/// The moves whose source `segments` start with, the longest first, each with that length.
fn matching(routes: &BySource, segments: &[Segment]) -> impl Iterator<Item = (usize, Route)> {
    let longest = if routes.exact.is_empty() { 0 } else { segments.len() };
    let exact = |length| Some((length, routes.exact.get(&segments[..length])?.clone()));
    let instance =
        segments.first().filter(|it| it.key.is_some() && !routes.keeping_keys.is_empty());
    let with_its_key = instance.and_then(|instance| {
        let node = routes.keeping_keys.get(&Segment { key: None, ..instance.clone() })?;
        let next = Address::new(None, Segment { key: instance.key.clone(), ..node.clone() });
        Some((1, Route { end: next.clone(), next }))
    });
    (1..=longest).rev().filter_map(exact).chain(with_its_key)
}

fn inner<'a>(module: &'a Module, call: &Segment) -> Option<&'a Module> {
    module.inner(module.body.node_index(call.category, &call.name)?)
}

fn address_of(segments: Vec<Segment>) -> Option<Address> {
    segments.into_iter().fold(None, |outer, segment| Some(Address::new(outer.as_ref(), segment)))
}
