//! Finds the replacements that cannot create first because of what they use.

use std::collections::HashSet;

use gabion_state::{Address, Dependencies};

use crate::engine::Engine;
use crate::plan::lessons::Lessons;
use crate::plan::{Decision, Plan, Step};

const REASON: &str =
    "the new object, or a user of it, has to wait for a delete that waits for the old one's";

pub(super) fn learn(engine: &Engine, plan: &Plan, lessons: &mut Lessons) {
    // The graph finds them all, but in a long chain that takes quadratic time.
    let mut hindered = behind_deletes(&plan.steps);
    if hindered.is_empty() {
        hindered.extend(engine.hindered_successions(plan));
    }
    lessons.delete_first.extend(hindered.into_iter().map(|address| (address, REASON)));
}

/// Those whose old and new object both use one that deletes first. `steps` must be in dependency order.
fn behind_deletes(steps: &[Step]) -> Vec<Address> {
    let (mut deleting_first, mut hindered) = (HashSet::new(), Vec::new());
    for step in steps.iter().filter(|it| it.decision == Decision::Replace) {
        if step.succession().is_some() {
            let old_uses = match (step.change(), &step.prior) {
                (Some(change), _) if step.conditional => &change.follows,
                (_, Some(prior)) => &prior.depends_on,
                _ => &Dependencies::default(),
            };
            let is_shared = |it: &Address| it.covering().any(|it| step.depends_on.contains(&it));
            if step.lets_go()
                || deleting_first.is_empty()
                || !old_uses.iter().any(|it| deleting_first.contains(it) && is_shared(it))
            {
                continue;
            }
            hindered.push(step.address.clone());
        }
        deleting_first.extend(step.address.covering());
    }
    hindered
}
