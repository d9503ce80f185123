//! What a plan does to one instance of a node. A saved plan has the names of what derives `Serialize`.

use std::sync::Arc;

use gabion_lang::body::ReplaceOrder;
use gabion_lang::schema::{KindSchema, Notation, Route};
use gabion_lang::value::{Fields, Value, no_fields};
use gabion_lang::{Category, Digest, Name};
use gabion_state::{Address, Binding, Dependencies, Entry, Identity, Place};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use crate::client::{About, Attributes};
use crate::engine::Engine;
use crate::object::Described;

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub address: Address,
    pub binding: Binding,
    pub decision: Decision,
    /// The decision rests on what is not known yet. Apply does less, or nothing, if that ends as it was.
    pub conditional: bool,
    /// The desired inputs, as a map with every declared field. For a destroy, the recorded ones.
    pub inputs: Value,
    /// The recorded entry, brought up to today's schema and to the configuration that reaches it.
    pub prior: Option<Arc<Entry>>,
    pub depends_on: Dependencies,
    pub protected: bool,
    pub retained: bool,
    pub setting: Setting,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    Resource(Box<Change>),
    Action(Option<Unfinished>),
    /// A data source, with its outputs unless the read waits for apply.
    Read(Option<Value>),
    /// A composite's call. One of which the plan covers only a part has no outputs, and is not recorded.
    Call {
        partial: bool,
    },
}

/// What a provider is called with, besides the inputs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setting {
    /// The library's configuration, or null.
    pub config: Value,
    /// The name of the configuration, if it is not known yet and so kept this node from being read.
    pub deferred_config: Option<String>,
    /// An earlier step, which may change a file or an object whose content this one takes.
    pub rereads_after: Option<Address>,
    /// It may read back a secret that another node has stored, so its outputs are secret.
    pub reads_secret: bool,
    /// Those of its kind.
    pub notations: Arc<[(Route, Notation)]>,
}

/// What was found of a resource's object, and how it differs from what is declared.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    /// Where the configuration leads.
    pub place: Place,
    pub identity: Option<Identity>,
    pub observation: Observation,
    pub unfinished: Option<Unfinished>,
    /// Inputs that differ from the recorded or the observed ones, or are not known yet.
    pub changed_inputs: Vec<Name>,
    /// Outputs that the provider finds out of date, whatever the inputs.
    pub recomputed: Vec<Name>,
    /// What was changed outside.
    pub drift: Vec<Drift>,
    /// Empty unless the decision is to replace.
    pub replace_causes: Vec<ReplaceCause>,
    /// The changes elsewhere that led to a replacement.
    pub because: Chain,
    /// Nothing changes but its marker.
    pub restamps: bool,
    /// Of a conditional replacement: the objects, made anew, that its replacing inputs come from. It may be using the old ones.
    pub follows: Dependencies,
    /// Of the files that it reads, as they were when the plan was made.
    pub fingerprint: Option<Digest>,
    /// Of a replacement that creates first.
    pub succession: Option<Succession>,
    /// State did not have the object. This is what `@import` named it by, or null for `@adopt`.
    pub imported: Option<Value>,
}

/// The new object is made, its users are pointed at it, and only then the old one goes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Succession {
    /// Where state holds the old object meanwhile.
    pub spare: Address,
    /// Something that the plan leaves out may use the old object, so a later one deletes it.
    pub keeps_old: bool,
}

/// A call that an earlier run left without success.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unfinished {
    pub recovery: Recovery,
    /// It did have a result, which was a failure.
    pub failed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Decision {
    Create,
    Update,
    Replace,
    Destroy,
    NoOp,
    Rerun,
    Skip,
    Read,
    Eval,
}

/// What the provider said while planning.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Observation {
    /// It was not asked.
    #[default]
    NotRead,
    /// The recorded object no longer exists.
    Gone,
    /// Both are maps. `inputs` holds only those that can be read back.
    Found { inputs: Value, outputs: Value },
}

/// An input or output that is no longer what was recorded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Drift {
    pub field: Name,
    pub is_input: bool,
    #[serde(with = "stored")]
    pub recorded: Value,
    #[serde(with = "stored")]
    pub observed: Value,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplaceCause {
    /// An input that cannot be changed in place.
    Input(Name),
    /// A field of the library's configuration that says where objects live.
    Location(Name),
    /// The node now names another library or kind, or an import that does not reach the object.
    Binding,
    /// The operator asked for it.
    Requested,
    /// An unresolved create had other inputs than today's.
    Unresolved,
    /// The object that it lives inside is replaced or gone.
    Container(Address),
}

