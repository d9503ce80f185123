//! Creates and updates objects.

use std::rc::{Rc, Weak};
use std::sync::Arc;

use async_trait::async_trait;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Fields, Value};
use gabion_state::{Address, Dependencies, Entry, Intent, Operation, Record, Session};

use super::Run;
use super::graph::mismatch;
use super::leaf::{Leaf, broken_premise, differences};
use crate::client::{About, Attributes, Checkpoints};
use crate::ignored::{keeping, kept_inputs};
use crate::markers::{Stamp, without_foreign_tags};
use crate::object::ObjectKey;
use crate::plan::estate::marked;
use crate::plan::{Decision, Observation, Recovery, ReplaceCause, Step, shared_object};

impl Run<'_> {
    /// Gives the object's outputs, for the caller to record.
    pub(super) async fn apply_resource(&self, leaf: &mut Leaf<'_>) -> Result<Value, Diagnostic> {
        if leaf.stays() {
            leaf.entry.inputs = leaf.keeping(&leaf.entry.inputs);
            leaf.occasion.kept_inputs = kept_inputs(&leaf.kind, leaf.ignored);
        }
        self.check(leaf, false).await?;
        if leaf.step.imported().is_some() {
            Box::pin(self.record_import(leaf)).await?;
        }
        let outputs = match (leaf.decision, &leaf.step.prior) {
            (Decision::Replace, Some(prior)) if let Some(succession) = leaf.step.succession() => {
                Box::pin(self.create_successor(leaf, prior, &succession.spare)).await?
            }
            (Decision::Create | Decision::Replace, prior) => {
                let unsettled = prior
                    .as_ref()
                    .filter(|_| leaf.step.is_gone() && leaf.step.recovery().is_some());
                if let Some(prior) = unsettled.filter(|prior| !self.is_declared(prior)) {
                    Box::pin(self.clear_remains(leaf.step, prior)).await;
                }
                Box::pin(self.create(leaf)).await?
            }
            (Decision::Update, Some(prior)) => Box::pin(self.update(leaf, prior)).await?,
            (Decision::NoOp, Some(prior)) => prior.outputs.clone(),
            _ => return Err(mismatch(&leaf.step.address)),
        };
        let key =
            self.has_deletes.then(|| ObjectKey::of_entry(self.libraries, &leaf.entry)).flatten();
        key.into_iter()
            .for_each(|key| self.kept.borrow_mut().insert(key, leaf.step.address.clone()));
        Ok(outputs)
    }

    /// Everything that can refuse a resource's step without changing anything.
    async fn check(&self, leaf: &mut Leaf<'_>, awaits_files: bool) -> Result<(), Diagnostic> {
        check_premise(leaf).await?;
        self.settle_place(leaf).await?;
        // What a conditional replacement was to be called may be an input that it ignores.
        if !leaf.step.is_known() || (leaf.stays() && leaf.step.creates()) {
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
        self.check_coexistence(leaf)?;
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
            leaf.client
                .check_create(&leaf.occasion, leaf.about(), leaf.step.succession().is_none())
                .await?;
        }
        Ok(())
    }

    pub(super) async fn create(&self, leaf: &mut Leaf<'_>) -> Result<Value, Diagnostic> {
        let address = &leaf.step.address;
        let mut intent = self.intent(Operation::Create, Arc::new(leaf.entry.clone()));
        intent.repeatable = leaf.kind.traits.repeatable;
        let unresolved = self.session.state().intent(address).cloned();
        let earlier = unresolved.filter(|earlier| is_same_create(earlier, &leaf.entry));
        if let Some(earlier) = &earlier {
            intent.idempotency_token.clone_from(&earlier.idempotency_token);
            // What the first try may have made has no mark.
            intent.repeatable &= earlier.repeatable || leaf.step.is_gone();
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
        self.call_with_intent(leaf, intent, leaf.client.create(&leaf.occasion, leaf.about())).await
    }

    async fn update(&self, leaf: &mut Leaf<'_>, prior: &Entry) -> Result<Value, Diagnostic> {
        self.check_unread_owner(leaf, prior).await?;
        self.record_recovery(leaf.step);
        let mut recorded =
            Attributes { inputs: prior.inputs.clone(), outputs: prior.outputs.clone() };
        let mut observed = leaf.step.observation().attributes();
        // What it ignores may have changed again since the plan.
        if !leaf.ignored.is_empty()
            && let Some(live) = leaf
                .client
                .read(
                    &leaf.occasion,
                    About { inputs: &prior.inputs, ..leaf.about() },
                    Some(&prior.outputs),
                )
                .await?
        {
            let live = Attributes {
                inputs: without_foreign_tags(&leaf.kind, &live.inputs, &prior.inputs),
                ..live
            };
            let current = prior.inputs.overlaid(&live.inputs);
            for inputs in [&mut recorded.inputs, &mut leaf.entry.inputs] {
                *inputs = keeping(&leaf.kind, leaf.ignored, inputs, &current);
            }
            observed = Some(live);
        }
        // Should the call be cut off, the object may use what it did before or what it should now.
        let depends_on = Dependencies::union([&prior.depends_on, &leaf.entry.depends_on]);
        let entry = Arc::new(Entry { depends_on, ..leaf.entry.clone() });
        let intent = self.intent(Operation::Update, entry);
        leaf.occasion.idempotency_token.clone_from(&intent.idempotency_token);
        leaf.occasion.finishes_create =
            prior.unfinished || leaf.step.recovery() == Some(Recovery::Adopted);
        self.call_with_intent(
            leaf,
            intent,
            leaf.client.update(&leaf.occasion, leaf.about(), &recorded, observed.as_ref()),
        )
        .await
    }

    /// Stores what the plan found of a call that was cut off, before another intent takes its place. The
    /// entry counts as drifted, since that call may have stopped half way.
    pub(super) fn record_recovery(&self, step: &Step) {
        let is_found = matches!(step.observation(), Observation::Found { .. });
        if let (Some(_), Some(prior), true) = (step.recovery(), &step.prior, is_found) {
            self.put(self.as_found(step, prior));
        }
    }

    /// `prior`, fit to take the place of its entry and its intent.
    pub(super) fn as_found(&self, step: &Step, prior: &Entry) -> Entry {
        let state = self.session.state();
        let used = state.dependencies(&step.address).chain([&prior.depends_on]);
        Entry {
            drifted: prior.drifted || step.recovery().is_some(),
            unfinished: prior.unfinished || step.recovery() == Some(Recovery::Adopted),
            depends_on: Dependencies::union(used),
            ..prior.clone()
        }
    }
}

fn is_same_create(intent: &Intent, entry: &Entry) -> bool {
    let earlier = &intent.entry;
    intent.operation == Operation::Create
        && earlier.binding.is_like(&entry.binding)
        && earlier.place.may_be(&entry.place)
        && differences(&earlier.inputs, &entry.inputs).is_empty()
}

/// Apply does only what the plan showed.
async fn check_premise(leaf: &Leaf<'_>) -> Result<(), Diagnostic> {
    let Leaf { step, client, entry, .. } = leaf;
    let inputs = if leaf.stays() { leaf.keeping(&step.inputs) } else { step.inputs.clone() };
    let mut changed = differences(&inputs, &entry.inputs);
    if let (false, Some(prior)) = (changed.is_empty() || inputs.has_unknown(), &step.prior) {
        let planned = Attributes { inputs, outputs: prior.outputs.clone() };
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
