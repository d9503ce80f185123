//! Looks at all the steps of a walk together: who owns which object, what goes, and what must come first.

mod ancestry;
mod because;
mod checks;
mod footprints;
mod orphans;
mod outputs;
mod ownership;
mod readers;
mod removals;
mod renames;

use gabion_state::Move;

use self::orphans::Unplanned;
use super::addressing::check_replacements;
use super::past::Past;
use super::selection::Filter;
use super::walk::{Lessons, Walked};
use super::{Forgotten, OutputChange, PlanOptions, Precedence, Step};
use crate::problem::Problem;

pub(crate) use self::orphans::protected;
pub(super) use self::ownership::assign_identities;
pub(crate) use self::ownership::shared_object;

pub(super) enum Round {
    Complete(Draft),
    Renamed(Vec<Move>),
    Learnt(Lessons),
}

pub(super) struct Draft {
    pub steps: Vec<Step>,
    pub precedences: Vec<Precedence>,
    pub forgotten: Vec<Forgotten>,
    pub configs: Vec<String>,
    pub outputs: Vec<OutputChange>,
}

pub(super) async fn review(
    past: &Past<'_>,
    options: &PlanOptions,
    walked: Walked,
    known: &Lessons,
) -> Result<Round, Vec<Problem>> {
    let (Walked { mut steps, outputs, notes, left_out: skipped }, filter) =
        (walked, &Filter::of(options));
    assign_identities(past, &mut steps).await;
    past.problems.stop()?;

    let Unplanned { orphans, mut left_out } = orphans::unplanned(past.state, &skipped, &steps);
    let claimed = removals::kinds_left_out(past, &skipped);
    let renames = renames::renames(past, filter, &claimed, &steps, &orphans);
    if !renames.is_empty() {
        return Ok(Round::Renamed(renames));
    }
    check_replacements(&past.problems, options, &steps);
    let going = removals::removals(past, filter, &claimed, orphans.clone(), &left_out);
    left_out.extend(orphans.difference(&going));
    // A call's entry would overwrite the object at its address, which may be in use until later.
    let calls = steps.iter().filter(|step| step.is_composite()).map(|step| &step.address);
    let aside = renames::make_room(past.state, calls);
    if !aside.is_empty() {
        return Ok(Round::Renamed(aside));
    }
    ownership::check_owners(past, &steps, &left_out);
    ownership::check_places_of_creates(past, &steps, &left_out);
    let (destroys, forgotten) = orphans::plan_removals(past, options, &going).await;
    checks::settle_conditions(&past.problems, &mut steps);
    let declared = steps.len();
    steps.extend(destroys);

    let mut lessons = known.clone();
    let related = footprints::relate_objects(past, &steps, &left_out, &mut lessons).await;
    let mut precedences = related.map_err(|error| past.problems.report(error)).unwrap_or_default();
    precedences.extend(readers::order_readers(past, &notes, &steps, &mut lessons));
    if lessons.len() > known.len() && past.problems.is_clear() {
        return Ok(Round::Learnt(lessons));
    }
    past.problems.uphold_refusals();
    past.problems.stop()?;
    checks::check_steps(past, options, &notes, &steps, &precedences).await;
    past.problems.stop()?;
    readers::take_fingerprints(past.libraries, &notes, &precedences, &mut steps);
    because::explain(&past.engine.program.root, &mut steps[..declared]);
    let outputs = outputs::output_changes(past, options, filter, &outputs, &going);
    let configs = past.configs.borrow().names();
    Ok(Round::Complete(Draft { steps, precedences, forgotten, configs, outputs }))
}
