//! The old object of a replacement that creates first goes last: when the new one is there, and all that
//! may have taken a value from the old one has had its step.

use std::collections::BTreeMap;

use gabion_state::{Address, Dependencies};
use petgraph::graph::NodeIndex;

use super::deletions::Deletion;
use super::{Builder, Declared};
use crate::apply::order::Edge;
use crate::plan::{Decision, Plan};

impl<'a> Builder<'a> {
    /// Gives the wishes that tie users to what they use, and then one for each old object. That comes
    /// with the position of its replacement, unless an earlier run has left the object behind.
    pub(super) fn old_objects_last(
        &mut self,
        plan: &'a Plan,
        deletions: &[Deletion<'a>],
        declared: &[Declared<'a>],
    ) -> (Vec<Edge>, Vec<(Option<usize>, Edge)>) {
        let is_old = |it: &&Deletion| it.step.succession().is_some() || it.step.address.is_spare();
        let old: Vec<_> = deletions.iter().filter(is_old).collect();
        if old.is_empty() || plan.destroy {
            return Default::default();
        }
        let none = &Dependencies::default();
        // Each of these joins is over when its step is, and the steps of all that uses it.
        let steps = plan
            .steps
            .iter()
            .map(|it| (&it.address, it.prior.as_ref().map_or(none, |it| &it.depends_on)));
        let forgotten = plan.forgotten.iter().map(|it| (&it.address, &it.depends_on));
        let settled: BTreeMap<&Address, (NodeIndex, &Dependencies)> =
            steps.chain(forgotten).map(|(address, uses)| (address, (self.join(), uses))).collect();
        for node in declared.iter().filter(|it| it.step.decision.is_change()) {
            self.before(node.ends.last, settled[&node.step.address].0);
        }
        let used = settled.iter().map(|(&address, &(join, _))| (address, join));
        let mut links = self.reversed(settled.values().copied(), used);

        let mut last = Vec::new();
        for &&Deletion { step, position, vertex } in &old {
            last.push((step.succession().map(|_| position), (settled[&step.address].0, vertex)));
            let successor = settled.get(&step.address.origin()).filter(|_| step.address.is_spare());
            last.extend(successor.map(|&(join, _)| (None, (join, vertex))));
        }
        // The order of recorded dependencies passes a conditional delete by. These are never forced.
        let doubtful = old.iter().filter(|it| it.step.conditional);
        let users =
            doubtful.filter_map(|it| Some((it.vertex, &it.step.prior.as_ref()?.depends_on)));
        let is_late = |it: &&Deletion| is_old(it) || it.step.decision == Decision::Destroy;
        let used = deletions.iter().filter(is_late).map(|it| (&it.step.address, it.vertex));
        links.extend(self.reversed(users, used));
        (links, last)
    }
}
