//! A component that jco has transpiled, as the engine's [`Provider`]. Values cross in jco's shapes.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use gabion_engine::Digest;
use gabion_engine::grants::Grant;
use gabion_engine::grants::conduct::{Denial, Purpose};
use gabion_engine::grants::files::Intent;
use gabion_engine::provider::component::panic_message;
use gabion_engine::provider::description::Library;
use gabion_engine::provider::{
    Access, Advice, Call, Failure, Footprint, Json, Object, Page, Provider, Reply, Subject,
};
use gabion_lang::LibraryPath;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::bridge::Component;
use crate::guard::{Guard, Policy, Watch, absolute};

pub struct Transpiled {
    pub library: LibraryPath,
    pub digest: Digest,
    pub description: Rc<Library>,
    pub component: Rc<Component>,
    pub policy: Rc<Policy>,
}

#[derive(Deserialize)]
struct Ended<T> {
    log: String,
    outcome: Outcome<T>,
}

/// The contract's `result` and `failure`, and what only the host can see.
#[derive(Deserialize)]
#[serde(tag = "tag", content = "val", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Outcome<T> {
    Ok(T),
    Invalid { field: Option<String>, message: String },
    Denied(String),
    Retry { message: String, after_ms: Option<u64> },
    Unsupported(String),
    Failed(String),
    NotExported,
    Trapped(String),
    TimedOut,
}

#[derive(Deserialize)]
struct Entry {
    inputs: Json,
    outputs: Json,
}

impl From<Entry> for Object {
    fn from(Entry { inputs, outputs }: Entry) -> Self {
        Self { inputs, outputs }
    }
}

fn of_subject(Subject { kind, config, inputs }: Subject) -> Value {
    json!({ "kind": kind, "config": config, "inputs": inputs })
}

fn of_object(Object { inputs, outputs }: Object) -> Value {
    json!({ "inputs": inputs, "outputs": outputs })
}

pub fn describe(component: &Component) -> Result<(Digest, Library), String> {
    let policy = Rc::new(Policy::new(&Grant::default(), &[], &[]));
    let guard = Guard(Watch::new(&policy, &Call::pure()));
    let ended = serde_json::from_str(&component.call("schema", "describe", "[]", "pure", guard));
    match ended.map_err(|error| format!("it gave no schema: {error}"))? {
        Ended { outcome: Outcome::Ok(library), .. } => {
            Ok((component.digest().parse().map_err(|_| "it has no digest")?, library))
        }
        Ended { outcome: Outcome::Trapped(cause), log } => {
            Err(format!("it gave no schema: {}", panic_message(&log).unwrap_or(cause)))
        }
        _ => Err("it gave no schema".into()),
    }
}

impl Transpiled {
    /// `function` is written `interface.name`.
    async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        call: Call,
        arguments: Value,
    ) -> Reply<T> {
        self.watched(function, call, arguments, Purpose::Other, |_| false).await
    }

    /// An answer that `says_absent` is not believed of a guest that was refused a look.
    async fn watched<T: DeserializeOwned>(
        &self,
        function: &str,
        call: Call,
        arguments: Value,
        purpose: Purpose,
        says_absent: impl Fn(&T) -> bool,
    ) -> Reply<T> {
        let (library, (interface, function)) =
            (&self.library, function.split_once('.').unwrap_or_default());
        let watch = Watch::new(&self.policy, &call);
        watch.conduct.borrow_mut().purpose = purpose;
        let access = match call.access {
            Access::Pure => "pure",
            Access::ReadOnly => "read-only",
            Access::Full => "full",
        };
        let text = self.component.call(
            interface,
            function,
            &arguments.to_string(),
            access,
            Guard(watch.clone()),
        );
        let crashed =
            |cause| Failure::Crashed(format!("'{library}' crashed in `{function}`: {cause}"));
        let Ended { log, outcome } = serde_json::from_str(&text)
            .map_err(|_| crashed("its reply does not fit the provider contract".to_owned()))?;
        if !log.is_empty() {
            call.listener.log(&log);
        }
        // A call cannot wait for the store. What it has made is in memory, and would be lost with us.
        if let Some(outputs) = watch.checkpoint.take() {
            call.listener.checkpoint(outputs).await?;
        }
        let reply = match outcome {
            Outcome::Ok(answer) => Ok(answer),
            Outcome::Invalid { field, message } => Err(Failure::Invalid { field, message }),
            Outcome::Denied(message) => Err(Failure::Denied { message, remedy: None }),
            Outcome::Retry { message, after_ms } => {
                Err(Failure::Retry { message, after: after_ms.map(Duration::from_millis) })
            }
            Outcome::Unsupported(message) => Err(Failure::Unsupported(message)),
            Outcome::Failed(message) => Err(Failure::Failed(message)),
            Outcome::NotExported => {
                Err(Failure::Unsupported(format!("'{library}' does not export `{interface}`")))
            }
            Outcome::Trapped(cause) => Err(crashed(panic_message(&log).unwrap_or(cause))),
            Outcome::TimedOut => {
                return Err(Failure::TimedOut(call.time_limit.unwrap_or_default()));
            }
        };
        let mut conduct = watch.conduct.take();
        call.listener.looked_at(conduct.looks.take().unwrap_or_default());
        conduct
            .doubt_absence(reply, says_absent)
            .map_err(|failure| conduct.explain(failure, library))
    }

    async fn look(&self, function: &str, call: Call, arguments: Value) -> Reply<Option<Object>> {
        let found =
            self.watched(function, call, arguments, Purpose::ReadObject, Option::<Entry>::is_none);
        Ok(found.await?.map(Object::from))
    }
}

