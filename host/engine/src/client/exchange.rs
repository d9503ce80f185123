//! The part of a provider call that is the same for every operation: deadline, retries, logs and errors.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder};
use gabion_contract::{Access, Call, Failure, Json, Listener, Provider, Reply};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::Value;
use gabion_lang::{Digest, LibraryPath};
use gabion_state::{Address, Intent, Platform};

use super::Shared;
use super::secrets::Secrets;

pub(crate) const DENIED: &str = "gabion.provider.denied";

/// The deadline of a step without `@timeout`.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// Jitter makes each up to twice as long, so that throttled steps do not come back together.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(15))
    .with_jitter()
    .without_max_times();

/// Where providers come from, and where their logs go.
pub trait Host {
    /// Called at most once for a library, which may be one that only state still names.
    fn open(&self, library: &LibraryPath) -> Result<Rc<dyn Provider>, String>;

    /// `text` has its secrets masked, but may hold any other character.
    fn log(&self, library: &LibraryPath, address: Option<&Address>, text: &str);

    /// Of all that is at a real path, which changes whenever that does. `None` if it cannot be had.
    fn fingerprint(&self, _path: &Path) -> Option<Digest> {
        None
    }
}

/// What all the calls of one step have in common.
#[derive(Clone)]
pub struct Occasion {
    pub address: Option<Address>,
    pub access: Access,
    /// The time allowed, and the uptime at which it ends.
    deadline: Cell<Option<(Duration, Duration)>>,
    pub idempotency_token: String,
    pub finishes_create: bool,
    /// See [`Call::kept_inputs`].
    pub kept_inputs: Vec<String>,
    pub checkpoints: Option<Rc<dyn Checkpoints>>,
    /// The call may read back a secret that it was not given.
    pub reads_secret: bool,
    pub looks: Option<Looks>,
}

/// Collects the files that a provider looks at.
pub type Looks = Rc<RefCell<Vec<PathBuf>>>;

/// Takes the checkpoints of a create.
#[async_trait(?Send)]
pub trait Checkpoints {
    async fn record(&self, outputs: Value) -> Result<(), String>;
}

impl Occasion {
    /// Starts the clock. `timeout` is the node's `@timeout`, in which zero is no limit.
    pub fn start(
        platform: &dyn Platform,
        address: Option<&Address>,
        access: Access,
        timeout: Option<Duration>,
    ) -> Self {
        let allowed = Some(timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|allowed| !allowed.is_zero());
        Self {
            address: address.cloned(),
            access,
            deadline: allowed
                .map(|allowed| (allowed, platform.uptime().saturating_add(allowed)))
                .into(),
            idempotency_token: String::new(),
            finishes_create: false,
            kept_inputs: Vec::new(),
            checkpoints: None,
            reads_secret: false,
            looks: None,
        }
    }

    /// For time that the step has spent waiting for its turn.
    pub(crate) fn extend(&self, by: Duration) {
        self.deadline.update(|it| it.map(|(allowed, end)| (allowed, end.saturating_add(by))));
    }

    pub(crate) fn keeping(&self, kept_inputs: Vec<String>) -> Self {
        Self { kept_inputs, ..self.clone() }
    }

    /// For the calls that find out what became of `intent`.
    pub(crate) fn settling(&self, intent: &Intent) -> Self {
        let token = intent.repeatable.then(|| intent.idempotency_token.clone());
        Self { idempotency_token: token.unwrap_or_default(), ..self.clone() }
    }

    pub(crate) fn with_access(&self, access: Access) -> Self {
        Self { access, ..self.clone() }
    }
}

/// A failed call, with its secrets masked.
#[derive(Debug, Clone)]
pub struct CallError {
    pub library: LibraryPath,
    /// Such as "create fs-file".
    pub operation: String,
    pub failure: Failure,
    /// Says which grant a denial lacked.
    remedy: Option<String>,
}

impl CallError {
    /// With no field, the fault may as well be in the configuration or the credentials.
    pub(crate) fn refuses_an_input(&self) -> bool {
        matches!(self.failure, Failure::Invalid { field: Some(_), .. })
    }

    pub(crate) fn is_denied(&self) -> bool {
        matches!(self.failure, Failure::Denied { .. })
    }

    pub fn is_unsupported(&self) -> bool {
        matches!(self.failure, Failure::Unsupported(_))
    }
}

impl From<CallError> for Diagnostic {
    fn from(CallError { library, operation, failure, remedy }: CallError) -> Self {
        let (code, hint) = match &failure {
            Failure::Invalid { .. } => ("gabion.provider.invalid", None),
            Failure::Denied { .. } => (DENIED, remedy),
            Failure::Retry { .. } => (
                "gabion.provider.retries-exhausted",
                Some("try again later, or raise @timeout".into()),
            ),
            Failure::Unsupported(_) => ("gabion.provider.unsupported", None),
            Failure::Failed(_) => ("gabion.provider.failed", None),
            Failure::OutOfMemory { remedy, .. } => (
                "gabion.provider.crashed",
                Some(format!(
                    "to give it more, add this to the stack file, or merge it with its `grants`:\n{remedy}"
                )),
            ),
            Failure::Crashed(_) => (
                "gabion.provider.crashed",
                Some("this is a fault in the provider: tell its author".into()),
            ),
            Failure::TimedOut(_) => (
                "gabion.provider.timeout",
                Some("if it needs longer, raise the node's @timeout".into()),
            ),
        };
        // A host's denial names the provider itself, and once is enough.
        let (provider, reason) = (format!("'{library}' "), failure.to_string());
        let subject = if reason.starts_with(&provider) { "" } else { &provider };
        let mut diagnostic =
            Diagnostic::error(code, format!("{subject}could not {operation}: {reason}"));
        diagnostic.hint = hint;
        diagnostic
    }
}

