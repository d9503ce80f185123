//! What a plan does to the factory's outputs.

use std::collections::BTreeSet;

use gabion_lang::Name;
use gabion_lang::graph::Item;
use gabion_lang::value::{Map, Value};
use gabion_state::Address;

use crate::plan::past::Past;
use crate::plan::selection::{Filter, Selection};
use crate::plan::{OutputChange, PlanOptions};

/// `after` is the outputs that were evaluated, and `going` the entries that the plan removes.
pub(super) fn output_changes(
    past: &Past<'_>,
    options: &PlanOptions,
    filter: &Filter,
    after: &Map,
    going: &BTreeSet<&Address>,
) -> Vec<OutputChange> {
    let before = &past.state.outputs;
    let names: BTreeSet<&Name> = match options.destroy {
        _ if filter.is_everything() => before.keys().chain(after.keys()).collect(),
        true => outputs_that_read(past, going).filter(|it| before.contains_key(*it)).collect(),
        false => after.keys().collect(),
    };
    let change = |name: &Name| {
        let after = after.get(name).cloned();
        // An output that has just been made sensitive must not show its old value on the way.
        let secret = after.as_ref().is_some_and(Value::has_sensitive);
        let before = before
            .get(name)
            .map(|value| past.libraries.conceal(value))
            .map(|value| value.clone().sensitive_if(secret && !value.has_sensitive()));
        OutputChange { name: name.clone(), before, after }
    };
    names.into_iter().map(change).collect()
}

fn outputs_that_read<'a>(
    past: &'a Past<'_>,
    entries: &BTreeSet<&Address>,
) -> impl Iterator<Item = &'a Name> + use<'a> {
    let root = &past.engine.program.root;
    let excluded = entries.iter().copied().cloned().collect();
    let selection = Selection::new(root, 0, Filter { targets: None, excluded });
    (root.body.outputs.iter().enumerate())
        .filter(move |(index, _)| !selection.can_evaluate(Item::Output(*index)))
        .map(|(_, output)| &output.name)
}
