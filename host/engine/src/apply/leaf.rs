//! Performs one vertex. Resources have a file of their own; this one has everything else.

use std::rc::Rc;
use std::sync::Arc;

use gabion_contract::{Access, Failure};
use gabion_lang::Category;
use gabion_lang::body::Ignored;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::Implementation;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Value};
use gabion_state::{Entry, Intent, Operation, Record};

use super::Run;
use super::graph::{Part, Work, mismatch};
use crate::client::{About, CallError, Client, Occasion, conceal_outputs};
use crate::ignored::keeping;
use crate::plan::{Decision, Role, Step};
use crate::problem::{as_one, plan_again};
use crate::scope::{Instance, Scope, Trigger};

/// A provider's node, evaluated from live values.
pub(super) struct Leaf<'a> {
    pub step: &'a Step,
    /// The step's, unless that was conditional.
    pub decision: Decision,
    pub client: Rc<Client>,
    pub kind: Arc<KindSchema>,
    pub occasion: Occasion,
    /// What will be recorded, but for the outputs.
    pub entry: Entry,
    pub ignored: &'a [Ignored],
}

impl Leaf<'_> {
    pub(super) fn about(&self) -> About<'_> {
        About::entry(&self.kind, &self.entry)
    }

    /// `inputs` as they are for an object that stays.
    pub(super) fn keeping(&self, inputs: &Value) -> Value {
        let prior = self.step.prior.as_ref();
        prior.map_or(inputs.clone(), |it| keeping(&self.kind, self.ignored, inputs, &it.inputs))
    }

    pub(super) fn stays(&self) -> bool {
        matches!(self.decision, Decision::NoOp | Decision::Update)
    }
}

