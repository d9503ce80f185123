//! Keeps a replacement from deleting what the entries that the plan leaves out still use.

use std::collections::{HashMap, HashSet};

use gabion_lang::value::PartId;

use gabion_state::{Address, State};

use crate::plan::lessons::Lessons;
use crate::plan::{Decision, Step};

/// The addresses that some entries name as their dependencies, each with one that does.
#[derive(Default)]
pub(super) struct Uses<'a> {
    users: HashMap<&'a Address, &'a Address>,
    groups: HashSet<PartId>,
}

impl<'a> Uses<'a> {
    /// Also those that they may have taken a value from by way of others.
    pub(super) fn behind(state: &'a State, users: impl IntoIterator<Item = &'a Address>) -> Self {
        let (mut uses, mut pending) =
            (Self::default(), Vec::from_iter(users.into_iter().map(|it| (it, it))));
        while let Some((address, user)) = pending.pop() {
            let all = state.dependencies(address).flat_map(|it| it.unseen(&mut uses.groups));
            for used in all.filter(|used| uses.users.insert(*used, user).is_none()) {
                pending.extend(state.covered_by(used).map(|it| (it, user)));
            }
        }
        uses
    }

    fn add(&mut self, state: &'a State, address: &Address, user: &'a Address) {
        let all = state.dependencies(address).flat_map(|it| it.unseen(&mut self.groups));
        self.users.extend(all.map(|used| (used, user)));
    }

    pub(super) fn user_of(&self, address: &Address) -> Option<&'a Address> {
        address.covering().find_map(|it| self.users.get(&it).copied())
    }
}

/// `steps` must be in dependency order.
pub(super) fn spare_what_is_used(
    state: &State,
    steps: &[Step],
    left_out: &[&Address],
    lessons: &mut Lessons,
) {
    if left_out.is_empty() {
        return;
    }
    let (behind, mut direct) = (Uses::behind(state, left_out.iter().copied()), Uses::default());
    left_out
        .iter()
        .filter(|it| state.object(it).is_some())
        .for_each(|it| direct.add(state, it, it));
    for step in steps.iter().rev().filter(|it| it.decision == Decision::Replace && !it.lets_go()) {
        // Keeping an old object for a while costs little, and putting off a replacement may cost the plan.
        let uses = if step.succession().is_some() { &behind } else { &direct };
        if let Some(user) = uses.user_of(&step.address)
            && lessons.spare(step, user)
        {
            direct.add(state, &step.address, user);
        }
    }
}
