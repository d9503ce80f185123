//! Gives recorded entries new addresses, and keeps `depends-on` true when entries move or go.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{Entry, Intent, Record, State};
use crate::Address;

/// One entry, with its open intent if it has one, at another address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Move {
    pub from: Address,
    pub to: Address,
    /// Nobody asked for it: an orphan and a new node name the same object.
    pub inferred: bool,
}

impl State {
    /// The records that carry out all of `moves` at once, and keep every `depends-on` true. No two
    /// entries may end at one address.
    pub(crate) fn moving(&self, moves: &[Move]) -> Vec<Record> {
        if moves.is_empty() {
            return Vec::new();
        }
        let plan = Relocation::new(self, moves);
        let mut records: Vec<_> = moves.iter().map(|it| Record::Remove(it.from.clone())).collect();
        for address in self.addresses() {
            let entry = self.entries.get(address).map(|entry| (entry, plan.entry(entry)));
            let intent =
                self.intents.get(address).map(|intent| (intent, plan.entry(&intent.entry)));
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
    pub(crate) fn bridging<'a>(
        &self,
        removed: impl Iterator<Item = &'a Arc<Entry>>,
    ) -> Vec<Record> {
        let mut beyond: HashMap<Address, BTreeSet<&Address>> = HashMap::new();
        for entry in removed {
            for covering in entry.address.covering() {
                beyond.entry(covering).or_default().extend(&*entry.depends_on);
            }
        }
        let mut records = Vec::new();
        for entry in self.entries.values() {
            let mut depends_on: BTreeSet<_> = entry.depends_on.iter().collect();
            let mut pending: Vec<_> = depends_on.iter().copied().collect();
            while let Some(used) = pending.pop() {
                let further =
                    beyond.get(used).into_iter().flatten().filter(|it| !it.covers(&entry.address));
                pending.extend(further.copied().filter(|it| depends_on.insert(it)));
            }
            if depends_on.len() > entry.depends_on.len() {
                let depends_on = depends_on.into_iter().cloned().collect();
                records.push(Record::Put(Arc::new(Entry { depends_on, ..Entry::clone(entry) })));
                records.extend(self.intents.get(&entry.address).cloned().map(Record::Intend));
            }
        }
        records
    }
}

struct Relocation<'a> {
    destinations: HashMap<&'a Address, &'a Address>,
    /// What a dependency becomes, if it covers something that moves.
    dependencies: HashMap<Address, BTreeSet<Address>>,
}

impl<'a> Relocation<'a> {
    fn new(state: &State, moves: &'a [Move]) -> Self {
        let destinations: HashMap<_, _> = moves.iter().map(|it| (&it.from, &it.to)).collect();
        let mut dependencies: HashMap<Address, BTreeSet<Address>> = HashMap::new();
        for Move { from, to, .. } in moves {
            for covering in from.covering() {
                // Leaving the key off keeps a dependency on a whole `@for-each` one address long.
                let successor = if covering == *from { to.clone() } else { to.with_key(None) };
                dependencies.entry(covering).or_default().insert(successor);
            }
        }
        for (old, new) in &mut dependencies {
            if state.covered_by(old).any(|address| !destinations.contains_key(address)) {
                new.insert(old.clone());
            }
            let all = new.clone();
            new.retain(|address| !address.covering().skip(1).any(|outer| all.contains(&outer)));
        }
        Self { destinations, dependencies }
    }

    fn entry(&self, entry: &Arc<Entry>) -> Arc<Entry> {
        let address = self.destinations.get(&entry.address).map_or(&entry.address, |to| to);
        let is_affected = entry.depends_on.iter().any(|it| self.dependencies.contains_key(it));
        if *address == entry.address && !is_affected {
            return entry.clone();
        }
        let mut depends_on = BTreeSet::new();
        for old in entry.depends_on.iter() {
            match self.dependencies.get(old) {
                Some(new) => depends_on.extend(new.iter().cloned()),
                None => _ = depends_on.insert(old.clone()),
            }
        }
        let depends_on = depends_on.into_iter().collect();
        Arc::new(Entry { address: address.clone(), depends_on, ..Entry::clone(entry) })
    }
}
