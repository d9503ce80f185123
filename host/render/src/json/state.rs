//! Outputs and state entries as JSON. With `reveal`, secrets are written out and still named as such.

use gabion_engine::plan::Refreshed;
use gabion_lang::Category;
use gabion_lang::value::{Fields, Map, Value};
use gabion_state::{Address, Entry, Place, State, StateRevision};
use serde::Serialize;

use super::{BindingJson, Masked, Subject, result};
use crate::state::shown;

pub fn outputs(subject: &Subject, outputs: &Map, reveal: bool) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        #[serde(flatten)]
        subject: &'a Subject,
        outputs: Masked<'a>,
        sensitive: Vec<&'a str>,
    }
    let all = Value::from(outputs.clone());
    let fields =
        Fields { subject, outputs: Masked(&shown(&all, reveal)), sensitive: secret_fields(&all) };
    result("outputs", fields, &[])
}

pub fn output(subject: &Subject, name: &str, value: &Value, reveal: bool) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        #[serde(flatten)]
        subject: &'a Subject,
        name: &'a str,
        value: Masked<'a>,
        sensitive: bool,
    }
    let sensitive = value.has_sensitive();
    result("output", Fields { subject, name, value: Masked(&shown(value, reveal)), sensitive }, &[])
}

pub fn list(subject: &Subject, revision: Option<StateRevision>, state: &State) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        #[serde(flatten)]
        source: Source<'a>,
        entries: Vec<Heading<'a>>,
    }
    let entries = state.entries().map(|entry| Heading::from(&**entry)).collect();
    result("state-list", Fields { source: Source::new(subject, revision), entries }, &[])
}

pub fn entry(
    subject: &Subject,
    revision: Option<StateRevision>,
    entry: &Entry,
    reveal: bool,
) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        #[serde(flatten)]
        source: Source<'a>,
        entry: EntryJson<'a>,
    }
    let [config, inputs, outputs] =
        [&entry.config, &entry.inputs, &entry.outputs].map(|map| shown(map, reveal));
    let entry = EntryJson {
        heading: entry.into(),
        schema_version: entry.is_object().then_some(entry.schema_version),
        config: Masked(&config),
        place: &entry.place,
        inputs: Masked(&inputs),
        outputs: Masked(&outputs),
        sensitive_inputs: secret_fields(&entry.inputs),
        sensitive_outputs: secret_fields(&entry.outputs),
        depends_on: entry.depends_on.iter().map(ToString::to_string).collect(),
        protected: entry.protected,
        // The hash of a secret lets anyone test a guess at it, and a trigger may be one.
        trigger_hash: entry.trigger_hash.filter(|_| reveal).map(|hash| hash.to_string()),
    };
    result("state-entry", Fields { source: Source::new(subject, revision), entry }, &[])
}

pub fn refreshed(subject: &Subject, refreshed: &Refreshed) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "kebab-case")]
    struct Fields<'a> {
        #[serde(flatten)]
        source: Source<'a>,
        ok: bool,
        refreshed: usize,
        removed: usize,
        drifted_addresses: &'a [Address],
        removed_addresses: &'a [Address],
    }
    let fields = Fields {
        source: Source::new(subject, refreshed.state_revision),
        ok: true,
        refreshed: refreshed.found,
        removed: refreshed.removed.len(),
        drifted_addresses: &refreshed.drifted,
        removed_addresses: &refreshed.removed,
    };
    result("refresh-result", fields, &[])
}

fn secret_fields(map: &Value) -> Vec<&str> {
    let names = map.as_map().into_iter().flat_map(Map::keys);
    names.filter(|name| map.field(name).has_sensitive()).map(|name| &**name).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Source<'a> {
    #[serde(flatten)]
    subject: &'a Subject,
    state_rev: Option<String>,
}

impl<'a> Source<'a> {
    fn new(subject: &'a Subject, revision: Option<StateRevision>) -> Self {
        Self { subject, state_rev: revision.map(|revision| revision.to_string()) }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Heading<'a> {
    address: String,
    entry_type: &'static str,
    category: &'static str,
    binding: BindingJson<'a>,
}

impl<'a> From<&'a Entry> for Heading<'a> {
    fn from(entry: &'a Entry) -> Self {
        let category = entry.address.category();
        let entry_type = match category {
            _ if entry.composite => "library-call",
            Category::Resource => "leaf",
            other => other.as_str(),
        };
        Self {
            address: entry.address.to_string(),
            entry_type,
            category: category.as_str(),
            binding: (&entry.binding).into(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct EntryJson<'a> {
    #[serde(flatten)]
    heading: Heading<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_version: Option<u32>,
    config: Masked<'a>,
    #[serde(skip_serializing_if = "Place::is_empty")]
    place: &'a Place,
    inputs: Masked<'a>,
    outputs: Masked<'a>,
    sensitive_inputs: Vec<&'a str>,
    sensitive_outputs: Vec<&'a str>,
    depends_on: Vec<String>,
    protected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    trigger_hash: Option<String>,
}
