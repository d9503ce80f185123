//! Today's library configurations, for objects that no declared node speaks for.

use std::collections::BTreeMap;
use std::rc::Rc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::graph::Item;
use gabion_lang::value::{Fields, Value};
use gabion_lang::{LibraryPath, Name};
use gabion_state::{Address, Entry};

use super::Past;
use crate::scope::{Instance, Scope};

/// By library, then by scope and alias.
#[derive(Default)]
pub(crate) struct Configs {
    values: BTreeMap<LibraryPath, BTreeMap<(Option<Address>, Name), Value>>,
    names: Vec<String>,
}

impl Configs {
    pub(crate) fn evaluate(&mut self, scope: &Scope, alias: &Name) -> Result<(), Diagnostic> {
        self.note(scope, alias)?;
        self.names.push(scope.config_name(alias));
        Ok(())
    }

    /// A value that is not known yet leaves the earlier one in place.
    fn note(&mut self, scope: &Scope, alias: &Name) -> Result<(), Diagnostic> {
        let value = scope.config(alias)?;
        if let Some(import) = scope.module.provider(alias).filter(|_| !value.has_unknown()) {
            self.values
                .entry(import.path.clone())
                .or_default()
                .insert((scope.address.clone(), alias.clone()), value);
        }
        Ok(())
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let mut names = self.names.clone();
        names.sort_unstable();
        names
    }

    /// The configuration of the entry's own import. If that is gone, the one for the same library that is
    /// most like the recorded one, since it has today's credentials.
    pub(crate) fn for_entry(&self, entry: &Entry) -> Option<Value> {
        let candidates = self.values.get(&entry.binding.library)?;
        let likeness = |((_, alias), config): &(&(Option<Address>, Name), &Value)| {
            let shared =
                config.fields().filter(|(name, value)| value.same(&entry.config.field(name)));
            (shared.count(), *alias == entry.binding.alias)
        };
        self.of_own_import(entry)
            .or_else(|| candidates.iter().max_by_key(likeness).map(|(_, config)| config.clone()))
    }

    pub(crate) fn of_own_import(&self, entry: &Entry) -> Option<Value> {
        let candidates = self.values.get(&entry.binding.library)?;
        candidates.get(&(entry.address.parent(), entry.binding.alias.clone())).cloned()
    }
}

impl Past<'_> {
    /// Evaluates configurations from today's inputs and the recorded values of nodes, asking no provider.
    /// One that cannot be evaluated that way is left out, and the recorded one serves instead.
    /// `visit` sees each recorded instance of a declared node.
    pub(crate) fn replay(&self, visit: &mut dyn FnMut(&Instance)) {
        self.replay_body(&self.engine.root_scope(self.libraries), visit);
    }

    fn replay_body(&self, scope: &Rc<Scope>, visit: &mut dyn FnMut(&Instance)) {
        for &item in scope.module.graph.order() {
            match item {
                Item::Config(index) => {
                    _ = self
                        .configs
                        .borrow_mut()
                        .note(scope, &scope.module.body.configs[index].alias);
                }
                Item::Node(index) => self.publish_recorded(scope, index, visit),
                Item::Local(_) | Item::Output(_) => {}
            }
        }
    }

    fn publish_recorded(&self, scope: &Rc<Scope>, index: usize, visit: &mut dyn FnMut(&Instance)) {
        let node = scope.node_address(index, None);
        let instances =
            self.state.covered_by(&node).filter(|it| it.segments().len() == node.segments().len());
        for (address, entry) in instances.filter_map(|it| Some((it, self.state.entry(it)?))) {
            let instance = Instance::new(scope, index, address.key().cloned());
            if let Some(inner) = instance.inner_scope() {
                inner.enter(&instance.inputs().unwrap_or_else(|_| entry.inputs.clone()));
                self.replay_body(&inner, visit);
            }
            visit(&instance);
            // Evaluating them tells the tags that are written from the marker.
            _ = self.libraries.estate.is_some().then(|| instance.arguments());
            instance.publish(&entry.inputs, &entry.outputs);
        }
    }
}
