//! The provider through which the engine reaches the model cloud.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use gabion_engine::grants::conduct::Denial;
use gabion_engine::grants::files::Intent;
use gabion_engine::provider::description::Library;
use gabion_engine::provider::{
    Access, Advice, Call, Failure, Footprint, Json, Object, Page, Provider, Reply, Subject,
};
use gabion_engine::{Digest, Platform};
use serde_json::{Value, json};

use super::clock::Clock;
use super::cloud::{Cloud, Fault, Logged, Settings, Weather};

/// How long a call that can change something takes.
const LATENCY: Duration = Duration::from_secs(1);

pub struct Model {
    pub description: Library,
    pub cloud: Rc<RefCell<Cloud>>,
    pub clock: Rc<Clock>,
}

impl Model {
    async fn change(
        &self,
        verb: &str,
        call: &Call,
        subject: &Subject,
        change: impl FnOnce(&mut Cloud, &str) -> Reply<Value>,
    ) -> Reply<Json> {
        assert_eq!(call.access, Access::Full, "{verb} was called while planning");
        let text = format!("{verb} {}", text_of(&subject.inputs, "name").unwrap());
        let start = self.clock.uptime();
        let fault = self.travel(&text, call, LATENCY).await;

        let (reply, way_back) = {
            let mut cloud = self.cloud.borrow_mut();
            let reply = match fault {
                None => change(&mut cloud, &region(subject)),
                Some(Fault::FailsAfterActing) => {
                    change(&mut cloud, &region(subject)).and(Err(failure(Fault::Fails, call)))
                }
                Some(fault) => Err(failure(fault, call)),
            };
            let way_back = cloud.weather.as_mut().map(|weather| weather.next().0);
            let (inputs, end) =
                (subject.inputs.clone(), self.clock.uptime() + way_back.unwrap_or_default());
            cloud.calls.push(Logged { text, inputs, start, end, succeeded: reply.is_ok() });
            (reply, way_back)
        };
        // A run that ends now never hears what the call did.
        if let Some(way_back) = way_back {
            self.clock.sleep(way_back).await;
        }
        reply.map(|outputs| outputs.to_string())
    }

    /// Spends the call's time, and gives what befalls it.
    async fn travel(&self, text: &str, call: &Call, latency: Duration) -> Option<Fault> {
        let (latency, fault) = {
            let mut cloud = self.cloud.borrow_mut();
            let planted = cloud.faults.get_mut(text).and_then(Vec::pop);
            let (latency, fault) = cloud.weather.as_mut().map_or((latency, None), Weather::next);
            // Whether a plan succeeds is not left to the weather.
            let is_read = call.access != Access::Full;
            (latency, planted.or(fault.filter(|fault| !is_read || *fault == Fault::Throttled)))
        };
        let latency = if fault == Some(Fault::Hangs) { call.time_limit.unwrap() } else { latency };
        if !latency.is_zero() {
            self.clock.sleep(latency).await;
        }
        fault
    }
}

fn failure(fault: Fault, call: &Call) -> Failure {
    match fault {
        Fault::Throttled => Failure::Retry { message: "slow down".into(), after: None },
        Fault::Hangs => Failure::TimedOut(call.time_limit.unwrap()),
        Fault::Fails | Fault::FailsAfterActing => {
            Failure::Failed("the cloud had a bad moment".into())
        }
    }
}

fn text_of(object: &str, field: &str) -> Option<String> {
    serde_json::from_str::<Value>(object).unwrap()[field].as_str().map(str::to_owned)
}

fn region(subject: &Subject) -> String {
    let account = text_of(&subject.config, "account").map(|name| format!("/{name}"));
    text_of(&subject.config, "region").unwrap() + &account.unwrap_or_default()
}

fn settings(subject: &Subject) -> Settings {
    serde_json::from_str(&subject.inputs).unwrap()
}

fn outputs(cloud: &Cloud, id: &str) -> Value {
    json!({ "id": id, "version": cloud.things[id].version })
}

fn unsupported<T>() -> Reply<T> {
    Err(Failure::Unsupported("the model does not offer this".into()))
}

#[async_trait(?Send)]
impl Provider for Model {
    fn digest(&self) -> Digest {
        Digest::of(&self.description.version)
    }

    fn description(&self) -> &Library {
        &self.description
    }

    async fn create(&self, call: Call, subject: Subject) -> Reply<Json> {
        let (kind, token) = (subject.kind.as_str(), &call.idempotency_token);
        let is_repeat = self.cloud.borrow().tokens.contains_key(token);
        self.cloud.borrow_mut().tokens.entry(token.clone()).or_default();
        let reserved = (kind == "staged").then(|| self.cloud.borrow_mut().new_id());
        if let Some(id) = &reserved {
            call.listener.checkpoint(json!({ "id": id }).to_string()).await?;
        }
        self.change("create", &call, &subject, |cloud, region| {
            let made = cloud.tokens[token].as_ref().filter(|id| cloud.things.contains_key(*id));
            if let Some(id) = made.filter(|_| kind == "token") {
                return Ok(outputs(cloud, id));
            }
            if is_repeat && cloud.missing(&settings(&subject)).is_some() {
                return Err(Failure::Invalid { field: None, message: "no such id".into() });
            }
            let id = cloud.create_as(reserved, kind, region, settings(&subject))?;
            cloud.tokens.insert(token.clone(), Some(id.clone()));
            Ok(outputs(cloud, &id))
        })
        .await
    }

