//! Whether state has an entry for an object that a provider has found.
//!
//! Outputs decide, since the object's marker may be another's until a move has restamped it.

use std::collections::HashMap;

use gabion_lang::Name;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Data, Fields, Value};
use gabion_state::{Entry, State};

use crate::client::Attributes;

/// It looks at every entry. To ask of many objects, use [`RecordedObjects`].
pub(crate) fn is_recorded(state: &State, kind: &KindSchema, found: &Attributes) -> bool {
    state.entries().any(|entry| stands_for(entry, kind, found))
}

pub(super) fn stands_for(entry: &Entry, kind: &KindSchema, found: &Attributes) -> bool {
    entry.is_object()
        && entry.binding.kind == kind.name
        && is_same_object(kind, &entry.outputs, &found.outputs)
}

pub(crate) fn is_same_object(kind: &KindSchema, outputs: &Value, other: &Value) -> bool {
    match &kind.stable_outputs[..] {
        [] => !kind.outputs.is_empty() && outputs.same(other),
        stable => stable.iter().all(|name| outputs.field(name).same(&other.field(name))),
    }
}

/// The entries of one kind, by the texts among the outputs that tell its objects apart.
pub(crate) struct RecordedObjects<'a> {
    kind: &'a KindSchema,
    by_texts: HashMap<Vec<Name>, Vec<&'a Entry>>,
}

impl<'a> RecordedObjects<'a> {
    pub(crate) fn of(state: &'a State, kind: &'a KindSchema) -> Self {
        let mut by_texts: HashMap<_, Vec<&Entry>> = HashMap::new();
        for entry in state.entries().filter(|entry| entry.binding.kind == kind.name) {
            by_texts.entry(texts(kind, &entry.outputs)).or_default().push(entry);
        }
        Self { kind, by_texts }
    }

    pub(crate) fn contains(&self, found: &Attributes) -> bool {
        let alike = self.by_texts.get(&texts(self.kind, &found.outputs));
        alike.into_iter().flatten().any(|entry| stands_for(entry, self.kind, found))
    }
}

/// Equal for any outputs that [`is_same_object`] takes for one object's.
fn texts(kind: &KindSchema, outputs: &Value) -> Vec<Name> {
    let stable = &kind.stable_outputs;
    let decisive = outputs.fields().filter(|(name, _)| stable.is_empty() || stable.contains(name));
    let texts = decisive.filter_map(|(_, value)| match value.data() {
        Data::String(text) | Data::AssetPath(text) => Some(text.clone()),
        _ => None,
    });
    texts.collect()
}
