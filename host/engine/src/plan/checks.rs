//! Refuses at plan whatever apply would refuse, as far as that can be known.

use std::collections::HashSet;

use futures::stream::{self, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::Address;

use super::addressing::node_at;
use super::{Decision, Need, Planner, Precedence, Recovery, Step};
use crate::client::About;
use crate::object::{ByObject, ObjectKey};

impl Planner<'_> {
    pub(super) async fn check_steps(&self, steps: &[Step], precedences: &[Precedence]) {
        let libraries = &self.engine.libraries;
        let due: Vec<_> = steps
            .iter()
            .enumerate()
            .filter(|(_, it)| it.decision.is_change() && it.is_call())
            .collect();
        let objects = self.state.addresses().filter_map(|it| self.recorded_object(it));
        let recorded: ByObject<()> = match due.iter().any(|(_, step)| step.creates()) {
            true => {
                objects.filter_map(|it| Some((ObjectKey::of_entry(libraries, it)?, ()))).collect()
            }
            false => ByObject::default(),
        };
        let musts = precedences.iter().filter(|it| it.need == Need::Must);
        let successors: HashSet<_> =
            musts.flat_map(|it| &it.then).filter(|it| !it.is_deletion).map(|it| it.step).collect();
        let check = async |(position, step): (usize, &Step)| {
            // What stands in its way may be something that the plan removes first.
            let is_newcomer = step.creates()
                && !successors.contains(&position)
                && match step.desired().and_then(|it| ObjectKey::of(libraries, it)) {
                    Some(key) => {
                        recorded.get(&key).is_none()
                            || step.recovery == Some(Recovery::NothingCreated)
                    }
                    None => step.prior.is_none(),
                };
            if let Err(error) = self.check_step(step, is_newcomer).await {
                self.report(self.blame(&step.address, error));
            }
        };
        stream::iter(due).for_each_concurrent(self.parallelism, check).await;
    }

    async fn check_step(&self, step: &Step, is_newcomer: bool) -> Result<(), Diagnostic> {
        let libraries = &self.engine.libraries;
        if let Some(prior) = step.prior.as_ref().filter(|_| step.deletes() && !step.is_gone()) {
            let (client, kind) = libraries.resource(&prior.binding)?;
            client.check_paths(
                "delete",
                About { kind: &kind, config: &prior.config, inputs: &prior.inputs },
                false,
            )?;
        }
        if step.decision == Decision::Destroy {
            return Ok(());
        }
        let client = libraries.client(&step.binding.library)?;
        let about = step.about(client.kind(step.address.category(), &step.binding.kind)?);
        client.check_paths(step.decision.verb(), about, true)?;
        if step.inputs.has_unknown() || step.deferred_config.is_some() {
            return Ok(());
        }

        let (pending, after_writer) = {
            let all = self.notes.borrow();
            let notes = all.get(&step.address);
            (notes.is_some_and(|it| it.pending), notes.is_some_and(|it| it.writer.is_some()))
        };
        let timeout = |it: Address| {
            let (module, index) = node_at(&self.engine.program.root, &it)?;
            module.body.nodes[index].timeout
        };
        let occasion = self.occasion(&step.address, step.address.covering().find_map(timeout));
        if let Err(error) = client.validate(&occasion, about).await {
            // A verdict that needed a look outside may change with the steps that come first.
            let is_early = (pending || after_writer || step.rereads_after.is_some())
                && client.may_relent(&error, about).await;
            return if is_early { Ok(()) } else { Err(error.into()) };
        }
        if step.creates() {
            self.check_vacancy(&client, &occasion, about, step).await?;
        }
        if is_newcomer && !after_writer {
            client.check_create(&occasion, about).await?;
        }
        Ok(())
    }
}
