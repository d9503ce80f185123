//! What apply does once every step has succeeded.

use std::collections::HashSet;

use futures::stream::{self, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::Map;
use gabion_state::{Address, Entry, Record};

use super::graph::{Graph, Part, Task};
use super::{Control, Run};
use crate::client::About;
use crate::plan::{Step, with_volatile};
use crate::scope::{Instance, Scope};

impl Run<'_> {
    /// Gives the factory's outputs.
    pub(super) async fn finish(
        &self,
        graph: &Graph<'_>,
        root: &Scope,
        parallelism: usize,
        control: &Control,
    ) -> Result<Map, Vec<Diagnostic>> {
        for forgotten in &self.plan.forgotten {
            self.session.append(Record::Remove(forgotten.address.clone()));
        }
        control.unless_stopped(self.read_used_objects(graph, parallelism)).await;
        root.forget_locals();
        let mut outputs = self.session.state().outputs.clone();
        let mut due = HashSet::new();
        for output in &self.plan.outputs {
            match output.after {
                Some(_) => _ = due.insert(&output.name),
                None => _ = outputs.remove(&output.name),
            }
        }
        let evaluated =
            root.outputs(|index| due.contains(&root.module.body.outputs[index].name))?;
        // One that reads a deferred node keeps its value until a later round.
        outputs.extend(evaluated.into_iter().filter(|(_, value)| !value.has_unknown()));
        if self.session.state().outputs != outputs {
            self.session.append(Record::SetOutputs(outputs.clone()));
        }
        Ok(outputs)
    }

    /// A step can change the volatile outputs of what it depends on, as a rule does to its security group.
    /// Any other output that has changed is drift, and is left for the next plan to find.
    async fn read_used_objects(&self, graph: &Graph<'_>, parallelism: usize) {
        let changed = self.plan.steps.iter().filter(|step| step.decision.is_change());
        let mut groups = HashSet::new();
        let used: HashSet<&Address> =
            changed.flat_map(|step| step.depends_on.unseen(&mut groups)).collect();
        if used.is_empty() {
            return;
        }
        let objects = graph.tasks.node_weights().filter_map(|task| match task {
            Task::Work(work) if work.step.is_object() => match &work.part {
                Part::Leaf(instance) => Some((work.step, instance)),
                _ => None,
            },
            _ => None,
        });
        let objects = objects
            .filter(|(step, _)| step.address.covering().any(|address| used.contains(&address)));
        let read = async |(step, instance)| _ = self.read_outputs(step, instance).await;
        stream::iter(objects).for_each_concurrent(parallelism, read).await;
    }

    /// A failure is ignored: the next plan reads the object anyway.
    async fn read_outputs(&self, step: &Step, instance: &Instance) -> Option<()> {
        let entry = self.session.state().entry(&step.address)?.clone();
        let resource = self.libraries.resource(&entry.binding).ok();
        let (client, kind) = resource.filter(|(_, kind)| !kind.traits.volatile.is_empty())?;
        let about = About::entry(&kind, &entry);
        let found = client
            .read(&self.occasion(step, Some(instance)), about, Some(&entry.outputs))
            .await
            .ok()??;
        let outputs = with_volatile(&kind, &entry.outputs, &found.outputs);
        if !outputs.same(&entry.outputs) {
            instance.publish(&entry.inputs, &outputs);
            self.put(Entry { outputs, ..Entry::clone(&entry) });
        }
        Some(())
    }
}
