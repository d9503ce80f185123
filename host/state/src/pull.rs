//! The document that `state pull` prints: plain values, with what JSON cannot say listed beside them.

use gabion_lang::value::json::Plain;
use gabion_lang::value::{Data, Step, Value, ValuePath};
use gabion_lang::{Category, Digest, Name};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::error::unencodable;
use crate::format::is_default;
use crate::history::Origin;
use crate::{
    Address, Dependencies, Entry, Intent, Operation, Place, StackId, State, StateError,
    StateRevision,
};

/// Version 1 is unobin's document, and 2 lacks only members that have a default.
pub(crate) const VERSION: u64 = 3;

pub(crate) struct Pulled<'a> {
    pub id: &'a StackId,
    pub stack_file: &'a str,
    pub lineage: &'a str,
    pub revision: StateRevision,
    pub origin: Option<Origin>,
    pub state: &'a State,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Document<'a> {
    format_version: u64,
    factory: Factory<'a>,
    stack: &'a str,
    stack_file: &'a str,
    lineage: &'a str,
    revision: StateRevision,
    #[serde(skip_serializing_if = "is_default")]
    parent: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    generated_at: Option<jiff::Timestamp>,
    entries: Vec<PulledEntry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    intents: Vec<PulledIntent<'a>>,
    #[serde(flatten)]
    outputs: Annotated<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Factory<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    version: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    content_revision: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct PulledEntry<'a> {
    address: &'a Address,
    entry_kind: &'static str,
    category: &'static str,
    binding: PulledBinding<'a>,
    #[serde(skip_serializing_if = "is_default")]
    schema_version: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    identity: Option<&'a Name>,
    #[serde(flatten)]
    config: Option<Annotated<'a>>,
    #[serde(skip_serializing_if = "is_default")]
    place: Place,
    #[serde(flatten)]
    inputs: Annotated<'a>,
    #[serde(flatten)]
    outputs: Annotated<'a>,
    #[serde(skip_serializing_if = "is_default")]
    depends_on: Dependencies,
    #[serde(skip_serializing_if = "is_default")]
    outlived_moves: &'a [Address],
    #[serde(skip_serializing_if = "is_default")]
    trigger_hash: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    protected: bool,
    #[serde(skip_serializing_if = "is_default")]
    retained: bool,
    #[serde(skip_serializing_if = "is_default")]
    drifted: bool,
    #[serde(skip_serializing_if = "is_default")]
    unfinished: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct PulledBinding<'a> {
    alias: &'a str,
    library_path: &'a str,
    kind: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct PulledIntent<'a> {
    operation: Operation,
    idempotency_token: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    was_absent: bool,
    #[serde(skip_serializing_if = "is_default")]
    was_present: bool,
    #[serde(skip_serializing_if = "is_default")]
    repeatable: bool,
    #[serde(skip_serializing_if = "is_default")]
    failed: bool,
    #[serde(flatten)]
    checkpoint: Option<Annotated<'a>>,
    entry: PulledEntry<'a>,
}

/// A field `NAME`, and the paths `sensitive-NAME`, `bytes-NAME` and `asset-NAME` where there are any.
struct Annotated<'a>(&'static str, &'a Value);

/// A path of one key is written as that key.
struct Path(ValuePath);

impl Pulled<'_> {
    pub fn to_json(&self) -> Result<String, StateError> {
        let (origin, state) = (self.origin.as_ref(), self.state);
        let outputs = Value::from(state.outputs.clone());
        let document = Document {
            format_version: VERSION,
            factory: Factory {
                name: &self.id.factory,
                version: origin.map_or("", |origin| &origin.factory.version),
                content_revision: origin.map_or("", |origin| &origin.factory.content_revision),
            },
            stack: &self.id.stack,
            stack_file: self.stack_file,
            lineage: self.lineage,
            revision: self.revision,
            parent: origin.and_then(|origin| origin.parent),
            generated_at: origin.map(|origin| origin.generated_at),
            entries: state.entries.values().map(|entry| PulledEntry::new(entry)).collect(),
            intents: state.intents.values().map(|intent| PulledIntent::new(intent)).collect(),
            outputs: Annotated("outputs", &outputs),
        };
        serde_json::to_string_pretty(&document).map_err(unencodable)
    }
}

impl<'a> PulledEntry<'a> {
    fn new(entry: &'a Entry) -> Self {
        let category = entry.address.category();
        Self {
            address: &entry.address,
            entry_kind: match category {
                _ if entry.composite => "library-call",
                Category::Resource => "leaf",
                other => other.as_str(),
            },
            category: category.as_str(),
            binding: PulledBinding {
                alias: &entry.binding.alias,
                library_path: entry.binding.library.as_str(),
                kind: &entry.binding.kind,
            },
            schema_version: entry.is_object().then_some(entry.schema_version),
            identity: entry.identity.as_ref().map(|identity| &identity.0),
            config: (!entry.config.is_null()).then_some(Annotated("config", &entry.config)),
            inputs: Annotated("inputs", &entry.inputs),
            outputs: Annotated("outputs", &entry.outputs),
            depends_on: entry.depends_on.clone(),
            trigger_hash: entry.trigger_hash,
            protected: entry.protected,
            retained: entry.retained,
            drifted: entry.drifted,
            outlived_moves: &entry.outlived_moves,
            unfinished: entry.unfinished,
            place: entry.place.clone(),
        }
    }
}

impl<'a> PulledIntent<'a> {
    fn new(intent: &'a Intent) -> Self {
        Self {
            operation: intent.operation,
            idempotency_token: &intent.idempotency_token,
            was_absent: intent.was_absent,
            was_present: intent.was_present,
            repeatable: intent.repeatable,
            failed: intent.failed,
            checkpoint: intent.checkpoint.as_ref().map(|value| Annotated("checkpoint", value)),
            entry: PulledEntry::new(&intent.entry),
        }
    }
}

impl Serialize for Annotated<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(name, value) = self;
        let mut map = serializer.serialize_map(None)?;
        for (prefix, paths) in [
            ("sensitive", value.sensitive_paths()),
            ("bytes", paths_to(value, |data| matches!(data, Data::Bytes(_)))),
            ("asset", paths_to(value, |data| matches!(data, Data::AssetPath(_)))),
        ] {
            if !paths.is_empty() {
                let paths: Vec<_> = paths.into_iter().map(Path).collect();
                map.serialize_entry(&format!("{prefix}-{name}"), &paths)?;
            }
        }
        map.serialize_entry(name, &Plain(value))?;
        map.end()
    }
}

fn paths_to(value: &Value, wanted: fn(&Data) -> bool) -> Vec<ValuePath> {
    let below = |step: Step, child: &Value| {
        let mut paths = paths_to(child, wanted);
        paths.iter_mut().for_each(|path| path.insert(0, step.clone()));
        paths
    };
    match value.data() {
        Data::List(items) => {
            items.iter().enumerate().flat_map(|(i, item)| below(Step::Index(i), item)).collect()
        }
        Data::Map(map) => {
            map.iter().flat_map(|(key, field)| below(Step::Key(key.clone()), field)).collect()
        }
        data if wanted(data) => vec![Vec::new()],
        _ => Vec::new(),
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [Step::Key(key)] => key.serialize(serializer),
            steps => steps.serialize(serializer),
        }
    }
}