    async fn read(
        &self,
        call: Call,
        subject: Subject,
        known: Option<Json>,
    ) -> Reply<Option<Object>> {
        let (name, latency) = (settings(&subject).name, self.cloud.borrow().read_latency);
        if let Some(fault) = self.travel(&format!("read {name}"), &call, latency).await {
            return Err(failure(fault, &call));
        }
        let (cloud, region) = (self.cloud.borrow(), region(&subject));
        let id = match known {
            Some(known) => text_of(&known, "id"),
            None if subject.kind == "thing" => cloud.id_of(&region, &name),
            None => return unsupported(),
        };
        Ok(id.and_then(|id| {
            let thing = cloud.things.get(&id).filter(|thing| thing.region == region)?;
            let inputs = serde_json::to_string(&thing.settings).unwrap();
            Some(Object { inputs, outputs: outputs(&cloud, &id).to_string() })
        }))
    }

    async fn update(
        &self,
        call: Call,
        subject: Subject,
        prior: Object,
        _: Option<Object>,
    ) -> Reply<Json> {
        let id = text_of(&prior.outputs, "id").unwrap();
        self.change("update", &call, &subject, |cloud, region| {
            cloud.update(region, &id, settings(&subject))?;
            Ok(outputs(cloud, &id))
        })
        .await
    }

    async fn delete(&self, call: Call, subject: Subject, outputs: Json) -> Reply<()> {
        // With no outputs, it is asked to clear what a create left, and the model's leave nothing.
        let id = text_of(&outputs, "id").unwrap_or_default();
        let delete = |cloud: &mut Cloud, region: &str| cloud.delete(region, &id).map(Value::from);
        self.change("delete", &call, &subject, delete).await.map(drop)
    }

    async fn validate(&self, _: Call, subject: Subject) -> Reply<()> {
        if settings(&subject).name.contains(' ') {
            return Err(Failure::Invalid {
                field: Some("name".into()),
                message: "no spaces".into(),
            });
        }
        Ok(())
    }

    /// Blanks around a note mean nothing, one that says `frozen` cannot be set in place, and one that says
    /// `restless` always calls for an update.
    async fn advise(
        &self,
        _: Call,
        subject: Subject,
        prior: Object,
        observed: Option<Object>,
        _: Vec<String>,
    ) -> Reply<Advice> {
        let note = |inputs: &str| text_of(inputs, "note").map(|note| note.trim().to_owned());
        let desired = note(&subject.inputs);
        let is_same = [prior].iter().chain(&observed).all(|it| note(&it.inputs) == desired);
        let field_if =
            |name: &str, holds: bool| holds.then(|| name.to_owned()).into_iter().collect();
        Ok(Advice {
            equivalent_inputs: field_if("note", is_same),
            replace_inputs: field_if("note", desired.as_deref() == Some("frozen")),
            unknown_outputs: field_if("id", desired.as_deref() == Some("restless")),
        })
    }

    /// From version 2 on, notes are in upper case.
    async fn migrate(&self, _: Call, _: String, _: u32, prior: Object) -> Reply<Object> {
        let mut inputs: Value = serde_json::from_str(&prior.inputs).unwrap();
        let Some(note) = inputs["note"].as_str() else { return unsupported() };
        inputs["note"] = note.to_uppercase().into();
        Ok(Object { inputs: inputs.to_string(), ..prior })
    }

    async fn identify(&self, _: Call, subjects: Vec<Subject>) -> Reply<Vec<Option<String>>> {
        let name = |it: &Subject| text_of(&it.inputs, "name").filter(|_| it.kind == "thing");
        Ok(subjects.iter().map(name).collect())
    }

    async fn locate(&self, _: Call, _: Json) -> Reply<Vec<(String, String)>> {
        unsupported()
    }

    async fn recall(&self, _: Call, _: String, _: Object) -> Reply<Vec<(String, String)>> {
        unsupported()
    }

    async fn survey(&self, _: Call, _: Vec<Subject>) -> Reply<Vec<Footprint>> {
        unsupported()
    }

    async fn check_create(&self, _: Call, _: Subject) -> Reply<()> {
        unsupported()
    }

    async fn find(
        &self,
        _: Call,
        _: String,
        _: Json,
        _: Vec<(String, String)>,
        _: Option<String>,
    ) -> Reply<Page> {
        unsupported()
    }

    async fn lookup(&self, _: Call, _: String, _: Json, _: String) -> Reply<Option<Object>> {
        unsupported()
    }

    async fn read_data_source(&self, _: Call, subject: Subject) -> Reply<Json> {
        let name = text_of(&subject.inputs, "name").unwrap();
        Ok(json!({ "id": self.cloud.borrow().id_of(&region(&subject), &name) }).to_string())
    }

    async fn run_action(&self, call: Call, subject: Subject) -> Reply<Json> {
        let said = json!({ "said": text_of(&subject.inputs, "name") });
        self.change("say", &call, &subject, |_, _| Ok(said)).await
    }

    async fn validate_action(&self, _: Call, _: Subject) -> Reply<()> {
        unsupported()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(path))
    }

    fn check_path(&self, _: &Path, _: Intent) -> Result<(), Denial> {
        Ok(())
    }

    fn call_function(&self, _: &str, _: Vec<Json>) -> Reply<Json> {
        unsupported()
    }
}
