//! Finds the moves that identities reveal: an object that is still declared follows its declaration.

use std::collections::{BTreeSet, HashMap, HashSet};

use gabion_lang::value::Fields;
use gabion_state::{Address, Entry, Move, State};
use itertools::Itertools;

use super::removals::Claims;
use crate::libraries::Libraries;
use crate::object::{ByObject, ObjectKey, whereabouts};
use crate::plan::lessons::Lessons;
use crate::plan::past::Past;
use crate::plan::selection::Filter;
use crate::plan::walk::Notes;
use crate::plan::{Decision, PlanOptions, Step};

/// Gives each step the entry that holds its very object, if that entry's own node no longer wants it.
/// What is in the way goes to a spare address, as an orphan.
pub(super) fn renames(
    past: &Past<'_>,
    options: &PlanOptions,
    claimed: &Claims,
    notes: &HashMap<Address, Notes>,
    steps: &[Step],
    orphans: &BTreeSet<&Address>,
    lessons: &mut Lessons,
) -> Vec<Move> {
    let (libraries, filter) = (past.libraries, Filter::of(options));
    let key_of = |entry: &Entry| ObjectKey::of_entry(libraries, entry);
    let mut free = ByObject::default();
    for entry in
        orphans.iter().filter(|it| !filter.excludes(it)).filter_map(|it| past.state.object(it))
    {
        key_of(entry).into_iter().for_each(|key| free.insert(key, &**entry));
    }
    let (mut seekers, mut given_up) = (Vec::new(), Vec::new());
    for step in steps.iter().filter(|step| step.is_object() && step.decision != Decision::NoOp) {
        let wanted = step.desired().and_then(|it| ObjectKey::of(libraries, it));
        let held = step.prior.as_deref().and_then(|prior| Some((key_of(prior)?, prior)));
        let lets_go = match (&held, &wanted) {
            (Some((held, _)), Some(wanted)) if held.may_be(wanted) => continue,
            // An update of which the identity is not known yet may well keep it.
            (_, wanted) => wanted.is_some() || step.creates(),
        };
        if let Some((key, prior)) = held.filter(|_| lets_go) {
            free.insert(key, prior);
            given_up.extend(
                (step.decision == Decision::Replace && wanted.is_some()).then_some((step, prior)),
            );
        }
        seekers.extend(wanted.map(|key| (key, step)));
    }

    let (mut moves, mut leaving) = (Vec::new(), HashSet::new());
    for (key, step) in seekers.iter().filter(|_| !free.is_empty()) {
        let is_alike = |it: &Entry| it.binding.is_like(&step.binding);
        if let Some(entry) = free.all(key).find(|it| is_alike(it) && leaving.insert(&it.address)) {
            moves.push(Move {
                from: entry.address.clone(),
                to: step.address.clone(),
                inferred: true,
            });
        }
    }

    let mut in_the_way: BTreeSet<_> = moves.iter().map(|it| it.to.clone()).collect();
    let spares = orphans.iter().filter(|it| it.is_spare() && !past.moves.contains_key(**it));
    let spares = spares
        .filter_map(|it| past.state.entry(it))
        .map(|it| (it.address.origin(), it))
        .into_group_map();
    for step in steps.iter().filter(|step| step.creates()) {
        let imported = notes.get(&step.address).and_then(|it| it.imports_from.as_ref());
        let imported = imported.filter(|it| orphans.contains(it));
        let old = spares.get(&step.address).filter(|_| !options.asks_to_replace(&step.address));
        let old = old.into_iter().flatten().find(|it| takes_back(libraries, step, it));
        if let Some(from) = imported.or(old.map(|it| &it.address)).filter(|it| !filter.excludes(it))
            && !in_the_way.contains(&step.address)
            && leaving.insert(from)
        {
            in_the_way.insert(step.address.clone());
            moves.push(Move { from: from.clone(), to: step.address.clone(), inferred: true });
        }
    }
    // A node that the plan leaves out may be the same object under a new name.
    for (step, claim) in given_up.into_iter().filter_map(|(step, it)| Some((step, claimed.on(it)?)))
    {
        if !lessons.is_deferring || !lessons.spare(step, &claim.by) {
            in_the_way.insert(step.address.clone());
        }
    }
    in_the_way.retain(|it| !leaving.contains(it));
    moves.extend(make_room(past.state, &in_the_way));
    moves
}

/// Whether `step` declares again the `old` object of a replacement that did not finish. One with an
/// identity is found by that.
fn takes_back(libraries: &Libraries, step: &Step, old: &Entry) -> bool {
    let Some((desired, (client, kind))) =
        step.desired().zip(libraries.resource(&step.binding).ok())
    else {
        return false;
    };
    let fits = |entry: &Entry| {
        let places = [desired, entry.into()].map(|it| whereabouts(&client, &kind, it));
        entry.binding.is_like(&step.binding)
            && matches!(places, [Some(here), Some(there)] if here.may_be(&there))
            && kind
                .replace_fields
                .iter()
                .map(|it| (step.inputs.field(it), entry.inputs.field(it)))
                .all(|(new, old)| !new.has_unknown() && new.same(&old))
    };
    old.identity.is_none()
        && fits(old)
        && (step.is_gone() || !step.prior.as_deref().is_some_and(fits))
}

/// Moves the objects at `addresses` to spare ones.
pub(super) fn make_room<'b>(
    state: &State,
    addresses: impl IntoIterator<Item = &'b Address>,
) -> Vec<Move> {
    let mut taken = HashSet::new();
    let aside = |from: &Address| {
        state.object(from)?;
        let to = from.spares().find(|it| state.at(it).is_none() && taken.insert(it.clone()))?;
        Some(Move { from: from.clone(), to, inferred: true })
    };
    addresses.into_iter().filter_map(aside).collect()
}
