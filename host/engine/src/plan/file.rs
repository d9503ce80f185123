//! The stored form of a plan. The caller seals these bytes in an envelope.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use gabion_contract::grants::Grants;
use gabion_lang::schema::{Notation, Route};
use gabion_lang::value::{Packed, Stored, no_fields};
use gabion_lang::{Category, Digest, LibraryPath, Name};
use gabion_state::format::{Dependency, Part, StoredEntry, is_default};
use gabion_state::{
    Address, Backend, Binding, FactoryInfo, Identity, Move, Packer, Place, StateRevision, Unpacker,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Chain, Change, Decision, Deferred, Drift, Forgotten, Link, Observation, OutputChange, Plan,
    Precedence, Recovery, ReplaceCause, Role, Setting, Step, Succession, Unfinished,
};

/// Version 1 lacks only members that have a default. It has some records as arrays, which serde reads too.
const VERSION: u64 = 2;

/// A plan, with what it takes to apply it when the stack file is not at hand.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedPlan {
    pub plan: Plan,
    /// From the root.
    pub stack_file: String,
    /// For a compiled factory, the way from the working directory to the root. Otherwise empty.
    pub root: String,
    /// The files that inputs came from, from the root. Applying does not read them, but guards them.
    pub input_files: Vec<String>,
    /// Likewise, the states that the stack file linked.
    pub upstream: Vec<LinkedState>,
    pub store: Backend,
    pub encrypter: Backend,
    /// What the plan was made under. They are shown and checked, and never take effect from here.
    pub grants: Grants,
}

/// Where another stack's state and key are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkedState {
    /// That stack's root, from this one's.
    pub root: String,
    pub factory: String,
    pub stack: String,
    pub store: Backend,
    pub encrypter: Backend,
}

