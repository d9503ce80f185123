//! Gives recorded entries new addresses, and keeps `depends-on` true when entries move or go.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::dependencies::Substitution;
use crate::{Address, Dependencies, Entry, Group, Intent, Record, State};

/// One entry, with its open intent if it has one, at another address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move {
    pub from: Address,
    pub to: Address,
    /// Nobody asked for it: an orphan and a new node name the same object.
    pub inferred: bool,
}

impl State {
    /// The records that carry out all of `moves` at once, and keep every `depends-on` true. No two
    /// entries may end at one address. `outlived` gives the `outlived_moves` for a destination.
    pub fn moving(
        &self,
        moves: &[Move],
        outlived: impl Fn(&Address) -> Arc<[Address]>,
    ) -> Vec<Record> {
        if moves.is_empty() {
            return Vec::new();
        }
        let plan = Relocation::new(self, moves);
        let mut records: Vec<_> = moves.iter().map(|it| Record::Remove(it.from.clone())).collect();
        // An object may take the address of a call's entry, which stands for nothing of its own.
        let arrivals: HashSet<_> = moves.iter().map(|it| &it.to).collect();
        let is_overwritten =
            |it: &Address| arrivals.contains(it) && !plan.destinations.contains_key(it);
        for address in self.addresses().filter(|it| !is_overwritten(it)) {
            let entry =
                self.entries.get(address).map(|entry| (entry, plan.entry(entry, &outlived)));
            let intent = self
                .intents
                .get(address)
                .map(|intent| (intent, plan.entry(&intent.entry, &outlived)));
            let same_entry = entry.as_ref().is_none_or(|(old, new)| *old == new);
            if same_entry && intent.as_ref().is_none_or(|(old, new)| old.entry == *new) {
                continue;
            }
            records.extend(entry.map(|(_, entry)| Record::Put(entry)));
            records.extend(intent.map(|(old, entry)| {
                Record::Intend(Arc::new(Intent { entry, ..Intent::clone(old) }))
            }));
        }
        records
    }

    /// The records by which whatever depended on the `removed` entries takes over their dependencies, so
    /// that the order of deletions does not end at the gap.
    pub fn bridging<'a>(&self, removed: impl Iterator<Item = &'a Arc<Entry>>) -> Vec<Record> {
        let (mut beyond, mut seen) = (HashMap::<_, BTreeSet<&Address>>::new(), HashMap::new());
        for entry in removed {
            for covering in entry.address.covering() {
                let further = entry.depends_on.unseen(seen.entry(covering.clone()).or_default());
                beyond.entry(covering).or_default().extend(further);
            }
        }
        let reach = |starts: &[Address], user: Option<&Address>| -> Dependencies {
            let (mut reached, mut pending) = (BTreeSet::from_iter(starts), Vec::from_iter(starts));
            while let Some(used) = pending.pop() {
                let further = beyond.get(used).into_iter().flatten();
                let further = further.filter(|it| user.is_none_or(|user| !it.covers(user)));
                pending.extend(further.copied().filter(|it| reached.insert(it)));
            }
            reached.into_iter().cloned().collect()
        };
        let (mut records, mut of_groups) = (Vec::new(), HashMap::new());
        for entry in self.entries.values() {
            let mut lists = vec![reach(entry.depends_on.own(), Some(&entry.address))];
            for Group { id, addresses } in entry.depends_on.groups() {
                let shared = of_groups.entry(id).or_insert_with(|| reach(addresses, None));
                lists.push(match entry.address.covering().any(|it| shared.contains(&it)) {
                    true => reach(addresses, Some(&entry.address)),
                    false => shared.clone(),
                });
            }
            let depends_on = Dependencies::union(&lists);
            if depends_on != entry.depends_on {
                records.push(Record::Put(Arc::new(Entry { depends_on, ..Entry::clone(entry) })));
                records.extend(self.intents.get(&entry.address).cloned().map(Record::Intend));
            }
        }
        records
    }

    /// The records by which whatever uses an object that is about to move to one of `spares` names that
    /// address too. Each user's own step takes it out again, when it has been pointed at the new object.
    pub fn superseding<'a>(&self, spares: impl Iterator<Item = &'a Address>) -> Vec<Record> {
        let mut also: HashMap<Address, BTreeSet<Address>> = HashMap::new();
        for spare in spares.flat_map(|it| [it.clone(), it.with_key(None)]) {
            also.entry(spare.origin()).or_insert_with_key(|it| [it.clone()].into()).insert(spare);
        }
        if also.is_empty() {
            return Vec::new();
        }
        let also = Substitution::new(also);
        let widened = |entry: &Arc<Entry>| {
            Arc::new(Entry { depends_on: also.of(&entry.depends_on), ..Entry::clone(entry) })
        };
        let is_user = |it: &&Address| self.dependencies(it).any(|used| also.of(used) != *used);
        let mut records = Vec::new();
        for address in self.addresses().filter(is_user) {
            records.extend(self.entries.get(address).map(|it| Record::Put(widened(it))));
            records.extend(self.intents.get(address).map(|it| {
                Record::Intend(Arc::new(Intent { entry: widened(&it.entry), ..Intent::clone(it) }))
            }));
        }
        records
    }
}

