//! Reads the document that `state pull` prints: ours, or unobin's.

mod unobin;

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use gabion_lang::value::{Data, Fields, Map, Step, Value, json, no_fields};
use gabion_lang::{Category, LibraryPath, Name};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{
    Address, Binding, Entry, ErrorKind, FactoryInfo, Identity, Intent, State, StateError,
    StateRevision, pull,
};

/// A pulled state, checked and ready to be pushed.
pub struct Pushed {
    pub(crate) state: State,
    pub(crate) factory: FactoryInfo,
    pub(crate) lineage: Option<String>,
    pub(crate) revision: Option<StateRevision>,
    pub(crate) parent: Option<StateRevision>,
}

/// Why a document is refused. It never quotes a value, which may be a secret.
type Reading<T> = Result<T, String>;

impl Pushed {
    pub fn parse(text: &str) -> Result<Self, StateError> {
        Self::read(text).map_err(|reason| {
            StateError::new(ErrorKind::NotPushable, format!("the file cannot be pushed: {reason}"))
                .with_hint("it takes what `state pull` prints, in Gabion or in unobin; nothing was changed")
        })
    }

    fn read(text: &str) -> Reading<Self> {
        let mut document = serde_json::from_str(text).map(Members).map_err(|error| {
            format!("it is no JSON object (line {}, column {})", error.line(), error.column())
        })?;
        if document.0.contains_key("envelope-version") {
            return Err("it is a sealed file, not a pulled state".into());
        }
        let version: u64 = document.required("format-version")?;
        if !(unobin::VERSION..=pull::VERSION).contains(&version) {
            return Err(format!(
                "it has format version {version}, and this Gabion reads 1 to {}",
                pull::VERSION
            ));
        }
        let is_unobins = version == unobin::VERSION;

        let mut state = State::default();
        for (entry, number) in document.or_default::<Vec<Members>>("entries")?.into_iter().zip(1..)
        {
            let mut entry = entry.entry().map_err(|reason| format!("entry {number}: {reason}"))?;
            if is_unobins {
                unobin::adapt_entry(&mut entry);
            }
            if let Some(twin) = state.entries.insert(entry.address.clone(), Arc::new(entry)) {
                return Err(format!("it has two entries at {}", twin.address));
            }
        }
        for (intent, number) in document.or_default::<Vec<Members>>("intents")?.into_iter().zip(1..)
        {
            let intent = intent.intent().map_err(|reason| format!("intent {number}: {reason}"))?;
            if let Some(twin) = state.intents.insert(intent.entry.address.clone(), Arc::new(intent))
            {
                return Err(format!("it has two intents at {}", twin.entry.address));
            }
        }
        let mut outputs = document.fields("outputs")?.unwrap_or_else(no_fields);
        if is_unobins {
            outputs = unobin::adapt_outputs(&outputs);
        }
        state.outputs = outputs.members().unwrap_or_default();

        let mut factory: Members = document.required("factory")?;
        let pushed = Self {
            state,
            factory: FactoryInfo {
                name: String::new(),
                version: factory.or_default("version")?,
                content_revision: factory.or_default("content-revision")?,
            },
            lineage: document.optional("lineage")?,
            revision: document.optional("revision")?,
            parent: document.optional("parent")?,
        };
        document.finish(&["stack", "stack-file", "generated-at"])?;
        Ok(pushed)
    }
}

