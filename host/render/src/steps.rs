//! The changing steps of a plan, as a tree of nodes, instances and inputs.

use std::fmt::Display;

use gabion_engine::plan::{Decision, ReplaceCause, Step};
use gabion_lang::Category;
use gabion_lang::value::{Fields, Value};
use gabion_state::Segment;

use super::notation::spelt;
use super::text::{Colour, Page, count};
use super::{because, diff};

pub(super) struct Tree<'a> {
    pub page: &'a mut Page,
    /// Every step of the plan, sorted by address.
    pub all: &'a [&'a Step],
}

impl Tree<'_> {
    /// Writes sorted steps whose addresses agree on their first `depth` segments, and have more.
    pub fn nodes(&mut self, steps: &[&Step], depth: usize, indent: usize) {
        let segment = |step: &Step| -> Segment { step.address.segments()[depth].clone() };
        let node_of = |step: &Step| {
            let Segment { category, name, key } = segment(step);
            (category, name, key.is_some())
        };
        for node in steps.chunk_by(|a, b| node_of(a) == node_of(b)) {
            let (category, name, iterated) = node_of(node[0]);
            let name = format!("{category}.{name}");
            if !iterated {
                self.instance(&name, node, depth, indent);
                continue;
            }
            let instances: Vec<_> = node.chunk_by(|a, b| segment(a) == segment(b)).collect();
            let heading = format!("{name}  (for-each, {})", count(instances.len(), "instance"));
            marked(self.page, indent, strongest(node), heading);
            for instance in instances {
                let key = segment(instance[0]).key.map_or(Value::NULL, Value::from);
                self.instance(&format!("[{key}]"), instance, depth, indent + 2);
            }
        }
    }

    /// Writes one instance: a leaf, or a composite with all that is inside it.
    fn instance(&mut self, name: &str, steps: &[&Step], depth: usize, indent: usize) {
        let own = steps.partition_point(|step| step.address.segments().len() == depth + 1);
        let (own, inner) = steps.split_at(own);
        for step in own.iter().filter(|step| !step.is_composite()) {
            marked(self.page, indent, step.decision, format_args!("{name}{}", note(step)));
            for line in details(step).into_iter().chain(because::lines(step, self.all)) {
                self.page.line(indent + 4, line);
            }
        }
        if !inner.is_empty() || own.iter().any(|step| step.is_composite()) {
            marked(self.page, indent, strongest(steps), format_args!("{name}  (composite)"));
            self.nodes(inner, depth + 1, indent + 2);
        }
    }
}

pub(super) fn marked(page: &mut Page, indent: usize, decision: Decision, text: impl Display) {
    // Any other step is listed only because its protection changes, which is an update to state.
    let decision = if decision.is_change() { decision } else { Decision::Update };
    let mark = match decision {
        _ if page.ascii => &format!("({decision})"),
        Decision::Create => "+",
        Decision::Replace => "↻",
        Decision::Destroy => "-",
        Decision::Rerun => "↺",
        _ => "~",
    };
    page.coloured(indent, colour(decision), format_args!("{mark} {text}"));
}

pub(super) fn colour(decision: Decision) -> Option<Colour> {
    match decision {
        Decision::Create => Some(Colour::Green),
        Decision::Update => Some(Colour::Yellow),
        Decision::Replace => Some(Colour::Magenta),
        Decision::Destroy => Some(Colour::Red),
        Decision::Rerun => Some(Colour::Cyan),
        _ => None,
    }
}

fn strongest(steps: &[&Step]) -> Decision {
    use Decision::{Create, Destroy, Replace, Rerun, Update};
    [Destroy, Replace, Create, Update, Rerun]
        .into_iter()
        .find(|decision| steps.iter().any(|step| step.decision == *decision))
        .unwrap_or(Update)
}

fn note(step: &Step) -> String {
    match step.decision {
        Decision::Destroy if step.address.category() != Category::Resource => {
            "  (only removed from state)".into()
        }
        Decision::Destroy if step.is_gone() => "  (already absent)".into(),
        Decision::Update if step.has_drift() => {
            let is_edited = step.changed_inputs().iter().any(|it| step.is_edited(it));
            if is_edited { "  (also repairs drift)" } else { "  (repairs drift)" }.into()
        }
        Decision::Replace if step.conditional && is_surely_changed(step) => {
            format!("  (or only updated){}", waits_for_config(step))
        }
        _ if step.conditional => format!("  (only if it changes){}", waits_for_config(step)),
        _ => waits_for_config(step),
    }
}

fn is_surely_changed(step: &Step) -> bool {
    step.has_drift() || step.changed_inputs().iter().any(|it| !step.inputs.field(it).has_unknown())
}

pub(super) fn waits_for_config(step: &Step) -> String {
    step.setting
        .deferred_config
        .as_ref()
        .map(|config| format!("  (waits for {config})"))
        .unwrap_or_default()
}

fn details(step: &Step) -> Vec<String> {
    const FORCES: &str = "  (forces replacement)";
    let (prior, recomputed) =
        (step.prior.as_deref(), step.change().map_or(&[][..], |it| &it.recomputed));
    let mut lines = Vec::new();

    for (name, value) in step.inputs.as_map().into_iter().flatten() {
        let changed = step.decision != Decision::Create && step.changed_inputs().contains(name);
        let value = if value.is_null() && !changed { continue } else { step.inputs.field(name) };
        let value = spelt(step, name, value);
        let (shown, beneath) = match prior {
            Some(_) if changed => diff::change(&spelt(step, name, step.input_before(name)), &value),
            Some(_) if step.is_object() && step.decision != Decision::Create => {
                (diff::abridged(&value), Vec::new())
            }
            _ => (diff::whole(&value), Vec::new()),
        };
        let forces = step.replace_causes().contains(&ReplaceCause::Input(name.clone()));
        lines.push(format!("{name}: {shown}{}", if forces { FORCES } else { "" }));
        lines.extend(beneath.iter().map(|line| format!("  {line}")));
    }
    let others = step.replace_causes().iter().filter_map(|cause| because::other_cause(step, cause));
    lines.extend(others.map(|cause| cause + FORCES));

    if let Some(writer) =
        step.setting.rereads_after.as_ref().filter(|_| step.decision != Decision::Create)
    {
        lines.push(format!("because {writer} may change what it reads"));
    } else if !recomputed.is_empty() && step.changed_inputs().is_empty() && !step.has_drift() {
        lines.push(format!(
            "because what it is made from has changed, and with it {}",
            recomputed.join(", ")
        ));
    }
    if step.changes_protection() {
        lines.push(format!("@protect: {} -> {}", !step.protected, step.protected));
    }
    lines
}
