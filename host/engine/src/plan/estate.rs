//! What markers tell a plan: whose an object is, and what a create that was cut off has made.

use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::Implementation;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Map, Value};

use super::{Observation, Planner, Recovery, Step};
use crate::fields::Fields;
use crate::instance::Instance;
use crate::markers::{Stamp, without_foreign_tags};
use crate::provider::{About, Attributes, Client, Occasion};
use crate::scope::Scope;
use crate::state::{Entry, State};
use crate::{Engine, Problem};

impl Engine {
    /// Refuses each key that is known without state, and that no marker can hold.
    pub fn check_markers(&self, inputs: &Map, estate: Option<&str>) -> Vec<Problem> {
        let Some(estate) = estate else { return Vec::new() };
        let (mut problems, mut pending) = (Vec::new(), vec![self.root_scope(inputs, Some(estate))]);
        let mut budget = super::MAX_INSTANCES;
        while let Some(scope) = pending.pop() {
            for instance in known_instances(&scope).take(budget) {
                budget = budget.saturating_sub(1);
                match instance.implementation() {
                    Implementation::Leaf { kind, .. } if kind.marker_field.is_some() => {
                        let refusal = Stamp::new(estate, &instance.address).err();
                        problems.extend(
                            refusal.map(|it| Problem::at(&instance.address, instance.locate(it))),
                        );
                    }
                    _ => pending.extend(instance.inner_scope().inspect(|inner| {
                        instance.arguments().iter().for_each(|inputs| inner.enter(inputs));
                    })),
                }
            }
        }
        problems
    }
}

fn known_instances(scope: &Rc<Scope>) -> impl Iterator<Item = Instance> {
    (0..scope.module.body.nodes.len()).flat_map(move |index| {
        let keys: Vec<_> = match scope.collection(index) {
            Ok(None) => vec![None],
            Ok(Some(all)) => {
                all.as_map().into_iter().flat_map(Map::keys).cloned().map(Some).collect()
            }
            Err(_) => Vec::new(),
        };
        keys.into_iter().map(move |key| Instance::new(scope, index, key))
    })
}

/// Whether some entry stands for this object. Its marker may be another's until a move has restamped it.
pub(crate) fn is_recorded(state: &State, kind: &KindSchema, found: &Attributes) -> bool {
    state.entries.values().any(|entry| {
        entry.is_object()
            && entry.binding.kind == kind.name
            && is_same_object(kind, &entry.outputs, &found.outputs)
    })
}

pub(super) fn is_same_object(kind: &KindSchema, outputs: &Value, other: &Value) -> bool {
    match &kind.stable_outputs[..] {
        [] => !kind.outputs.is_empty() && outputs.same(other),
        stable => stable.iter().all(|name| outputs.field(name).same(&other.field(name))),
    }
}

/// The objects with just this stamp. A provider that cannot search has none.
pub(crate) async fn marked(
    client: &Client,
    occasion: &Occasion,
    about: About<'_>,
    stamp: &Stamp,
) -> Result<Vec<Attributes>, Diagnostic> {
    let mut found = match client.find(occasion, about, stamp.tags()).await {
        Err(error) if error.is_unsupported() => Vec::new(),
        found => found?,
    };
    // A longer marker has all the tags of one that ends with a chunk.
    found.retain(|it| Stamp::of(about.kind, &it.inputs).is_some_and(|it| it.names(stamp)));
    Ok(found)
}

/// Refuses the object of `entry` if its `live` inputs have a marker that this stack did not write.
pub(crate) fn check_owner(
    state: &State,
    estate: Option<&str>,
    kind: &KindSchema,
    entry: &Entry,
    live: &Value,
) -> Result<(), Diagnostic> {
    let Some(live) = Stamp::of(kind, live) else { return Ok(()) };
    // An update that was cut off may have written its own.
    let intended = state.intents.get(&entry.address).map(|it| &it.entry.inputs);
    let written = [&entry.inputs].into_iter().chain(intended).filter_map(|it| Stamp::of(kind, it));
    let today = estate.and_then(|it| Stamp::new(it, &entry.address).ok());
    if written.chain(today).any(|own| live.allows(&own)) {
        return Ok(());
    }
    Err(live.refusal(estate.unwrap_or_default()).with_hint(format!(
        "put its tags back, or let it go with `gabion state remove \"{}\"`",
        entry.address
    )))
}

impl Planner<'_> {
    /// Refuses a recorded object that another has marked since, and hides the tags that are not ours.
    pub(super) fn vetted(
        &self,
        kind: &KindSchema,
        entry: &Entry,
        observation: Observation,
    ) -> Result<Observation, Diagnostic> {
        let Observation::Found { inputs, outputs } = observation else { return Ok(observation) };
        check_owner(self.state, self.options.estate.as_deref(), kind, entry, &inputs)?;
        Ok(Observation::Found {
            inputs: without_foreign_tags(kind, &inputs, &entry.inputs),
            outputs,
        })
    }

    /// What an unresolved create with this stamp has made, if a search shows it. A search may lag, so
    /// `None` proves nothing.
    pub(super) async fn made_with(
        &self,
        client: &Client,
        occasion: &Occasion,
        about: About<'_>,
        stamp: &Stamp,
    ) -> Result<Option<Attributes>, Diagnostic> {
        let mut found = marked(client, occasion, about, stamp).await?;
        found.retain(|it| !is_recorded(self.state, about.kind, it));
        if found.len() > 1 { Err(stamp.collision()) } else { Ok(found.pop()) }
    }

    /// Refuses a create whose object is there already, and so before a replacement has deleted anything.
    /// What cannot be read yet is left to apply.
    pub(super) async fn check_vacancy(
        &self,
        instance: &Instance,
        kind: &Arc<KindSchema>,
        step: &Step,
    ) -> Option<()> {
        let own = Stamp::of(kind, &step.inputs)?;
        let may_be_ours =
            matches!(step.recovery, Some(Recovery::Adopted | Recovery::CreateRepeated));
        (!may_be_ours && !step.inputs.has_unknown() && step.deferred_config.is_none())
            .then_some(())?;
        let client = self.engine.libraries.client(&step.binding.library).ok()?;
        let _slot = self.slots.acquire().await;
        let occasion = self.occasion(&step.address, instance.node().timeout);
        let about = About { kind, config: &step.config, inputs: &step.inputs };
        let found = client.read(&occasion, about, None).await.ok()??;
        if !is_recorded(self.state, kind, &found) {
            let refusal = instance.locate(occupied(kind, &found, &own));
            self.forbidden.borrow_mut().push(Problem::at(&step.address, refusal));
        }
        Some(())
    }
}

/// Why a create with the stamp `own` must not be sent, when `found` is there already.
pub(crate) fn occupied(kind: &KindSchema, found: &Attributes, own: &Stamp) -> Diagnostic {
    match Stamp::of(kind, &found.inputs) {
        Some(live) if live.names(own) || !live.allows(own) => live.refusal(&own.estate),
        _ => Diagnostic::error(
            "gabion.marker.unowned",
            "its object exists already, and no address owns it",
        )
        .with_hint("adopt it with `gabion state import ADDRESS ID`, or give it another name"),
    }
}