#[async_trait(?Send)]
impl Provider for Transpiled {
    fn digest(&self) -> Digest {
        self.digest
    }

    fn description(&self) -> &Library {
        &self.description
    }

    async fn create(&self, call: Call, subject: Subject) -> Reply<Json> {
        let arguments = json!([of_subject(subject)]);
        self.watched("resources.create", call, arguments, Purpose::ChangeObject, |_| false).await
    }

    async fn read(
        &self,
        call: Call,
        subject: Subject,
        outputs: Option<Json>,
    ) -> Reply<Option<Object>> {
        self.look("resources.read", call, json!([of_subject(subject), outputs])).await
    }

    async fn update(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
    ) -> Reply<Json> {
        let arguments = json!([of_subject(subject), of_object(prior), observed.map(of_object)]);
        self.watched("resources.update", call, arguments, Purpose::ChangeObject, |_| false).await
    }

    async fn delete(&self, call: Call, subject: Subject, outputs: Json) -> Reply<()> {
        let arguments = json!([of_subject(subject), outputs]);
        self.watched("resources.delete", call, arguments, Purpose::ChangeObject, |()| true).await
    }

    async fn validate(&self, call: Call, subject: Subject) -> Reply<()> {
        self.call("resource-hooks.validate", call, json!([of_subject(subject)])).await
    }

    async fn advise(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
        unknown_inputs: Vec<String>,
    ) -> Reply<Advice> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Given {
            equivalent_inputs: Vec<String>,
            replace_inputs: Vec<String>,
            unknown_outputs: Vec<String>,
        }
        let arguments =
            json!([of_subject(subject), of_object(prior), observed.map(of_object), unknown_inputs]);
        let Given { equivalent_inputs, replace_inputs, unknown_outputs } =
            self.call("resource-hooks.advise", call, arguments).await?;
        Ok(Advice { equivalent_inputs, replace_inputs, unknown_outputs })
    }

    async fn migrate(
        &self,
        call: Call,
        kind: String,
        from_version: u32,
        prior: Object,
    ) -> Reply<Object> {
        let arguments = json!([kind, from_version, of_object(prior)]);
        self.call::<Entry>("resource-hooks.migrate", call, arguments).await.map(Object::from)
    }

    async fn identify(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Option<String>>> {
        let subjects: Vec<_> = subjects.into_iter().map(of_subject).collect();
        self.call("identities.identify", call, json!([subjects])).await
    }

    async fn locate(&self, call: Call, config: Json) -> Reply<Vec<(String, String)>> {
        self.call("places.locate", call, json!([config])).await
    }

    async fn recall(
        &self,
        call: Call,
        kind: String,
        recorded: Object,
    ) -> Reply<Vec<(String, String)>> {
        self.call("places.recall", call, json!([kind, of_object(recorded)])).await
    }

    async fn survey(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Footprint>> {
        let subjects: Vec<_> = subjects.into_iter().map(of_subject).collect();
        self.call("footprints.survey", call, json!([subjects])).await
    }

    async fn check_create(&self, call: Call, subject: Subject) -> Reply<()> {
        self.call("footprints.checkCreate", call, json!([of_subject(subject)])).await
    }

    async fn find(
        &self,
        call: Call,
        kind: String,
        config: Json,
        tags: Vec<(String, String)>,
        cursor: Option<String>,
    ) -> Reply<Page> {
        #[derive(Deserialize)]
        struct Given {
            entries: Vec<Entry>,
            next: Option<String>,
        }
        let arguments = json!([kind, config, tags, cursor]);
        let is_empty = |page: &Given| page.entries.is_empty();
        let page =
            self.watched("discovery.find", call, arguments, Purpose::Other, is_empty).await?;
        Ok(Page { objects: page.entries.into_iter().map(Object::from).collect(), next: page.next })
    }

    async fn lookup(
        &self,
        call: Call,
        kind: String,
        config: Json,
        id: String,
    ) -> Reply<Option<Object>> {
        self.look("discovery.lookup", call, json!([kind, config, id])).await
    }

    async fn read_data_source(&self, call: Call, subject: Subject) -> Reply<Json> {
        self.call("data-sources.read", call, json!([of_subject(subject)])).await
    }

    async fn run_action(&self, call: Call, subject: Subject) -> Reply<Json> {
        self.call("actions.run", call, json!([of_subject(subject)])).await
    }

    async fn validate_action(&self, call: Call, subject: Subject) -> Reply<()> {
        self.call("action-hooks.validate", call, json!([of_subject(subject)])).await
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Some(absolute(path))
    }

    fn check_path(&self, path: &Path, intent: Intent) -> Result<(), Denial> {
        self.policy.check_path(&absolute(path), intent)
    }

    fn call_function(&self, name: &str, arguments: Vec<Json>) -> Reply<Json> {
        let reply =
            self.call("functions.call", Call::pure(), json!([name, arguments])).now_or_never();
        reply.unwrap_or_else(|| Err(Failure::Failed("a function may not wait".into())))
    }
}
