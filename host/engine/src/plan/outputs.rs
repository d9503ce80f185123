//! What a plan does to the factory's outputs.

use std::collections::BTreeSet;

use gabion_lang::Name;
use gabion_lang::graph::Item;
use gabion_lang::value::{Map, Value};
use gabion_state::Address;

use super::selection::{Filter, Selection};
use super::{OutputChange, Planner};

impl Planner<'_> {
    /// `after` is the outputs that were evaluated, and `going` the entries that the plan removes.
    pub(super) fn output_changes(
        &self,
        after: &Map,
        going: &BTreeSet<&Address>,
    ) -> Vec<OutputChange> {
        let before = &self.state.outputs;
        let names: BTreeSet<&Name> = match self.options.destroy {
            _ if self.filter.is_everything() => before.keys().chain(after.keys()).collect(),
            true => self.outputs_that_read(going).filter(|it| before.contains_key(*it)).collect(),
            false => after.keys().collect(),
        };
        let change = |name: &Name| {
            let after = after.get(name).cloned();
            // An output that has just been made sensitive must not show its old value on the way.
            let secret = after.as_ref().is_some_and(Value::has_sensitive);
            let before = before
                .get(name)
                .map(|value| self.engine.libraries.conceal(value))
                .map(|value| value.clone().sensitive_if(secret && !value.has_sensitive()));
            OutputChange { name: name.clone(), before, after }
        };
        names.into_iter().map(change).collect()
    }

    fn outputs_that_read(&self, entries: &BTreeSet<&Address>) -> impl Iterator<Item = &Name> {
        let root = &self.engine.program.root;
        let excluded = entries.iter().copied().cloned().collect();
        let selection = Selection::new(root, 0, Filter { targets: None, excluded });
        (root.body.outputs.iter().enumerate())
            .filter(move |(index, _)| !selection.can_evaluate(Item::Output(*index)))
            .map(|(_, output)| &output.name)
    }
}
