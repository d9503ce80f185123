//! Plans one instance of a declared resource.

use std::sync::Arc;

use gabion_contract::Advice;
use gabion_lang::body::Ignored;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Map, Value};
use gabion_state::{Binding, Entry};

use super::Walker;
use super::leaf::{unknown_output, unknown_outputs};
use super::node::Halt;
use crate::client::{About, Occasion, conceal_outputs, masked_like};
use crate::ignored::{keeping, kept_inputs};
use crate::locator::{ELSEWHERE, relocations};
use crate::plan::judge::Comparison;
use crate::plan::past::Prior;
use crate::plan::{Change, Decision, Observation, Recovery, ReplaceCause, Role, Step};
use crate::scope::Instance;

impl Walker<'_> {
    /// Decides `step`, and gives the outputs that later nodes see.
    pub(super) async fn plan_resource(
        &self,
        instance: &Instance,
        kind: &Arc<KindSchema>,
        step: &mut Step,
    ) -> Result<Value, Halt> {
        step.decision = Decision::Create;
        let client = self.past.libraries.client(&step.binding.library)?;
        let _slot = self.slots.acquire().await;
        let occasion = self.sources.watching(kind, step, instance);
        let place = self.past.place_of(&client, &occasion, step.about(kind)).await?;
        step.role = Role::Resource(Box::new(Change { place, ..Change::default() }));
        let outputs = match (self.past.state.object(&step.address), self.unrecorded) {
            (Some(recorded), _) => {
                Some(Box::pin(self.compare(instance, kind, &occasion, recorded, step)).await?)
            }
            (None, Some(unrecorded)) => unrecorded.bind(kind, step).await?,
            (None, None) => None,
        };
        if step.creates() && self.unrecorded.is_none() {
            let node = instance.node();
            if (node.import.is_some() || node.adopt.is_some())
                && let Some(outputs) =
                    Box::pin(self.take_over(instance, kind, &occasion, step)).await?
            {
                return Ok(outputs);
            }
            self.choose_order(instance, kind, step);
            if self.guesses.is_some()
                && let Some(outputs) = Box::pin(self.guess(instance, kind, &occasion, step)).await
            {
                return Ok(outputs);
            }
        }
        Ok(outputs.unwrap_or_else(|| unknown_outputs(&step.address, kind)))
    }

    /// Decides `step` by how the object of `recorded` differs from what is declared.
    pub(super) async fn compare(
        &self,
        instance: &Instance,
        kind: &Arc<KindSchema>,
        occasion: &Occasion,
        recorded: &Arc<Entry>,
        step: &mut Step,
    ) -> Result<Value, Diagnostic> {
        let client = self.past.libraries.client(&step.binding.library)?;
        let place = step.change().map(|it| it.place.clone()).unwrap_or_default();
        let mut change = Change { place, ..Change::default() };
        // An update keeps the ignored parts as they are live, and later nodes must see those.
        let ignored = &instance.node().ignored;
        let needs_read = !ignored.is_empty()
            && !keeping(kind, ignored, &step.inputs, &recorded.inputs).same(&recorded.inputs);
        let (Prior { entry, observation, recovery }, rebound) =
            self.examine_declared(occasion, recorded, step, needs_read).await?;
        (step.prior, change.observation) = (Some(entry.clone()), observation);
        change.unfinished = self.past.unfinished(&step.address, recovery);
        self.sources.note_own_files(step, occasion);
        let mut causes = match rebound {
            true => vec![ReplaceCause::Binding],
            false => {
                let moved = relocations(&client, &entry, step.about(kind), &change.place)?;
                moved.into_iter().map(ReplaceCause::Location).collect()
            }
        };
        if change.observation == Observation::Gone {
            step.role = Role::Resource(Box::new(change));
            return Ok(unknown_outputs(&step.address, kind));
        }

        let unresolved = recovery == Some(Recovery::CreateRepeated);
        let asking = Some(occasion)
            .filter(|_| step.setting.deferred_config.is_none() && !rebound && !unresolved);
        let ignored = if rebound || unresolved { &[] } else { &ignored[..] };
        let (config, inputs) =
            (step.setting.config.clone(), keeping(kind, ignored, &step.inputs, &entry.inputs));
        let about = About { kind, config: &config, inputs: &inputs };
        let asking = asking.map(|it| it.keeping(kept_inputs(kind, ignored)));
        let comparison = Comparison::new(&client, asking.as_ref(), about, &entry, &change).await?;
        self.sources.note_sources(step, occasion);
        causes
            .extend(self.options.asks_to_replace(&step.address).then_some(ReplaceCause::Requested));
        // Whether a container really ends is for apply to see.
        let own_causes = causes.clone();
        let containers = self.lessons.containers.get(&step.address).into_iter().flatten();
        causes.extend(containers.cloned().map(ReplaceCause::Container));
        let verdict = comparison.verdict(causes, step.setting.rereads_after.is_some());
        step.conditional = verdict.decision.is_change()
            && !unresolved
            && comparison.at_best(own_causes) != verdict.decision;
        change.restamps =
            step.setting.rereads_after.is_none() && comparison.only_restamps(&verdict);
        (step.decision, change.changed_inputs) = (verdict.decision, verdict.changed_inputs);
        (change.drift, change.replace_causes) = (verdict.drift, verdict.replace_causes);
        let Comparison { recorded, observed, advice, .. } = comparison;
        if step.decision == Decision::Update {
            change.recomputed =
                advice.unknown_outputs.iter().map(|name| name.as_str().into()).collect();
        }
        if unresolved {
            settle_unresolved(&mut step.decision, &mut change);
        }
        for drift in &mut change.drift {
            let secret = drift.recorded.has_sensitive() && !drift.observed.has_sensitive();
            drift.observed = drift.observed.clone().sensitive_if(secret);
        }
        step.role = Role::Resource(Box::new(change));
        if !step.creates() {
            // A plan keeps both, and most are the same.
            step.inputs = if inputs == entry.inputs { entry.inputs.clone() } else { inputs };
        }
        Ok(match step.decision {
            Decision::NoOp => recorded.outputs,
            Decision::Update => {
                outputs_after_update(step, kind, &observed.unwrap_or(recorded).outputs, &advice)
            }
            _ => unknown_outputs(&step.address, kind),
        })
    }

    /// Also tells whether the node's import or kind no longer reaches the object.
    async fn examine_declared(
        &self,
        occasion: &Occasion,
        recorded: &Arc<Entry>,
        step: &Step,
        needs_read: bool,
    ) -> Result<(Prior, bool), Diagnostic> {
        let mut rebound = binding_changed(&recorded.binding, &step.binding)?;
        let config = match recorded.binding.library == step.binding.library {
            true => Some(step.setting.config.clone()),
            false => self.past.configs.borrow().for_entry(recorded),
        };
        // Only a read shows whether another import reaches the object.
        let is_trusted = !needs_read
            && self.past.trusts(recorded)
            && recorded.binding.alias == step.binding.alias;
        let skip_read = rebound || is_trusted || step.setting.deferred_config.is_some();
        // Masking comes before the read, whose reply and errors may repeat a secret, and again after
        // it, since a migration may have renamed fields.
        let recorded = masked_like(recorded.clone(), &step.inputs);
        let mut outcome = self.past.examine(occasion, &recorded, config.as_ref(), skip_read).await;
        let is_missed = |outcome: &Result<Prior, Diagnostic>| match outcome {
            Ok(prior) => prior.observation == Observation::Gone,
            Err(error) => error.code == ELSEWHERE,
        };
        if is_missed(&outcome) && recorded.binding.alias != step.binding.alias {
            // The new import may lead elsewhere, though no location field says so.
            let old = self.past.configs.borrow().of_own_import(&recorded);
            let through_old =
                Box::pin(self.past.examine(occasion, &recorded, old.as_ref(), false)).await;
            if !is_missed(&through_old) || (outcome.is_err() && through_old.is_ok()) {
                (outcome, rebound) = (through_old, true);
            }
        }
        let mut prior = outcome?;
        let masked = masked_like(prior.entry.clone(), &step.inputs);
        if !Arc::ptr_eq(&masked, &prior.entry) {
            let kind = self.past.libraries.resource(&masked.binding)?.1;
            let outputs = conceal_outputs(&kind, &masked.outputs, &masked.inputs, false);
            prior.entry = Arc::new(Entry { outputs, ..Entry::clone(&masked) });
        }
        Ok((prior, rebound))
    }
}

