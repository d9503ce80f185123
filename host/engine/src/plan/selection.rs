//! Which declared nodes a plan covers: targets with all that they need, less the excluded ones and all
//! that needs them. It is decided from the source alone, so a node that is left out is never evaluated.

use std::collections::{BTreeSet, HashMap, HashSet};

use gabion_lang::Name;
use gabion_lang::graph::Item;
use gabion_lang::program::Module;
use gabion_state::Address;

use super::PlanOptions;
use super::walk::pairs_by_key;

/// The operator's addresses that reach into one body.
#[derive(Clone, Default)]
pub(super) struct Filter {
    /// `None` is the whole body.
    pub targets: Option<Vec<Address>>,
    pub excluded: Vec<Address>,
}

impl Filter {
    pub(super) fn of(options: &PlanOptions) -> Self {
        let targets = Some(options.targets.clone()).filter(|targets| !targets.is_empty());
        Self { targets, excluded: options.excludes.clone() }
    }

    pub(super) fn is_everything(&self) -> bool {
        self.targets.is_none() && self.excluded.is_empty()
    }

    pub(super) fn names_as_target(&self, address: &Address) -> bool {
        self.targets.iter().flatten().any(|target| target.covers(address))
    }

    pub(super) fn excludes(&self, address: &Address) -> bool {
        self.excluded.iter().any(|excluded| excluded.covers(address))
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.targets.iter().flatten().chain(&self.excluded)
    }
}

pub(super) struct Selection {
    filter: Filter,
    /// Instances that are wanted whole, and those that hold a target.
    wanted: Instances,
    entered: Instances,
    /// Instances that are left out whole.
    dropped: Instances,
    /// Items of which some part is left out, so that nothing can read them.
    incomplete: HashSet<Item>,
}

impl Selection {
    /// `depth` is the number of segments in the address of the body's call.
    pub(super) fn new(module: &Module, depth: usize, filter: Filter) -> Self {
        let (mut wanted, entered) = named(module, depth, filter.targets.iter().flatten());
        let (mut dropped, pierced) = named(module, depth, &filter.excluded);
        let order = if filter.is_everything() { &[] } else { module.graph.order() };

        for &item in order.iter().rev() {
            let Some(keys) = wanted.with(&entered, item) else { continue };
            for dependency in module.graph.dependencies(item) {
                let paired = pairs_by_key(module, dependency);
                wanted.add(dependency.item, if paired { keys.clone() } else { Keys::All });
            }
        }

        let mut incomplete = HashSet::new();
        for &item in order {
            let dependencies = module.graph.dependencies(item);
            for dependency in dependencies {
                if let Some(keys) = dropped.with(&pierced, dependency.item) {
                    dropped
                        .add(item, if pairs_by_key(module, dependency) { keys } else { Keys::All });
                }
            }
            let is_whole = match item {
                Item::Node(_) => {
                    (filter.targets.is_none() || wanted.has(item, None))
                        && dropped.with(&pierced, item).is_none()
                }
                _ => dependencies.iter().all(|dependency| !incomplete.contains(&dependency.item)),
            };
            if !is_whole {
                incomplete.insert(item);
            }
        }
        Self { filter, wanted, entered, dropped, incomplete }
    }

    pub(super) fn filter(&self) -> &Filter {
        &self.filter
    }

    pub(super) fn can_evaluate(&self, item: Item) -> bool {
        !self.incomplete.contains(&item)
    }

    /// Whether any instance of the node may be in the plan.
    pub(super) fn reaches(&self, index: usize) -> bool {
        let item = Item::Node(index);
        !self.dropped.has(item, None)
            && (self.filter.targets.is_none() || self.wanted.with(&self.entered, item).is_some())
    }

    /// What is covered inside one instance, or `None` if it is left out.
    pub(super) fn inside(&self, index: usize, instance: &Address) -> Option<Filter> {
        let (item, key) = (Item::Node(index), instance.key());
        let beneath = |address: &&Address| address.segments().starts_with(instance.segments());
        let targets = match &self.filter.targets {
            _ if self.dropped.has(item, key) => return None,
            Some(targets) if !self.wanted.has(item, key) => {
                let inner: Vec<_> = targets.iter().filter(beneath).cloned().collect();
                Some(Some(inner).filter(|inner| !inner.is_empty())?)
            }
            _ => None,
        };
        let excluded = self.filter.excluded.iter().filter(beneath).cloned().collect();
        Some(Filter { targets, excluded })
    }
}

/// The instances at which addresses end, and those that they lead into.
fn named<'a>(
    module: &Module,
    depth: usize,
    addresses: impl IntoIterator<Item = &'a Address>,
) -> (Instances, Instances) {
    let (mut ends, mut passages) = (Instances::default(), Instances::default());
    for address in addresses {
        let Some([segment, rest @ ..]) = address.segments().get(depth..) else { continue };
        let Some(index) = module.body.node_index(segment.category, &segment.name) else { continue };
        // Such an address can only be that of an entry which an earlier source left behind.
        let keyed = module.body.nodes[index].for_each.is_some();
        let fits_inside = module.inner(index).is_some() && keyed == segment.key.is_some();
        if (segment.key.is_some() && !keyed) || (!rest.is_empty() && !fits_inside) {
            continue;
        }
        let keys = segment.key.clone().map_or(Keys::All, |key| Keys::Only([key].into()));
        if rest.is_empty() { &mut ends } else { &mut passages }.add(Item::Node(index), keys);
    }
    (ends, passages)
}

#[derive(Default)]
struct Instances(HashMap<Item, Keys>);

#[derive(Clone)]
enum Keys {
    All,
    Only(BTreeSet<Name>),
}

impl Keys {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Only(mut keys), Self::Only(more)) => {
                keys.extend(more);
                Self::Only(keys)
            }
            _ => Self::All,
        }
    }
}

impl Instances {
    fn add(&mut self, item: Item, keys: Keys) {
        let all = self.0.remove(&item).into_iter().fold(keys, |new, earlier| earlier.and(new));
        self.0.insert(item, all);
    }

    /// With no key, whether it has every instance.
    fn has(&self, item: Item, key: Option<&Name>) -> bool {
        match self.0.get(&item) {
            Some(Keys::Only(keys)) => key.is_some_and(|key| keys.contains(key)),
            found => found.is_some(),
        }
    }

    fn with(&self, other: &Self, item: Item) -> Option<Keys> {
        [self, other].iter().filter_map(|it| it.0.get(&item).cloned()).reduce(Keys::and)
    }
}
