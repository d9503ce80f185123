//! A plan as the text that an operator approves.

use std::collections::BTreeMap;

use gabion_contract::grants::Grants;
use gabion_engine::plan::{Decision, Deferral, Deferred, Plan, Recovery, Step};
use gabion_lang::Category;
use itertools::Itertools;

use super::notation::{Inputs, field_change};
use super::steps::{self, marked};
use super::text::{Colour, Page};
use super::{diff, state};

/// What the text shows besides the plan itself, and how.
pub struct Setting<'a> {
    /// Where state was looked for.
    pub state_location: &'a str,
    pub grants: &'a Grants,
    pub ascii: bool,
    pub colour: bool,
}

pub fn text(plan: &Plan, setting: &Setting) -> String {
    let mut page = Page::new(setting.colour);
    page.ascii = setting.ascii;
    let steps = by_address(plan);
    opening(&mut page, plan, setting.state_location);
    sections(&mut page, plan, &steps, setting.grants);
    page.paragraph();
    remarks(&mut page, plan, &steps);
    page.line(0, totals(plan));
    // What cannot be undone comes last, where it cannot scroll away.
    losses(&mut page, &steps);
    page.finish()
}

pub(super) fn opening(page: &mut Page, plan: &Plan, state_location: &str) {
    if plan.state_revision.is_none() {
        page.line(0, state::absence(state_location));
    }
}

/// All that the plan found and does, each part under a title.
pub(super) fn sections(page: &mut Page, plan: &Plan, steps: &[&Step], grants: &Grants) {
    for moved in page.section(|_| "State moves:".into(), &plan.moves) {
        let reason = match moved.inferred {
            true if moved.to.is_spare() => "  (makes room)",
            true => "  (the same object)",
            false => "",
        };
        page.line(2, format_args!("{} -> {}{reason}", moved.from, moved.to));
    }
    let recoveries = steps.iter().filter_map(|step| Some((step, step.unfinished()?)));
    let heading = |count| format!("Left unfinished by an earlier run ({count}):");
    for (step, it) in page.section(heading, recoveries) {
        page.line(2, format_args!("{}: {}", step.address, explain(it.recovery, it.failed)));
    }
    let drifted = steps.iter().filter(|step| has_drifted(step));
    for step in page.section(|count| format!("Drift detected ({count}):"), drifted) {
        drift(page, step);
    }

    if steps.iter().any(|step| step.is_change()) {
        page.section_without_heading("Steps");
        steps::write(page, plan, steps);
    }

    let deferred = steps.iter().filter(|step| step.is_deferred_read());
    for step in page.section(|count| format!("Deferred reads ({count}):"), deferred) {
        page.line(2, format_args!("{}{}", step.address, steps::waits_for_config(step)));
    }
    for node in
        page.section(|count| format!("Deferred to a later round ({count}):"), &plan.deferred)
    {
        page.line(2, format_args!("{}: {}", node.address, why_deferred(node)));
    }
    outputs(page, plan);
    if plan.has_changes() {
        for library in page.section(|_| "Grants:".into(), plan.components.keys()) {
            let lines = grants.for_library(library).lines();
            let held = if lines.is_empty() { "none".into() } else { lines.join(", ") };
            page.line(2, format_args!("{library}  {held}"));
        }
    }
}

/// What the reader must know to judge the rest.
pub(super) fn remarks(page: &mut Page, plan: &Plan, steps: &[&Step]) {
    if plan.no_refresh {
        page.line(
            0,
            "This plan goes by state (--no-refresh), and may miss what was changed outside.",
        );
    }
    for (phrase, addresses) in [("covers only", &plan.targets), ("leaves out", &plan.excludes)] {
        if !addresses.is_empty() {
            page.line(0, format_args!("This plan {phrase} {}.", addresses.iter().join(", ")));
        }
    }
    if !plan.deferred.is_empty() {
        page.line(
            0,
            "This plan is one round. What is deferred is planned once it has been applied.",
        );
    }
    renames(page, plan, steps);
}

fn why_deferred(Deferred { cause, waits_for, .. }: &Deferred) -> String {
    let awaited = if waits_for.is_empty() { "apply".into() } else { waits_for.iter().join(", ") };
    match cause {
        Deferral::ForEach => format!("its keys wait for {awaited}"),
        Deferral::When => format!("its @when waits for {awaited}"),
        Deferral::Import => format!("taking over its object waits for {awaited}"),
        Deferral::Dependency => format!("it depends on {awaited}"),
        Deferral::Obstacle => format!("{awaited} is still in its way"),
    }
}

pub(super) fn by_address(plan: &Plan) -> Vec<&Step> {
    plan.steps.iter().sorted_by_key(|step| &step.address).collect()
}

fn explain(recovery: Recovery, failed: bool) -> &'static str {
    match recovery {
        Recovery::Adopted => "its create made an object, which is taken into state",
        Recovery::NothingCreated => "its create left nothing behind",
        Recovery::CreateRepeated => {
            "its create may have made an object, and is sent again; check for a duplicate afterwards"
        }
        Recovery::UpdateCutOff if failed => "its update failed",
        Recovery::DeleteCutOff if failed => "its delete failed",
        Recovery::ActionCutOff if failed => "the action failed, and may have run in part",
        Recovery::UpdateCutOff => "its update was cut off",
        Recovery::DeleteCutOff => "its delete was cut off",
        Recovery::ActionCutOff => "the action was cut off or failed, and may have run in part",
    }
}

