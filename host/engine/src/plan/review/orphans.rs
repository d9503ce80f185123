//! Plans the end of whatever is recorded but no longer declared.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures::stream::{self, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{Address, Dependencies, Entry, State};

use crate::plan::addressing::node_at;
use crate::plan::past::{Past, Prior};
use crate::plan::{Change, Decision, Forgotten, PlanOptions, Role, Step};
use crate::scope::Guards;

/// The recorded addresses that no step accounts for.
pub(super) struct Unplanned<'a> {
    pub orphans: BTreeSet<&'a Address>,
    /// Of nodes that targets or exclusions kept out of the plan.
    pub left_out: Vec<&'a Address>,
}

pub(super) fn unplanned<'a>(
    state: &'a State,
    skipped: &HashSet<Address>,
    steps: &[Step],
) -> Unplanned<'a> {
    let declared: HashMap<&Address, &Step> =
        steps.iter().map(|step| (&step.address, step)).collect();
    let has_no_step = |address: &&Address| match declared.get(address) {
        // A composite may have taken the address of a plain resource.
        Some(step) => !step.is_object() && state.object(address).is_some(),
        None => true,
    };
    let (left_out, orphans): (Vec<_>, Vec<_>) = (state.addresses().filter(has_no_step))
        .partition(|it| !skipped.is_empty() && it.covering().any(|it| skipped.contains(&it)));
    Unplanned { orphans: orphans.into_iter().collect(), left_out }
}

/// Gives a destroy for each object, and the other leftovers. A destroy plan shows those as steps too.
pub(super) async fn plan_removals(
    past: &Past<'_>,
    options: &PlanOptions,
    steps: &[Step],
    going: &BTreeSet<&Address>,
) -> (Vec<Step>, Vec<Forgotten>) {
    let (mut objects, mut destroys, mut forgotten) = (Vec::new(), Vec::new(), Vec::new());
    for &address in going {
        match (past.state.object(address), past.state.entry(address)) {
            (Some(object), _) => objects.push(object),
            (None, Some(entry)) if options.destroy => {
                destroys.push(destroy(&past.concealed(entry)))
            }
            (None, _) => forgotten.push(Forgotten {
                address: address.clone(),
                depends_on: Dependencies::union(past.state.dependencies(address)),
            }),
        }
    }

    let declared = declared_guards(past, steps, &objects);
    let plan_one = async |entry: &Arc<Entry>| {
        plan_destroy(past, entry, &declared)
            .await
            .map_err(|error| past.problems.report_at(&entry.address, error))
            .ok()
    };
    let planned: Vec<_> = stream::iter(objects)
        .map(plan_one)
        .buffer_unordered(options.parallelism.get())
        .collect()
        .await;
    destroys.extend(planned.into_iter().flatten());
    destroys.sort_unstable_by(|a, b| a.address.cmp(&b.address));
    (destroys, forgotten)
}

/// What the source says today of the recorded instances of its nodes, as far as that can be evaluated
/// from state. Both count from the moment they are written, and until their removal has been applied.
fn declared_guards(
    past: &Past<'_>,
    steps: &[Step],
    objects: &[&Arc<Entry>],
) -> HashMap<Address, Guards> {
    let has_guard = |address: Address| {
        let node =
            node_at(&past.engine.program.root, &address).map(|(it, index)| &it.body.nodes[index]);
        node.is_some_and(|it| it.protect.is_some() || it.retain.is_some())
    };
    let mut all = HashMap::new();
    if objects.iter().any(|it| it.address.origin().covering().any(has_guard)) {
        past.replay(&mut |instance, outer| {
            all.insert(instance.address.clone(), outer.and(instance.evaluable_guards()));
        });
        let planned = steps.iter().filter(|it| it.is_object());
        all.extend(planned.map(|it| {
            (it.address.clone(), Guards { protected: it.protected, retained: it.retained })
        }));
    }
    all
}

async fn plan_destroy(
    past: &Past<'_>,
    recorded: &Arc<Entry>,
    declared: &HashMap<Address, Guards>,
) -> Result<Step, Diagnostic> {
    let Prior { entry, observation, recovery } = past.examine_alone(recorded).await?;
    let mut step = destroy(&entry);
    step.setting.notations = past.libraries.resource(&entry.binding)?.1.traits.notations.clone();
    let (place, identity) = (entry.place.clone(), entry.identity.clone());
    let unfinished = past.unfinished(&entry.address, recovery);
    step.role = Role::Resource(Box::new(Change {
        place,
        identity,
        observation,
        unfinished,
        ..Change::default()
    }));
    let origin = entry.address.origin();
    let guards = origin.covering().find_map(|it| declared.get(&it).copied()).unwrap_or_default();
    step.retained = entry.retained || guards.retained;
    if step.is_gone() || !(entry.protected || guards.protected) {
        return Ok(step);
    }
    let refusal = protected(if step.retained { "let go" } else { "destroyed" });
    Err(match entry.address.is_spare() {
        true => refusal.with_hint(format!("to keep it, declare {origin} as it was; to replace it, turn `@protect` off for one apply")),
        false => refusal.with_hint(format!("if it was only renamed or moved, say so in `state-moves`; to remove it, {UNPROTECT}")),
    })
}

/// An object that is set aside for a later plan to remove has no `@protect` written for it by then.
pub(super) fn check_set_aside(past: &Past<'_>, steps: &[Step], going: &BTreeSet<&Address>) {
    let lingering = past.moves.values().filter(|it| it.to.is_spare() && !going.contains(&it.to));
    let lingering: HashMap<_, _> =
        lingering.filter_map(|it| Some((&it.from, past.state.object(&it.to)?))).collect();
    for step in steps.iter().filter(|_| !lingering.is_empty()) {
        if lingering.get(&step.address).is_some_and(|it| it.protected || step.protected) {
            past.problems.forbid(&step.address, protected("replaced"));
        }
    }
}

fn destroy(entry: &Arc<Entry>) -> Step {
    let Entry { address, binding, inputs, composite, config, depends_on, .. } = Entry::clone(entry);
    let mut step = Step::new(address, binding, Decision::Destroy, inputs, composite);
    (step.setting.config, step.depends_on, step.prior) = (config, depends_on, Some(entry.clone()));
    step
}

const UNPROTECT: &str = "declare it unchanged but with `@protect` off, apply that, and plan again";

pub(crate) fn protected(fate: &str) -> Diagnostic {
    Diagnostic::error("gabion.plan.protected", format!("it is protected, and would be {fate}"))
        .with_hint(UNPROTECT)
}
