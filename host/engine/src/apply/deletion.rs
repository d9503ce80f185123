//! Deletes objects, or lets them go.

use std::sync::Arc;

use gabion_lang::Name;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Fields, Map, Value, no_fields};
use gabion_state::{Entry, Operation, Record};

use super::Run;
use super::graph::mismatch;
use super::leaf::Leaf;
use crate::client::About;
use crate::markers::Stamp;
use crate::object::ObjectKey;
use crate::plan::{Recovery, Step, protected, take_off_marker};
use crate::scope::Instance;

impl Run<'_> {
    /// `replacement` is the node that creates the object again afterwards.
    pub(super) async fn delete(
        &self,
        step: &Step,
        replacement: Option<&Instance>,
    ) -> Result<(), Diagnostic> {
        let prior = step.prior.as_ref().ok_or_else(|| mismatch(&step.address))?;
        let has_new_owner = self.is_kept(prior)?;
        if replacement.is_some() && step.conditional {
            if step.is_protected() {
                return Err(protected("replaced"));
            }
            self.conditions.confirm(step);
        }
        self.remember_roused(step);
        if step.is_object() && !step.is_gone() && !has_new_owner {
            self.delete_object(step, prior, replacement).await?;
            self.lost
                .borrow_mut()
                .extend(replacement.filter(|_| !step.lets_go()).map(|_| step.address.clone()));
        } else if step.recovery().is_some() && !has_new_owner {
            self.clear_remains(step, prior).await;
        }
        self.conclude(step, Record::Remove(step.address.clone()));
        Ok(())
    }

    /// Whether an entry that stays stands for this very object.
    pub(super) fn is_kept(&self, old: &Entry) -> Result<bool, Diagnostic> {
        let Some(key) = &ObjectKey::of_entry(self.libraries, old) else {
            return Ok(self.is_own_successor(old));
        };
        let kept = self.kept.borrow();
        let Some(keeper) = kept.get(key) else { return Ok(false) };
        if kept.has_exactly(key) {
            return Ok(true);
        }
        let message = format!("state does not say whether {keeper} stands for the same object");
        Err(Diagnostic::error("gabion.plan.unplaced", message)
            .with_hint(format!("target {keeper} as well")))
    }

    /// A call that was cut off can leave parts that do not read as the object, such as a temporary file.
    /// The delete of an absent object lets its provider remove them. It is sent only when the inputs alone
    /// name the object and nobody has made it since the plan, and its failure stops nothing.
    pub(super) async fn clear_remains(&self, step: &Step, prior: &Entry) -> Option<()> {
        prior.identity.as_ref()?;
        let (client, kind) = self.libraries.resource(&prior.binding).ok()?;
        let about = About::entry(&kind, prior);
        let intent = self.session.state().intent(&step.address).cloned();
        let mut occasion = self.occasion(step, None);
        if let Some(intent) = &intent {
            occasion = occasion.settling(intent);
        }
        let Ok(None) = client.read(&occasion, about, None).await else { return None };
        client.delete(&occasion, about, &prior.outputs).await.ok()
    }

    async fn delete_object(
        &self,
        step: &Step,
        prior: &Arc<Entry>,
        replacement: Option<&Instance>,
    ) -> Result<(), Diagnostic> {
        let libraries = &self.libraries;
        let occasion = self.occasion(step, replacement);
        // The live check may have to wait for this very delete, so the planned inputs are checked too.
        if replacement.is_some() && step.is_known() {
            let (client, kind) = libraries.resource(&step.binding)?;
            // So may the files that it reads.
            client
                .validate_so_far(&occasion, step.about(&kind), !kind.traits.reads.is_empty())
                .await?;
        }

        let mut old = self.old_object(step, prior, replacement)?;
        self.check_unread_place(&old, prior).await?;
        if step.recovery() == Some(Recovery::CreateRepeated) {
            old.entry.outputs = no_fields();
            old.entry.depends_on = self.as_found(step, prior).depends_on;
            old.entry.outputs = match Box::pin(self.create(&mut old)).await {
                Err(_) if self.made_nothing(&old).await => return Ok(()),
                outputs => outputs.map_err(|error| {
                    let remove = format!("gabion state remove \"{}\"", step.address);
                    error.with_hint(format!("an earlier create was sent again to find its object; if you know that it made none, run `{remove}`"))
                })?,
            };
            old.occasion.checkpoints = None;
            self.put(old.entry.clone());
        }
        self.check_unread_owner(&old, &old.entry).await?;
        self.record_recovery(step);
        self.end_object(old, replacement).await
    }

    pub(super) fn old_object<'s>(
        &self,
        step: &'s Step,
        entry: &Entry,
        replacement: Option<&Instance>,
    ) -> Result<Leaf<'s>, Diagnostic> {
        let (client, kind) = self.libraries.resource(&entry.binding)?;
        let (occasion, entry) = (self.occasion(step, replacement), entry.clone());
        Ok(Leaf { step, decision: step.decision, client, kind, occasion, entry, ignored: &[] })
    }

    /// Deletes it or, if it is retained, takes its marker off.
    pub(super) async fn end_object(
        &self,
        mut old: Leaf<'_>,
        replacement: Option<&Instance>,
    ) -> Result<(), Diagnostic> {
        let lets_go = old.step.lets_go();
        if lets_go && Stamp::of(&old.kind, &old.entry.inputs).is_none() {
            return Ok(());
        }
        let operation = if lets_go { Operation::Update } else { Operation::Delete };
        let intent = self.intent(operation, Arc::new(old.entry.clone()));
        old.occasion.idempotency_token.clone_from(&intent.idempotency_token);
        let Leaf { client, kind, occasion, entry, .. } = &old;
        if lets_go {
            return self
                .call_with_intent(&old, intent, take_off_marker(client, occasion, kind, entry))
                .await;
        }
        let inputs = entry.inputs.overlaid(&terms_of_delete(&old, replacement));
        let about = About { inputs: &inputs, ..old.about() };
        self.call_with_intent(&old, intent, client.delete(occasion, about, &entry.outputs)).await
    }

    /// Whether a create that has just failed was refused outright, or has no object at its checkpoint.
    async fn made_nothing(&self, leaf: &Leaf<'_>) -> bool {
        let Some(intent) = self.session.state().intent(&leaf.step.address).cloned() else {
            return true;
        };
        let Some(checkpoint) = &intent.checkpoint else { return false };
        matches!(leaf.client.read(&leaf.occasion, leaf.about(), Some(checkpoint)).await, Ok(None))
    }
}

/// What the node of a replacement says today about how its object is deleted.
fn terms_of_delete(old: &Leaf<'_>, replacement: Option<&Instance>) -> Value {
    let instance = replacement.filter(|_| old.entry.binding.is_like(&old.step.binding));
    let term = |name: &Name| {
        let planned = Some(old.step.inputs.field(name)).filter(|it| !it.has_unknown());
        let value = instance.and_then(|it| planned.or_else(|| Some(it.inputs().ok()?.field(name))));
        Some((name.clone(), value?))
    };
    old.kind.traits.on_delete.iter().filter_map(term).collect::<Map>().into()
}
