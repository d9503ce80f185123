//! [`Provider`] mirrors `wit/provider.wit`, JSON text and all, so that a host only has to move bytes. The
//! records serialise under the names that JavaScript bindings give their fields.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gabion_lang::Digest;
use serde::{Deserialize, Serialize};

use crate::description::{self, Json};
use crate::failure::{Failure, Reply};
use crate::grants::Access;
use crate::guard::{Denial, Intent};

/// One opened component, with the grants that the operator gave it.
///
/// A call ends at its deadline, and when its future is dropped. An interface that the component does not
/// export answers [`Failure::Unsupported`] without running anything.
#[async_trait(?Send)]
pub trait Provider {
    /// The SHA-256 of the component's bytes.
    fn digest(&self) -> Digest;

    fn description(&self) -> &Arc<description::Library>;

    fn confidences(&self) -> Confidences {
        Confidences::default()
    }

    async fn create(&self, call: Call, subject: Subject) -> Reply<Json>;

    async fn read(
        &self,
        call: Call,
        subject: Subject,
        outputs: Option<Json>,
    ) -> Reply<Option<Object>>;

    async fn update(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
    ) -> Reply<Json>;

    async fn delete(&self, call: Call, subject: Subject, outputs: Json) -> Reply<()>;

    async fn validate(&self, call: Call, subject: Subject) -> Reply<()>;

    async fn advise(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
        unknown_inputs: Vec<String>,
    ) -> Reply<Advice>;

    async fn migrate(
        &self,
        call: Call,
        kind: String,
        from_version: u32,
        prior: Object,
    ) -> Reply<Object>;

    async fn identify(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Option<String>>>;

    async fn locate(&self, call: Call, kind: String, config: Json) -> Reply<Vec<(String, String)>>;

    async fn recall(
        &self,
        call: Call,
        kind: String,
        recorded: Object,
    ) -> Reply<Vec<(String, String)>>;

    async fn survey(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Footprint>>;

    async fn check_create(&self, call: Call, subject: Subject) -> Reply<()>;

    async fn find(
        &self,
        call: Call,
        kind: String,
        config: Json,
        tags: Vec<(String, String)>,
        cursor: Option<String>,
    ) -> Reply<Page>;

    async fn lookup(
        &self,
        call: Call,
        kind: String,
        config: Json,
        id: String,
    ) -> Reply<Option<Object>>;

    async fn read_data_source(&self, call: Call, subject: Subject) -> Reply<Json>;

    async fn run_action(&self, call: Call, subject: Subject) -> Reply<Json>;

    async fn validate_action(&self, call: Call, subject: Subject) -> Reply<()>;

    /// Whether all that its calls have changed in the host's files would survive a power cut.
    fn is_synced(&self) -> bool {
        true
    }

    /// Makes that so for the calls that have ended, and for the others up to their checkpoints. After one
    /// failure it always fails, since the system may have dropped what it could not write.
    async fn sync(&self) -> Result<(), String> {
        Ok(())
    }

    /// Where `path` leads on the host: an absolute path with no link and no `..`. It need not exist.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// Whether the grants will let the provider use `path` so at apply.
    fn check_path(&self, path: &Path, intent: Intent) -> Result<(), Denial>;

    /// Blocks, because expressions are evaluated synchronously. The call is [`Access::Pure`].
    fn call_function(&self, name: &str, arguments: Vec<Json>) -> Reply<Json>;
}

/// How long a call with [`Access::Pure`] may take.
pub const PURE_CALL_DEADLINE: Duration = Duration::from_secs(10);

/// Texts that a provider gets from its host and not in a call, such as the values of variables.
#[derive(Debug, Clone, Default)]
pub struct Confidences {
    /// Treated as if they were sensitive inputs of every call.
    pub secret: Vec<String>,
    /// Masked in logs and errors. An output may repeat one, as it may a region or a stage.
    pub private: Vec<String>,
}

/// The circumstances of one call.
#[derive(Clone)]
pub struct Call {
    pub access: Access,
    /// `None` is no limit.
    pub time_limit: Option<Duration>,
    pub idempotency_token: String,
    /// It is the update of an object whose create was cut off.
    pub finishes_create: bool,
    /// What an update, and the validation and the advice before it, must leave as the live object has it.
    pub kept_inputs: Vec<String>,
    pub listener: Rc<dyn Listener>,
}

impl Call {
    /// A call with no grants, whose log nobody hears.
    pub fn pure() -> Self {
        Self {
            access: Access::Pure,
            time_limit: Some(PURE_CALL_DEADLINE),
            idempotency_token: String::new(),
            finishes_create: false,
            kept_inputs: Vec::new(),
            listener: Rc::new(NoListener),
        }
    }
}

struct NoListener;

#[async_trait(?Send)]
impl Listener for NoListener {
    fn log(&self, _text: &str) {}

    async fn checkpoint(&self, _outputs: Json) -> Reply<()> {
        Err(Failure::Unsupported("this call has nothing to checkpoint".to_owned()))
    }
}

/// Hears what a provider says during a call.
#[async_trait(?Send)]
pub trait Listener {
    /// All that the provider wrote to its log, once, when the call ends. It comes whole so that a secret
    /// which spans lines can still be masked.
    fn log(&self, text: &str);

    /// Returns once the outputs are durable.
    async fn checkpoint(&self, outputs: Json) -> Reply<()>;

    /// Whether it wants to hear of [`Self::looked_at`].
    fn watches_files(&self) -> bool {
        false
    }

    /// The real paths of the files that the provider looked at and the directories that it read,
    /// once, when the call ends.
    fn looked_at(&self, _paths: Vec<PathBuf>) {}
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Subject {
    pub kind: String,
    pub config: Json,
    pub inputs: Json,
}

/// The contract's `entry`: a resource as state records it, or as a provider finds it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub inputs: Json,
    pub outputs: Json,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Page {
    #[serde(rename = "entries")]
    pub objects: Vec<Object>,
    pub next: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    pub equivalent_inputs: Vec<String>,
    pub replace_inputs: Vec<String>,
    pub unknown_outputs: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Footprint {
    /// Two claims overlap when one starts with the other.
    pub occupies: Vec<Vec<String>>,
    /// The identities of the objects that it ends with.
    pub inside: Vec<String>,
    /// The identities of the objects whose content it takes a copy of.
    pub copies: Vec<String>,
}