/// The members of an object that have not been taken yet.
#[derive(Deserialize)]
#[serde(transparent)]
struct Members(BTreeMap<String, Box<RawValue>>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Path {
    Field(Name),
    Steps(Vec<Step>),
}

impl Members {
    fn entry(mut self) -> Reading<Entry> {
        let address: Address = self.required("address")?;
        let composite = match (self.required::<String>("entry-kind")?.as_str(), address.category())
        {
            ("library-call", _) => true,
            ("leaf", Category::Resource)
            | ("action", Category::Action)
            | ("data-source", Category::DataSource) => false,
            _ => return Err(format!("its `entry-kind` does not fit {address}")),
        };
        if self.optional::<String>("category")?.is_some_and(|it| it != address.category().as_str())
        {
            return Err(format!("its `category` does not fit {address}"));
        }
        let entry = Entry {
            binding: self.required::<Self>("binding")?.binding(composite)?,
            composite,
            schema_version: self.or_default("schema-version")?,
            config: self.fields("config")?.unwrap_or(Value::NULL),
            inputs: self.fields("inputs")?.unwrap_or_else(no_fields),
            outputs: self.fields("outputs")?.unwrap_or_else(no_fields),
            identity: self.optional("identity")?.map(Identity),
            depends_on: self.or_default::<Vec<Address>>("depends-on")?.into_iter().collect(),
            outlived_moves: self.or_default("outlived-moves")?,
            protected: self.or_default("protected")?,
            retained: self.or_default("retained")?,
            trigger_hash: self.optional("trigger-hash")?,
            drifted: self.or_default("drifted")?,
            unfinished: self.or_default("unfinished")?,
            place: self.or_default("place")?,
            address,
        };
        self.finish(&[]).map(|()| entry)
    }

    fn binding(mut self, composite: bool) -> Reading<Binding> {
        let (alias, kind): (Name, Name) = (self.required("alias")?, self.required("kind")?);
        let path: String = self.or_default("library-path")?;
        let library = match path.parse().ok().or_else(|| unobin::provider(&path)) {
            // No provider is ever asked about a composite, so any name for its library will do.
            _ if composite => LibraryPath::directory(&path),
            Some(library) => library,
            None => {
                return Err(format!(
                    "Gabion has no provider for the library '{}'",
                    path.escape_debug()
                ));
            }
        };
        self.finish(&[]).map(|()| Binding { alias, library, kind })
    }

    fn intent(mut self) -> Reading<Intent> {
        let intent = Intent {
            operation: self.required("operation")?,
            entry: Arc::new(self.required::<Self>("entry")?.entry()?),
            idempotency_token: self.required("idempotency-token")?,
            was_absent: self.or_default("was-absent")?,
            was_present: self.or_default("was-present")?,
            repeatable: self.or_default("repeatable")?,
            failed: self.or_default("failed")?,
            checkpoint: self.fields("checkpoint")?,
        };
        self.finish(&[]).map(|()| intent)
    }

    /// A map, with what the lists beside it say of its parts.
    fn fields(&mut self, name: &str) -> Reading<Option<Value>> {
        let mut paths = |prefix: &str| -> Reading<Vec<Vec<Step>>> {
            let paths: Vec<Path> = self.or_default(&format!("{prefix}-{name}"))?;
            let steps = |path| match path {
                Path::Field(field) => vec![Step::Key(field)],
                Path::Steps(steps) => steps,
            };
            Ok(paths.into_iter().map(steps).collect())
        };
        let (sensitive, bytes, assets) = (paths("sensitive")?, paths("bytes")?, paths("asset")?);
        let Some(raw) = self.0.remove(name).filter(|raw| raw.get() != "null") else {
            return Ok(None);
        };
        let plain = json::parse_fields(raw.get()).ok().filter(|value| value.as_map().is_some());
        let plain =
            plain.ok_or_else(|| format!("`{name}` is not an object that Gabion can hold"))?;
        let restore = |path: &[Step], leaf: &Value| match leaf.data() {
            Data::String(text) if bytes.iter().any(|it| it == path) => {
                BASE64_STANDARD.decode(&**text).ok().map(Value::bytes)
            }
            Data::String(text) if assets.iter().any(|it| it == path) => {
                Some(Value::asset_path(text.clone()))
            }
            _ => Some(leaf.clone()),
        };
        let value = map_leaves(&plain, &mut Vec::new(), &restore);
        let value = value.ok_or_else(|| format!("bytes in `{name}` are not base64"))?;
        Ok(Some(value.with_sensitive_paths(&sensitive)))
    }

    fn required<T: DeserializeOwned>(&mut self, name: &str) -> Reading<T> {
        self.optional(name)?.ok_or_else(|| format!("it has no `{name}`"))
    }

    fn or_default<T: DeserializeOwned + Default>(&mut self, name: &str) -> Reading<T> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Reading<Option<T>> {
        let Some(raw) = self.0.remove(name).filter(|raw| raw.get() != "\"\"") else {
            return Ok(None);
        };
        serde_json::from_str(raw.get()).map_err(|_| format!("its `{name}` is malformed"))
    }

    /// A misspelt member must not pass for one that was left out.
    fn finish(self, ignored: &[&str]) -> Reading<()> {
        match self.0.keys().find(|name| !ignored.contains(&name.as_str())) {
            Some(name) => Err(format!("it has the unknown member `{}`", name.escape_debug())),
            None => Ok(()),
        }
    }
}

fn map_leaves(
    value: &Value,
    path: &mut Vec<Step>,
    change: &impl Fn(&[Step], &Value) -> Option<Value>,
) -> Option<Value> {
    let mut below = |step: Step, member: &Value| {
        path.push(step);
        let changed = map_leaves(member, path, change);
        path.pop();
        changed
    };
    let changed = match value.data() {
        Data::List(items) => {
            let items =
                items.iter().enumerate().map(|(index, item)| below(Step::Index(index), item));
            items.collect::<Option<Vec<_>>>().map(Value::from)
        }
        Data::Map(map) => {
            let members = map
                .iter()
                .map(|(key, member)| Some((key.clone(), below(Step::Key(key.clone()), member)?)));
            members.collect::<Option<Map>>().map(Value::from)
        }
        _ => change(path, value),
    };
    Some(changed?.sensitive_if(value.is_sensitive()))
}
