//! The engine's [`Provider`], one contract function to a method.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use gabion_contract::function::*;
use gabion_contract::guard::{Denial, Intent};
use gabion_contract::{
    Advice, Call, Confidences, Footprint, Json, Object, Page, Provider, Reply, Subject, description,
};
use gabion_lang::Digest;

use crate::bindings::types::Entry;
use crate::call::Runner;
use crate::convert::each;
use crate::instance::exports::{
    ACTION_HOOKS, ACTIONS, DATA_SOURCES, DISCOVERY, FOOTPRINTS, FUNCTIONS, HOOKS, IDENTITIES,
    PLACES, RESOURCES,
};
use crate::limits::{Cargo, LIGHT};

pub(crate) struct SandboxedProvider {
    pub(crate) digest: Digest,
    pub(crate) description: Arc<description::Library>,
    pub(crate) runner: Runner,
}

#[async_trait(?Send)]
impl Provider for SandboxedProvider {
    fn digest(&self) -> Digest {
        self.digest
    }

    fn description(&self) -> &Arc<description::Library> {
        &self.description
    }

    fn confidences(&self) -> Confidences {
        self.runner.policy.confidences()
    }

    async fn create(&self, call: Call, subject: Subject) -> Reply<Json> {
        let reply = self.runner.call(CREATE, RESOURCES, call, LIGHT, async move |guest, store| {
            guest.call_create(store, &subject.into()).await
        });
        reply.await
    }

    async fn read(
        &self,
        call: Call,
        subject: Subject,
        outputs: Option<Json>,
    ) -> Reply<Option<Object>> {
        let cargo = Cargo::of([&subject.inputs].into_iter().chain(&outputs));
        let reply = self.runner.call(READ, RESOURCES, call, cargo, async move |guest, store| {
            Ok(guest.call_read(store, &subject.into(), outputs.as_ref()).await?.map(found))
        });
        reply.await
    }

    async fn update(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
    ) -> Reply<Json> {
        let cargo = cargo_of_change(&subject, &prior, observed.as_ref());
        let reply = self.runner.call(UPDATE, RESOURCES, call, cargo, async move |guest, store| {
            let observed = observed.map(Entry::from);
            guest.call_update(store, &subject.into(), &prior.into(), observed.as_ref()).await
        });
        reply.await
    }

    async fn delete(&self, call: Call, subject: Subject, outputs: Json) -> Reply<()> {
        let cargo = Cargo::of([&subject.inputs, &outputs]);
        let reply = self.runner.call(DELETE, RESOURCES, call, cargo, async move |guest, store| {
            guest.call_delete(store, &subject.into(), &outputs).await
        });
        reply.await
    }

    async fn validate(&self, call: Call, subject: Subject) -> Reply<()> {
        let reply = self.runner.call(VALIDATE, HOOKS, call, LIGHT, async move |guest, store| {
            guest.call_validate(store, &subject.into()).await
        });
        reply.await
    }

    async fn advise(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
        unknown: Vec<String>,
    ) -> Reply<Advice> {
        let cargo = cargo_of_change(&subject, &prior, observed.as_ref());
        let reply = self.runner.call(ADVISE, HOOKS, call, cargo, async move |guest, store| {
            let (prior, observed) = (prior.into(), observed.map(Entry::from));
            guest.call_advise(store, &subject.into(), &prior, observed.as_ref(), &unknown).await
        });
        reply.await
    }

    async fn migrate(
        &self,
        call: Call,
        kind: String,
        version: u32,
        prior: Object,
    ) -> Reply<Object> {
        let cargo = Cargo::of([&prior.inputs, &prior.outputs]);
        let reply = self.runner.call(MIGRATE, HOOKS, call, cargo, async move |guest, store| {
            guest.call_migrate(store, &kind, version, &prior.into()).await
        });
        reply.await
    }

