//! Plans one instance of a declared resource.

use std::collections::BTreeSet;
use std::sync::Arc;

use gabion_contract::Advice;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Map, Value};
use gabion_state::{Address, Binding, Entry};

use super::decide::{Facts, decide};
use super::leaf::{unknown_output, unknown_outputs};
use super::prior::Prior;
use super::spelling::consult;
use super::{Decision, Observation, Planner, Recovery, ReplaceCause, Step};
use crate::Problem;
use crate::client::{About, Attributes, Occasion, conceal_outputs};
use crate::instance::Instance;
use crate::locator::{ELSEWHERE, relocations};

impl Planner<'_> {
    pub(super) fn is_requested(&self, address: &Address) -> bool {
        self.options.replace.iter().any(|requested| requested.covers(address))
    }

    /// Decides `step`, and gives the outputs that later nodes see.
    pub(super) async fn plan_resource(
        &self,
        instance: &Instance,
        kind: &Arc<KindSchema>,
        step: &mut Step,
    ) -> Result<Value, Diagnostic> {
        step.decision = Decision::Create;
        let client = self.engine.libraries.client(&step.binding.library)?;
        let slot = self.slots.acquire().await;
        let occasion = self.watching(kind, step, instance);
        step.place = self.place_of(&client, &occasion, step.about(kind)).await?;
        let Some(recorded) = self.recorded_object(&step.address) else {
            drop(slot);
            return match self.adoption {
                Some(adoption) => self.adopt(adoption, kind, step).await,
                None => Ok(unknown_outputs(&step.address, kind)),
            };
        };

        let (Prior { entry, observation, recovery }, rebound) =
            self.examine_declared(&occasion, recorded, step).await?;
        (step.prior, step.observation, step.recovery) =
            (Some(entry.clone()), observation, recovery);
        step.failed_before = self.has_failed(&step.address);
        self.note_own_files(step, &occasion);
        let mut causes = match rebound {
            true => vec![ReplaceCause::Binding],
            false => {
                let moved = relocations(
                    &client,
                    (&entry.config, &entry.place),
                    step.about(kind),
                    &step.place,
                )?;
                moved.into_iter().map(ReplaceCause::Location).collect()
            }
        };
        if step.is_gone() {
            return Ok(unknown_outputs(&step.address, kind));
        }

        let recorded = Attributes { inputs: entry.inputs.clone(), outputs: entry.outputs.clone() };
        let observed = step.observation.attributes();
        let unresolved = recovery == Some(Recovery::CreateRepeated);
        let (advice, spelling) = match step.deferred_config.is_some() || rebound || unresolved {
            true => Default::default(),
            false => {
                consult(&client, &occasion, step.about(kind), &recorded, observed.as_ref()).await?
            }
        };
        self.note_sources(step, &occasion);
        causes.extend(self.is_requested(&step.address).then_some(ReplaceCause::Requested));
        causes.extend(
            self.lessons.containers.get(&step.address).cloned().map(ReplaceCause::Container),
        );
        if step.rereads_after.is_some() {
            // New content under a path that replaces is a new object.
            let sources =
                client.sources_of(kind, &step.inputs).known.into_iter().map(|(field, _)| field);
            let fixed: BTreeSet<_> =
                sources.filter(|field| kind.replace_fields.contains(field)).collect();
            causes.extend(fixed.into_iter().map(ReplaceCause::Input));
        }
        let verdict = decide(Facts {
            desired: &step.inputs,
            recorded: &recorded,
            observed: observed.as_ref(),
            replace_fields: if rebound { &[] } else { &kind.replace_fields },
            volatile: &kind.traits.volatile,
            advice: &advice,
            spelling: &spelling,
            causes,
            // An adopted create, or a call that was cut off, may have stopped half way.
            in_doubt: entry.drifted || recovery.is_some() || step.rereads_after.is_some(),
        });
        (step.decision, step.changed_inputs) = (verdict.decision, verdict.changed_inputs);
        (step.drift, step.replace_causes) = (verdict.drift, verdict.replace_causes);
        if step.decision == Decision::Update {
            step.recomputed =
                advice.unknown_outputs.iter().map(|name| name.as_str().into()).collect();
        }
        if unresolved {
            settle_unresolved(step);
        }
        mask_drift(step);
        if step.decision == Decision::Replace && (entry.protected || step.protected) {
            let fate = match self.lessons.containers.get(&step.address) {
                Some(container) => format!("lost with {container}, which it lives inside"),
                None => "replaced".to_owned(),
            };
            let refusal = instance.locate(super::orphans::protected(&fate));
            self.forbidden.borrow_mut().push(Problem::at(&step.address, refusal));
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
    ) -> Result<(Prior, bool), Diagnostic> {
        let mut rebound = binding_changed(&recorded.binding, &step.binding)?;
        let config = match recorded.binding.library == step.binding.library {
            true => Some(step.config.clone()),
            false => self.configs.borrow().for_entry(recorded),
        };
        let skip_read = rebound || step.deferred_config.is_some();
        // Masking comes before the read, whose reply and errors may repeat a secret, and again after
        // it, since a migration may have renamed fields.
        let recorded = masked_like(recorded.clone(), &step.inputs);
        let mut outcome = self.examine(occasion, &recorded, config.as_ref(), skip_read).await;
        let is_missed = |outcome: &Result<Prior, Diagnostic>| match outcome {
            Ok(prior) => prior.observation == Observation::Gone,
            Err(error) => error.code == ELSEWHERE,
        };
        if is_missed(&outcome) && recorded.binding.alias != step.binding.alias {
            // The new import may lead elsewhere, though no location field says so.
            let old = self.configs.borrow().of_own_import(&recorded);
            let through_old = self.examine(occasion, &recorded, old.as_ref(), false).await;
            if !is_missed(&through_old) || (outcome.is_err() && through_old.is_ok()) {
                (outcome, rebound) = (through_old, true);
            }
        }
        let mut prior = outcome?;
        let masked = masked_like(prior.entry.clone(), &step.inputs);
        if !Arc::ptr_eq(&masked, &prior.entry) {
            let kind = self.engine.libraries.resource(&masked.binding)?.1;
            let outputs = conceal_outputs(&kind, &masked.outputs, &masked.inputs, false);
            prior.entry = Arc::new(Entry { outputs, ..Entry::clone(&masked) });
        }
        Ok((prior, rebound))
    }
}

