//! Takes live objects into state: all that carry the estate's marker, or one that the operator names.
//!
//! It is a plan's walk in which a node with no entry looks for its object. The outputs of each that it
//! finds are then known to the nodes after it, and dependencies come from the source as always.

mod census;

use std::cell::RefCell;
use std::sync::Arc;

use async_lock::Mutex;
use async_trait::async_trait;
use gabion_lang::Name;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Value, no_fields};
use gabion_state::{Address, Edited, Entry, Locking, Record, Repository, StateRevision};

use self::census::Census;
use super::addressing::check_request;
use super::estate::is_recorded;
use super::lessons::Lessons;
use super::past::{Memory, Past, complete_records, identify};
use super::review::assign_identities;
use super::walk::{Unrecorded, bound_inputs, cannot_import, check_unowned, look_up, walk};
use super::{Decision, Observation, PlanOptions, Step};
use crate::client::{About, Attributes, conceal_outputs};
use crate::engine::Engine;
use crate::object::{Described, ObjectKey};
use crate::problem::{Problem, alone};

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

enum Wanted<'a> {
    One { address: &'a Address, id: &'a str },
    Estate(Mutex<Census>),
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
            return Err(alone(
                Diagnostic::error("gabion.marker.no-estate", message).with_hint(hint),
            ));
        };
        self.find(repository, &options, Wanted::Estate(Census::of(estate).into())).await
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
        let session = repository.enter(lock).await.map_err(alone)?;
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
        Ok(Edited { count, revision: session.commit(self.factory()).await.map_err(alone)? })
    }

    async fn find(
        &self,
        repository: &Repository,
        options: &PlanOptions,
        wanted: Wanted<'_>,
    ) -> Result<Findings, Vec<Problem>> {
        let mut loaded = repository.load().await.map_err(alone)?;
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
        let (libraries, memory) =
            (self.libraries(&options.inputs, options.estate.as_deref()), Memory::default());
        for entry in complete_records(&libraries, loaded.state.entries()).await {
            loaded.state.amend(entry);
        }
        let past = Past::new(self, &libraries, &loaded.state, &[], &memory);
        check_request(&past, options).await?;
        let adoption = Adoption { past: &past, wanted, missing: RefCell::default() };
        let walked = walk(&past, options, &Lessons::default(), Some(&adoption), None).await?;
        past.problems.uphold_refusals();
        let mut objects: Vec<_> = walked.steps.into_iter().filter(Step::is_object).collect();
        let (mut orphans, unsearched) = match &adoption.wanted {
            Wanted::Estate(census) => adoption.orphans_of(census, &objects).await,
            Wanted::One { .. } => Default::default(),
        };
        objects.retain(|step| step.decision == Decision::NoOp && step.prior.is_none());
        assign_identities(&past, &mut objects).await;
        assign_identities(&past, &mut orphans).await;
        past.problems.stop()?;

        let entries = |steps: Vec<Step>| {
            steps.into_iter().filter_map(|step| adoption.entry_of(step)).collect()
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

struct Adoption<'a> {
    past: &'a Past<'a>,
    wanted: Wanted<'a>,
    missing: RefCell<Vec<(Address, &'static str)>>,
}

#[async_trait(?Send)]
impl Unrecorded for Adoption<'_> {
    async fn bind(
        &self,
        kind: &Arc<KindSchema>,
        step: &mut Step,
    ) -> Result<Option<Value>, Diagnostic> {
        let found = match &self.wanted {
            Wanted::One { address, id } if **address == step.address => {
                Ok(self.look_up(kind, step, id).await?)
            }
            Wanted::One { .. } => Err("it was not asked for"),
            Wanted::Estate(..) if kind.marker_field.is_none() => Err("its kind carries no marker"),
            Wanted::Estate(..) if step.setting.deferred_config.is_some() => {
                Err("its configuration is not known")
            }
            Wanted::Estate(census) => {
                self.find_own(census, kind, step).await?.ok_or("no object carries its marker")
            }
        };
        let found = found.map_err(|it| self.missing.borrow_mut().push((step.address.clone(), it)));
        let Ok(found) = found else { return Ok(None) };
        let declared = step.clone();
        let outputs = bind(kind, step, found);
        if matches!(self.wanted, Wanted::Estate(..)) {
            self.require_same_object(&declared, step).await?;
        }
        Ok(Some(outputs))
    }
}

impl Adoption<'_> {
    /// A marker alone does not prove that an object is this stack's, and the next plan would delete one
    /// that has another name than the source gives it.
    async fn require_same_object(&self, declared: &Step, bound: &Step) -> Result<(), Diagnostic> {
        let both = Vec::from_iter([declared, bound].into_iter().filter_map(Step::desired));
        match &identify(self.past.libraries, &both).await?[..] {
            [Some(declared), Some(found)] if declared != found => {
                Err(Diagnostic::error("gabion.marker.other-object", "its marker is on another object than it declares")
                    .with_hint("if another stack has this `estate`, give this one its own; if not, declare the object as it was made, and recover again"))
            }
            _ => Ok(()),
        }
    }

    async fn look_up(
        &self,
        kind: &Arc<KindSchema>,
        step: &Step,
        id: &str,
    ) -> Result<Attributes, Diagnostic> {
        if step.setting.deferred_config.is_some() {
            return Err(cannot_import("its library's configuration is not known before apply"));
        }
        let client = self.past.libraries.client(&step.binding.library)?;
        let about =
            About { kind, config: &step.setting.config, inputs: &step.inputs.known_fields().0 };
        let occasion = self.past.libraries.reading(Some(&step.address), None);
        let found = look_up(&client, &occasion, about, &id.into()).await?;
        let Past { state, libraries, .. } = self.past;
        let inputs = &bound_inputs(kind, &step.inputs, &found);
        let identity = client.identify(&[About { inputs, ..about }]).await?.pop().flatten();
        let object =
            step.desired().map(|it| Described { inputs, identity: identity.as_ref(), ..it });
        // Two files with one content have the same outputs.
        let is_known = match object.and_then(|it| ObjectKey::of(libraries, it)) {
            Some(key) => state
                .entries()
                .filter_map(|it| ObjectKey::of_entry(libraries, it))
                .any(|it| it.may_be(&key)),
            None => is_recorded(state, kind, &found),
        };
        if is_known {
            return Err(cannot_import("state has that object at another address"));
        }
        check_unowned(self.past.libraries.estate.as_deref(), &step.address, kind, &found)?;
        Ok(found)
    }

    fn entry_of(&self, step: Step) -> Option<Entry> {
        Some(Entry {
            schema_version: self.past.libraries.resource(&step.binding).ok()?.1.schema_version,
            config: step.setting.config.clone(),
            outputs: step.observation().attributes()?.outputs,
            ..step.entry(self.past.engine, step.inputs.clone())
        })
    }
}

fn bind(kind: &KindSchema, step: &mut Step, found: Attributes) -> Value {
    step.inputs = bound_inputs(kind, &step.inputs, &found);
    step.decision = Decision::NoOp;
    let outputs = conceal_outputs(kind, &found.outputs, &step.inputs, step.setting.reads_secret);
    let found = Observation::Found { inputs: no_fields(), outputs: outputs.clone() };
    step.change_mut().into_iter().for_each(|it| it.observation = found.clone());
    outputs
}
