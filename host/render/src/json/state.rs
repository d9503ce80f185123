//! Outputs and state entries as JSON. With `reveal`, secrets are written out and still named as such.

use gabion_engine::plan::Refreshed;
use gabion_lang::Category;
use gabion_lang::value::{Entries, Fields, Map, Value};
use gabion_state::{Entry, State, StateRevision};

use super::object::{Object, object};
use super::{Masked, Subject, binding, result};
use crate::state::shown;

pub fn outputs(subject: &Subject, outputs: &Map, reveal: bool) -> String {
    let all = Value::from(outputs.clone());
    let fields = (subject.fields())
        .with("outputs", Masked(&shown(&all, reveal)))
        .with("sensitive", secret_fields(&all));
    result("outputs", fields, &[])
}

pub fn output(subject: &Subject, name: &str, value: &Value, reveal: bool) -> String {
    let fields = (subject.fields())
        .with("name", name)
        .with("value", Masked(&shown(value, reveal)))
        .with("sensitive", value.has_sensitive());
    result("output", fields, &[])
}

/// The value of an expression.
pub fn evaluated(subject: &Subject, value: &Value, reveal: bool) -> String {
    let fields = (subject.fields())
        .with("value", Masked(&shown(value, reveal)))
        .with("sensitive", value.has_sensitive())
        .with("unknown", value.has_unknown());
    result("console-result", fields, &[])
}

pub fn list(subject: &Subject, revision: Option<StateRevision>, state: &State) -> String {
    let entries = state.entries().map(|entry| heading(entry));
    result("state-list", source(subject, revision).with_list("entries", entries), &[])
}

pub fn entry(
    subject: &Subject,
    revision: Option<StateRevision>,
    entry: &Entry,
    reveal: bool,
) -> String {
    let entry = heading(entry)
        .with_some("schema-version", entry.is_object().then_some(entry.schema_version))
        .with("config", Masked(&shown(&entry.config, reveal)))
        .with_some("place", Some(&entry.place).filter(|place| !place.is_empty()))
        .with("inputs", Masked(&shown(&entry.inputs, reveal)))
        .with("outputs", Masked(&shown(&entry.outputs, reveal)))
        .with("sensitive-inputs", secret_fields(&entry.inputs))
        .with("sensitive-outputs", secret_fields(&entry.outputs))
        .with("depends-on", &entry.depends_on)
        .with("protected", entry.protected)
        .with("retained", entry.retained)
        // The hash of a secret lets anyone test a guess at it, and a trigger may be one.
        .with_some("trigger-hash", entry.trigger_hash.filter(|_| reveal));
    result("state-entry", source(subject, revision).with("entry", entry), &[])
}

pub fn refreshed(subject: &Subject, refreshed: &Refreshed) -> String {
    let fields = source(subject, refreshed.state_revision)
        .with("ok", true)
        .with("refreshed", refreshed.found)
        .with("removed", refreshed.removed.len())
        .with("drifted-addresses", &refreshed.drifted)
        .with("removed-addresses", &refreshed.removed);
    result("refresh-result", fields, &[])
}

fn secret_fields(map: &Value) -> Vec<&str> {
    let names = map.as_map().into_iter().flat_map(Entries::keys);
    names.filter(|name| map.field(name).has_sensitive()).map(|name| &**name).collect()
}

fn source(subject: &Subject, revision: Option<StateRevision>) -> Object {
    subject.fields().with("state-rev", revision)
}

fn heading(entry: &Entry) -> Object {
    let category = entry.address.category();
    let entry_type = match category {
        _ if entry.composite => "library-call",
        Category::Resource => "leaf",
        other => other.as_str(),
    };
    object()
        .with("address", &entry.address)
        .with("entry-type", entry_type)
        .with("category", category.as_str())
        .with("binding", binding(&entry.binding))
}
