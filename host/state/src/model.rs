//! State in memory. The stored formats have types of their own.

use std::collections::BTreeMap;
use std::sync::Arc;

use gabion_lang::value::Value;
use gabion_lang::{Category, Digest, LibraryPath, Name};
use itertools::Itertools;

use crate::{Address, Dependencies, Place};

/// A snapshot with the journal replayed over it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct State {
    pub(crate) entries: BTreeMap<Address, Arc<Entry>>,
    /// Calls that were about to start, and that are not known to have succeeded or to have changed nothing.
    pub(crate) intents: BTreeMap<Address, Arc<Intent>>,
    /// The factory's outputs.
    pub outputs: BTreeMap<Name, Value>,
}

/// One instance of a node, as it was last applied. Values carry their own sensitivity.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub address: Address,
    /// The call site of a composite, which has no object of its own.
    pub composite: bool,
    pub binding: Binding,
    /// Zero for anything but a provider's resource.
    pub schema_version: u32,
    /// The library's configuration, or null.
    pub config: Value,
    pub place: Place,
    /// A map.
    pub inputs: Value,
    /// A map.
    pub outputs: Value,
    pub identity: Option<Identity>,
    /// The nearest resources, actions and composites before this one. An address without a key stands
    /// for all of its instances, which keeps state linear when one `@for-each` reads another.
    pub depends_on: Dependencies,
    /// The destinations, each within its body, of the `state-moves` that led away from its address when
    /// it was recorded there. They are about an earlier bearer of the name, and leave it alone.
    pub outlived_moves: Arc<[Address]>,
    pub protected: bool,
    /// Where its object would be deleted, it is let go instead.
    pub retained: bool,
    /// What an action last ran for. `None` makes it run again.
    pub trigger_hash: Option<Digest>,
    /// A refresh saw a change made outside, and no apply has repaired it yet.
    pub drifted: bool,
    /// Its create was cut off, and no update has finished it yet.
    pub unfinished: bool,
}

/// The kind that implements a node.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    pub alias: Name,
    pub library: LibraryPath,
    pub kind: Name,
}

/// A provider's canonical name for an object, comparable within one library and location.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity(pub Name);

/// Written before a call that can change something.
#[derive(Debug, Clone, PartialEq)]
pub struct Intent {
    pub operation: Operation,
    /// What the entry would become, with no outputs yet. For a delete, the entry that goes.
    pub entry: Arc<Entry>,
    pub idempotency_token: String,
    /// The object was read as absent just before this create, so one found later is ours.
    pub was_absent: bool,
    /// An object of this identity was there before the create, so the create did not make it.
    pub was_present: bool,
    /// A create of a repeatable kind, which may never have begun. Its provider tells by the token what it made.
    pub repeatable: bool,
    /// The call ended in a failure, which may have come after some changes.
    pub failed: bool,
    /// The outputs that the provider reported part of the way.
    pub checkpoint: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Create,
    Update,
    Delete,
    Run,
}

/// One change to state: a line of the journal.
#[derive(Debug, Clone, PartialEq)]
pub enum Record {
    /// Opens an intent, or replaces the one at its address.
    Intend(Arc<Intent>),
    Checkpoint {
        address: Address,
        outputs: Value,
    },
    /// Closes an intent whose call changed nothing.
    Abandon(Address),
    /// Stores an entry, and closes the intent at its address.
    Put(Arc<Entry>),
    /// Drops an entry, and closes the intent at its address.
    Remove(Address),
    SetOutputs(BTreeMap<Name, Value>),
}

impl State {
    /// Sorted by address.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Arc<Entry>> {
        self.entries.values()
    }

    pub fn intents(&self) -> impl ExactSizeIterator<Item = &Arc<Intent>> {
        self.intents.values()
    }

    pub fn entry(&self, address: &Address) -> Option<&Arc<Entry>> {
        self.entries.get(address)
    }

    pub fn intent(&self, address: &Address) -> Option<&Arc<Intent>> {
        self.intents.get(address)
    }

    pub fn unresolved_create(&self, address: &Address) -> Option<&Arc<Intent>> {
        self.intent(address).filter(|intent| intent.operation == Operation::Create)
    }

    /// The object that is recorded at `address`, or that an unresolved create may have made there.
    pub fn object(&self, address: &Address) -> Option<&Arc<Entry>> {
        let entry = self.entry(address).filter(|entry| entry.is_object());
        self.unresolved_create(address).map(|intent| &intent.entry).or(entry)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Arc<Entry>> {
        let creates = self.intents().filter(|it| it.operation == Operation::Create);
        let recorded = self.entries().filter(|it| it.is_object());
        let both =
            recorded.merge_join_by(creates.map(|it| &it.entry), |a, b| a.address.cmp(&b.address));
        both.map(itertools::EitherOrBoth::into_right)
    }

    /// Replaces an entry with a fuller account of the same, and leaves its intent open.
    pub fn amend(&mut self, entry: Entry) {
        self.entries.insert(entry.address.clone(), Arc::new(entry));
    }

    /// Those with an entry or an intent, sorted.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.entries.keys().merge(self.intents.keys()).dedup()
    }

    /// The entry at `address`, or else the one that its intent would make.
    pub fn at(&self, address: &Address) -> Option<&Arc<Entry>> {
        self.entries.get(address).or_else(|| Some(&self.intents.get(address)?.entry))
    }

    /// An address with both an entry and an intent comes twice.
    pub fn covered_by<'a>(&'a self, outer: &Address) -> impl Iterator<Item = &'a Address> {
        let entries = self.entries.range(outer..).map(|(address, _)| address);
        let intents = self.intents.range(outer..).map(|(address, _)| address);
        let covered = |address: &&Address| outer.covers(address);
        entries.take_while(covered).chain(intents.take_while(covered))
    }

    /// The entries that have made room at the instances of `node`.
    pub fn spares_of<'a>(&'a self, node: &Address) -> impl Iterator<Item = &'a Address> + use<'a> {
        let (first, node) = (node.spares().next(), node.clone());
        let later = first.into_iter().flat_map(|first| self.entries.range(first..)).map(|it| it.0);
        later.take_while(move |it| it.is_spare() && node.covers(&it.origin()))
    }

    /// What the object at `address` may be using. A call that was cut off may have added a use.
    pub fn dependencies(&self, address: &Address) -> impl Iterator<Item = &Dependencies> + use<'_> {
        let intended = self.intents.get(address).map(|intent| &intent.entry);
        self.entries.get(address).into_iter().chain(intended).map(|it| &it.depends_on)
    }

    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Intend(intent) => {
                self.intents.insert(intent.entry.address.clone(), intent);
            }
            Record::Checkpoint { address, outputs } => {
                if let Some(intent) = self.intents.get_mut(&address) {
                    Arc::make_mut(intent).checkpoint = Some(outputs);
                }
            }
            Record::Abandon(address) => {
                self.intents.remove(&address);
            }
            Record::Put(entry) => {
                self.intents.remove(&entry.address);
                self.entries.insert(entry.address.clone(), entry);
            }
            Record::Remove(address) => {
                self.intents.remove(&address);
                self.entries.remove(&address);
            }
            Record::SetOutputs(outputs) => self.outputs = outputs,
        }
    }
}

impl Binding {
    /// Whether both name one kind, by whatever import.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.library, &self.kind) == (&other.library, &other.kind)
    }
}

impl Entry {
    /// Whether a provider holds an object for this entry.
    pub fn is_object(&self) -> bool {
        !self.composite && self.address.category() == Category::Resource
    }
}