/// As later nodes see them. What an ignored part will be depends on whether the object stays.
pub(super) fn foreseen_inputs(kind: &KindSchema, ignored: &[Ignored], step: &Step) -> Value {
    let is_in_doubt = step.conditional && step.creates() && !ignored.is_empty();
    let Some(prior) = step.prior.as_ref().filter(|_| is_in_doubt) else {
        return step.inputs.clone();
    };
    let kept = keeping(kind, ignored, &step.inputs, &prior.inputs);
    step.inputs.map_fields(|name, declared| match kept.field(name) {
        live if live.same(declared) || declared.is_unknown() => declared.clone(),
        live => Value::unknown(format!("{}.{name}", step.address))
            .sensitive_if(live.has_sensitive() || declared.has_sensitive()),
    })
}

pub(super) fn binding_changed(recorded: &Binding, declared: &Binding) -> Result<bool, Diagnostic> {
    let (old, new) = (&recorded.library, &declared.library);
    if old != new
        && recorded.kind == declared.kind
        && old.built_in().is_none()
        && new.built_in().is_none()
    {
        let message = format!("it was made by '{old}', and its import now names '{new}'");
        return Err(Diagnostic::error("gabion.plan.component-moved", message).with_hint(format!(
            "if the component only moved, say so with `gabion state rebind {old} {new}`; \
             to replace the object, first remove the node and apply, with '{old}' in place"
        )));
    }
    Ok(old != new || recorded.kind != declared.kind)
}

/// With the same inputs, repeating the create is the whole step. With others, the object that the repeat
/// gives is then replaced: nothing is known about it that an update could start from.
fn settle_unresolved(decision: &mut Decision, change: &mut Change) {
    if change.changed_inputs.is_empty() && change.replace_causes.is_empty() {
        *decision = Decision::Create;
    } else if change.replace_causes.is_empty() {
        *decision = Decision::Replace;
        change.replace_causes.push(ReplaceCause::Unresolved);
    }
}

fn outputs_after_update(step: &Step, kind: &KindSchema, current: &Value, advice: &Advice) -> Value {
    let after = kind.outputs.iter().map(|output| {
        let stable = kind.stable_outputs.contains(&output.name)
            && !advice.unknown_outputs.iter().any(|name| **name == *output.name);
        let value = if stable {
            current.field(&output.name)
        } else {
            unknown_output(&step.address, output)
        };
        (output.name.clone(), value)
    });
    after.collect::<Map>().into()
}