/// An object that is due to go anyway, or was never recorded, has not drifted by being absent.
fn has_drifted(step: &Step) -> bool {
    if step.is_gone() {
        step.prior.is_some() && step.decision != Decision::Destroy && step.recovery().is_none()
    } else {
        step.has_drift() && step.imported().is_none()
    }
}

fn drift(page: &mut Page, step: &Step) {
    if step.is_gone() {
        page.coloured(
            2,
            Some(Colour::Red),
            format_args!("! {}  (no longer present)", step.address),
        );
        return;
    }
    page.coloured(2, Some(Colour::Yellow), format_args!("~ {}", step.address));
    for drift in step.drift() {
        let name = if drift.is_input { &drift.field } else { "" };
        let [recorded, observed] = [&drift.recorded, &drift.observed]
            .map(|it| Inputs::recorded(step).spelt(name, it.clone()));
        let (change, beneath) = field_change(&recorded, &observed);
        page.line(6, format_args!("{}: {change}", drift.field));
        beneath.iter().for_each(|line| page.line(8, line));
    }
}

fn outputs(page: &mut Page, plan: &Plan) {
    let changed = plan.outputs.iter().filter(|output| output.is_change());
    for output in page.section(|_| "Changes to outputs:".into(), changed) {
        let (decision, (value, beneath)) = match (&output.before, &output.after) {
            (Some(before), Some(after)) => (Decision::Update, diff::change(before, after)),
            (None, Some(after)) => (Decision::Create, (diff::whole(after), Vec::new())),
            (_, None) => {
                marked(page, 2, Decision::Destroy, &output.name);
                continue;
            }
        };
        marked(page, 2, decision, format_args!("{}: {value}", output.name));
        beneath.iter().for_each(|line| page.line(6, line));
    }
}

/// Without an identity, a rename cannot be told from the end of one object and the start of another.
fn renames(page: &mut Page, plan: &Plan, steps: &[&Step]) {
    let mut by_kind: BTreeMap<_, [Vec<&Step>; 2]> = BTreeMap::new();
    for step in steps.iter().filter(|it| it.change().is_some_and(|it| it.identity.is_none())) {
        let is_new = step.decision == Decision::Create && step.prior.is_none();
        if is_new || (step.decision == Decision::Destroy && !step.address.is_spare()) {
            by_kind.entry((&step.binding.library, &step.binding.kind)).or_default()
                [usize::from(is_new)]
            .push(step);
        }
    }
    for [old, new] in by_kind.values().filter(|_| !plan.destroy) {
        if let ([old], [new]) = (&old[..], &new[..])
            && old.address.last().name != new.address.last().name
        {
            let (old, new) = (&old.address, &new.address);
            page.line(
                0,
                format_args!(
                    "If {old} was renamed to {new}, say so in `state-moves` to keep its object."
                ),
            );
        }
    }
}

/// One sentence, with none of the user's text.
pub(super) fn totals(plan: &Plan) -> String {
    if !plan.steps.iter().any(Step::is_change) {
        return if plan.has_changes() { "No resource changes." } else { "No changes." }.into();
    }
    let counts = tally(plan).into_iter().map(|(count, what)| format!("{count} {what}"));
    format!("Plan: {}.", counts.format(", "))
}

/// The parts of the closing sentence, such as 2 and "to create".
pub fn tally(plan: &Plan) -> Vec<(usize, String)> {
    let leaves = |decision| plan.steps.iter().filter(|step| is_leaf_to(decision, step)).count();
    let counts = Decision::ALL
        .into_iter()
        .filter(|decision| decision.is_change())
        .map(|decision| (leaves(decision), format!("to {decision}")));
    let steps = |holds: fn(&Step) -> bool| plan.steps.iter().filter(|it| holds(it)).count();
    let others = [
        (steps(|it| it.imported().is_some()), "to import"),
        (steps(Step::lets_go), "to let go"),
        (plan.deferred.len(), "deferred"),
    ];
    let others = others.into_iter().filter(|it| it.0 > 0).map(|(count, what)| (count, what.into()));
    counts.chain(others).collect()
}

/// A data source or an action is only removed from state, so nothing of it is destroyed.
fn is_leaf_to(decision: Decision, step: &Step) -> bool {
    let is_only_forgotten = step.lets_go() || step.address.category() != Category::Resource;
    !step.is_composite()
        && step.decision == decision
        && !(decision == Decision::Destroy && is_only_forgotten)
}

/// A line for each step that cannot be undone.
pub(super) fn losses(page: &mut Page, steps: &[&Step]) {
    for decision in [Decision::Replace, Decision::Destroy] {
        for step in steps.iter().filter(|step| is_leaf_to(decision, step) && !step.lets_go()) {
            page.coloured(
                2,
                steps::colour(decision),
                format_args!(
                    "{decision} {}{}",
                    step.address,
                    if step.conditional { ", only if it changes" } else { "" }
                ),
            );
        }
    }
}
