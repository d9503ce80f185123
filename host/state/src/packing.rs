//! Between state in memory and its stored form, in which large values and long lists are parts by themselves.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::Name;
use gabion_lang::value::{Packed, PartId, Splitter, Value};

use crate::format::{Dependency, Part, StoredEntry, StoredIntent, StoredRecord, StoredState};
use crate::{Binding, Dependencies, Entry, Group, Identity, Intent, Record, State};

/// How many batches of a run hold a part, so that the loss of one costs only its own records.
const COPIES_OF_A_PART: u8 = 2;

/// Packs one file, or the batches of one run.
#[derive(Default)]
pub struct Packer {
    splitter: Splitter,
    values: HashMap<PartId, Rc<Packed>>,
    copies: HashMap<PartId, u8>,
    /// Those of the file in hand.
    parts: Vec<Part>,
    included: HashSet<PartId>,
}

impl Packer {
    /// Ends a file, and gives the parts that it has to hold.
    pub fn finish_file(&mut self) -> Vec<Part> {
        self.included.clear();
        std::mem::take(&mut self.parts)
    }

    pub fn value(&mut self, value: &Value) -> Packed {
        let packed = self.splitter.split(value);
        self.values.extend(self.splitter.found.drain(..));
        packed.parts().for_each(|id| self.include(id));
        packed
    }

    pub fn dependencies(&mut self, all: &Dependencies) -> Vec<Dependency> {
        let mut stored = Vec::from_iter(all.own().iter().cloned().map(Dependency::One));
        for Group { id, addresses } in all.groups() {
            if self.lacks(*id) {
                self.parts.push(Part::Addresses(*id, addresses.clone()));
            }
            stored.push(Dependency::Many(*id));
        }
        stored
    }

    pub fn entry(&mut self, entry: &Entry) -> StoredEntry {
        StoredEntry {
            address: entry.address.clone(),
            composite: entry.composite,
            alias: entry.binding.alias.clone(),
            library: entry.binding.library.clone(),
            kind: entry.binding.kind.clone(),
            schema_version: entry.schema_version,
            config: self.value(&entry.config),
            inputs: self.value(&entry.inputs),
            outputs: self.value(&entry.outputs),
            identity: entry.identity.as_ref().map(|identity| identity.0.clone()),
            depends_on: self.dependencies(&entry.depends_on),
            protected: entry.protected,
            retained: entry.retained,
            trigger_hash: entry.trigger_hash,
            drifted: entry.drifted,
            outlived_moves: entry.outlived_moves.clone(),
            unfinished: entry.unfinished,
            place: entry.place.clone(),
        }
    }

    pub(crate) fn record(&mut self, record: &Record) -> StoredRecord {
        match record {
            Record::Intend(intent) => StoredRecord::Intend(Box::new(self.intent(intent))),
            Record::Checkpoint { address, outputs } => {
                StoredRecord::Checkpoint { address: address.clone(), outputs: self.value(outputs) }
            }
            Record::Abandon(address) => StoredRecord::Abandon(address.clone()),
            Record::Put(entry) => StoredRecord::Put(Box::new(self.entry(entry))),
            Record::Remove(address) => StoredRecord::Remove(address.clone()),
            Record::SetOutputs(outputs) => StoredRecord::SetOutputs(self.outputs(outputs)),
        }
    }

    fn intent(&mut self, intent: &Intent) -> StoredIntent {
        StoredIntent {
            operation: intent.operation,
            entry: self.entry(&intent.entry),
            idempotency_token: intent.idempotency_token.clone(),
            was_absent: intent.was_absent,
            was_present: intent.was_present,
            repeatable: intent.repeatable,
            failed: intent.failed,
            checkpoint: intent.checkpoint.as_ref().map(|it| self.value(it)),
        }
    }

    fn outputs(&mut self, outputs: &BTreeMap<Name, Value>) -> BTreeMap<Name, Packed> {
        outputs.iter().map(|(name, value)| (name.clone(), self.value(value))).collect()
    }

    fn include(&mut self, id: PartId) {
        if self.lacks(id)
            && let Some(packed) = self.values.get(&id).cloned()
        {
            packed.parts().for_each(|inner| self.include(inner));
            self.parts.push(Part::Value(id, packed));
        }
    }

    /// Counts the part as held from then on.
    fn lacks(&mut self, id: PartId) -> bool {
        let copies = self.copies.entry(id).or_default();
        let lacks = *copies < COPIES_OF_A_PART && self.included.insert(id);
        *copies += u8::from(lacks);
        lacks
    }
}