impl Run<'_> {
    pub(super) async fn perform(&self, work: &Work<'_>) -> Result<(), Diagnostic> {
        let step = work.step;
        match &work.part {
            Part::Leaf(instance) => self.perform_leaf(step, instance).await,
            Part::Check(instance) => Box::pin(self.perform_check(work, instance)).await,
            Part::Delete(Some(_)) if self.conditions.decision(step) != Decision::Replace => Ok(()),
            Part::Delete(instance) => match step.succession() {
                Some(succession) => {
                    Box::pin(self.delete_superseded(step, succession, instance.as_ref())).await
                }
                None => Box::pin(self.delete(step, instance.as_ref())).await,
            },
            Part::Argument(inner, input) => inner
                .take_argument(*input)
                .map_err(|all| as_one(all).unwrap_or_else(|| mismatch(&step.address))),
            Part::Output(inner, output) => inner.give_output(*output),
            Part::Leave(inner) => {
                self.leave(step, inner);
                Ok(())
            }
        }
    }

    pub(super) fn occasion(&self, step: &Step, instance: Option<&Instance>) -> Occasion {
        let timeout = instance.and_then(|instance| instance.timeout());
        let mut occasion =
            Occasion::start(&*self.engine.platform, Some(&step.address), Access::Full, timeout);
        occasion.reads_secret = step.setting.reads_secret;
        occasion
    }

    /// Makes `intent` durable and then calls. The caller records a success.
    pub(super) async fn call_with_intent<T>(
        &self,
        leaf: &Leaf<'_>,
        intent: Intent,
        call: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, Diagnostic> {
        let address = intent.entry.address.clone();
        let earlier = self.session.state().intent(&address).cloned();
        if let Err(error) = self.make_known(leaf, Arc::new(intent)).await {
            // A rescue file must not tell of a call that was never made.
            self.session.append(earlier.map_or(Record::Abandon(address), Record::Intend));
            return Err(error.into());
        }
        call.await.map_err(|error| {
            let open = self.session.state().intent(&address).cloned();
            let checkpointed = open.as_ref().is_some_and(|open| open.checkpoint.is_some());
            if !error.failure.may_have_acted() && !checkpointed {
                // This call changed nothing, which says nothing about an earlier one that was cut off. Only a
                // create whose very inputs are refused cannot have made anything then either.
                let still_open = earlier.filter(|earlier| {
                    earlier.operation != Operation::Create || !error.refuses_an_input()
                });
                self.session.append(still_open.map_or(Record::Abandon(address), Record::Intend));
            } else if let (Failure::Failed(_), Some(open)) = (&error.failure, open) {
                self.session.append(Record::Intend(Arc::new(Intent {
                    failed: true,
                    ..Intent::clone(&open)
                })));
            }
            error.into()
        })
    }

    pub(super) fn intent(&self, operation: Operation, entry: Arc<Entry>) -> Intent {
        let idempotency_token = hex::encode(self.engine.platform.random());
        Intent {
            operation,
            entry,
            idempotency_token,
            was_absent: false,
            was_present: false,
            repeatable: false,
            failed: false,
            checkpoint: None,
        }
    }

    fn evaluate<'s>(&self, step: &'s Step, instance: &'s Instance) -> Result<Leaf<'s>, Diagnostic> {
        let Implementation::Leaf { library, kind } = instance.implementation() else {
            return Err(mismatch(&step.address));
        };
        // With no change anywhere it would come out the same. Only evaluation tells its tags from its marker.
        let is_settled = self.changes_nothing
            && step.is_object()
            && kind.marker_field.is_none()
            && instance.node().ignored.is_empty();
        let inputs = if is_settled { step.inputs.clone() } else { instance.inputs()? };
        // A plan and a state both keep them, and most are the same.
        let inputs = if inputs == step.inputs { step.inputs.clone() } else { inputs };
        Ok(Leaf {
            step,
            decision: self.conditions.decision(step),
            client: self.libraries.client(library)?,
            kind: kind.clone(),
            occasion: self.occasion(step, Some(instance)),
            entry: Entry {
                schema_version: kind.schema_version,
                config: instance.config()?,
                ..step.entry(self.engine, inputs)
            },
            ignored: &instance.node().ignored,
        })
    }

    async fn perform_check(&self, work: &Work<'_>, instance: &Instance) -> Result<(), Diagnostic> {
        let mut leaf = self.evaluate(work.step, instance)?;
        self.settle(&leaf, instance).await?;
        match self.conditions.decision(work.step) {
            Decision::Replace => self.check_replacement(&mut leaf, work.position).await,
            _ => Ok(()),
        }
    }

    async fn perform_leaf(&self, step: &Step, instance: &Instance) -> Result<(), Diagnostic> {
        let mut leaf = self.evaluate(step, instance)?;
        let acts = leaf.decision.is_change();
        if acts {
            self.remember_roused(step);
        }
        let outputs = match leaf.kind.category {
            Category::Resource => self.apply_resource(&mut leaf).await?,
            Category::DataSource => Box::pin(read_again(&leaf)).await?,
            Category::Action => {
                let trigger = instance.trigger(&leaf.entry.inputs)?;
                Box::pin(self.run_action(&mut leaf, trigger)).await?
            }
        };
        if acts {
            self.conditions
                .note_call(step, step.prior.as_ref().is_none_or(|it| !it.outputs.same(&outputs)));
            self.lost.borrow_mut().remove(&step.address);
        }
        instance.publish(&leaf.entry.inputs, &outputs);
        self.put_result(step, Entry { outputs, ..leaf.entry });
        // Anything else can be looked for after a crash. An action can only be run again, so it does not
        // count as done before that is on record.
        if leaf.decision == Decision::Rerun {
            self.session.durable().await?;
        }
        Ok(())
    }

    async fn run_action(&self, leaf: &mut Leaf<'_>, trigger: Trigger) -> Result<Value, Diagnostic> {
        leaf.entry.trigger_hash = trigger.hash(!self.plan.deferred.is_empty());
        if let (Decision::Skip, Some(prior)) = (leaf.decision, &leaf.step.prior) {
            // It did not run for today's trigger, so should that differ, the next plan must still see it.
            leaf.entry.trigger_hash = leaf.entry.trigger_hash.and(prior.trigger_hash);
            return Ok(conceal_outputs(
                &leaf.kind,
                &prior.outputs,
                &leaf.entry.inputs,
                leaf.step.setting.reads_secret,
            ));
        }
        let intent = self.intent(Operation::Run, Arc::new(leaf.entry.clone()));
        leaf.occasion.idempotency_token = intent.idempotency_token.clone();
        self.call_with_intent(leaf, intent, leaf.client.run_action(&leaf.occasion, leaf.about()))
            .await
    }

    /// A call is recorded once all of its values are known.
    fn leave(&self, step: &Step, inner: &Scope) {
        let (inputs, outputs) = (inner.inputs(), inner.given_outputs());
        if step.role == (Role::Call { partial: false })
            && !inputs.has_unknown()
            && !outputs.has_unknown()
        {
            self.put_result(step, Entry { outputs, ..step.entry(self.engine, inputs) });
        }
    }
}

async fn read_again(leaf: &Leaf<'_>) -> Result<Value, Diagnostic> {
    let outputs = leaf.client.read_data_source(&leaf.occasion, leaf.about()).await?;
    if let Role::Read(Some(planned)) = &leaf.step.role {
        let differences = differences(planned, &outputs);
        if !differences.is_empty() {
            return Err(broken_premise("it no longer reads as it did", &differences));
        }
    }
    Ok(outputs)
}

/// A field that is not what the plan showed.
pub(super) struct Difference {
    pub field: String,
    planned: Value,
    now: Value,
}

/// Only fields that the plan knew can differ.
pub(super) fn differences(planned: &Value, now: &Value) -> Vec<Difference> {
    let known = planned.fields().filter(|(_, value)| !value.has_unknown());
    let compared = known.map(|(field, planned)| Difference {
        field: field.to_string(),
        planned: planned.clone(),
        now: now.field(field),
    });
    compared.filter(|difference| !difference.planned.same(&difference.now)).collect()
}

pub(super) fn broken_premise(what: &str, differences: &[Difference]) -> Diagnostic {
    let lines = differences.iter().map(|Difference { field, planned, now }| {
        let secret = planned.has_sensitive() || now.has_sensitive();
        format!(
            "\n{field}: {} -> {}",
            planned.clone().sensitive_if(secret),
            now.clone().sensitive_if(secret)
        )
    });
    plan_again(
        "gabion.apply.premise",
        format!("{what} when the plan was made{}", lines.collect::<String>()),
    )
}
