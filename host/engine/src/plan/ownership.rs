//! One object, one owner: finds the identity of each declared resource, and refuses two of the same.

use std::collections::{BTreeMap, HashMap};

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Value, json};
use gabion_lang::{Category, LibraryPath};

use super::{Decision, Planner, Step};
use crate::engine::Libraries;
use crate::fields::Fields;
use crate::provider::About;
use crate::state::{Entry, Identity};
use crate::{Address, Problem};

/// Subjects in one call: enough to make the call's own cost vanish, and few enough for its memory cap.
const BATCH_SIZE: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

/// Names one object among all libraries and locations.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct ObjectKey {
    pub library: LibraryPath,
    location: String,
    identity: Identity,
}

impl ObjectKey {
    /// `None` while the identity or the location is not known.
    pub(crate) fn new(
        libraries: &Libraries,
        library: &LibraryPath,
        config: &Value,
        identity: Option<&Identity>,
    ) -> Option<Self> {
        let identity = identity?.clone();
        let client = libraries.client(library).ok()?;
        let location: Vec<Value> =
            client.schema.location_fields.iter().map(|name| config.field(name)).collect();
        Some(Self {
            library: library.clone(),
            location: json::to_string(&location.into()).ok()?,
            identity,
        })
    }

    pub(crate) fn of_entry(libraries: &Libraries, entry: &Entry) -> Option<Self> {
        Self::new(libraries, &entry.binding.library, &entry.config, entry.identity.as_ref())
    }

    /// The object that a declared resource stands for.
    pub(crate) fn of_step(libraries: &Libraries, step: &Step) -> Option<Self> {
        let identity = step.identity.as_ref().filter(|_| step.decision != Decision::Destroy);
        Self::new(libraries, &step.binding.library, &step.config, identity)
    }
}

/// The identity is left out of the message because it may be made of secrets.
pub(crate) fn shared_object(owner: &Address) -> Diagnostic {
    Diagnostic::error("gabion.plan.shared-object", format!("it names the same object as {owner}"))
        .with_hint("one object can have only one owner: change or remove one of the two")
}

impl Planner<'_> {
    pub(super) async fn assign_identities(&self, steps: &mut [Step]) {
        let mut unnamed: BTreeMap<LibraryPath, Vec<&mut Step>> = BTreeMap::new();
        for step in
            steps.iter_mut().filter(|step| step.is_object() && step.decision != Decision::Destroy)
        {
            let unchanged = step.prior.as_ref().filter(|_| step.decision == Decision::NoOp);
            step.identity = unchanged.and_then(|prior| prior.identity.clone());
            if step.identity.is_none() && step.deferred_config.is_none() {
                unnamed.entry(step.binding.library.clone()).or_default().push(step);
            }
        }
        for (library, mut steps) in unnamed {
            if let Err(error) = self.identify(&library, &mut steps).await {
                self.report(error);
            }
        }
    }

    /// The entries at `left_out` keep their objects, since the plan does nothing about them.
    pub(super) fn check_owners(&self, steps: &[Step], left_out: &[&Address]) {
        let libraries = &self.engine.libraries;
        let kept: HashMap<_, _> = (left_out.iter().filter_map(|it| self.state.at(it)))
            .filter_map(|entry| Some((ObjectKey::of_entry(libraries, entry)?, &entry.address)))
            .collect();
        let mut owners = HashMap::new();
        for step in steps {
            let Some(key) = ObjectKey::of_step(libraries, step) else { continue };
            let is_new = matches!(step.decision, Decision::Create | Decision::Replace);
            let keeper = kept.get(&key).copied().filter(|_| is_new);
            let owner = *owners.entry(key).or_insert(keeper.unwrap_or(&step.address));
            if *owner != step.address {
                self.report(Problem::at(&step.address, shared_object(owner)));
            }
        }
    }

    async fn identify(
        &self,
        library: &LibraryPath,
        mut steps: &mut [&mut Step],
    ) -> Result<(), Diagnostic> {
        let client = self.engine.libraries.client(library)?;
        while !steps.is_empty() {
            let mut bytes = 0;
            let fitting = steps.iter().take(BATCH_SIZE).take_while(|step| {
                bytes += step.inputs.size();
                bytes <= BATCH_BYTES
            });
            let length = fitting.count().max(1);
            let (batch, rest) = steps.split_at_mut(length);
            let mut subjects = Vec::new();
            for step in batch.iter() {
                let kind = client.kind(Category::Resource, &step.binding.kind)?;
                subjects.push(About { kind, config: &step.config, inputs: &step.inputs });
            }
            let identities = client.identify(&subjects).await?;
            batch.iter_mut().zip(identities).for_each(|(step, identity)| step.identity = identity);
            steps = rest;
        }
        Ok(())
    }
}
