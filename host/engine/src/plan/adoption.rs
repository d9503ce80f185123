//! Takes live objects into state: all that carry the estate's marker, or one that the operator names.
//!
//! It is a plan's walk in which a node with no entry looks for its object. The outputs of each that it
//! finds are then known to the nodes after it, and dependencies come from the source as always.

use std::cell::RefCell;
use std::sync::Arc;

use async_lock::Mutex;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Map, Value, no_fields};
use gabion_lang::{Category, Name};
use gabion_state::{Address, Edited, Entry, Locking, Record, Repository, StateRevision};

use super::census::Census;
use super::estate::is_recorded;
use super::leaf::unknown_outputs;
use super::{Decision, Observation, PlanOptions, Planner, Step};
use crate::client::{About, Attributes, conceal_outputs};
use crate::markers::{Stamp, without_foreign_tags};
use crate::{Engine, Problem};

/// What was found. Nothing is written before [`Engine::adopt`].
#[derive(Debug)]
pub struct Findings {
    /// For declared resources.
    pub declared: Vec<Entry>,
    /// Objects of the estate whose address is no longer declared. The next plan destroys them.
    pub orphans: Vec<Entry>,
    /// Declared resources that stay unrecorded, each with the reason.
    pub missing: Vec<(Address, &'static str)>,
    /// Kinds that no node declares and that could not be searched for orphans.
    pub unsearched: Vec<Name>,
    revision: Option<StateRevision>,
}

pub(super) enum Wanted<'a> {
    One { address: &'a Address, id: &'a str },
    Estate(&'a str, Mutex<Census>),
}

impl Engine {
    /// Looks for every object of the estate in `options` that state lacks.
    pub async fn find_estate(
        &self,
        repository: &Repository,
        options: PlanOptions,
    ) -> Result<Findings, Vec<Problem>> {
        let Some(estate) = &options.estate else {
            let message = "the stack has no `estate`, so no marker tells which objects are its own";
            let hint = "`gabion state import ADDRESS ID` adopts one object";
            return Err(vec![
                Diagnostic::error("gabion.marker.no-estate", message).with_hint(hint).into(),
            ]);
        };
        self.find(repository, &options, Wanted::Estate(estate, Mutex::default())).await
    }

    /// Looks for the object that its service calls `id`, as the resource at `address`.
    pub async fn find_object(
        &self,
        repository: &Repository,
        options: PlanOptions,
        address: &Address,
        id: &str,
    ) -> Result<Findings, Vec<Problem>> {
        let options = PlanOptions { targets: vec![address.clone()], ..options };
        let findings = self.find(repository, &options, Wanted::One { address, id }).await?;
        if findings.declared.is_empty() {
            let message = "it is not one instance of a provider's resource";
            return Err(vec![Problem::at(address, cannot_import(message))]);
        }
        Ok(Findings { missing: Vec::new(), ..findings })
    }

    /// Records the findings, unless state has changed since they were made.
    pub async fn adopt(
        &self,
        repository: &Repository,
        findings: &Findings,
        lock: Locking,
    ) -> Result<Edited, Vec<Problem>> {
        let failed = |error| vec![Diagnostic::from(error).into()];
        let session = repository.enter(lock).await.map_err(failed)?;
        if session.revision() != findings.revision {
            session.release().await;
            let stale =
                Diagnostic::error("gabion.state.stale", "another run has changed the state");
            return Err(vec![stale.with_hint("run the command again").into()]);
        }
        let entries = findings.declared.iter().chain(&findings.orphans);
        let records: Vec<_> = entries.map(|entry| Record::Put(Arc::new(entry.clone()))).collect();
        let count = records.len();
        session.append_together(records);
        Ok(Edited { count, revision: session.commit(self.factory()).await.map_err(failed)? })
    }

