//! What an entry records as `depends-on`, which orders its deletion long after its source is gone.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use gabion_lang::graph::{Dependency, Item};
use gabion_lang::program::{Implementation, Module};
use gabion_lang::{Category, Name};
use gabion_state::Address;

use crate::scope::Scope;

/// The nearest resources, actions and composites before each node of a body.
pub(super) struct Predecessors(HashMap<Item, Nearest>);

#[derive(Default)]
struct Nearest {
    whole: Arc<[Address]>,
    /// Nodes of which an instance needs only the one with its own key.
    paired: Vec<Address>,
}

/// Whether an instance waits only for the instance of `dependency` that has the same key.
pub(crate) fn pairs_by_key(module: &Module, dependency: &Dependency) -> bool {
    matches!(dependency.item, Item::Node(index) if dependency.same_key && module.body.nodes[index].for_each.is_some())
}

impl Predecessors {
    pub(super) fn of(scope: &Scope) -> Self {
        let module = &scope.module;
        let mut nearest: HashMap<Item, Nearest> = HashMap::new();
        for &item in module.graph.order().iter().filter(|item| !matches!(item, Item::Output(_))) {
            let mut whole = BTreeSet::new();
            let mut paired = Vec::new();
            for dependency in module.graph.dependencies(item) {
                match dependency.item {
                    Item::Node(index)
                        if is_recorded(module, index) && pairs_by_key(module, dependency) =>
                    {
                        paired.push(scope.node_address(index, None));
                    }
                    Item::Node(index) if is_recorded(module, index) => {
                        whole.insert(scope.node_address(index, None));
                    }
                    looked_through => {
                        let beyond = nearest.get(&looked_through).into_iter();
                        whole.extend(
                            beyond
                                .flat_map(|beyond| beyond.whole.iter().chain(&beyond.paired))
                                .cloned(),
                        );
                    }
                }
            }
            nearest.insert(item, Nearest { whole: whole.into_iter().collect(), paired });
        }
        Self(nearest)
    }

    pub(super) fn of_instance(
        &self,
        index: usize,
        key: Option<&Name>,
        of_call: &Arc<[Address]>,
    ) -> Arc<[Address]> {
        let Some(nearest) = self.0.get(&Item::Node(index)) else { return of_call.clone() };
        if nearest.paired.is_empty() && of_call.is_empty() {
            return nearest.whole.clone();
        }
        let paired = nearest.paired.iter().map(|node| node.with_key(key.cloned()));
        let all: BTreeSet<_> =
            nearest.whole.iter().chain(of_call.iter()).cloned().chain(paired).collect();
        all.into_iter().collect()
    }
}

/// A provider's data source holds nothing that could be deleted, so order passes through it.
fn is_recorded(module: &Module, index: usize) -> bool {
    module.body.nodes[index].category != Category::DataSource
        || matches!(module.implementation(index), Implementation::Composite { .. })
}
