//! Places each deletion in the graph: after whatever used the object, and before whatever takes its place.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{Address, Dependencies};
use petgraph::graph::NodeIndex;

use super::{Builder, Declared, Part, Replacement};
use crate::apply::order::{Edge, add_where_possible};
use crate::plan::{Decision, Half, Need, Plan, Step};

/// What is used, the address that its users name, and the edge from their join.
type Release<'a> = (&'a Address, &'a Address, Edge);

pub(super) struct Deletion<'a> {
    pub step: &'a Step,
    pub position: usize,
    pub vertex: NodeIndex,
}

impl<'a> Builder<'a> {
    pub(super) fn add_deletions(&mut self, plan: &'a Plan) -> Result<(), Diagnostic> {
        let declared = mem::take(&mut self.declared);
        let mut deletions = Vec::new();

        let mut replaced = Vec::new();
        for node in declared.iter().filter(|node| node.step.decision == Decision::Replace) {
            let vertex =
                self.work(node.position, node.step, Part::Delete(Some(node.instance.clone())));
            let gate = node.step.succession().is_none().then(|| self.join());
            if let Some(gate) = gate {
                self.before(vertex, gate);
                self.before(gate, node.ends.last);
            }
            let replacement = Replacement {
                check: node.ends.first,
                delete: vertex,
                gate,
                is_held: node.step.conditional,
            };
            self.replacements.insert(node.position, replacement);
            self.halves.insert(Half { step: node.position, is_deletion: true }, vertex);

            replaced.push((node, vertex));
            deletions.push(Deletion { step: node.step, position: node.position, vertex });
        }
        for (position, step) in
            plan.steps.iter().enumerate().filter(|(_, step)| step.decision == Decision::Destroy)
        {
            let vertex = self.work(position, step, Part::Delete(None));
            self.halves.insert(Half { step: position, is_deletion: true }, vertex);
            deletions.push(Deletion { step, position, vertex });
        }
        if deletions.is_empty() && plan.precedences.is_empty() && self.constraints_first.is_empty()
        {
            return Ok(());
        }

        self.require_precedences(plan, &declared)?;
        // An object that may well stay, and follows none that is made anew, must not go just to keep an order.
        let (early, late): (Vec<_>, Vec<_>) = replaced.iter().partition(|(node, _)| {
            node.step.conditional && node.step.change().is_some_and(|it| it.follows.is_empty())
        });
        let check_first = |&(node, deletion): &(&Declared, NodeIndex)| (node.ends.first, deletion);
        let mut wishes = containers_first(&replaced);
        wishes.extend(early.iter().map(check_first));
        wishes.extend(self.reverse_recorded_dependencies(plan, &deletions));
        wishes.extend(self.conditional_users_first(&deletions));
        wishes.extend(self.precedences(plan, Need::Should)?);
        wishes.extend(self.after_updated_users(&deletions, &declared, Decision::Destroy));
        let (links, successions) = self.old_objects_last(plan, &deletions, &declared);
        wishes.extend(links);
        let first_succession = wishes.len();
        wishes.extend(successions.iter().map(|it| it.1));
        wishes.extend(late.iter().map(check_first));
        wishes.extend(self.after_upstream_checks(&replaced));
        wishes.extend(self.after_updated_users(&deletions, &declared, Decision::Replace));
        wishes.append(&mut self.constraints_first);
        wishes.extend(self.precedences(plan, Need::May)?);
        let granted = add_where_possible(&mut self.tasks, &wishes);
        self.retry_for_each_user(wishes.iter().zip(&granted).filter(|it| !it.1).map(|it| *it.0));
        let refused =
            successions.iter().zip(&granted[first_succession..]).filter(|(_, granted)| !**granted);
        self.hindered = refused.filter_map(|(it, _)| it.0).collect();
        for it in self.replacements.values_mut() {
            it.is_held &= !self.tasks.contains_edge(it.check, it.delete);
        }
        Ok(())
    }

