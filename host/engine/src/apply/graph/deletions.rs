//! Places each deletion in the graph: after whatever used the object, and before whatever takes its place.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use gabion_lang::LibraryPath;
use petgraph::graph::NodeIndex;

use super::{Builder, Declared, Part};
use crate::Address;
use crate::apply::order::add_where_possible;
use crate::engine::Libraries;
use crate::plan::{Decision, ObjectKey, Plan, Step};

type Edge = (NodeIndex, NodeIndex);

struct Deletion<'a> {
    step: &'a Step,
    vertex: NodeIndex,
}

impl<'a> Builder<'a> {
    pub(super) fn add_deletions(&mut self, plan: &'a Plan, libraries: &Libraries) {
        let declared = mem::take(&mut self.declared);
        let mut deletions = Vec::new();
        let mut check_first = Vec::new();
        let mut replaced = Vec::new();
        for node in declared.iter().filter(|node| node.step.decision == Decision::Replace) {
            let vertex =
                self.work(node.position, node.step, Part::Delete(Some(node.instance.clone())));
            self.before(vertex, node.ends.last);
            check_first.push((node.ends.first, vertex));
            replaced.push((node, vertex));
            deletions.push(Deletion { step: node.step, vertex });
        }
        for (position, step) in
            plan.steps.iter().enumerate().filter(|(_, step)| step.decision == Decision::Destroy)
        {
            deletions
                .push(Deletion { step, vertex: self.work(position, step, Part::Delete(None)) });
        }
        if deletions.is_empty() {
            return;
        }

        let successors = self.before_successors(&deletions, &declared, libraries);
        let mut wishes = self.reverse_recorded_dependencies(plan, &deletions);
        wishes.extend(successors);
        wishes.extend(self.after_updated_users(&deletions, &declared, Decision::Destroy));
        wishes.extend(check_first);
        wishes.extend(self.after_upstream_checks(&replaced));
        wishes.extend(self.after_updated_users(&deletions, &declared, Decision::Replace));
        add_where_possible(&mut self.tasks, &wishes);
    }

    /// A replacement that spreads deletes the last user first. That waits for the checks of the
    /// replacements before it, or one refused input would leave the users deleted and not made again.
    fn after_upstream_checks(&mut self, replaced: &[(&Declared<'a>, NodeIndex)]) -> Vec<Edge> {
        let mut all_checked: HashMap<Address, NodeIndex> = HashMap::new();
        let mut wishes = Vec::new();
        // The nodes are in dependency order, so these joins form no cycle.
        for &(node, deletion) in replaced {
            let checked = self.join();
            self.before(checked, deletion);
            for upstream in node.step.depends_on.iter().filter_map(|used| all_checked.get(used)) {
                self.before(*upstream, checked);
            }
            for covering in node.step.address.covering() {
                let join = *all_checked.entry(covering).or_insert_with(|| self.join());
                self.before(checked, join);
            }
            wishes.push((node.ends.first, checked));
        }
        wishes
    }

    /// An identity or an address is freed before another node takes it. A node whose identity is not known
    /// yet could take any, so it gets a wish to wait for all the deletions of its library.
    fn before_successors(
        &mut self,
        deletions: &[Deletion<'a>],
        declared: &[Declared<'a>],
        libraries: &Libraries,
    ) -> Vec<Edge> {
        let mut by_address = HashMap::new();
        let mut by_object: HashMap<ObjectKey, Vec<NodeIndex>> = HashMap::new();
        let mut by_library: BTreeMap<LibraryPath, NodeIndex> = BTreeMap::new();
        for &Deletion { step, vertex } in deletions {
            by_address.insert(&step.address, vertex);
            let Some(key) =
                step.prior.as_ref().and_then(|prior| ObjectKey::of_entry(libraries, prior))
            else {
                continue;
            };
            let all_deleted = *by_library.entry(key.library.clone()).or_insert_with(|| self.join());
            self.before(vertex, all_deleted);
            by_object.entry(key).or_default().push(vertex);
        }

        let mut wishes = Vec::new();
        for &Declared { step, ends, .. } in declared {
            if step.composite
                && let Some(&vertex) = by_address.get(&step.address)
            {
                self.before(vertex, ends.last);
            }
            if !step.is_object() || step.decision == Decision::NoOp {
                continue;
            }
            if let Some(key) = ObjectKey::of_step(libraries, step) {
                by_object
                    .get(&key)
                    .into_iter()
                    .flatten()
                    .for_each(|&vertex| self.before(vertex, ends.last));
            } else if step.decision != Decision::Update
                && (step.inputs.has_unknown() || step.config.has_unknown())
            {
                wishes.extend(
                    by_library
                        .get(&step.binding.library)
                        .map(|&all_deleted| (all_deleted, ends.last)),
                );
            }
        }
        wishes
    }

    /// An object goes after everything that depended on it, also by way of entries that are not deleted.
    fn reverse_recorded_dependencies(
        &mut self,
        plan: &'a Plan,
        deletions: &[Deletion<'a>],
    ) -> Vec<Edge> {
        let mut gates: BTreeMap<&Address, (NodeIndex, &[Address])> = BTreeMap::new();
        for Deletion { step, vertex } in deletions {
            gates.extend(
                step.prior.as_ref().map(|prior| (&step.address, (*vertex, &*prior.depends_on))),
            );
        }
        let staying = plan
            .steps
            .iter()
            .filter_map(|step| Some((&step.address, &*step.prior.as_ref()?.depends_on)));
        let forgotten = plan.forgotten.iter().map(|entry| (&entry.address, &*entry.depends_on));
        for (address, depends_on) in staying.chain(forgotten) {
            gates.entry(address).or_insert_with(|| (self.join(), depends_on));
        }

        let users = gates.values().map(|&(gate, depends_on)| (gate, depends_on));
        let used = gates.iter().map(|(&address, &(gate, _))| (address, gate));
        self.users_before_used(users, used)
    }

    /// An object goes after the updates that may end its use.
    fn after_updated_users(
        &mut self,
        deletions: &[Deletion<'a>],
        declared: &[Declared<'a>],
        decision: Decision,
    ) -> Vec<Edge> {
        let updated = declared.iter().filter(|node| node.step.decision == Decision::Update);
        let users = updated
            .filter_map(|node| Some((node.ends.last, &*node.step.prior.as_ref()?.depends_on)));
        let used = deletions.iter().filter(|deletion| deletion.step.decision == decision);
        self.users_before_used(
            users,
            used.map(|deletion| (&deletion.step.address, deletion.vertex)),
        )
    }

    /// Gives a wish from each user to a join for each address that it names, and leads that join to
    /// everything that the address covers.
    fn users_before_used<'b>(
        &mut self,
        users: impl Iterator<Item = (NodeIndex, &'b [Address])>,
        used: impl Iterator<Item = (&'b Address, NodeIndex)>,
    ) -> Vec<Edge> {
        let mut released: HashMap<&Address, NodeIndex> = HashMap::new();
        let mut wishes = Vec::new();
        for (user, depends_on) in users {
            for address in depends_on {
                wishes.push((user, *released.entry(address).or_insert_with(|| self.join())));
            }
        }
        for (address, vertex) in used {
            for covering in address.covering() {
                if let Some(&join) = released.get(&covering) {
                    self.before(join, vertex);
                }
            }
        }
        wishes
    }
}