/// The steps through which a change came, nearest first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Chain {
    pub links: Vec<Link>,
    /// How many were left out just before the last.
    pub omitted: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub address: Address,
    /// The input that changes, unless the step has another reason.
    pub field: Option<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recovery {
    /// The create made an object that is provably ours. It is taken into state.
    Adopted,
    /// The create left nothing behind.
    NothingCreated,
    /// Nobody can tell what the create did, so it is sent again with the same inputs and token.
    CreateRepeated,
    /// An update was cut off, and runs again.
    UpdateCutOff,
    /// A delete was cut off. The plan goes by what is there now.
    DeleteCutOff,
    /// An action was cut off, and runs again.
    ActionCutOff,
}

impl Step {
    /// A step that knows nothing of the past.
    pub(crate) fn new(
        address: Address,
        binding: Binding,
        decision: Decision,
        inputs: Value,
        composite: bool,
    ) -> Self {
        let role = match address.category() {
            _ if composite => Role::Call { partial: false },
            Category::Resource => Role::Resource(Box::default()),
            Category::Action => Role::Action(None),
            Category::DataSource => Role::Read(None),
        };
        Self {
            address,
            binding,
            decision,
            conditional: false,
            inputs,
            prior: None,
            depends_on: Dependencies::default(),
            protected: false,
            retained: false,
            setting: Setting::default(),
            role,
        }
    }

    /// If the step stands for a provider's object.
    pub fn change(&self) -> Option<&Change> {
        let Role::Resource(change) = &self.role else { return None };
        Some(change)
    }

    pub(crate) fn change_mut(&mut self) -> Option<&mut Change> {
        let Role::Resource(change) = &mut self.role else { return None };
        Some(change)
    }

    pub fn is_object(&self) -> bool {
        self.change().is_some()
    }

    pub fn is_composite(&self) -> bool {
        matches!(self.role, Role::Call { .. })
    }

    pub fn is_deferred_read(&self) -> bool {
        self.decision == Decision::Read && self.role == Role::Read(None)
    }

    pub fn unfinished(&self) -> Option<Unfinished> {
        let Role::Action(unfinished) = self.role else { return self.change()?.unfinished };
        unfinished
    }

    pub fn recovery(&self) -> Option<Recovery> {
        self.unfinished().map(|it| it.recovery)
    }

    pub fn observation(&self) -> &Observation {
        self.change().map_or(&Observation::NotRead, |it| &it.observation)
    }

    pub fn changed_inputs(&self) -> &[Name] {
        self.change().map_or(&[], |it| &it.changed_inputs)
    }

    pub fn drift(&self) -> &[Drift] {
        self.change().map_or(&[], |it| &it.drift)
    }

    pub fn replace_causes(&self) -> &[ReplaceCause] {
        self.change().map_or(&[], |it| &it.replace_causes)
    }

    pub fn is_change(&self) -> bool {
        self.decision.is_change()
            || self.changes_protection()
            || self.changes_retention()
            || self.imported().is_some()
    }

    pub fn imported(&self) -> Option<&Value> {
        self.change()?.imported.as_ref()
    }

    pub fn succession(&self) -> Option<&Succession> {
        self.change()?.succession.as_ref()
    }

    /// Of a replacement.
    pub fn replace_order(&self) -> ReplaceOrder {
        self.succession().map_or(ReplaceOrder::DeleteFirst, |_| ReplaceOrder::CreateFirst)
    }

    pub fn keeps_old(&self) -> bool {
        self.succession().is_some_and(|it| it.keeps_old)
    }

    /// Whether the object that it would delete is retained, as it is declared or as it was recorded.
    pub fn lets_go(&self) -> bool {
        self.deletes() && (self.retained || self.prior.as_ref().is_some_and(|prior| prior.retained))
    }

    /// As it is declared, or as it was recorded.
    pub(crate) fn is_protected(&self) -> bool {
        self.protected || self.prior.as_ref().is_some_and(|prior| prior.protected)
    }

    pub fn changes_protection(&self) -> bool {
        self.lasting_prior().is_some_and(|prior| prior.protected != self.protected)
    }

    pub fn changes_retention(&self) -> bool {
        self.lasting_prior().is_some_and(|prior| prior.retained != self.retained)
    }

    fn lasting_prior(&self) -> Option<&Entry> {
        self.prior.as_deref().filter(|_| self.decision != Decision::Destroy && self.is_object())
    }

    /// Whether it is a provider's work, which honours `@lock` and is reported.
    pub fn is_call(&self) -> bool {
        match self.decision {
            Decision::NoOp | Decision::Skip | Decision::Eval => false,
            Decision::Destroy => self.is_object(),
            _ => true,
        }
    }

    pub fn is_gone(&self) -> bool {
        *self.observation() == Observation::Gone
    }

    pub fn has_drift(&self) -> bool {
        !self.drift().is_empty() || self.prior.as_ref().is_some_and(|prior| prior.drifted)
    }

