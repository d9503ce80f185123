//! The engine's [`Provider`], one contract function to a method.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use gabion_engine::Digest;
use gabion_engine::grants::conduct::{Denial, Purpose};
use gabion_engine::grants::files::Intent;
use gabion_engine::provider::{
    Advice, Call, Confidences, Footprint, Json, Object, Page, Provider, Reply, Subject, description,
};

use crate::bindings::types::Entry;
use crate::call::Runner;
use crate::component::Component;
use crate::convert::each;
use crate::exports::{
    ACTION_HOOKS, ACTIONS, DATA_SOURCES, DISCOVERY, FOOTPRINTS, FUNCTIONS, HOOKS, IDENTITIES,
    PLACES, RESOURCES,
};
use crate::limits::Cargo;

pub(crate) struct SandboxedProvider {
    pub(crate) component: Component,
    pub(crate) runner: Runner,
}

#[async_trait(?Send)]
impl Provider for SandboxedProvider {
    fn digest(&self) -> Digest {
        self.component.digest()
    }

    fn description(&self) -> &description::Library {
        self.component.description()
    }

    fn confidences(&self) -> Confidences {
        self.runner.policy.confidences()
    }

    async fn create(&self, call: Call, subject: Subject) -> Reply<Json> {
        let reply = self.runner.call("create", RESOURCES, call, async move |guest, store| {
            store.data_mut().conduct.purpose = Purpose::ChangeObject;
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
        let reply =
            self.runner.call_with(cargo, "read", RESOURCES, call, async move |guest, store| {
                store.data_mut().conduct.purpose = Purpose::ReadObject;
                let reply = guest.call_read(&mut *store, &subject.into(), outputs.as_ref()).await?;
                Ok(store.data().conduct.doubt_absence(reply, Option::is_none))
            });
        Ok(reply.await?.map(Into::into))
    }

    async fn update(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
    ) -> Reply<Json> {
        let cargo = cargo_of_change(&subject, &prior, observed.as_ref());
        let observed = observed.map(Entry::from);
        let reply =
            self.runner.call_with(cargo, "update", RESOURCES, call, async move |guest, store| {
                store.data_mut().conduct.purpose = Purpose::ChangeObject;
                guest.call_update(store, &subject.into(), &prior.into(), observed.as_ref()).await
            });
        reply.await
    }

    async fn delete(&self, call: Call, subject: Subject, outputs: Json) -> Reply<()> {
        let cargo = Cargo::of([&subject.inputs, &outputs]);
        let reply =
            self.runner.call_with(cargo, "delete", RESOURCES, call, async move |guest, store| {
                store.data_mut().conduct.purpose = Purpose::ChangeObject;
                let reply = guest.call_delete(&mut *store, &subject.into(), &outputs).await?;
                Ok(store.data().conduct.doubt_absence(reply, |()| true))
            });
        reply.await
    }

    async fn validate(&self, call: Call, subject: Subject) -> Reply<()> {
        let reply = self.runner.call("validate", HOOKS, call, async move |guest, store| {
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
        unknown_inputs: Vec<String>,
    ) -> Reply<Advice> {
        let cargo = cargo_of_change(&subject, &prior, observed.as_ref());
        let (subject, prior, observed) = (subject.into(), prior.into(), observed.map(Entry::from));
        let reply =
            self.runner.call_with(cargo, "advise", HOOKS, call, async move |guest, store| {
                guest.call_advise(store, &subject, &prior, observed.as_ref(), &unknown_inputs).await
            });
        reply.await.map(Into::into)
    }

    async fn migrate(
        &self,
        call: Call,
        kind: String,
        from_version: u32,
        prior: Object,
    ) -> Reply<Object> {
        let cargo = Cargo::of([&prior.inputs, &prior.outputs]);
        let reply =
            self.runner.call_with(cargo, "migrate", HOOKS, call, async move |guest, store| {
                guest.call_migrate(store, &kind, from_version, &prior.into()).await
            });
        reply.await.map(Into::into)
    }

    async fn identify(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Option<String>>> {
        let cargo = cargo_of_batch(&subjects);
        let reply = self.runner.call_with(
            cargo,
            "identify",
            IDENTITIES,
            call,
            async move |guest, store| guest.call_identify(store, &each(subjects)).await,
        );
        reply.await
    }

    async fn locate(&self, call: Call, config: Json) -> Reply<Vec<(String, String)>> {
        let reply = self.runner.call("locate", PLACES, call, async move |guest, store| {
            guest.call_locate(store, &config).await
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
        let reply =
            self.runner.call_with(cargo, "recall", PLACES, call, async move |guest, store| {
                guest.call_recall(store, &kind, &recorded.into()).await
            });
        reply.await
    }

    async fn survey(&self, call: Call, subjects: Vec<Subject>) -> Reply<Vec<Footprint>> {
        let cargo = cargo_of_batch(&subjects);
        let reply =
            self.runner.call_with(cargo, "survey", FOOTPRINTS, call, async move |guest, store| {
                guest.call_survey(store, &each(subjects)).await
            });
        reply.await.map(each)
    }

    async fn check_create(&self, call: Call, subject: Subject) -> Reply<()> {
        let reply =
            self.runner.call("check-create", FOOTPRINTS, call, async move |guest, store| {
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
        let reply = self.runner.call("find", DISCOVERY, call, async move |guest, store| {
            let reply =
                guest.call_find(&mut *store, &kind, &config, &tags, cursor.as_deref()).await?;
            Ok(store.data().conduct.doubt_absence(reply, |page| page.entries.is_empty()))
        });
        reply.await.map(Into::into)
    }

    async fn lookup(
        &self,
        call: Call,
        kind: String,
        config: Json,
        id: String,
    ) -> Reply<Option<Object>> {
        let reply = self.runner.call("lookup", DISCOVERY, call, async move |guest, store| {
            store.data_mut().conduct.purpose = Purpose::ReadObject;
            let reply = guest.call_lookup(&mut *store, &kind, &config, &id).await?;
            Ok(store.data().conduct.doubt_absence(reply, Option::is_none))
        });
        Ok(reply.await?.map(Into::into))
    }

    async fn read_data_source(&self, call: Call, subject: Subject) -> Reply<Json> {
        let reply = self.runner.call("read", DATA_SOURCES, call, async move |guest, store| {
            guest.call_read(store, &subject.into()).await
        });
        reply.await
    }

    async fn run_action(&self, call: Call, subject: Subject) -> Reply<Json> {
        let reply = self.runner.call("run", ACTIONS, call, async move |guest, store| {
            guest.call_run(store, &subject.into()).await
        });
        reply.await
    }

    async fn validate_action(&self, call: Call, subject: Subject) -> Reply<()> {
        let reply = self.runner.call("validate", ACTION_HOOKS, call, async move |guest, store| {
            guest.call_validate(store, &subject.into()).await
        });
        reply.await
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.runner.files().real_path(path)
    }

    fn check_path(&self, path: &Path, intent: Intent) -> Result<(), Denial> {
        self.runner.files().check_path(path, intent)
    }

    fn call_function(&self, name: &str, arguments: Vec<Json>) -> Reply<Json> {
        let name = name.to_owned();
        self.runner.call_pure("call", FUNCTIONS, async move |guest, store| {
            guest.call_call(store, &name, &arguments).await
        })
    }
}

fn cargo_of_change(subject: &Subject, prior: &Object, observed: Option<&Object>) -> Cargo {
    let earlier = observed.into_iter().chain([prior]).flat_map(|it| [&it.inputs, &it.outputs]);
    Cargo::of(earlier.chain([&subject.inputs]))
}

fn cargo_of_batch(subjects: &[Subject]) -> Cargo {
    Cargo::of(subjects.iter().flat_map(|it| [&it.config, &it.inputs]))
}
