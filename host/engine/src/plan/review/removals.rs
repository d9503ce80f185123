//! Which recorded entries a plan with targets, exclusions or deferred nodes removes: a target goes with whatever depends
//! on it, and what stays keeps whatever it depends on.

use std::collections::{BTreeSet, HashMap, HashSet};

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::{LibraryPath, Name};
use gabion_state::{Address, Binding, Entry, State};
use itertools::Itertools;

use super::uses::Uses;
use crate::plan::addressing::node_at;
use crate::plan::lessons::Lessons;
use crate::plan::past::Past;
use crate::plan::selection::Filter;
use crate::plan::{Deferral, Deferred};
use crate::scope::binding_of;

/// The kinds of the left-out nodes that may be new, and so may be a recorded object under another name.
#[derive(Default)]
pub(super) struct Claims(HashMap<(LibraryPath, Name), Claim>);

pub(super) struct Claim {
    /// One of those nodes, or the call around it.
    pub by: Address,
    /// One has `@import`, which can name an object that has no identity.
    imports: bool,
}

impl Claims {
    pub(super) fn on(&self, entry: &Entry) -> Option<&Claim> {
        let claim = self.0.get(&(entry.binding.library.clone(), entry.binding.kind.clone()))?;
        (entry.identity.is_some() || claim.imports).then_some(claim)
    }
}

/// What may keep an orphan, besides the operator's filter.
pub(super) struct Kept<'a> {
    pub claimed: &'a Claims,
    /// The nodes and instances that are left out or deferred.
    pub skipped: &'a HashSet<Address>,
    pub lessons: &'a Lessons,
}

/// `orphans` are what a whole plan would remove, and `left_out` the other entries with no step.
pub(super) fn removals<'a>(
    past: &Past<'a>,
    filter: &Filter,
    Kept { claimed, skipped, lessons }: &Kept<'_>,
    orphans: BTreeSet<&'a Address>,
    left_out: &[&'a Address],
) -> BTreeSet<&'a Address> {
    if filter.is_everything() && !lessons.is_deferring {
        return orphans;
    }
    let state = past.state;
    let mut going = match filter.targets {
        Some(_) => targets_and_users(state, filter, &orphans),
        None => orphans.clone(),
    };
    let may_be_renamed = |address| state.object(address).is_some_and(|it| claimed.on(it).is_some());
    // The old object of a replacement stays until its successor is made, and all its users have had their turn.
    let uses = Uses::behind(state, left_out.iter().copied());
    let awaits_successor = |address: &Address| {
        let origin = address.is_spare().then(|| address.origin());
        origin.is_some_and(|it| {
            uses.user_of(&it).is_some() || it.covering().any(|it| skipped.contains(&it))
        })
    };
    going.retain(|it| {
        let is_needed = || may_be_renamed(it) || awaits_successor(it) || lessons.kept.contains(it);
        !filter.excludes(it) && (filter.insists_on(it) || !is_needed())
    });
    let old_ones =
        lessons.kept.iter().filter(|it| !orphans.contains(it)).filter_map(|it| state.at(it));
    let staying = left_out
        .iter()
        .chain(orphans.difference(&going))
        .copied()
        .chain(old_ones.map(|it| &it.address));
    let (excluded, others): (Vec<_>, Vec<_>) =
        staying.partition(|address| filter.excludes(address));

    spare_needed(state, &mut going, excluded);
    for (spared, user) in spare_needed(state, &mut going, others) {
        if filter.insists_on(spared) && !lessons.is_deferring {
            let message = format!("it cannot be destroyed while {user} still depends on it");
            let diagnostic = Diagnostic::error("gabion.plan.target-in-use", message)
                .with_hint(format!("target {user} as well"));
            past.problems.report_at(spared, diagnostic);
        }
    }
    going
}