    /// The value that apply changes an input from: the live one, unless that is the desired one already.
    pub fn input_before(&self, name: &str) -> Value {
        let recorded = self.prior.as_ref().map_or(Value::NULL, |prior| prior.inputs.field(name));
        let drift = self.drift().iter().find(|drift| drift.is_input && *drift.field == *name);
        let live =
            drift.map(|drift| &drift.observed).filter(|it| !it.same(&self.inputs.field(name)));
        live.cloned().unwrap_or(recorded)
    }

    /// Whether an input has changed in the source, and not only outside.
    pub fn is_edited(&self, name: &str) -> bool {
        let desired = self.inputs.field(name);
        self.changed_inputs().iter().any(|changed| **changed == *name)
            && (desired.has_unknown()
                || self.prior.as_ref().is_none_or(|it| !it.inputs.field(name).same(&desired)))
    }

    /// The object that the step is to leave, if it stands for one.
    pub(crate) fn desired(&self) -> Option<Described<'_>> {
        let Change { place, identity, .. } =
            self.change().filter(|_| self.decision != Decision::Destroy)?;
        let Self { binding, inputs, setting, .. } = self;
        Some(Described {
            binding,
            config: &setting.config,
            place,
            inputs,
            identity: identity.as_ref(),
        })
    }

    /// What is recorded of it, but for the outputs, the configuration and the schema's version.
    pub(crate) fn entry(&self, engine: &Engine, inputs: Value) -> Entry {
        Entry {
            address: self.address.clone(),
            composite: self.is_composite(),
            binding: self.binding.clone(),
            schema_version: 0,
            config: Value::NULL,
            place: self.change().map(|it| it.place.clone()).unwrap_or_default(),
            inputs,
            outputs: no_fields(),
            identity: self.change().and_then(|it| it.identity.clone()),
            depends_on: self.depends_on.clone(),
            protected: self.protected,
            retained: self.retained,
            trigger_hash: None,
            drifted: false,
            unfinished: false,
            outlived_moves: engine.outlived_moves(&self.address),
        }
    }

    /// Whether neither its inputs nor its configuration wait for apply.
    pub(crate) fn is_known(&self) -> bool {
        !self.inputs.has_unknown() && self.setting.deferred_config.is_none()
    }

    pub(crate) fn about<'a>(&'a self, kind: &'a Arc<KindSchema>) -> About<'a> {
        About { kind, config: &self.setting.config, inputs: &self.inputs }
    }

    /// Whether it gives the actions that wait for it cause to run again.
    pub(crate) fn rouses_actions(&self) -> bool {
        self.decision.is_change() && !self.change().is_some_and(|it| it.restamps)
    }

    pub(crate) fn creates(&self) -> bool {
        matches!(self.decision, Decision::Create | Decision::Replace)
    }

    pub(crate) fn deletes(&self) -> bool {
        self.is_object() && matches!(self.decision, Decision::Replace | Decision::Destroy)
    }

    /// Whether the recorded object is no longer there after this apply.
    pub(crate) fn ends_object(&self) -> bool {
        self.deletes() && !self.lets_go() && !self.keeps_old()
    }

    pub(super) fn reveal(&mut self) {
        let mut values = vec![&mut self.inputs, &mut self.setting.config];
        if let Some(prior) = self.prior.as_mut().map(Arc::make_mut) {
            values.extend([&mut prior.inputs, &mut prior.outputs, &mut prior.config]);
        }
        match &mut self.role {
            Role::Resource(change) => {
                if let Observation::Found { inputs, outputs } = &mut change.observation {
                    values.extend([inputs, outputs]);
                }
                values.extend(&mut change.imported);
                values.extend(
                    change.drift.iter_mut().flat_map(|it| [&mut it.recorded, &mut it.observed]),
                );
            }
            Role::Read(outputs) => values.extend(outputs),
            Role::Action(_) | Role::Call { .. } => {}
        }
        values.into_iter().for_each(|value| *value = value.revealed());
    }
}

impl ReplaceCause {
    pub(crate) fn container(&self) -> Option<&Address> {
        let Self::Container(address) = self else { return None };
        Some(address)
    }
}

impl Observation {
    pub(crate) fn attributes(&self) -> Option<Attributes> {
        let Self::Found { inputs, outputs } = self else { return None };
        Some(Attributes { inputs: inputs.clone(), outputs: outputs.clone() })
    }
}

impl Decision {
    pub const ALL: [Self; 9] = [
        Self::Create,
        Self::Update,
        Self::Replace,
        Self::Destroy,
        Self::NoOp,
        Self::Rerun,
        Self::Skip,
        Self::Read,
        Self::Eval,
    ];

    pub fn is_change(self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Replace | Self::Destroy | Self::Rerun)
    }

    /// What a provider is asked to do for a step that leaves something behind.
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Update => "update",
            Self::Rerun => "run",
            _ => "create",
        }
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

mod stored {
    use gabion_lang::value::{Stored, Value};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
        Stored(value.clone()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Stored::deserialize(deserializer).map(|it| it.0)
    }
}