impl SavedPlan {
    pub fn encode(&self) -> Result<Vec<u8>, String> {
        serde_json::to_vec(&PlanFile::from(self))
            .map_err(|error| format!("the plan cannot be written: {error}"))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "kebab-case")]
        struct Versioned {
            format_version: u64,
        }

        // The parser's own message could quote a secret.
        let malformed =
            |error: serde_json::Error| format!("the plan is malformed at byte {}", error.column());
        let file = serde_json::from_slice::<PlanFile>(bytes);
        let format_version = match &file {
            Ok(file) => file.format_version,
            Err(_) => serde_json::from_slice::<Versioned>(bytes).map_err(malformed)?.format_version,
        };
        if !(1..=VERSION).contains(&format_version) {
            return Err(format!(
                "the plan has format version {format_version}, and this Gabion reads 1 to {VERSION}"
            ));
        }
        file.map_err(malformed)?
            .unpack()
            .ok_or_else(|| "the plan names a part that it lacks".into())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct PlanFile {
    format_version: u64,
    factory: FactoryInfo,
    stack: String,
    stack_file: String,
    root: String,
    input_files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    upstream: Vec<LinkedState>,
    store: Backend,
    encrypter: Backend,
    grants: Grants,
    state_rev: Option<StateRevision>,
    generated_at: Timestamp,
    inputs: BTreeMap<Name, Stored>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    estate: Option<String>,
    destroy: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    no_refresh: bool,
    parallelism: NonZeroUsize,
    targets: Vec<Address>,
    excludes: Vec<Address>,
    components: BTreeMap<LibraryPath, Digest>,
    state_moves: Vec<Move>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Part>,
    steps: Vec<StoredStep>,
    #[serde(default)]
    precedences: Vec<Precedence>,
    forgotten: Vec<StoredForgotten>,
    #[serde(default, skip_serializing_if = "is_default")]
    deferred: Vec<Deferred>,
    #[serde(default, skip_serializing_if = "is_default")]
    absent: Vec<Address>,
    configs: Vec<String>,
    outputs: Vec<StoredOutput>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct StoredStep {
    address: Address,
    #[serde(deserialize_with = "gabion_lang::interned_name")]
    alias: Name,
    library: LibraryPath,
    #[serde(deserialize_with = "gabion_lang::interned_name")]
    kind: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    composite: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    partial: bool,
    decision: Decision,
    #[serde(default, skip_serializing_if = "is_default")]
    conditional: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    restamps: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    follows: Vec<Dependency>,
    #[serde(default, skip_serializing_if = "is_default")]
    fingerprint: Option<Digest>,
    inputs: Packed,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prior: Option<Box<StoredEntry>>,
    #[serde(default, skip_serializing_if = "is_default")]
    observed: StoredObservation,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changed_inputs: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    recomputed: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    drift: Vec<Drift>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replace_causes: Vec<ReplaceCause>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    because: Vec<Link>,
    #[serde(default, skip_serializing_if = "is_default")]
    because_omitted: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deferred_config: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    recovery: Option<Recovery>,
    #[serde(default, skip_serializing_if = "is_default")]
    failed_before: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    rereads_after: Option<Address>,
    #[serde(default, skip_serializing_if = "is_default")]
    reads_secret: bool,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    notations: Arc<[(Route, Notation)]>,
    config: Packed,
    #[serde(default, skip_serializing_if = "is_default")]
    place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    identity: Option<Name>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    depends_on: Vec<Dependency>,
    #[serde(default, skip_serializing_if = "is_default")]
    protected: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    retained: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    succession: Option<Succession>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    /// In a list, to tell a null from none.
    imported: Option<[Stored; 1]>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum StoredObservation {
    #[default]
    NotRead,
    Gone,
    Found {
        inputs: Packed,
        outputs: Packed,
    },
}

#[derive(Serialize, Deserialize)]
struct StoredForgotten {
    address: Address,
    depends_on: Vec<Dependency>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredOutput {
    name: Name,
    before: Option<Stored>,
    after: Option<Stored>,
}

impl From<&SavedPlan> for PlanFile {
    fn from(saved: &SavedPlan) -> Self {
        let (plan, mut packer) = (&saved.plan, Packer::default());
        let output = |OutputChange { name, before, after }| StoredOutput {
            name,
            before: before.map(Stored),
            after: after.map(Stored),
        };
        Self {
            format_version: VERSION,
            factory: plan.factory.clone(),
            stack: plan.stack.clone(),
            stack_file: saved.stack_file.clone(),
            root: saved.root.clone(),
            input_files: saved.input_files.clone(),
            upstream: saved.upstream.clone(),
            store: saved.store.clone(),
            encrypter: saved.encrypter.clone(),
            grants: saved.grants.clone(),
            state_rev: plan.state_revision,
            generated_at: plan.generated_at,
            inputs: plan
                .inputs
                .iter()
                .map(|(name, value)| (name.clone(), Stored(value.clone())))
                .collect(),
            destroy: plan.destroy,
            no_refresh: plan.no_refresh,
            parallelism: plan.parallelism,
            targets: plan.targets.clone(),
            estate: plan.estate.clone(),
            excludes: plan.excludes.clone(),
            components: plan.components.clone(),
            state_moves: plan.moves.clone(),
            steps: plan.steps.iter().cloned().map(|it| StoredStep::pack(it, &mut packer)).collect(),
            precedences: plan.precedences.clone(),
            forgotten: Vec::from_iter(plan.forgotten.iter().map(|it| StoredForgotten {
                address: it.address.clone(),
                depends_on: packer.dependencies(&it.depends_on),
            })),
            parts: packer.finish_file(),
            deferred: plan.deferred.clone(),
            absent: plan.absent.clone(),
            configs: plan.configs.clone(),
            outputs: plan.outputs.iter().cloned().map(output).collect(),
        }
    }
}

impl PlanFile {
    fn unpack(self) -> Option<SavedPlan> {
        let (file, mut unpacker) = (self, Unpacker::default());
        unpacker.learn(&file.parts);
        let mut notations = Arc::default();
        let forgotten = |StoredForgotten { address, depends_on }| {
            Some(Forgotten { address, depends_on: unpacker.dependencies(depends_on)? })
        };
        let output = |StoredOutput { name, before, after }| OutputChange {
            name,
            before: before.map(|stored| stored.0),
            after: after.map(|stored| stored.0),
        };
        let plan = Plan {
            factory: file.factory,
            stack: file.stack,
            state_revision: file.state_rev,
            generated_at: file.generated_at,
            inputs: file.inputs.into_iter().map(|(name, stored)| (name, stored.0)).collect(),
            destroy: file.destroy,
            no_refresh: file.no_refresh,
            parallelism: file.parallelism,
            targets: file.targets,
            estate: file.estate,
            excludes: file.excludes,
            components: file.components,
            moves: file.state_moves,
            steps: file
                .steps
                .into_iter()
                .map(|it| it.unpack(&unpacker, &mut notations))
                .collect::<Option<_>>()?,
            precedences: file.precedences,
            forgotten: file.forgotten.into_iter().map(forgotten).collect::<Option<_>>()?,
            deferred: file.deferred,
            absent: file.absent,
            configs: file.configs,
            outputs: file.outputs.into_iter().map(output).collect(),
        };
        Some(SavedPlan {
            plan,
            stack_file: file.stack_file,
            root: file.root,
            input_files: file.input_files,
            upstream: file.upstream,
            store: file.store,
            encrypter: file.encrypter,
            grants: file.grants,
        })
    }
}

impl StoredStep {
    fn pack(step: Step, packer: &mut Packer) -> Self {
        let (composite, unfinished) = (step.is_composite(), step.unfinished());
        let (partial, setting) = (step.role == Role::Call { partial: true }, step.setting);
        let change = match step.role {
            Role::Resource(change) => *change,
            Role::Read(Some(outputs)) => Change {
                observation: Observation::Found { inputs: no_fields(), outputs },
                ..Change::default()
            },
            _ => Change::default(),
        };
        Self {
            address: step.address,
            alias: step.binding.alias,
            library: step.binding.library,
            kind: step.binding.kind,
            composite,
            partial,
            conditional: step.conditional,
            restamps: change.restamps,
            follows: packer.dependencies(&change.follows),
            fingerprint: change.fingerprint,
            decision: step.decision,
            inputs: packer.value(&step.inputs),
            prior: step.prior.map(|prior| Box::new(packer.entry(&prior))),
            observed: match change.observation {
                Observation::NotRead => StoredObservation::NotRead,
                Observation::Gone => StoredObservation::Gone,
                Observation::Found { inputs, outputs } => StoredObservation::Found {
                    inputs: packer.value(&inputs),
                    outputs: packer.value(&outputs),
                },
            },
            changed_inputs: change.changed_inputs,
            recomputed: change.recomputed,
            drift: change.drift,
            replace_causes: change.replace_causes,
            because: change.because.links,
            because_omitted: change.because.omitted,
            deferred_config: setting.deferred_config,
            recovery: unfinished.map(|it| it.recovery),
            failed_before: unfinished.is_some_and(|it| it.failed),
            rereads_after: setting.rereads_after,
            reads_secret: setting.reads_secret,
            notations: setting.notations,
            config: packer.value(&setting.config),
            place: change.place,
            identity: change.identity.map(|identity| identity.0),
            depends_on: packer.dependencies(&step.depends_on),
            protected: step.protected,
            retained: step.retained,
            succession: change.succession,
            imported: change.imported.map(|id| [Stored(id)]),
        }
    }

    /// It shares the `notations` of the step before, if they are the same.
    fn unpack(self, unpacker: &Unpacker, notations: &mut Arc<[(Route, Notation)]>) -> Option<Step> {
        let stored = self;
        if stored.notations != *notations {
            *notations = stored.notations;
        }
        let prior = stored.prior.map_or(Some(None), |it| unpacker.entry(*it).map(Some))?;
        let unfinished =
            stored.recovery.map(|recovery| Unfinished { recovery, failed: stored.failed_before });
        let change = Change {
            observation: match stored.observed {
                StoredObservation::NotRead => Observation::NotRead,
                StoredObservation::Gone => Observation::Gone,
                StoredObservation::Found { inputs, outputs } => Observation::Found {
                    inputs: unpacker.value(inputs)?,
                    outputs: unpacker.value(outputs)?,
                },
            },
            changed_inputs: stored.changed_inputs,
            recomputed: stored.recomputed,
            drift: stored.drift,
            replace_causes: stored.replace_causes,
            because: Chain { links: stored.because, omitted: stored.because_omitted },
            place: stored.place,
            identity: stored.identity.map(Identity),
            unfinished,
            restamps: stored.restamps,
            follows: unpacker.dependencies(stored.follows)?,
            fingerprint: stored.fingerprint,
            succession: stored.succession,
            imported: stored.imported.map(|[id]| id.0),
        };
        Some(Step {
            role: match stored.address.category() {
                _ if stored.composite => Role::Call { partial: stored.partial },
                Category::Resource => Role::Resource(Box::new(change)),
                Category::Action => Role::Action(unfinished),
                Category::DataSource => {
                    Role::Read(change.observation.attributes().map(|it| it.outputs))
                }
            },
            address: stored.address,
            binding: Binding { alias: stored.alias, library: stored.library, kind: stored.kind },
            decision: stored.decision,
            conditional: stored.conditional,
            inputs: unpacker.value(stored.inputs)?,
            prior: prior.map(Arc::new),
            depends_on: unpacker.dependencies(stored.depends_on)?,
            protected: stored.protected,
            retained: stored.retained,
            setting: Setting {
                config: unpacker.value(stored.config)?,
                deferred_config: stored.deferred_config,
                rereads_after: stored.rereads_after,
                reads_secret: stored.reads_secret,
                notations: notations.clone(),
            },
        })
    }
}