pub(super) fn claims(
    past: &Past<'_>,
    left_out: &HashSet<Address>,
    deferred: &[Deferred],
) -> Claims {
    let mut pending: Vec<_> = (left_out.iter())
        .filter_map(|address| {
            let (module, index) = node_at(&past.engine.program.root, address)?;
            let is_one_leaf = module.inner(index).is_none()
                && module.body.nodes[index].for_each.is_some() == address.key().is_some();
            (!is_one_leaf || past.state.object(address).is_none())
                .then_some((address, (module, index)))
        })
        .collect();
    // Those that wait for something of their own are the ones to name.
    let waiting = deferred.iter().sorted_by_key(|it| it.cause != Deferral::Obstacle);
    pending
        .extend(waiting.filter_map(|it| {
            Some((&it.address, node_at(&past.engine.program.root, &it.address)?))
        }));
    let (mut seen, mut claims) = (HashSet::new(), Claims::default());
    while let Some((address, (module, index))) = pending.pop() {
        match module.inner(index) {
            _ if !seen.insert((std::ptr::from_ref(module), index)) => {}
            Some(inner) => {
                pending.extend((0..inner.body.nodes.len()).map(|index| (address, (inner, index))))
            }
            None => {
                let Binding { library, kind, .. } = binding_of(module, index);
                let first = || Claim { by: address.clone(), imports: false };
                claims.0.entry((library, kind)).or_insert_with(first).imports |=
                    module.body.nodes[index].import.is_some();
            }
        }
    }
    claims
}

fn targets_and_users<'a>(
    state: &'a State,
    filter: &Filter,
    orphans: &BTreeSet<&'a Address>,
) -> BTreeSet<&'a Address> {
    let mut users: HashMap<&Address, Vec<&Address>> = HashMap::new();
    let (mut groups, mut members) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for (orphan, all) in orphans.iter().flat_map(|it| state.dependencies(it).map(|all| (*it, all)))
    {
        all.own().iter().for_each(|used| users.entry(used).or_default().push(orphan));
        for group in all.groups() {
            let sharing = members.entry(group.id).or_insert_with(|| {
                group
                    .addresses
                    .iter()
                    .for_each(|used| groups.entry(used).or_default().push(group.id));
                Vec::new()
            });
            sharing.push(orphan);
        }
    }
    let mut pending: Vec<_> =
        orphans.iter().copied().filter(|it| filter.names_as_target(it)).collect();
    let mut going = BTreeSet::new();
    // The old object of a target that stays is no reason to remove its users.
    let has_successor = |it: &Address| {
        it.is_spare() && state.at(&it.origin()).is_some() && !orphans.contains(&it.origin())
    };
    while let Some(address) = pending.pop() {
        if going.insert(address) && (filter.insists_on(address) || !has_successor(address)) {
            pending.extend(address.covering().filter_map(|it| users.remove(&it)).flatten());
            let named = address.covering().filter_map(|it| groups.remove(&it)).flatten();
            pending.extend(named.filter_map(|id| members.remove(&id)).flatten());
        }
    }
    going
}

/// Takes out of `going` all that `staying` needs, and gives each with the one that kept it.
fn spare_needed<'a>(
    state: &'a State,
    going: &mut BTreeSet<&'a Address>,
    staying: Vec<&'a Address>,
) -> Vec<(&'a Address, &'a Address)> {
    let mut pending: Vec<_> = staying.into_iter().map(|address| (address, address)).collect();
    let (mut seen, mut groups, mut spared) = (HashSet::new(), HashSet::new(), Vec::new());
    while let Some((address, keeper)) = pending.pop() {
        let used = state.dependencies(address).flat_map(|it| it.unseen(&mut groups));
        let used = used.filter(|used| seen.insert(*used));
        let call = address.parent().and_then(|call| going.get(&call).copied());
        for needed in used.flat_map(|used| state.covered_by(used)).chain(call) {
            if going.remove(needed) {
                pending.push((needed, keeper));
                spared.push((needed, keeper));
            }
        }
    }
    spared
}