    async fn identify(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Option<String>>> {
        let cargo = cargo_of_batch(&subjects);
        let reply =
            self.runner.call(IDENTIFY, IDENTITIES, call, cargo, async move |guest, store| {
                guest.call_identify(store, &each(subjects)).await
            });
        reply.await
    }

    async fn locate(&self, call: Call, kind: String, config: Json) -> Reply<Vec<(String, String)>> {
        let reply = self.runner.call(LOCATE, PLACES, call, LIGHT, async move |guest, store| {
            guest.call_locate(store, &kind, &config).await
        });
        reply.await
    }

    async fn recall(
        &self,
        call: Call,
        kind: String,
        recorded: Object,
    ) -> Reply<Vec<(String, String)>> {
        let cargo = Cargo::of([&recorded.inputs, &recorded.outputs]);
        let reply = self.runner.call(RECALL, PLACES, call, cargo, async move |guest, store| {
            guest.call_recall(store, &kind, &recorded.into()).await
        });
        reply.await
    }

    async fn survey(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Footprint>> {
        let cargo = cargo_of_batch(&subjects);
        let reply = self.runner.call(SURVEY, FOOTPRINTS, call, cargo, async move |guest, store| {
            Ok(guest.call_survey(store, &each(subjects)).await?.map(each))
        });
        reply.await
    }

    async fn check_create(&self, call: Call, subject: Subject) -> Reply<()> {
        let reply =
            self.runner.call(CHECK_CREATE, FOOTPRINTS, call, LIGHT, async move |guest, store| {
                guest.call_check_create(store, &subject.into()).await
            });
        reply.await
    }

    async fn find(
        &self,
        call: Call,
        kind: String,
        config: Json,
        tags: Vec<(String, String)>,
        cursor: Option<String>,
    ) -> Reply<Page> {
        let reply = self.runner.call(FIND, DISCOVERY, call, LIGHT, async move |guest, store| {
            guest.call_find(store, &kind, &config, &tags, cursor.as_deref()).await
        });
        reply.await
    }

    async fn lookup(
        &self,
        call: Call,
        kind: String,
        config: Json,
        id: String,
    ) -> Reply<Option<Object>> {
        let reply = self.runner.call(LOOKUP, DISCOVERY, call, LIGHT, async move |guest, store| {
            Ok(guest.call_lookup(store, &kind, &config, &id).await?.map(found))
        });
        reply.await
    }

    async fn read_data_source(&self, call: Call, subject: Subject) -> Reply<Json> {
        let reply = self.runner.call(
            READ_DATA_SOURCE,
            DATA_SOURCES,
            call,
            LIGHT,
            async move |guest, store| guest.call_read(store, &subject.into()).await,
        );
        reply.await
    }

    async fn run_action(&self, call: Call, subject: Subject) -> Reply<Json> {
        let reply =
            self.runner.call(RUN_ACTION, ACTIONS, call, LIGHT, async move |guest, store| {
                guest.call_run(store, &subject.into()).await
            });
        reply.await
    }

    async fn validate_action(&self, call: Call, subject: Subject) -> Reply<()> {
        let reply = self.runner.call(
            VALIDATE_ACTION,
            ACTION_HOOKS,
            call,
            LIGHT,
            async move |guest, store| guest.call_validate(store, &subject.into()).await,
        );
        reply.await
    }

    fn is_synced(&self) -> bool {
        self.runner.policy.unsynced.is_clear()
    }

    async fn sync(&self) -> Result<(), String> {
        self.runner.sync().await
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.runner.policy.files.real_path(path)
    }

    fn check_path(&self, path: &Path, intent: Intent) -> Result<(), Denial> {
        self.runner.policy.files.check_path(path, intent)
    }

    fn call_function(&self, name: &str, arguments: Vec<Json>) -> Reply<Json> {
        let name = name.to_owned();
        self.runner.call_pure(CALL_FUNCTION, FUNCTIONS, async move |guest, store| {
            guest.call_call(store, &name, &arguments).await
        })
    }
}

fn found(entry: Option<Entry>) -> Option<Object> {
    entry.map(Object::from)
}

fn cargo_of_change(subject: &Subject, prior: &Object, observed: Option<&Object>) -> Cargo {
    let earlier = observed.into_iter().chain([prior]).flat_map(|it| [&it.inputs, &it.outputs]);
    Cargo::of(earlier.chain([&subject.inputs]))
}

fn cargo_of_batch(subjects: &[Subject]) -> Cargo {
    Cargo::of(subjects.iter().flat_map(|it| [&it.config, &it.inputs]))
}