pub(super) type CheckpointReader = Box<dyn Fn(&str, &Secrets) -> Reply<Value>>;

/// One operation on one provider, however many tries it takes.
pub(super) struct Exchange {
    pub library: LibraryPath,
    pub operation: String,
    pub occasion: Occasion,
    pub secrets: Secrets,
    pub shared: Rc<Shared>,
    /// Masked too, in logs and errors alone.
    pub private: Secrets,
    pub read_checkpoint: Option<CheckpointReader>,
}

impl Exchange {
    /// Repeats `attempt` while the provider asks for that and the deadline leaves room.
    pub(super) async fn run<T>(
        self,
        attempt: impl AsyncFn(Call, &Secrets) -> Reply<T>,
    ) -> Result<T, CallError> {
        let exchange = Rc::new(self);
        let mut pauses = None;
        loop {
            let call = Call {
                access: exchange.occasion.access,
                time_limit: exchange.time_left(),
                idempotency_token: exchange.occasion.idempotency_token.clone(),
                finishes_create: exchange.occasion.finishes_create,
                kept_inputs: exchange.occasion.kept_inputs.clone(),
                listener: exchange.clone(),
            };
            let failure = match attempt(call, &exchange.secrets).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let Failure::Retry { after, .. } = &failure else {
                return Err(exchange.error(failure));
            };
            let seed = || u128::from_le_bytes(exchange.shared.platform.random()) as u64;
            let pauses = pauses.get_or_insert_with(|| PAUSES.with_jitter_seed(seed()).build());
            let pause = pauses.next().max(*after).unwrap_or_default();
            if exchange.time_left().is_some_and(|left| left <= pause) {
                return Err(exchange.error(failure));
            }
            exchange.shared.platform.sleep(pause).await;
        }
    }

    fn unspeakable(&self) -> Secrets {
        self.shared.seen().and(&self.secrets).and(&self.private)
    }

    fn time_left(&self) -> Option<Duration> {
        self.occasion
            .deadline
            .get()
            .map(|(_, end)| end.saturating_sub(self.shared.platform.uptime()))
    }

    pub(super) fn error(&self, failure: Failure) -> CallError {
        let remedy = match &failure {
            Failure::Denied { remedy: Some(grant), .. } => {
                Some(self.shared.remedy(&self.library, grant, &self.unspeakable()))
            }
            _ => None,
        };
        let failure = match (failure, self.occasion.deadline.get()) {
            // The host knows only how much of the step's time was left for this call.
            (Failure::TimedOut(_), Some((allowed, _))) => Failure::TimedOut(allowed),
            (failure, _) => masked(failure, &self.unspeakable()),
        };
        CallError {
            library: self.library.clone(),
            operation: self.operation.clone(),
            failure,
            remedy,
        }
    }
}

pub(super) fn masked(failure: Failure, secrets: &Secrets) -> Failure {
    let mask = |text: String| secrets.mask(&text);
    match failure {
        Failure::Invalid { field, message } => {
            Failure::Invalid { field: field.map(mask), message: mask(message) }
        }
        Failure::Denied { message, .. } => Failure::Denied { message: mask(message), remedy: None },
        Failure::Retry { message, after } => Failure::Retry { message: mask(message), after },
        Failure::Unsupported(message) => Failure::Unsupported(mask(message)),
        Failure::Failed(message) => Failure::Failed(mask(message)),
        Failure::Crashed(message) => Failure::Crashed(mask(message)),
        own @ (Failure::OutOfMemory { .. } | Failure::TimedOut(_)) => own,
    }
}

#[async_trait(?Send)]
impl Listener for Exchange {
    fn log(&self, text: &str) {
        if !text.is_empty() {
            self.shared.host.log(
                &self.library,
                self.occasion.address.as_ref(),
                &self.unspeakable().mask(text),
            );
        }
    }

    fn watches_files(&self) -> bool {
        self.occasion.looks.is_some()
    }

    fn looked_at(&self, paths: Vec<PathBuf>) {
        if let Some(looks) = &self.occasion.looks {
            looks.borrow_mut().extend(paths);
        }
    }

    async fn checkpoint(&self, outputs: Json) -> Reply<()> {
        let (Some(checkpoints), Some(read)) = (&self.occasion.checkpoints, &self.read_checkpoint)
        else {
            return Err(Failure::Unsupported("only a create can record a checkpoint".into()));
        };
        // The provider is in the middle of a create, so nothing here may claim that nothing changed.
        let outputs = read(&outputs, &self.secrets)
            .map_err(|failure| Failure::Failed(failure.to_string()))?;
        checkpoints.record(outputs).await.map_err(Failure::Failed)
    }
}
