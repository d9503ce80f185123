//! Finds the instances of a node, and plans those of a provider's.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use futures::stream::{self, StreamExt};
use gabion_lang::Category;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::graph::Item;
use gabion_lang::program::Implementation;
use gabion_lang::value::{Data, Value};
use gabion_state::{Address, Dependencies};
use itertools::Itertools;

use super::Walker;
use super::frame::{Awaited, Finished, Frame, Parts};
use super::resource::foreseen_inputs;
use super::upstream::Upstream;
use crate::client::derive_secrecy;
use crate::plan::addressing::check_keys;
use crate::plan::selection::Filter;
use crate::plan::{Decision, Deferral, Deferred, MAX_INSTANCES, Step};
use crate::scope::{Instance, Presence};

pub(super) struct Instances {
    /// Those that the plan covers, in order, each with what it covers inside.
    pub chosen: Vec<(Instance, Filter)>,
    /// Of what all of them wait for.
    pub upstream: Upstream,
}

/// Why an instance has no step.
pub(super) enum Halt {
    Failed(Vec<Diagnostic>),
    /// It can be planned once this is known.
    Waits(Value),
}

impl<E: Into<Diagnostic>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(vec![error.into()])
    }
}

impl Step {
    /// The instance as its source has it, with nothing decided.
    pub(crate) fn declared(instance: &Instance) -> Result<Self, Diagnostic> {
        let is_call = matches!(instance.implementation(), Implementation::Composite { .. });
        let (address, inputs) = (instance.address.clone(), instance.arguments()?);
        let mut step = Self::new(address, instance.binding(), Decision::Eval, inputs, is_call);
        if let Implementation::Leaf { kind, .. } = instance.implementation() {
            step.setting.config = instance.config()?;
            let deferred = step.setting.config.has_unknown();
            step.setting.deferred_config =
                deferred.then(|| instance.scope.config_name(&step.binding.alias));
            step.setting.notations = kind.traits.notations.clone();
        }
        Ok(step)
    }
}

