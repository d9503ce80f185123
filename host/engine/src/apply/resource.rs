//! Creates, updates and deletes objects.

use std::collections::BTreeSet;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use async_trait::async_trait;
use gabion_lang::Name;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Fields, Map, Value, no_fields};
use gabion_state::{Address, Entry, Intent, Operation, Record, Session};

use super::Run;
use super::graph::mismatch;
use super::leaf::{Leaf, broken_premise, differences};
use crate::client::{About, Attributes, Checkpoints};
use crate::markers::Stamp;
use crate::object::ObjectKey;
use crate::plan::estate::marked;
use crate::plan::{Decision, Observation, Recovery, ReplaceCause, Step, protected, shared_object};
use crate::scope::Instance;

impl Run<'_> {
    /// Gives the object's outputs, for the caller to record.
    pub(super) async fn apply_resource(&self, leaf: &mut Leaf<'_>) -> Result<Value, Diagnostic> {
        self.check(leaf, false).await?;
        let outputs = match (leaf.decision, &leaf.step.prior) {
            (Decision::Create | Decision::Replace, prior) => {
                let unsettled = prior
                    .as_ref()
                    .filter(|_| leaf.step.is_gone() && leaf.step.recovery().is_some());
                if let Some(prior) = unsettled.filter(|prior| !self.is_declared(prior)) {
                    self.clear_remains(leaf.step, prior).await;
                }
                self.create(leaf).await?
            }
            (Decision::Update, Some(prior)) => self.update(leaf, prior).await?,
            (Decision::NoOp, Some(prior)) => prior.outputs.clone(),
            _ => return Err(mismatch(&leaf.step.address)),
        };
        let key = ObjectKey::of_entry(self.libraries, &leaf.entry);
        key.into_iter()
            .for_each(|key| self.kept.borrow_mut().insert(key, leaf.step.address.clone()));
        Ok(outputs)
    }

    /// Everything that can refuse a resource's step without changing anything.
    async fn check(&self, leaf: &mut Leaf<'_>, awaits_files: bool) -> Result<(), Diagnostic> {
        check_premise(leaf).await?;
        self.settle_place(leaf).await?;
        if !leaf.step.is_known() {
            self.claim(leaf).await?;
        }
        if leaf.decision != Decision::NoOp {
            leaf.client.check_paths(leaf.decision.verb(), leaf.about(), true)?;
            leaf.client.validate_so_far(&leaf.occasion, leaf.about(), awaits_files).await?;
        }
        Ok(())
    }

    /// Finds the identity that the plan could not, and refuses one that another node has.
    async fn claim(&self, leaf: &mut Leaf<'_>) -> Result<(), Diagnostic> {
        leaf.entry.identity = leaf.client.identify(&[leaf.about()]).await?.pop().flatten();
        let Some(key) = ObjectKey::of_entry(self.libraries, &leaf.entry) else {
            return Ok(());
        };
        let mut owners = self.owners.borrow_mut();
        match owners.get(&key) {
            Some(owner) if *owner != leaf.step.address => return Err(shared_object(owner)),
            Some(_) => {}
            None => owners.insert(key, leaf.step.address.clone()),
        }
        Ok(())
    }

    fn is_declared(&self, entry: &Entry) -> bool {
        let key = ObjectKey::of_entry(self.libraries, entry);
        key.is_some_and(|key| self.owners.borrow().get(&key).is_some())
    }

    /// Before a replacement deletes anything: the new object must be within reach, and have room.
    pub(super) async fn check_replacement(
        &self,
        leaf: &mut Leaf<'_>,
        position: usize,
    ) -> Result<(), Diagnostic> {
        self.check(leaf, !leaf.kind.traits.reads.is_empty() && self.waiting.contains(&position))
            .await?;
        if leaf.step.replace_causes().iter().any(|it| matches!(it, ReplaceCause::Location(_))) {
            match leaf.client.read(&leaf.occasion, leaf.about(), None).await {
                Err(error) if error.is_unsupported() => {
                    let tags = Stamp::of(&leaf.kind, &leaf.entry.inputs);
                    if let Some(tags) = tags {
                        marked(&leaf.client, &leaf.occasion, leaf.about(), &tags).await?;
                    }
                }
                found => _ = found?,
            }
        }
        let priors = self
            .plan
            .steps
            .iter()
            .filter_map(|step| ObjectKey::of_entry(self.libraries, step.prior.as_ref()?));
        let recorded = self.recorded.get_or_init(|| priors.map(|it| (it, ())).collect());
        let key = ObjectKey::of_entry(self.libraries, &leaf.entry);
        if key.is_some_and(|key| recorded.get(&key).is_none())
            && !self.successors.contains(&position)
        {
            leaf.client.check_create(&leaf.occasion, leaf.about()).await?;
        }
        Ok(())
    }

    async fn create(&self, leaf: &mut Leaf<'_>) -> Result<Value, Diagnostic> {
        let address = &leaf.step.address;
        let mut intent = self.intent(Operation::Create, Arc::new(leaf.entry.clone()));
        let unresolved = self.session.state().intent(address).cloned();
        let earlier = unresolved.filter(|earlier| is_same_create(earlier, &leaf.entry));
        if let Some(earlier) = &earlier {
            intent.idempotency_token.clone_from(&earlier.idempotency_token);
        }
        // Without a marker, an answer here only serves recovery. If it matters, the create itself will fail the same way.
        let before = leaf.client.read(&leaf.occasion, leaf.about(), None).await;
        let is_present = matches!(before, Ok(Some(_)));
        intent.was_absent = matches!(before, Ok(None));
        self.check_vacancy(leaf, before).await?;
        // What a repeated create finds may be the work of the first try.
        intent.was_present = is_present
            && leaf.entry.identity.is_some()
            && earlier.is_none_or(|earlier| earlier.was_present);

        leaf.occasion.idempotency_token.clone_from(&intent.idempotency_token);
        leaf.occasion.checkpoints = Some(Rc::new(Journal {
            session: Rc::downgrade(&self.session),
            address: address.clone(),
        }));
        self.call_with_intent(intent, leaf.client.create(&leaf.occasion, leaf.about())).await
    }

    async fn update(&self, leaf: &mut Leaf<'_>, prior: &Entry) -> Result<Value, Diagnostic> {
        self.check_unread_owner(leaf, prior).await?;
        self.record_recovery(leaf.step);
        // Should the call be cut off, the object may use what it did before or what it should now.
        let used: BTreeSet<_> = prior.depends_on.iter().chain(&*leaf.entry.depends_on).collect();
        let depends_on = used.into_iter().cloned().collect();
        let entry = Arc::new(Entry { depends_on, ..leaf.entry.clone() });
        let intent = self.intent(Operation::Update, entry);
        leaf.occasion.idempotency_token.clone_from(&intent.idempotency_token);
        leaf.occasion.finishes_create =
            prior.unfinished || leaf.step.recovery() == Some(Recovery::Adopted);
        let recorded = Attributes { inputs: prior.inputs.clone(), outputs: prior.outputs.clone() };
        let observed = leaf.step.observation().attributes();
        self.call_with_intent(
            intent,
            leaf.client.update(&leaf.occasion, leaf.about(), &recorded, observed.as_ref()),
        )
        .await
    }

    /// `replacement` is the node that creates the object again afterwards.
    pub(super) async fn delete(
        &self,
        step: &Step,
        replacement: Option<&Instance>,
    ) -> Result<(), Diagnostic> {
        let prior = step.prior.as_ref().ok_or_else(|| mismatch(&step.address))?;
        let key = ObjectKey::of_entry(self.libraries, prior);
        let has_new_owner = key.map_or(Ok(false), |key| self.is_kept(&key))?;
        if replacement.is_some() && step.conditional {
            if step.is_protected() {
                return Err(protected("replaced"));
            }
            self.conditions.confirm(step);
        }
        self.remember_as_due(self.conditions.roused_by(step));
        if step.is_object() && !step.is_gone() && !has_new_owner {
            self.delete_object(step, prior, replacement).await?;
            self.lost.borrow_mut().extend(replacement.map(|_| step.address.clone()));
        } else if step.recovery().is_some() && !has_new_owner {
            self.clear_remains(step, prior).await;
        }
        self.session.append(Record::Remove(step.address.clone()));
        Ok(())
    }

    /// Whether an entry that stays stands for this very object.
    fn is_kept(&self, key: &ObjectKey) -> Result<bool, Diagnostic> {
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
    async fn clear_remains(&self, step: &Step, prior: &Entry) -> Option<()> {
        prior.identity.as_ref()?;
        let (client, kind) = self.libraries.resource(&prior.binding).ok()?;
        let about = About::entry(&kind, prior);
        let occasion = self.occasion(step, None);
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

        let (client, kind) = libraries.resource(&prior.binding)?;
        let mut old = Leaf {
            step,
            decision: step.decision,
            client,
            kind,
            occasion,
            entry: Entry::clone(prior),
        };
        self.check_unread_place(&old, prior).await?;
        if step.recovery() == Some(Recovery::CreateRepeated) {
            old.entry.outputs = no_fields();
            old.entry.outputs = match self.create(&mut old).await {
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

        let intent = self.intent(Operation::Delete, Arc::new(old.entry.clone()));
        old.occasion.idempotency_token.clone_from(&intent.idempotency_token);
        let inputs = old.entry.inputs.overlaid(&terms_of_delete(&old, replacement));
        let about = About { inputs: &inputs, ..old.about() };
        self.call_with_intent(intent, old.client.delete(&old.occasion, about, &old.entry.outputs))
            .await
    }

    /// Whether a create that has just failed was refused outright, or has no object at its checkpoint.
    async fn made_nothing(&self, leaf: &Leaf<'_>) -> bool {
        let Some(intent) = self.session.state().intent(&leaf.step.address).cloned() else {
            return true;
        };
        let Some(checkpoint) = &intent.checkpoint else { return false };
        matches!(leaf.client.read(&leaf.occasion, leaf.about(), Some(checkpoint)).await, Ok(None))
    }

    /// Stores what the plan found of a call that was cut off, before another intent takes its place. The
    /// entry counts as drifted, since that call may have stopped half way.
    fn record_recovery(&self, step: &Step) {
        let is_found = matches!(step.observation(), Observation::Found { .. });
        if let (Some(recovery), Some(prior), true) = (step.recovery(), &step.prior, is_found) {
            let unfinished = prior.unfinished || recovery == Recovery::Adopted;
            self.put(Entry { drifted: true, unfinished, ..Entry::clone(prior) });
        }
    }
}

/// What the node of a replacement says today about how its object is deleted.
fn terms_of_delete(old: &Leaf<'_>, replacement: Option<&Instance>) -> Value {
    let (was, is) = (&old.entry.binding, &old.step.binding);
    let instance = replacement.filter(|_| (&was.library, &was.kind) == (&is.library, &is.kind));
    let term = |name: &Name| {
        let planned = Some(old.step.inputs.field(name)).filter(|it| !it.has_unknown());
        let value = instance.and_then(|it| planned.or_else(|| Some(it.inputs().ok()?.field(name))));
        Some((name.clone(), value?))
    };
    old.kind.traits.on_delete.iter().filter_map(term).collect::<Map>().into()
}

fn is_same_create(intent: &Intent, entry: &Entry) -> bool {
    let earlier = &intent.entry;
    intent.operation == Operation::Create
        && (&earlier.binding.library, &earlier.binding.kind)
            == (&entry.binding.library, &entry.binding.kind)
        && earlier.place.may_be(&entry.place)
        && differences(&earlier.inputs, &entry.inputs).is_empty()
}

/// Apply does only what the plan showed.
async fn check_premise(leaf: &Leaf<'_>) -> Result<(), Diagnostic> {
    let Leaf { step, client, entry, .. } = leaf;
    let mut changed = differences(&step.inputs, &entry.inputs);
    if let (false, Some(prior)) = (changed.is_empty() || step.inputs.has_unknown(), &step.prior) {
        let planned = Attributes { inputs: step.inputs.clone(), outputs: prior.outputs.clone() };
        let advice = client.advise(&leaf.occasion, leaf.about(), &planned, None).await?;
        changed.retain(|difference| !advice.equivalent_inputs.contains(&difference.field));
    }
    if !changed.is_empty() {
        return Err(broken_premise("its inputs are not what they were", &changed));
    }
    Ok(())
}

/// Records the checkpoints of one create.
struct Journal {
    /// Weak, because a host may keep a call's listener for a while after the run has ended.
    session: Weak<Session>,
    address: Address,
}

#[async_trait(?Send)]
impl Checkpoints for Journal {
    async fn record(&self, outputs: Value) -> Result<(), String> {
        let session = self.session.upgrade().ok_or("the run has ended")?;
        session.append(Record::Checkpoint { address: self.address.clone(), outputs });
        session.durable().await.map_err(|error| error.to_string())
    }
}
