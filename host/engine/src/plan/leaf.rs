//! Plans data sources and actions.

use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::schema::KindSchema;
use gabion_lang::types::Declaration;
use gabion_lang::value::{Map, Value, no_fields};
use gabion_state::{Address, Entry};

use super::resource::binding_changed;
use super::walk::Position;
use super::{Decision, Observation, Planner, Recovery, Step};
use crate::client::conceal_outputs;
use crate::instance::Instance;

impl Planner<'_> {
    /// Decides `step`, and gives the outputs that later nodes see.
    pub(super) async fn plan_data_source(
        &self,
        instance: &Instance,
        kind: &Arc<KindSchema>,
        position: &Position,
        step: &mut Step,
    ) -> Result<Value, Diagnostic> {
        step.decision = Decision::Read;
        if position.pending
            || step.rereads_after.is_some()
            || step.inputs.has_unknown()
            || step.deferred_config.is_some()
        {
            return Ok(unknown_outputs(&step.address, kind));
        }
        let client = self.engine.libraries.client(&step.binding.library)?;
        let _slot = self.slots.acquire().await;
        let occasion = self.watching(kind, step, instance);
        let outputs = client.read_data_source(&occasion, step.about(kind)).await?;
        self.note_sources(step, &occasion);
        if step.rereads_after.is_some() {
            return Ok(unknown_outputs(&step.address, kind));
        }
        step.observation = Observation::Found { inputs: no_fields(), outputs: outputs.clone() };
        Ok(outputs)
    }

    /// Decides `step`, and gives the outputs that later nodes see.
    pub(super) fn plan_action(
        &self,
        instance: &Instance,
        kind: &KindSchema,
        position: &Position,
        step: &mut Step,
    ) -> Result<Value, Diagnostic> {
        let hash = instance.trigger_hash(&step.inputs)?;
        step.prior = self
            .state
            .entries
            .get(&step.address)
            .filter(|it| !it.composite)
            .map(|it| self.concealed(it));
        step.recovery = self.state.intents.get(&step.address).map(|_| Recovery::ActionCutOff);
        step.failed_before = self.has_failed(&step.address);
        // An action holds no object, so there is nothing to protect.
        step.protected = false;
        let is_due = position.upstream.changes || self.is_requested(&step.address);
        let mut done =
            step.prior.as_ref().filter(|_| hash.is_some() && !is_due && step.recovery.is_none());
        if let Some(prior) = &step.prior {
            let ran_for_it = prior.trigger_hash == hash
                || prior.trigger_hash == instance.unobin_trigger_hash(&step.inputs)?;
            if binding_changed(&prior.binding, &step.binding)? || !ran_for_it {
                done = None;
            }
        }
        let conceal = |outputs| conceal_outputs(kind, outputs, &step.inputs, step.reads_secret);
        let outputs = done.map(|prior| conceal(&prior.outputs));
        step.prior = step
            .prior
            .as_ref()
            .map(|it| Arc::new(Entry { outputs: conceal(&it.outputs), ..Entry::clone(it) }));
        match outputs {
            Some(outputs) => {
                step.decision = Decision::Skip;
                Ok(outputs)
            }
            None => {
                step.decision = Decision::Rerun;
                Ok(unknown_outputs(&step.address, kind))
            }
        }
    }
}

pub(super) fn unknown_outputs(address: &Address, kind: &KindSchema) -> Value {
    kind.outputs
        .iter()
        .map(|output| (output.name.clone(), unknown_output(address, output)))
        .collect::<Map>()
        .into()
}

pub(super) fn unknown_output(address: &Address, output: &Declaration) -> Value {
    Value::unknown(format!("{address}.{}", output.name)).sensitive_if(output.sensitive)
}