/// The most addresses that take the place of one in every user's list.
const MOST_SPELT_OUT: usize = 64;

fn covered<'a>(sorted: &'a [Address], outer: &Address) -> &'a [Address] {
    let from_there = &sorted[sorted.partition_point(|it| it < outer)..];
    &from_there[..from_there.partition_point(|it| outer.covers(it))]
}

struct Relocation<'a> {
    destinations: HashMap<&'a Address, &'a Address>,
    /// What a dependency becomes, if something moves out of it or into it.
    dependencies: Substitution,
}

impl<'a> Relocation<'a> {
    fn new(state: &State, moves: &'a [Move]) -> Self {
        let destinations: HashMap<_, _> = moves.iter().map(|it| (&it.from, &it.to)).collect();
        let end = |address: &Address| destinations.get(address).map_or(address, |to| to).clone();
        // A call's own entry adds nothing to the order that those inside it give.
        let is_member = |it: &&Address| {
            destinations.contains_key(it) || state.at(it).is_some_and(|it| !it.composite)
        };
        let everything: BTreeSet<_> = state.addresses().filter(is_member).map(end).collect();
        let everything = Vec::from_iter(everything);

        let affected: HashSet<_> =
            moves.iter().flat_map(|it| it.from.covering().chain(it.to.covering())).collect();
        let mut dependencies = HashMap::new();
        for old in affected {
            let (mut members, mut new) = (BTreeSet::new(), BTreeSet::new());
            for address in state.covered_by(&old).filter(is_member) {
                members.insert(end(address));
                // Leaving the key off keeps a dependency on a whole `@for-each` one address long.
                new.insert(match destinations.get(address) {
                    None => old.clone(),
                    Some(&to) if *address == old => to.clone(),
                    Some(to) => to.with_key(None),
                });
            }
            let members = Vec::from_iter(members);
            let outermost =
                new.iter().filter(|it| !it.covering().skip(1).any(|outer| new.contains(&outer)));
            let exact = outermost.flat_map(|wide| match covered(&members, wide) {
                // A stranger under that address may depend on the user, and a false cycle would cost a true order.
                few if few.len() < covered(&everything, wide).len()
                    && few.len() <= MOST_SPELT_OUT =>
                {
                    few
                }
                _ => std::slice::from_ref(wide),
            });
            dependencies.insert(old, exact.cloned().collect());
        }
        Self { destinations, dependencies: Substitution::new(dependencies) }
    }

    fn entry(
        &self,
        entry: &Arc<Entry>,
        outlived: impl Fn(&Address) -> Arc<[Address]>,
    ) -> Arc<Entry> {
        let address = self.destinations.get(&entry.address).map_or(&entry.address, |to| to);
        let mut depends_on = self.dependencies.of(&entry.depends_on);
        if *address == entry.address && depends_on == entry.depends_on {
            return entry.clone();
        }
        // It was a stranger under an address that it names, and this cycle would cost its users their order.
        if depends_on.contains(address) {
            depends_on = depends_on.iter().filter(|it| *it != address).cloned().collect();
        }
        let outlived_moves = if *address == entry.address {
            entry.outlived_moves.clone()
        } else {
            outlived(address)
        };
        Arc::new(Entry {
            address: address.clone(),
            depends_on,
            outlived_moves,
            ..Entry::clone(entry)
        })
    }
}