impl Step {
    pub(crate) fn about<'a>(&'a self, kind: &'a Arc<KindSchema>) -> About<'a> {
        About { kind, config: &self.config, inputs: &self.inputs }
    }
}

impl Observation {
    pub(crate) fn attributes(&self) -> Option<Attributes> {
        let Self::Found { inputs, outputs } = self else { return None };
        Some(Attributes { inputs: inputs.clone(), outputs: outputs.clone() })
    }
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
fn settle_unresolved(step: &mut Step) {
    if step.changed_inputs.is_empty() && step.replace_causes.is_empty() {
        step.decision = Decision::Create;
    } else if step.replace_causes.is_empty() {
        step.decision = Decision::Replace;
        step.replace_causes.push(ReplaceCause::Unresolved);
    }
}

/// An input that has just become sensitive must not show its old value, which may be the same secret.
fn masked_like(entry: Arc<Entry>, desired: &Value) -> Arc<Entry> {
    let newly_secret =
        |name: &str, old: &Value| desired.field(name).has_sensitive() && !old.has_sensitive();
    if !entry.inputs.fields().any(|(name, old)| newly_secret(name, old)) {
        return entry;
    }
    let inputs = entry
        .inputs
        .fields()
        .map(|(name, old)| (name.clone(), old.clone().sensitive_if(newly_secret(name, old))));
    let inputs = Value::from(inputs.collect::<Map>());
    Arc::new(Entry { inputs, ..Entry::clone(&entry) })
}

fn mask_drift(step: &mut Step) {
    for drift in &mut step.drift {
        let secret = drift.recorded.has_sensitive() && !drift.observed.has_sensitive();
        drift.observed = drift.observed.clone().sensitive_if(secret);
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