    async fn find(
        &self,
        repository: &Repository,
        options: &PlanOptions,
        wanted: Wanted<'_>,
    ) -> Result<Findings, Vec<Problem>> {
        let loaded =
            repository.load().await.map_err(|error| vec![Diagnostic::from(error).into()])?;
        if let Wanted::One { address, .. } = wanted
            && loaded.state.at(address).is_some_and(|entry| entry.is_object())
        {
            let hint = format!(
                "to import another object there, first run `gabion state remove \"{address}\"`"
            );
            return Err(vec![Problem::at(
                address,
                cannot_import("it is recorded already").with_hint(hint),
            )]);
        }
        let adoption = Adoption { wanted, missing: RefCell::default() };
        let planner =
            Planner { adoption: Some(&adoption), ..Planner::new(self, &loaded.state, options) };
        let (steps, _) = planner.walk_root(&planner.start()?).await;
        planner.stop_on_problems()?;

        let mut objects: Vec<_> = steps.into_iter().filter(Step::is_object).collect();
        let (mut orphans, unsearched) = match &adoption.wanted {
            Wanted::Estate(estate, census) => planner.orphans_of(estate, census, &objects).await,
            Wanted::One { .. } => Default::default(),
        };
        objects.retain(|step| step.decision == Decision::NoOp && step.prior.is_none());
        planner.assign_identities(&mut objects).await;
        planner.assign_identities(&mut orphans).await;
        planner.stop_on_problems()?;
        let entries = |steps: Vec<Step>| {
            steps.into_iter().filter_map(|step| planner.entry_of(step)).collect()
        };
        let mut missing = adoption.missing.take();
        missing.sort();
        Ok(Findings {
            declared: entries(objects),
            orphans: entries(orphans),
            missing,
            unsearched,
            revision: loaded.revision,
        })
    }
}

pub(super) struct Adoption<'a> {
    wanted: Wanted<'a>,
    missing: RefCell<Vec<(Address, &'static str)>>,
}

fn cannot_import(reason: &str) -> Diagnostic {
    Diagnostic::error("gabion.state.import", format!("it cannot be imported: {reason}"))
}

impl Planner<'_> {
    /// Binds `step` to its object, if that is found, and gives the outputs that later nodes see.
    pub(super) async fn adopt(
        &self,
        adoption: &Adoption<'_>,
        kind: &Arc<KindSchema>,
        step: &mut Step,
    ) -> Result<Value, Diagnostic> {
        let _slot = self.slots.acquire().await;
        let found = match &adoption.wanted {
            Wanted::One { address, id } if **address == step.address => {
                Ok(self.look_up(kind, step, id).await?)
            }
            Wanted::One { .. } => Err("it was not asked for"),
            Wanted::Estate(..) if kind.marker_field.is_none() => Err("its kind carries no marker"),
            Wanted::Estate(..) if step.deferred_config.is_some() => {
                Err("its configuration is not known")
            }
            Wanted::Estate(estate, census) => self
                .find_own(estate, census, kind, step)
                .await?
                .ok_or("no object carries its marker"),
        };
        Ok(match found {
            Ok(found) => bind(kind, step, found),
            Err(reason) => {
                adoption.missing.borrow_mut().push((step.address.clone(), reason));
                unknown_outputs(&step.address, kind)
            }
        })
    }

    async fn look_up(
        &self,
        kind: &Arc<KindSchema>,
        step: &Step,
        id: &str,
    ) -> Result<Attributes, Diagnostic> {
        if step.deferred_config.is_some() {
            return Err(cannot_import("its library's configuration is not known before apply"));
        }
        let client = self.engine.libraries.client(&step.binding.library)?;
        let about = About { kind, config: &step.config, inputs: &step.inputs.known_fields().0 };
        let found = client.lookup(&self.occasion(&step.address, None), about, id).await?;
        let found =
            found.ok_or_else(|| cannot_import(&format!("there is no {} {id:?}", kind.name)))?;
        if is_recorded(self.state, kind, &found) {
            return Err(cannot_import("state has that object at another address"));
        }
        let estate = self.options.estate.as_deref();
        let own = estate.and_then(|it| Stamp::new(it, &step.address).ok());
        match Stamp::of(kind, &found.inputs) {
            Some(live) if !own.is_some_and(|own| live.allows(&own)) => {
                Err(live.refusal(estate.unwrap_or_default()))
            }
            _ => Ok(found),
        }
    }

    fn entry_of(&self, step: Step) -> Option<Entry> {
        let client = self.engine.libraries.client(&step.binding.library).ok()?;
        Some(Entry {
            schema_version: client
                .kind(Category::Resource, &step.binding.kind)
                .ok()?
                .schema_version,
            outputs: step.observation.attributes()?.outputs,
            outlived_moves: self.engine.outlived_moves(&step.address),
            address: step.address,
            composite: false,
            binding: step.binding,
            config: step.config,
            place: step.place,
            inputs: step.inputs,
            identity: step.identity,
            depends_on: step.depends_on,
            protected: step.protected,
            trigger_hash: None,
            drifted: false,
            unfinished: false,
        })
    }
}

/// The source gives the inputs, and the next plan's read shows how the object differs. Only those that
/// may name the object, its tags, and those that the source cannot give yet are taken as they were found.
fn bind(kind: &KindSchema, step: &mut Step, found: Attributes) -> Value {
    let live = without_foreign_tags(kind, &found.inputs, &step.inputs);
    let inputs = step.inputs.fields().map(|(name, desired)| {
        let is_decisive = kind.marker_field.as_ref() == Some(name)
            || (kind.replace_fields.contains(name) && !desired.is_null());
        let is_read = live.as_map().is_some_and(|all| all.contains_key(name));
        let value = match desired.has_unknown() || (is_decisive && is_read) {
            true => live.field(name).sensitive_if(desired.has_sensitive()),
            false => desired.clone(),
        };
        (name.clone(), value)
    });
    step.inputs = inputs.collect::<Map>().into();
    step.decision = Decision::NoOp;
    let outputs = conceal_outputs(kind, &found.outputs, &step.inputs, step.reads_secret);
    step.observation = Observation::Found { inputs: no_fields(), outputs: outputs.clone() };
    outputs
}
