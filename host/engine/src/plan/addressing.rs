//! Refuses a target, an exclusion or a replacement that names nothing. A slip there would otherwise plan
//! what the operator meant to avoid.

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::Module;
use gabion_lang::{Category, Name};
use gabion_state::Address;

use super::selection::Filter;
use super::{Planner, Step};

/// The body and the position of the node that `address` is an instance of, or the whole of.
pub(crate) fn node_at<'a>(root: &'a Module, address: &Address) -> Option<(&'a Module, usize)> {
    let (mut body, mut node) = (Some(root), None);
    for (position, segment) in address.segments().iter().enumerate() {
        let module = body?;
        let index = module.body.node_index(segment.category, &segment.name)?;
        let is_last = position + 1 == address.segments().len();
        match (module.body.nodes[index].for_each.is_some(), segment.key.is_some()) {
            (false, true) => return None,
            (true, false) if !is_last => return None,
            _ => (body, node) = (module.inner(index), Some((module, index))),
        }
    }
    node
}

impl Planner<'_> {
    pub(super) fn check_addresses(&self) {
        let root = &self.engine.program.root;
        for address in self.filter.addresses().chain(&self.options.replace) {
            // A destroy evaluates no `@for-each`, so only state can vouch for a key.
            let is_keyed = address.segments().iter().any(|segment| segment.key.is_some());
            if node_at(root, address).is_none() || (self.options.destroy && is_keyed) {
                self.require_recorded(address);
            } else if self.options.destroy
                && self.options.excludes.contains(address)
                && self.state.covered_by(address).next().is_none()
            {
                let message = format!("state has nothing at {address} for a destroy to spare");
                self.report(Diagnostic::error("gabion.plan.no-such-address", message).with_hint(
                    "if the node was renamed, exclude the address that `gabion state list` prints",
                ));
            }
        }
    }

    /// `keys` is all that the `@for-each` of `node` gives, in order.
    pub(super) fn check_keys(&self, filter: &Filter, node: &Address, keys: &[Option<Name>]) {
        for address in filter.addresses().filter(|address| node.covers(address)) {
            let key = &address.segments()[node.segments().len() - 1].key;
            if key.is_some() && keys.binary_search(key).is_err() {
                self.require_recorded(address);
            }
        }
    }

    pub(super) fn check_replacements(&self, steps: &[Step]) {
        let can_replace =
            |step: &&Step| !step.composite && step.address.category() != Category::DataSource;
        for address in &self.options.replace {
            if !steps.iter().filter(can_replace).any(|step| address.covers(&step.address)) {
                let message = format!("the plan has no resource or action at {address} to replace");
                self.report(Diagnostic::error("gabion.plan.no-such-address", message).with_hint(
                    "it must be declared, and not left out by `--target` or `--exclude`",
                ));
            }
        }
    }

    fn require_recorded(&self, address: &Address) {
        if self.state.covered_by(address).next().is_some() {
            return;
        }
        if let Some(moved) = self.moves.values().find(|it| address.covers(&it.from)) {
            if !moved.inferred {
                let message = format!("`state-moves` moves {} to {}", moved.from, moved.to);
                let diagnostic = Diagnostic::error("gabion.plan.no-such-address", message);
                self.report(diagnostic.with_hint("name it by its new address"));
            }
            return;
        }
        let nodes = self.engine.program.root.body.nodes.iter();
        let known = (nodes.map(|node| format!("{}.{}", node.category, node.name)))
            .chain(self.state.entries.keys().map(ToString::to_string));
        let message = format!("neither the factory nor its state has {address}");
        self.report(
            Diagnostic::error("gabion.plan.no-such-address", message)
                .with_hint("`gabion state list` and `gabion print-graph` print the addresses")
                .suggesting(&address.to_string(), known),
        );
    }
}
