//! One object, one owner: finds the identity of each resource, and refuses two of the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use gabion_lang::Category;
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{Address, Entry, Identity, State};

use super::{Decision, Planner, Step};
use crate::Problem;
use crate::client::About;
use crate::engine::Libraries;
use crate::object::{ByObject, Described, ObjectKey};

/// The identity is left out of the message because it may be made of secrets.
pub(crate) fn shared_object(owner: &Address) -> Diagnostic {
    Diagnostic::error("gabion.plan.shared-object", format!("it names the same object as {owner}"))
        .with_hint("one object can have only one owner: change or remove one of the two")
}

/// Names the entries that were recorded before their kind had an identity. A provider that cannot be
/// asked is reported by whatever needs it.
pub(super) async fn identify_recorded(libraries: &Libraries, state: &mut State) {
    let mut unnamed: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in state.entries.values_mut().filter(|it| it.is_object() && it.identity.is_none()) {
        if is_up_to_date(libraries, entry) {
            unnamed.entry(entry.binding.library.clone()).or_default().push(entry);
        }
    }
    for entries in unnamed.into_values() {
        let objects: Vec<_> = entries.iter().map(|entry| Described::from(&***entry)).collect();
        let identities = identify(libraries, &objects).await.unwrap_or_default();
        for (entry, identity) in entries.into_iter().zip(identities).filter(|it| it.1.is_some()) {
            Arc::make_mut(entry).identity = identity;
        }
    }
}

/// Whether today's provider understands the entry as it stands.
pub(super) fn is_up_to_date(libraries: &Libraries, entry: &Entry) -> bool {
    libraries
        .resource(&entry.binding)
        .is_ok_and(|(_, kind)| kind.schema_version == entry.schema_version)
}

/// `objects` are all of one library.
async fn identify(
    libraries: &Libraries,
    objects: &[Described<'_>],
) -> Result<Vec<Option<Identity>>, Diagnostic> {
    let Some(first) = objects.first() else { return Ok(Vec::new()) };
    let client = libraries.client(&first.binding.library)?;
    let about = |object: &Described<'_>| client.kind(Category::Resource, &object.binding.kind);
    let kinds = objects.iter().map(about).collect::<Result<Vec<_>, _>>()?;
    let subjects = objects.iter().zip(kinds).map(|(it, kind)| About {
        kind,
        config: it.config,
        inputs: it.inputs,
    });
    Ok(client.identify(&subjects.collect::<Vec<_>>()).await?)
}

impl Planner<'_> {
    pub(super) async fn assign_identities(&self, steps: &mut [Step]) {
        let mut unnamed: BTreeMap<_, Vec<&mut Step>> = BTreeMap::new();
        for step in steps.iter_mut().filter(|step| step.desired().is_some()) {
            let unchanged = step.prior.as_ref().filter(|_| step.decision == Decision::NoOp);
            step.identity = unchanged.and_then(|prior| prior.identity.clone());
            if step.identity.is_none() && step.deferred_config.is_none() {
                unnamed.entry(step.binding.library.clone()).or_default().push(step);
            }
        }
        for steps in unnamed.into_values() {
            let objects: Vec<_> = steps.iter().filter_map(|step| step.desired()).collect();
            match identify(&self.engine.libraries, &objects).await {
                Ok(identities) => {
                    steps.into_iter().zip(identities).for_each(|(step, it)| step.identity = it)
                }
                Err(error) => self.report(error),
            }
        }
    }

    /// The entries at `left_out` keep their objects, since the plan does nothing about them.
    pub(super) fn check_owners(&self, steps: &[Step], left_out: &[&Address]) {
        let libraries = &self.engine.libraries;
        let kept: ByObject<_> = (left_out.iter().filter_map(|it| self.recorded_object(it)))
            .filter_map(|entry| Some((ObjectKey::of_entry(libraries, entry)?, &entry.address)))
            .collect();
        let mut owners = ByObject::default();
        for step in steps {
            let Some(key) = step.desired().and_then(|it| ObjectKey::of(libraries, it)) else {
                continue;
            };
            let keeper = kept.get(&key).filter(|_| step.creates());
            match keeper.or(owners.get(&key)) {
                Some(owner) => self.report(Problem::at(&step.address, shared_object(owner))),
                None => owners.insert(key, &step.address),
            }
        }
    }
}
