//! A plan: what apply would do, and why.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use gabion_lang::schema::{Notation, Route};
use gabion_lang::value::{Fields, Map, Value};
use gabion_lang::{Digest, LibraryPath, Name};
use gabion_state::{Address, Binding, Entry, FactoryInfo, Identity, Move, Place, StateRevision};
use jiff::Timestamp;

use crate::object::Described;

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub factory: FactoryInfo,
    pub stack: String,
    /// `None` when the stack has no state yet.
    pub state_revision: Option<StateRevision>,
    pub generated_at: Timestamp,
    /// The factory's inputs, with defaults filled in.
    pub inputs: Map,
    /// The owner that the markers in the steps name.
    pub estate: Option<String>,
    pub destroy: bool,
    pub parallelism: NonZeroUsize,
    /// What the operator limited the plan to, and left out of it.
    pub targets: Vec<Address>,
    pub excludes: Vec<Address>,
    /// Every component that the plan relied on. Apply refuses any other bytes.
    pub components: BTreeMap<LibraryPath, Digest>,
    /// One for each entry that moves. Every other address in the plan is one after the moves.
    pub moves: Vec<Move>,
    /// Declared nodes in dependency order, then the entries to destroy.
    pub steps: Vec<Step>,
    /// The orders that objects need beyond those of the source.
    pub precedences: Vec<Precedence>,
    /// Entries and intents that have no node and no object. Apply drops them when it succeeds.
    pub forgotten: Vec<Forgotten>,
    /// The `library-config.ALIAS` nodes that were evaluated.
    pub configs: Vec<String>,
    /// The outputs that apply evaluates or removes, by name. In a whole plan, that is all of them.
    pub outputs: Vec<OutputChange>,
}

/// All of `first` are to be over before any of `then` starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Precedence {
    pub first: Vec<Half>,
    pub then: Vec<Half>,
    pub need: Need,
}

/// A step by its position in the plan, or the delete of a replacement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Half {
    pub step: usize,
    pub is_deletion: bool,
}

/// What happens when a precedence would close a cycle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// There is no plan.
    Must,
    /// It gives way to the order of deletions.
    Should,
    /// It gives way to every other order.
    May,
}

/// An action, a data source or a composite call that is recorded but no longer declared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forgotten {
    pub address: Address,
    /// The order of deletions still passes through it.
    pub depends_on: Arc<[Address]>,
}

/// What happens to one instance of a node.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub address: Address,
    pub binding: Binding,
    /// The call site of a composite.
    pub composite: bool,
    /// A call of which the plan covers only a part. It has no outputs, and is not recorded.
    pub partial: bool,
    pub decision: Decision,
    /// The desired inputs, as a map with every declared field. For a destroy, the recorded ones.
    pub inputs: Value,
    /// The recorded entry, brought up to today's schema and to the configuration that reaches it.
    pub prior: Option<Arc<Entry>>,
    pub observation: Observation,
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
    /// The configuration that is not known yet, and so kept this node from being read.
    pub deferred_config: Option<String>,
    /// What the plan does about a call that an earlier run left without a result.
    pub recovery: Option<Recovery>,
    /// That call did have a result, which was a failure.
    pub failed_before: bool,
    /// An earlier step, which may change a file or an object whose content this one takes.
    pub rereads_after: Option<Address>,
    /// It may read back a secret that another node has stored, so its outputs are secret.
    pub reads_secret: bool,
    /// Those of its kind.
    pub notations: Arc<[(Route, Notation)]>,
    /// The library's configuration, or null.
    pub config: Value,
    /// Where that leads.
    pub place: Place,
    pub identity: Option<Identity>,
    pub depends_on: Arc<[Address]>,
    pub protected: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
#[derive(Debug, Clone, PartialEq)]
pub enum Observation {
    /// It was not asked. For a data source, the read waits for apply.
    NotRead,
    /// The recorded object no longer exists.
    Gone,
    /// Both are maps. `inputs` holds only those that can be read back.
    Found { inputs: Value, outputs: Value },
}

/// An input or output that is no longer what was recorded.
#[derive(Debug, Clone, PartialEq)]
pub struct Drift {
    pub field: Name,
    pub is_input: bool,
    pub recorded: Value,
    pub observed: Value,
}

#[derive(Debug, Clone, PartialEq, Eq)]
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub address: Address,
    /// The input that changes, unless the step has another reason.
    pub field: Option<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

#[derive(Debug, Clone, PartialEq)]
pub struct OutputChange {
    pub name: Name,
    pub before: Option<Value>,
    /// May be unknown in part.
    pub after: Option<Value>,
}