    /// A cycle through one user of a group must not cost the others their order.
    fn retry_for_each_user(&mut self, refused: impl Iterator<Item = Edge>) {
        let of_users = |(join, used): Edge| {
            self.group_users.get(&join).into_iter().flatten().map(move |&user| (user, used))
        };
        let wishes = Vec::from_iter(refused.flat_map(of_users));
        add_where_possible(&mut self.tasks, &wishes);
    }

    /// A replacement that spreads deletes the last user first. That waits for the checks of the
    /// replacements before it, or one refused input would leave the users deleted and not made again.
    fn after_upstream_checks(&mut self, replaced: &[(&Declared<'a>, NodeIndex)]) -> Vec<Edge> {
        let mut all_checked: HashMap<Address, NodeIndex> = HashMap::new();
        let (mut wishes, mut groups) = (Vec::new(), HashMap::new());
        // The nodes are in dependency order, so these joins form no cycle.
        for &(node, deletion) in replaced {
            let checked = self.join();
            self.before(checked, deletion);
            for upstream in
                node.step.depends_on.own().iter().filter_map(|used| all_checked.get(used))
            {
                self.before(*upstream, checked);
            }
            for group in node.step.depends_on.groups() {
                let join = *groups.entry(group.id).or_insert_with(|| {
                    let join = self.join();
                    let upstream = group.addresses.iter().filter_map(|used| all_checked.get(used));
                    upstream.for_each(|it| self.before(*it, join));
                    join
                });
                self.before(join, checked);
            }
            for covering in node.step.address.covering() {
                let join = *all_checked.entry(covering).or_insert_with(|| self.join());
                self.before(checked, join);
            }
            wishes.push((node.ends.first, checked));
        }
        wishes
    }

    /// An object goes after everything that depended on it, also by way of entries that are not deleted.
    fn reverse_recorded_dependencies(
        &mut self,
        plan: &'a Plan,
        deletions: &[Deletion<'a>],
    ) -> Vec<Edge> {
        let mut gates: BTreeMap<&Address, (NodeIndex, &Dependencies)> = BTreeMap::new();
        for &Deletion { step, vertex, .. } in deletions {
            let Some(prior) = &step.prior else { continue };
            // The order passes a conditional delete by, since waiting for it would force it.
            let gate = if step.conditional { self.join() } else { vertex };
            if gate != vertex {
                self.before(gate, vertex);
            }
            gates.insert(&step.address, (gate, &prior.depends_on));
        }
        let staying = plan
            .steps
            .iter()
            .filter_map(|step| Some((&step.address, &step.prior.as_ref()?.depends_on)));
        let forgotten = plan.forgotten.iter().map(|entry| (&entry.address, &entry.depends_on));
        for (address, depends_on) in staying.chain(forgotten) {
            gates.entry(address).or_insert_with(|| (self.join(), depends_on));
        }

        let users = gates.values().map(|&(gate, depends_on)| (gate, depends_on));
        let used = gates.iter().map(|(&address, &(gate, _))| (address, gate));
        self.reversed(users, used)
    }

    /// Puts each user before what it uses, with the edges that may close a cycle left as wishes.
    pub(super) fn reversed<'b>(
        &mut self,
        users: impl Iterator<Item = (NodeIndex, &'b Dependencies)>,
        used: impl Iterator<Item = (&'b Address, NodeIndex)>,
    ) -> Vec<Edge> {
        let (to_joins, mut from_joins) = self.users_before_used(users, used);
        to_joins.into_iter().for_each(|(user, join)| self.before(user, join));
        // An address without a key also covers leftovers that its users never knew, and that may depend on
        // them in turn. So of a cycle, the link that is least likely to be a real use gives way.
        from_joins.sort_by_key(|&(used, named, _)| (used != named, used.is_spare()));
        from_joins.into_iter().map(|(.., edge)| edge).collect()
    }

    /// A conditional replacement goes before the objects that it follows. It goes before the others that it
    /// uses only if it is checked first.
    fn conditional_users_first(&mut self, deletions: &[Deletion<'a>]) -> Vec<Edge> {
        let users = deletions.iter().filter(|it| it.step.conditional).filter_map(|it| {
            let (change, prior) = (it.step.change()?, it.step.prior.as_ref()?);
            let is_checked_first = change.follows.is_empty()
                && change.replace_causes.iter().all(|it| it.container().is_none());
            Some((it.vertex, if is_checked_first { &prior.depends_on } else { &change.follows }))
        });
        let used = deletions.iter().map(|it| (&it.step.address, it.vertex));
        let (to_joins, from_joins) = self.users_before_used(users, used);
        from_joins.into_iter().for_each(|(.., (join, used))| self.before(join, used));
        to_joins
    }

    /// An object goes after the updates that may end its use.
    fn after_updated_users(
        &mut self,
        deletions: &[Deletion<'a>],
        declared: &[Declared<'a>],
        decision: Decision,
    ) -> Vec<Edge> {
        let updated = declared.iter().filter(|node| {
            node.step.decision == Decision::Update
                || (node.step.conditional && node.step.is_object() && decision == Decision::Destroy)
        });
        let users = updated
            .filter_map(|node| Some((node.ends.last, &node.step.prior.as_ref()?.depends_on)));
        let used = deletions.iter().filter(|deletion| deletion.step.decision == decision);
        let used = used.map(|deletion| (&deletion.step.address, deletion.vertex));
        let (to_joins, from_joins) = self.users_before_used(users, used);
        from_joins.into_iter().for_each(|(.., (join, used))| self.before(join, used));
        to_joins
    }

    /// Gives edges from each user to a join for each address that it names, and from that join to
    /// everything that the address covers.
    pub(super) fn users_before_used<'b>(
        &mut self,
        users: impl Iterator<Item = (NodeIndex, &'b Dependencies)>,
        used: impl Iterator<Item = (&'b Address, NodeIndex)>,
    ) -> (Vec<Edge>, Vec<Release<'b>>) {
        let mut released: HashMap<&Address, NodeIndex> = HashMap::new();
        let (mut wishes, mut of_groups, mut groups) = (Vec::new(), Vec::new(), HashMap::new());
        for (user, depends_on) in users {
            for address in depends_on.own() {
                wishes.push((user, *released.entry(address).or_insert_with(|| self.join())));
            }
            for group in depends_on.groups() {
                let join = *groups.entry(group.id).or_insert_with(|| {
                    let join = self.join();
                    for address in &*group.addresses {
                        of_groups
                            .push((join, *released.entry(address).or_insert_with(|| self.join())));
                    }
                    join
                });
                self.group_users.entry(join).or_default().push(user);
                wishes.push((user, join));
            }
        }
        // They come last, so that a cycle costs the order of one address, and not that of a whole group.
        wishes.append(&mut of_groups);
        let mut releases = Vec::new();
        for (address, vertex) in used {
            for covering in address.covering() {
                let join = released.get_key_value(&covering);
                releases.extend(join.map(|(&named, &join)| (address, named, (join, vertex))));
            }
        }
        (wishes, releases)
    }
}

/// Whether a container is kept is known before its contents are judged.
fn containers_first(replaced: &[(&Declared<'_>, NodeIndex)]) -> Vec<Edge> {
    let checks: HashMap<_, _> =
        replaced.iter().map(|(it, _)| (&it.step.address, it.ends.first)).collect();
    let mut wishes = Vec::new();
    for (node, _) in replaced.iter().filter(|(node, _)| node.step.conditional) {
        let containers =
            node.step.replace_causes().iter().filter_map(|it| checks.get(it.container()?));
        wishes.extend(containers.map(|&check| (check, node.ends.first)));
    }
    wishes
}