/// Each method gives `None` if a part is missing.
#[derive(Default)]
pub struct Unpacker {
    values: HashMap<PartId, Value>,
    groups: HashMap<PartId, Group>,
}

impl Unpacker {
    /// A part that does not fit counts as missing.
    pub fn learn(&mut self, parts: &[Part]) {
        for part in parts {
            match part {
                Part::Value(id, _) if self.values.contains_key(id) => {}
                Part::Value(id, packed) => {
                    let value = self.value(Packed::clone(packed));
                    self.values.extend(value.map(|it| (*id, it)));
                }
                Part::Addresses(id, addresses) => {
                    let group = Group { id: *id, addresses: addresses.clone() };
                    self.groups.extend(addresses.is_sorted().then_some((*id, group)));
                }
            }
        }
    }

    pub fn value(&self, packed: Packed) -> Option<Value> {
        packed.join(|id| self.values.get(&id).cloned())
    }

    pub fn dependencies(&self, stored: Vec<Dependency>) -> Option<Dependencies> {
        let (mut own, mut groups) = (Vec::new(), Vec::new());
        for dependency in stored {
            match dependency {
                Dependency::One(address) => own.push(address),
                Dependency::Many(id) => groups.push(self.groups.get(&id)?.clone()),
            }
        }
        Some(Dependencies::new(own, groups))
    }

    pub fn entry(&self, stored: StoredEntry) -> Option<Entry> {
        Some(Entry {
            address: stored.address,
            composite: stored.composite,
            binding: Binding { alias: stored.alias, library: stored.library, kind: stored.kind },
            schema_version: stored.schema_version,
            config: self.value(stored.config)?,
            inputs: self.value(stored.inputs)?,
            outputs: self.value(stored.outputs)?,
            identity: stored.identity.map(Identity),
            depends_on: self.dependencies(stored.depends_on)?,
            protected: stored.protected,
            retained: stored.retained,
            trigger_hash: stored.trigger_hash,
            drifted: stored.drifted,
            outlived_moves: stored.outlived_moves,
            unfinished: stored.unfinished,
            place: stored.place,
        })
    }

    pub(crate) fn record(&self, stored: StoredRecord) -> Option<Record> {
        Some(match stored {
            StoredRecord::Intend(intent) => Record::Intend(Arc::new(self.intent(*intent)?)),
            StoredRecord::Checkpoint { address, outputs } => {
                Record::Checkpoint { address, outputs: self.value(outputs)? }
            }
            StoredRecord::Abandon(address) => Record::Abandon(address),
            StoredRecord::Put(entry) => Record::Put(Arc::new(self.entry(*entry)?)),
            StoredRecord::Remove(address) => Record::Remove(address),
            StoredRecord::SetOutputs(outputs) => Record::SetOutputs(self.outputs(outputs)?),
        })
    }

    fn intent(&self, stored: StoredIntent) -> Option<Intent> {
        Some(Intent {
            operation: stored.operation,
            entry: Arc::new(self.entry(stored.entry)?),
            idempotency_token: stored.idempotency_token,
            was_absent: stored.was_absent,
            was_present: stored.was_present,
            repeatable: stored.repeatable,
            failed: stored.failed,
            checkpoint: stored.checkpoint.map_or(Some(None), |it| self.value(it).map(Some))?,
        })
    }

    fn outputs(&self, outputs: BTreeMap<Name, Packed>) -> Option<BTreeMap<Name, Value>> {
        outputs.into_iter().map(|(name, packed)| Some((name, self.value(packed)?))).collect()
    }
}

impl From<&State> for StoredState {
    fn from(state: &State) -> Self {
        let mut packer = Packer::default();
        Self {
            entries: state.entries().map(|it| packer.entry(it)).collect(),
            intents: state.intents().map(|it| packer.intent(it)).collect(),
            outputs: packer.outputs(&state.outputs),
            parts: packer.finish_file(),
        }
    }
}

impl StoredState {
    pub fn unpack(self) -> Option<State> {
        let mut unpacker = Unpacker::default();
        unpacker.learn(&self.parts);
        let entry = |it| unpacker.entry(it).map(|it| (it.address.clone(), Arc::new(it)));
        let intent = |it| unpacker.intent(it).map(|it| (it.entry.address.clone(), Arc::new(it)));
        Some(State {
            entries: self.entries.into_iter().map(entry).collect::<Option<_>>()?,
            intents: self.intents.into_iter().map(intent).collect::<Option<_>>()?,
            outputs: unpacker.outputs(self.outputs)?,
        })
    }
}
