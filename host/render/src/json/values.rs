//! The values of a plan, which `show` adds to its summary.

use std::sync::LazyLock;

use gabion_engine::plan::{Observation, OutputChange, Recovery, Role, Step};
use gabion_lang::value::{Data, Value, no_fields};
use gabion_state::Place;
use serde::Serialize;

use super::{BindingJson, Masked};

static NO_FIELDS: LazyLock<Value> = LazyLock::new(no_fields);

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct StepValues<'a> {
    binding: BindingJson<'a>,
    config: Masked<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<&'a Place>,
    inputs: Masked<'a>,
    unknown_inputs: Vec<Unknown<'a>>,
    changed_inputs: Vec<&'a str>,
    prior: Option<Attributes<'a>>,
    observed: Option<Attributes<'a>>,
    because: Vec<Link<'a>>,
    recovery: Option<&'static str>,
    depends_on: Vec<String>,
    protected: bool,
}

#[derive(Serialize)]
struct Attributes<'a> {
    inputs: Masked<'a>,
    outputs: Masked<'a>,
}

#[derive(Serialize)]
struct Link<'a> {
    address: String,
    field: Option<&'a str>,
}

/// A place at which the value is null only because it waits for apply.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Unknown<'a> {
    path: Vec<serde_json::Value>,
    waits_for: Vec<&'a str>,
}

impl<'a> From<&'a Step> for StepValues<'a> {
    fn from(step: &'a Step) -> Self {
        let attributes =
            |inputs, outputs| Attributes { inputs: Masked(inputs), outputs: Masked(outputs) };
        Self {
            binding: (&step.binding).into(),
            config: Masked(&step.setting.config),
            place: step.change().map(|it| &it.place).filter(|it| !it.is_empty()),
            inputs: Masked(&step.inputs),
            unknown_inputs: unknowns(&step.inputs),
            changed_inputs: step.changed_inputs().iter().map(|name| &**name).collect(),
            prior: step.prior.as_ref().map(|prior| attributes(&prior.inputs, &prior.outputs)),
            observed: match (&step.role, step.observation()) {
                (Role::Read(Some(outputs)), _) => Some(attributes(&NO_FIELDS, outputs)),
                (_, Observation::Found { inputs, outputs }) => Some(attributes(inputs, outputs)),
                _ => None,
            },
            because: (step.change().into_iter().flat_map(|it| &it.because.links))
                .map(|link| Link {
                    address: link.address.to_string(),
                    field: link.field.as_deref(),
                })
                .collect(),
            recovery: step.recovery().map(|recovery| match recovery {
                Recovery::Adopted => "adopted",
                Recovery::NothingCreated => "nothing-created",
                Recovery::CreateRepeated => "create-repeated",
                Recovery::UpdateCutOff => "update-cut-off",
                Recovery::DeleteCutOff => "delete-cut-off",
                Recovery::ActionCutOff => "action-cut-off",
            }),
            depends_on: step.depends_on.iter().map(ToString::to_string).collect(),
            protected: step.protected,
        }
    }
}

#[derive(Serialize)]
pub(super) struct OutputJson<'a> {
    action: &'static str,
    before: Option<Masked<'a>>,
    after: Option<Masked<'a>>,
    unknown: Vec<Unknown<'a>>,
}

impl<'a> From<&'a OutputChange> for OutputJson<'a> {
    fn from(output: &'a OutputChange) -> Self {
        Self {
            action: match (&output.before, &output.after) {
                (None, _) => "create",
                (_, None) => "destroy",
                _ if output.is_change() => "update",
                _ => "no-op",
            },
            before: output.before.as_ref().map(Masked),
            after: output.after.as_ref().map(Masked),
            unknown: output.after.iter().flat_map(unknowns).collect(),
        }
    }
}

fn unknowns(value: &Value) -> Vec<Unknown<'_>> {
    fn collect<'a>(
        value: &'a Value,
        path: &mut Vec<serde_json::Value>,
        found: &mut Vec<Unknown<'a>>,
    ) {
        let members: Vec<(serde_json::Value, &Value)> = match value.data() {
            _ if !value.has_unknown() => return,
            // The keys and references inside a secret are part of it.
            _ if value.is_sensitive() => {
                return found.push(Unknown { path: path.clone(), waits_for: Vec::new() });
            }
            Data::Unknown(unknown) => {
                let waits_for = unknown.waits_for().iter().map(|name| &**name).collect();
                return found.push(Unknown { path: path.clone(), waits_for });
            }
            Data::List(items) => {
                items.iter().enumerate().map(|(at, item)| (at.into(), item)).collect()
            }
            Data::Map(map) => map.iter().map(|(key, member)| ((**key).into(), member)).collect(),
            _ => return,
        };
        for (step, member) in members {
            path.push(step);
            collect(member, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    collect(value, &mut Vec::new(), &mut found);
    found
}
