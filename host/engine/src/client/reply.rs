//! Checks a provider's replies against its own schema.

use gabion_contract::{Failure, Reply};
use std::sync::Arc;

use gabion_lang::Name;
use gabion_lang::inputs::{self, summary};
use gabion_lang::schema::KindSchema;
use gabion_lang::types::Declaration;
use gabion_lang::value::{Data, Entries, Fields, Value, json};
use gabion_state::Entry;

use super::secrets::Secrets;

/// Outputs with every required field.
pub(super) fn complete(declared: &[Declaration], text: &str, secrets: &Secrets) -> Reply<Value> {
    resolve(declared, &object(text, secrets)?).map(Value::from)
}

/// Inputs that were read back, or a checkpoint: any field may be absent or null.
pub(super) fn partial(declared: &[Declaration], text: &str, secrets: &Secrets) -> Reply<Value> {
    let is_declared = |name: &str| declared.iter().any(|field| *field.name == *name);
    let (mut all, given): (Vec<_>, Vec<_>) = (object(text, secrets)?.as_slice().iter().cloned())
        .partition(|(name, value)| value.is_null() && is_declared(name));
    let given = Entries::from(given);
    let present: Vec<_> =
        declared.iter().filter(|field| given.contains_key(&field.name)).cloned().collect();
    let fitted = resolve(&present, &given)?;
    if all.is_empty() {
        return Ok(fitted.into());
    }
    all.extend_from_slice(fitted.as_slice());
    Ok(Entries::from(all).into())
}

/// Keeps secret each field of `reply` whose namesake in `earlier` is. A value that was changed outside
/// is no echo of the one we know, but is just as secret.
pub(super) fn inherit_sensitivity(reply: &Value, earlier: &Value) -> Value {
    if !earlier.has_sensitive() {
        return reply.clone();
    }
    reply.map_fields(|name, value| {
        let namesake = earlier.field(name);
        match value.same(&namesake) {
            true => value.clone().with_sensitive_paths(&namesake.sensitive_paths()),
            false => value.clone().sensitive_if(namesake.has_sensitive()),
        }
    })
}

/// Marks recorded `outputs` as they would be marked if they came in reply to `inputs` now.
pub(crate) fn conceal_outputs(
    kind: &KindSchema,
    outputs: &Value,
    inputs: &Value,
    reads_secret: bool,
) -> Value {
    if !reads_secret && !inputs.has_sensitive() {
        return outputs.clone();
    }
    let echoing = inherit_sensitivity(&Secrets::of([inputs]).mark_echoes(outputs), inputs);
    derive_secrecy(kind, echoing, inputs, reads_secret)
}

/// An input that has just become sensitive must not show its old value, which may be the same secret.
pub(crate) fn masked_like(entry: Arc<Entry>, desired: &Value) -> Arc<Entry> {
    let newly_secret =
        |name: &str, old: &Value| desired.field(name).has_sensitive() && !old.has_sensitive();
    if !desired.has_sensitive() || !entry.inputs.fields().any(|(name, old)| newly_secret(name, old))
    {
        return entry;
    }
    let inputs =
        entry.inputs.map_fields(|name, old| old.clone().sensitive_if(newly_secret(name, old)));
    Arc::new(Entry { inputs, ..Entry::clone(&entry) })
}

/// Marks each output that may be made from a secret. A digest or another encoding is no echo, so looking
/// for those is not enough.
pub(crate) fn derive_secrecy(
    kind: &KindSchema,
    outputs: Value,
    inputs: &Value,
    reads_secret: bool,
) -> Value {
    if !reads_secret && !holds_secret(inputs) {
        return outputs;
    }
    // What an update never changes cannot be made from an input that an update may change.
    let is_fixed_by_secret = kind.replace_fields.iter().any(|it| holds_secret(&inputs.field(it)));
    let is_derived = |name: &Name| {
        !kind.traits.public.contains(name)
            && (is_fixed_by_secret || !kind.stable_outputs.contains(name))
    };
    outputs.map_fields(|name, value| value.clone().sensitive_if(is_derived(name)))
}

/// A sensitive field that was left unset holds nothing that could be printed.
pub(crate) fn holds_secret(value: &Value) -> bool {
    match value.data() {
        _ if !value.has_sensitive() || value.is_null() => false,
        _ if value.is_sensitive() => true,
        Data::List(items) => items.iter().any(holds_secret),
        Data::Map(map) => map.values().any(holds_secret),
        _ => true,
    }
}

pub(super) fn breach(reason: impl std::fmt::Display) -> Failure {
    Failure::Crashed(format!("its reply breaks its own schema: {reason}"))
}

fn object(text: &str, secrets: &Secrets) -> Reply<Entries> {
    let value =
        json::parse_fields(text).map_err(|error| breach(format!("it is not JSON ({error})")))?;
    let map = value
        .as_map()
        .ok_or_else(|| breach(format!("it is {}, not an object", value.kind_phrase())))?;
    if secrets.is_empty() {
        return Ok(map.clone());
    }
    Ok(map.iter().map(|(name, value)| (name.clone(), secrets.mark_echoes(value))).collect())
}

fn resolve(declared: &[Declaration], given: &Entries) -> Reply<Entries> {
    inputs::fit(declared, given, None).map_err(|errors| breach(summary(&errors)))
}
