//! Turns a plan's precedences into edges.

use gabion_lang::diagnostic::Diagnostic;
use petgraph::graph::NodeIndex;

use super::{Builder, Declared, Task};
use crate::apply::order::{Edge, add_where_possible};
use crate::plan::{Decision, Half, Need, Plan};
use crate::problem::plan_again;

impl<'a> Builder<'a> {
    /// Adds those that must hold, or says which cannot.
    pub(super) fn require_precedences(
        &mut self,
        plan: &Plan,
        declared: &[Declared<'a>],
    ) -> Result<(), Diagnostic> {
        let halves = declared
            .iter()
            .map(|node| (Half { step: node.position, is_deletion: false }, node.ends.last));
        self.halves.extend(halves);
        // Whether a step has anything to do is judged after all that it reads has been written.
        let judged = declared.iter().filter(|it| {
            it.step.conditional
                && (it.step.decision != Decision::Replace
                    || it.step.setting.rereads_after.is_some())
        });
        self.entrances.extend(
            judged.map(|it| (Half { step: it.position, is_deletion: false }, it.ends.first)),
        );
        let edges = self.precedences(plan, Need::Must)?;
        let granted = add_where_possible(&mut self.tasks, &edges);
        let refused = edges.iter().zip(granted).find(|(_, granted)| !granted);
        let Some((Task::Work(first), Task::Work(then))) =
            refused.map(|(&(first, then), _)| (&self.tasks[first], &self.tasks[then]))
        else {
            return Ok(());
        };
        let (first, then) = (&first.step.address, &then.step.address);
        let message = format!(
            "{then} has to wait until {first} has let go of something, but {first} waits for {then}"
        );
        Err(Diagnostic::error("gabion.plan.deadlock", message).with_hint(format!(
            "change {first} in an apply of its own, or add `--replace \"{first}\"`"
        )))
    }

    pub(super) fn precedences(&mut self, plan: &Plan, need: Need) -> Result<Vec<Edge>, Diagnostic> {
        let mut edges = Vec::new();
        for precedence in plan.precedences.iter().filter(|it| it.need == need) {
            let mut first = vertices(&precedence.first, |it| self.halves.get(it).copied())?;
            let then = vertices(&precedence.then, |it| {
                self.entrances.get(it).or(self.halves.get(it)).copied()
            })?;
            if need == Need::May || (first.len() > 1 && then.len() > 1) {
                let join = self.join();
                self.guesses.extend((need == Need::May).then_some(join));
                first.drain(..).for_each(|vertex| self.before(vertex, join));
                first.push(join);
            }
            edges.extend(
                first.iter().flat_map(|&first| then.iter().map(move |&then| (first, then))),
            );
        }
        Ok(edges)
    }
}

fn vertices(
    halves: &[Half],
    find: impl Fn(&Half) -> Option<NodeIndex>,
) -> Result<Vec<NodeIndex>, Diagnostic> {
    let vertices: Option<Vec<_>> = halves.iter().map(find).collect();
    vertices.ok_or_else(|| {
        plan_again("gabion.apply.malformed-plan", "the plan orders a step that it does not have")
    })
}
