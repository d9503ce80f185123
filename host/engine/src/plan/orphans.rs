//! Plans the end of whatever is recorded but no longer declared.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::stream::{self, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{Address, Entry};

use super::prior::Prior;
use super::{Decision, Forgotten, Planner, Step};
use crate::Problem;

/// The recorded addresses that no step accounts for.
pub(super) struct Unplanned<'a> {
    pub orphans: BTreeSet<&'a Address>,
    /// Of nodes that targets or exclusions kept out of the plan.
    pub left_out: Vec<&'a Address>,
}

impl<'a> Planner<'a> {
    pub(super) fn unplanned(&self, steps: &[Step]) -> Unplanned<'a> {
        let declared: HashMap<&Address, &Step> =
            steps.iter().map(|step| (&step.address, step)).collect();
        let has_no_step = |address: &&Address| match declared.get(address) {
            // A composite may have taken the address of a plain resource.
            Some(step) => !step.is_object() && self.recorded_object(address).is_some(),
            None => true,
        };
        let skipped = self.left_out.borrow();
        let (left_out, orphans): (Vec<_>, Vec<_>) = (self.state.addresses().filter(has_no_step))
            .partition(|it| !skipped.is_empty() && it.covering().any(|it| skipped.contains(&it)));
        Unplanned { orphans: orphans.into_iter().collect(), left_out }
    }

    /// Gives a destroy for each object, and the other leftovers. A destroy plan shows those as steps too.
    pub(super) async fn plan_removals(
        &self,
        going: &BTreeSet<&Address>,
    ) -> (Vec<Step>, Vec<Forgotten>) {
        let (mut objects, mut destroys, mut forgotten) = (Vec::new(), Vec::new(), Vec::new());
        for &address in going {
            match (self.recorded_object(address), self.state.entries.get(address)) {
                (Some(object), _) => objects.push(object),
                (None, Some(entry)) if self.options.destroy => {
                    destroys.push(destroy(&self.concealed(entry)))
                }
                (None, _) => forgotten.push(Forgotten {
                    address: address.clone(),
                    depends_on: self.state.dependencies(address).cloned().collect(),
                }),
            }
        }

        let plan_one = async |entry: &Arc<Entry>| {
            self.plan_destroy(entry)
                .await
                .map_err(|error| self.report(Problem::at(&entry.address, error)))
                .ok()
        };
        let planned: Vec<_> =
            stream::iter(objects).map(plan_one).buffer_unordered(self.parallelism).collect().await;
        destroys.extend(planned.into_iter().flatten());
        destroys.sort_unstable_by(|a, b| a.address.cmp(&b.address));
        (destroys, forgotten)
    }

    async fn plan_destroy(&self, recorded: &Arc<Entry>) -> Result<Step, Diagnostic> {
        let Prior { entry, observation, recovery } = self.examine_alone(recorded).await?;
        let notations = self.engine.libraries.resource(&entry.binding)?.1.traits.notations.clone();
        let failed_before = self.has_failed(&entry.address);
        let step = Step { observation, recovery, failed_before, notations, ..destroy(&entry) };
        if entry.protected && !step.is_gone() {
            return Err(protected("destroyed"));
        }
        Ok(step)
    }
}

fn destroy(entry: &Arc<Entry>) -> Step {
    let (address, binding) = (entry.address.clone(), entry.binding.clone());
    Step {
        composite: entry.composite,
        config: entry.config.clone(),
        place: entry.place.clone(),
        identity: entry.identity.clone(),
        depends_on: entry.depends_on.clone(),
        prior: Some(entry.clone()),
        ..Step::new(address, binding, Decision::Destroy, entry.inputs.clone())
    }
}

pub(super) fn protected(fate: &str) -> Diagnostic {
    Diagnostic::error("gabion.plan.protected", format!("it is protected, and would be {fate}"))
        .with_hint("declare it unchanged but without `@protect: true`, apply that, and plan again")
}
