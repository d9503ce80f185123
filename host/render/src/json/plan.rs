//! `plan-summary`, which has a plan's decisions, and `plan`, which has its values too.

use std::collections::BTreeMap;

use gabion_contract::grants::{Grant, Grants};
use gabion_engine::plan::{Decision, Plan, ReplaceCause, Step};
use gabion_lang::Digest;
use gabion_state::Address;
use jiff::Timestamp;
use serde::Serialize;

use super::values::{OutputJson, StepValues};
use super::{Factory, File, Masked, Subject, result};
use crate::plan::by_address;

/// The file that a plan was saved to.
pub struct PlanFile<'a> {
    pub path: &'a str,
    pub digest: Digest,
    pub replaced_another: bool,
}

impl<'a> PlanFile<'a> {
    /// What it adds to a [`summary`] that was made without it.
    pub fn fields(&self) -> [(&'static str, impl Serialize); 2] {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Field<'a> {
            Digest(String),
            File(File<'a>),
        }
        [("plan-digest", Field::Digest(self.digest())), ("file", Field::File(self.file()))]
    }

    fn digest(&self) -> String {
        format!("sha256:{}", self.digest)
    }

    fn file(&self) -> File<'a> {
        File { path: self.path, action: if self.replaced_another { "updated" } else { "created" } }
    }
}

pub fn summary(
    plan: &Plan,
    grants: &Grants,
    library_path: Option<&str>,
    file: Option<PlanFile>,
) -> String {
    result("plan-summary", summarise(plan, grants, library_path, file), &[])
}

pub fn with_values(plan: &Plan, grants: &Grants) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "kebab-case")]
    struct Fields<'a> {
        #[serde(flatten)]
        summary: Summary<'a>,
        generated_at: Timestamp,
        inputs: BTreeMap<&'a str, Masked<'a>>,
        outputs: BTreeMap<&'a str, OutputJson<'a>>,
    }
    let mut summary = summarise(plan, grants, None, None);
    for (json, step) in summary.steps.iter_mut().zip(by_address(plan)) {
        json.values = Some(step.into());
    }
    let inputs = plan.inputs.iter().map(|(name, value)| (&**name, Masked(value))).collect();
    let outputs = plan.outputs.iter().map(|output| (&*output.name, output.into())).collect();
    result("plan", Fields { summary, generated_at: plan.generated_at, inputs, outputs }, &[])
}

/// How many steps have each decision.
pub fn counts(plan: &Plan) -> BTreeMap<&'static str, usize> {
    let count = |decision| plan.steps.iter().filter(|step| step.decision == decision).count();
    Decision::ALL.map(|decision| (decision.as_str(), count(decision))).into()
}

fn summarise<'a>(
    plan: &'a Plan,
    grants: &Grants,
    library_path: Option<&str>,
    file: Option<PlanFile<'a>>,
) -> Summary<'a> {
    let texts = |addresses: &[Address]| addresses.iter().map(ToString::to_string).collect();
    Summary {
        subject: Subject {
            factory: Factory::new(&plan.factory.name, Some(&plan.factory), library_path),
            stack: plan.stack.clone(),
        },
        plan_digest: file.as_ref().map(PlanFile::digest),
        file: file.as_ref().map(PlanFile::file),
        state_rev: plan.state_revision.map(|revision| revision.to_string()),
        parallelism: plan.parallelism.get(),
        destroy: plan.destroy,
        targets: texts(&plan.targets),
        excludes: texts(&plan.excludes),
        has_changes: plan.has_changes(),
        summary: counts(plan),
        state_moves: (plan.moves.iter())
            .map(|moved| Move {
                from: moved.from.to_string(),
                to: moved.to.to_string(),
                inferred: moved.inferred,
            })
            .collect(),
        steps: by_address(plan).into_iter().map(StepJson::from).collect(),
        grants: (plan.components.keys())
            .map(|library| (library.as_str(), grants.for_library(library).into()))
            .collect(),
    }
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Summary<'a> {
    #[serde(flatten)]
    subject: Subject,
    plan_digest: Option<String>,
    file: Option<File<'a>>,
    state_rev: Option<String>,
    parallelism: usize,
    destroy: bool,
    targets: Vec<String>,
    excludes: Vec<String>,
    has_changes: bool,
    summary: BTreeMap<&'static str, usize>,
    state_moves: Vec<Move>,
    steps: Vec<StepJson<'a>>,
    grants: BTreeMap<&'a str, GrantJson>,
}

/// What one provider may touch. Every field but `aws` is always there, so that a policy check
/// needs no defaults.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct GrantJson {
    read: Vec<String>,
    write: Vec<String>,
    exec: Vec<Vec<String>>,
    exec_env: Vec<String>,
    net: Vec<String>,
    net_query: Vec<String>,
    env: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    aws: Option<gabion_contract::grants::AwsGrant>,
    memory_bytes: u64,
    allow_exec: Vec<Vec<String>>,
    allow_all: bool,
}

impl From<Grant> for GrantJson {
    fn from(grant: Grant) -> Self {
        Self {
            memory_bytes: grant.memory_limit(),
            read: grant.read,
            write: grant.write,
            exec: grant.exec,
            exec_env: grant.exec_env,
            net: grant.net,
            net_query: grant.net_query,
            env: grant.env,
            aws: grant.aws,
            allow_exec: grant.exec_freely,
            allow_all: grant.all,
        }
    }
}

#[derive(Serialize)]
struct Move {
    from: String,
    to: String,
    inferred: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct StepJson<'a> {
    address: String,
    category: &'static str,
    decision: &'static str,
    conditional: bool,
    composite: bool,
    drift: bool,
    gone: bool,
    replace_triggers: Vec<&'a str>,
    deferred_config: Option<&'a str>,
    #[serde(flatten)]
    values: Option<StepValues<'a>>,
}

impl<'a> From<&'a Step> for StepJson<'a> {
    fn from(step: &'a Step) -> Self {
        let field = |cause: &'a ReplaceCause| match cause {
            ReplaceCause::Input(name) | ReplaceCause::Location(name) => Some(&**name),
            _ => None,
        };
        Self {
            address: step.address.to_string(),
            category: step.address.category().as_str(),
            decision: step.decision.as_str(),
            conditional: step.conditional,
            composite: step.is_composite(),
            drift: step.has_drift(),
            gone: step.is_gone(),
            replace_triggers: step.replace_causes().iter().filter_map(field).collect(),
            deferred_config: step.setting.deferred_config.as_deref(),
            values: None,
        }
    }
}