impl Walker<'_> {
    /// Gives `None` once a problem was reported.
    pub(super) fn instances(
        &self,
        frame: &Frame,
        index: usize,
        awaited: &Awaited,
    ) -> Option<Instances> {
        let whole = Instance::new(&frame.scope, index, None);
        let mut instances = Instances { chosen: Vec::new(), upstream: awaited.by(None) };
        if !frame.selection.reaches(index) {
            self.walked.borrow_mut().left_out.insert(whole.address);
            return Some(instances);
        }
        let fail = |error| self.report_of(&whole, vec![error]);
        let named = |address: &Address| Value::unknown(address.to_string());
        let waiting =
            (instances.upstream.deferred.as_ref().map(|it| (Deferral::Dependency, named(it))))
                .or_else(|| {
                    Some((Deferral::Obstacle, named(self.lessons.postponed.get(&whole.address)?)))
                });
        let (cause, unknown) = match waiting {
            Some(waiting) => waiting,
            None => match frame.scope.presence(index).map_err(fail).ok()? {
                Presence::UnknownKeys(unknown) => (Deferral::ForEach, unknown),
                Presence::UnknownCondition(unknown) => (Deferral::When, unknown),
                known => {
                    instances.chosen = self.choose(frame, &whole, &known).map_err(fail).ok()?;
                    return Some(instances);
                }
            },
        };
        self.defer(&whole, cause, &unknown, &mut instances.upstream);
        Some(instances)
    }

    fn choose(
        &self,
        frame: &Frame,
        node: &Instance,
        presence: &Presence,
    ) -> Result<Vec<(Instance, Filter)>, Diagnostic> {
        let keys = presence.keys();
        let before = self.instances.replace(self.instances.get() + keys.len());
        if before + keys.len() > MAX_INSTANCES {
            let message =
                format!("the factory has more than {MAX_INSTANCES} instances, which is the limit");
            return Err(Diagnostic::error("gabion.limit.instances", message)
                .with_hint("split it into several stacks"));
        }
        if self.options.is_first_round() {
            check_keys(self.past, frame.selection.filter(), &node.address, &keys);
        }
        let walked = &mut *self.walked.borrow_mut();
        if let Presence::Absent = presence {
            node.scope.publish_absence(node.index);
            walked.absent.push(node.address.clone());
        }
        let covered = |key| {
            let instance = Instance::new(&node.scope, node.index, key);
            let filter = frame.selection.inside(node.index, &instance.address);
            walked.left_out.extend(filter.is_none().then(|| instance.address.clone()));
            Some((instance, filter?))
        };
        Ok(keys.into_iter().filter_map(covered).collect())
    }

    fn defer(&self, node: &Instance, cause: Deferral, unknown: &Value, upstream: &mut Upstream) {
        let waits_for = match Value::unknown_from([unknown]).data() {
            Data::Unknown(unknown) => unknown.waits_for().to_vec(),
            _ => Vec::new(),
        };
        node.scope.publish_deferral(node.index);
        let address = node.address.clone();
        upstream.deferred = Some(address.clone());
        self.walked.borrow_mut().deferred.push(Deferred { address, cause, waits_for });
    }

    pub(super) async fn plan_node(&self, frame: Rc<Frame>, index: usize) -> Option<Finished> {
        let awaited = frame.awaited(Item::Node(index));
        let Instances { chosen, upstream: mut before } = self.instances(&frame, index, &awaited)?;
        let plan_one = async |(instance, _): (Instance, _)| {
            let upstream = awaited.by(instance.address.key());
            self.plan_instance(&frame, &instance, upstream).await.map_err(|halt| match halt {
                Halt::Failed(errors) => {
                    self.report_of(&instance, errors);
                    None
                }
                Halt::Waits(unknown) => Some((instance.address.clone(), unknown)),
            })
        };
        let planned: Vec<_> = stream::iter(chosen)
            .map(plan_one)
            .buffer_unordered(self.options.parallelism.get())
            .collect()
            .await;
        let (mut steps, halts): (Vec<_>, Vec<_>) = planned.into_iter().partition_result();
        let waiting: BTreeMap<_, _> = halts.into_iter().collect::<Option<_>>()?;
        let node = Instance::new(&frame.scope, index, None);
        if let Some(unknown) = waiting.values().next() {
            steps.clear();
            self.defer(&node, Deferral::Import, unknown, &mut before);
        }
        steps.sort_unstable_by(|a, b| a.address.key().cmp(&b.address.key()));

        let mut changing = HashMap::new();
        let of_step = |step: &Step| {
            let own = Upstream::of(step, self.past.libraries);
            changing.extend(
                step.address.key().filter(|_| own.pending).map(|it| (it.clone(), own.changes)),
            );
            own
        };
        let mut upstream: Upstream = steps.iter().map(of_step).collect();
        // A node that is left as it is stands between an earlier action and its own readers.
        if upstream.pending && upstream.writer.is_none() {
            upstream.writer = before.writer;
        }
        // A data source holds nothing that could be deleted, so order passes through it.
        let recorded = Some(node.address).filter(|it| it.category() != Category::DataSource);
        upstream.uses = recorded.clone().map_or(before.uses, Dependencies::from);
        upstream.rank = self.place(frame.positions_of(index), before.rank, steps);
        upstream.deferred = before.deferred;
        Some(Finished { upstream, parts: Parts::Instances(changing, recorded) })
    }

    async fn plan_instance(
        &self,
        frame: &Frame,
        instance: &Instance,
        upstream: Upstream,
    ) -> Result<Step, Halt> {
        let mut step = Step::declared(instance)?;
        let violations = instance.violations(&step.inputs);
        let (Implementation::Leaf { kind, .. }, true) =
            (instance.implementation(), violations.is_empty())
        else {
            return Err(Halt::Failed(violations));
        };
        step.depends_on = upstream.uses.clone();
        self.sources.foresee(kind, &upstream, &mut step);
        let outputs = match kind.category {
            Category::Resource => {
                let guards = frame.call.guards.and(instance.guards()?);
                (step.protected, step.retained) = (guards.protected, guards.retained);
                self.plan_resource(instance, kind, &mut step).await?
            }
            Category::DataSource => {
                Box::pin(self.plan_data_source(instance, kind, &upstream, &mut step)).await?
            }
            Category::Action => self.plan_action(instance, kind, &upstream, &mut step)?,
        };
        let outputs = derive_secrecy(kind, outputs, &step.inputs, step.setting.reads_secret);
        instance.publish(&foreseen_inputs(kind, &instance.node().ignored, &step), &outputs);
        self.renewals.note(kind, upstream.renews, &mut step);
        Ok(step)
    }
}
