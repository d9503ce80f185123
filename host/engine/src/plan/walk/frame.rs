//! One body that is being walked: what its items still wait for, and what the finished ones mean.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use gabion_lang::Name;
use gabion_lang::graph::{Dependency, Item};
use gabion_state::{Address, Dependencies};

use super::upstream::{Odds, Upstream};
use crate::plan::selection::{Filter, Selection};
use crate::scope::{Guards, Scope};

pub(super) struct Frame {
    pub scope: Rc<Scope>,
    pub call: Call,
    pub selection: Selection,
    /// The bodies of each call that has been opened, by key.
    pub inner: RefCell<HashMap<usize, Vec<Rc<Frame>>>>,
    /// Of all its nodes that are finished.
    pub members: RefCell<Upstream>,
    /// What each of its arguments uses.
    pub given: RefCell<Vec<Dependencies>>,
    /// Its inputs are wrong, and its nodes would only say so again.
    pub has_failed: Cell<bool>,
    /// By the position of the item.
    waiting_for: RefCell<Vec<usize>>,
    finished: RefCell<Vec<Option<Finished>>>,
    unfinished: Cell<usize>,
}

/// What all that is inside a composite inherits.
#[derive(Default)]
pub(super) struct Call {
    pub outer: Weak<Frame>,
    /// Of what its meta keys name.
    pub upstream: Upstream,
    pub guards: Guards,
    /// The start of its nodes' ranks.
    pub positions: Vec<usize>,
    /// Some part of it, or of a call around it, waits for another by way of the outside.
    pub is_entangled: bool,
}

#[derive(Default)]
pub(super) struct Finished {
    pub upstream: Upstream,
    pub parts: Parts,
}

/// What an item means to an instance that reads only the one with its own key.
#[derive(Default)]
pub(super) enum Parts {
    /// The same as to any other.
    #[default]
    None,
    /// Those that have work to do at apply, and their node unless order passes through it.
    Instances(HashMap<Name, Odds>, Option<Address>),
    Outputs(HashMap<Name, Upstream>),
}

/// What an item waits for.
pub(super) struct Awaited {
    frame: Rc<Frame>,
    shared: Upstream,
    paired: Vec<Item>,
}

impl Frame {
    pub(super) fn new(scope: Rc<Scope>, call: Call, filter: Filter) -> Rc<Self> {
        let depth = scope.address.as_ref().map_or(0, |call| call.segments().len());
        let graph = &scope.module.graph;
        // An input waits for the caller.
        let count =
            |&item| graph.dependencies(item).len() + usize::from(matches!(item, Item::Input(_)));
        Rc::new(Self {
            selection: Selection::new(&scope.module, depth, filter),
            waiting_for: RefCell::new(graph.order().iter().map(count).collect()),
            finished: RefCell::new(graph.order().iter().map(|_| None).collect()),
            unfinished: Cell::new(graph.order().len()),
            inner: RefCell::default(),
            members: RefCell::default(),
            given: RefCell::default(),
            has_failed: Cell::default(),
            scope,
            call,
        })
    }

    /// The items that wait for nothing.
    pub(super) fn starts(&self) -> Vec<Item> {
        let counts = self.waiting_for.borrow();
        let all = self.scope.module.graph.order().iter().zip(&*counts);
        all.filter(|(_, count)| **count == 0).map(|(item, _)| *item).collect()
    }

    /// Makes `item` wait for `count` more things.
    pub(super) fn hold(&self, item: Item, count: usize) {
        self.scope
            .module
            .graph
            .position(item)
            .into_iter()
            .for_each(|it| self.waiting_for.borrow_mut()[it] += count);
    }

    /// Counts one of those as over, and tells whether it was the last.
    pub(super) fn release(&self, item: Item) -> bool {
        let Some(position) = self.scope.module.graph.position(item) else { return false };
        let count = &mut self.waiting_for.borrow_mut()[position];
        *count -= 1;
        *count == 0
    }

    /// Gives the items that this makes ready.
    pub(super) fn finish(&self, item: Item, finished: Finished) -> Vec<Item> {
        let graph = &self.scope.module.graph;
        if matches!(item, Item::Node(_)) {
            let own = Upstream { uses: <_>::default(), ..finished.upstream.clone() };
            self.members.replace(self.members.take().and(own));
        }
        if let Some(position) = graph.position(item) {
            self.finished.borrow_mut()[position] = Some(finished);
        }
        self.unfinished.set(self.unfinished.get() - 1);
        graph.dependents(item).filter(|it| self.release(*it)).collect()
    }

    pub(super) fn is_complete(&self) -> bool {
        self.unfinished.get() == 0
    }

    /// What a finished item means: for the instance with `key`, or else as a whole.
    pub(super) fn meaning(&self, item: Item, key: Option<&Name>) -> Upstream {
        let finished = self.finished.borrow();
        let position = self.scope.module.graph.position(item);
        let Some(Finished { upstream, parts }) = position.and_then(|it| finished[it].as_ref())
        else {
            return Upstream::default();
        };
        match (parts, key) {
            (Parts::Instances(changing, node), Some(key)) => Upstream {
                changes: changing.get(key).copied().unwrap_or_default(),
                pending: changing.contains_key(key),
                uses: node
                    .as_ref()
                    .map_or(upstream.uses.clone(), |it| it.with_key(Some(key.clone())).into()),
                ..upstream.clone()
            },
            (Parts::Outputs(all), Some(key)) => all.get(key).unwrap_or(upstream).clone(),
            _ => upstream.clone(),
        }
    }

    /// A node and an output also wait for what the call does.
    pub(super) fn awaited(self: &Rc<Self>, item: Item) -> Awaited {
        let dependencies = self.scope.module.graph.dependencies(item).iter();
        let is_own = |it: &&Dependency| {
            matches!(it.item, Item::Opening(_)) && it.item.whole() == item.whole()
        };
        let (paired, whole): (Vec<_>, Vec<_>) =
            dependencies.filter(|it| !is_own(it)).partition(|it| it.same_key);
        let call = matches!(item, Item::Node(_) | Item::Opening(_) | Item::Output(_))
            .then(|| self.call.upstream.clone());
        let shared = whole
            .into_iter()
            .map(|it: &Dependency| self.meaning(it.item, None))
            .chain(call)
            .collect();
        Awaited {
            frame: self.clone(),
            shared,
            paired: paired.into_iter().map(|it| it.item).collect(),
        }
    }

    /// The place that `node` has in the plan, unless it waits for something later.
    pub(super) fn positions_of(&self, node: usize) -> Vec<usize> {
        let own = self.scope.module.graph.position(Item::Node(node));
        self.call.positions.iter().copied().chain(own).collect()
    }
}

impl Awaited {
    /// By the instance with `key`, or else by all.
    pub(super) fn by(&self, key: Option<&Name>) -> Upstream {
        match self.paired.is_empty() {
            true => self.shared.clone(),
            false => self
                .paired
                .iter()
                .map(|it| self.frame.meaning(*it, key))
                .chain([self.shared.clone()])
                .collect(),
        }
    }
}