impl Plan {
    pub fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty()
    }

    /// The same plan with nothing marked as a secret, for those who ask to see them.
    pub fn revealed(mut self) -> Self {
        let reveal = |value: &mut Value| *value = value.revealed();
        for step in &mut self.steps {
            [&mut step.inputs, &mut step.config].into_iter().for_each(reveal);
            if let Some(prior) = step.prior.as_mut().map(Arc::make_mut) {
                [&mut prior.inputs, &mut prior.outputs, &mut prior.config]
                    .into_iter()
                    .for_each(reveal);
            }
            if let Observation::Found { inputs, outputs } = &mut step.observation {
                [inputs, outputs].into_iter().for_each(reveal);
            }
            step.drift
                .iter_mut()
                .flat_map(|it| [&mut it.recorded, &mut it.observed])
                .for_each(reveal);
        }
        let outputs = self.outputs.iter_mut().flat_map(|it| [&mut it.before, &mut it.after]);
        outputs.flatten().chain(self.inputs.values_mut()).for_each(reveal);
        self
    }

    /// Whether there is anything for an operator to approve.
    pub fn has_changes(&self) -> bool {
        !self.moves.is_empty()
            || self.steps.iter().any(Step::is_change)
            || self.outputs.iter().any(OutputChange::is_change)
    }
}

impl Step {
    pub fn is_change(&self) -> bool {
        self.decision.is_change() || self.changes_protection()
    }

    pub fn changes_protection(&self) -> bool {
        self.decision != Decision::Destroy
            && !self.composite
            && self.prior.as_ref().is_some_and(|prior| prior.protected != self.protected)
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
        self.observation == Observation::Gone
    }

    pub fn has_drift(&self) -> bool {
        !self.drift.is_empty() || self.prior.as_ref().is_some_and(|prior| prior.drifted)
    }

    /// The value that apply changes an input from: the live one, unless that is the desired one already.
    pub fn input_before(&self, name: &str) -> Value {
        let recorded = self.prior.as_ref().map_or(Value::NULL, |prior| prior.inputs.field(name));
        let drift = self.drift.iter().find(|drift| drift.is_input && *drift.field == *name);
        let live =
            drift.map(|drift| &drift.observed).filter(|it| !it.same(&self.inputs.field(name)));
        live.cloned().unwrap_or(recorded)
    }

    /// Whether an input has changed in the source, and not only outside.
    pub fn is_edited(&self, name: &str) -> bool {
        let desired = self.inputs.field(name);
        self.changed_inputs.iter().any(|changed| **changed == *name)
            && (desired.has_unknown()
                || self.prior.as_ref().is_none_or(|it| !it.inputs.field(name).same(&desired)))
    }

    /// The object that the step is to leave, if it stands for one.
    pub(crate) fn desired(&self) -> Option<Described<'_>> {
        let Self { binding, config, place, inputs, identity, .. } = self;
        (self.is_object() && self.decision != Decision::Destroy).then_some(Described {
            binding,
            config,
            place,
            inputs,
            identity: identity.as_ref(),
        })
    }

    pub(crate) fn creates(&self) -> bool {
        matches!(self.decision, Decision::Create | Decision::Replace)
    }

    pub(crate) fn deletes(&self) -> bool {
        self.is_object() && matches!(self.decision, Decision::Replace | Decision::Destroy)
    }

    pub fn is_deferred_read(&self) -> bool {
        self.decision == Decision::Read && self.observation == Observation::NotRead
    }

    /// A step that knows nothing of the past.
    pub(crate) fn new(
        address: Address,
        binding: Binding,
        decision: Decision,
        inputs: Value,
    ) -> Self {
        Self {
            address,
            binding,
            composite: false,
            partial: false,
            decision,
            inputs,
            prior: None,
            observation: Observation::NotRead,
            changed_inputs: Vec::new(),
            recomputed: Vec::new(),
            drift: Vec::new(),
            replace_causes: Vec::new(),
            because: Chain::default(),
            deferred_config: None,
            recovery: None,
            failed_before: false,
            rereads_after: None,
            reads_secret: false,
            notations: Arc::default(),
            place: Place::default(),
            config: Value::NULL,
            identity: None,
            depends_on: Arc::default(),
            protected: false,
        }
    }

    /// Whether the step stands for a provider's object, as opposed to an action, a read or a call site.
    pub fn is_object(&self) -> bool {
        !self.composite && self.address.category() == gabion_lang::Category::Resource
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
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Destroy => "destroy",
            Self::NoOp => "no-op",
            Self::Rerun => "rerun",
            Self::Skip => "skip",
            Self::Read => "read",
            Self::Eval => "eval",
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl OutputChange {
    pub fn is_change(&self) -> bool {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => !before.same(after),
            _ => true,
        }
    }
}
