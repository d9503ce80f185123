//! Answers from the source whether one node waits for another.

use std::collections::{HashMap, HashSet};

use gabion_lang::graph::Item;
use gabion_lang::program::Module;
use gabion_state::Address;

pub(super) struct Ancestry<'a> {
    root: &'a Module,
    known: HashMap<(*const Module, usize, usize), bool>,
}

impl<'a> Ancestry<'a> {
    pub(super) fn new(root: &'a Module) -> Self {
        Self { root, known: HashMap::new() }
    }

    pub(super) fn waits_for(&mut self, later: &Address, earlier: &Address) -> bool {
        let mut module = self.root;
        for (own, other) in later.segments().iter().zip(earlier.segments()) {
            let [Some(from), Some(to)] =
                [own, other].map(|it| module.body.node_index(it.category, &it.name))
            else {
                break;
            };
            if from != to {
                let key = (std::ptr::from_ref(module), from, to);
                return *self
                    .known
                    .entry(key)
                    .or_insert_with(|| reaches(module, Item::Node(from), Item::Node(to)));
            }
            let Some(inner) = module.inner(from).filter(|_| own.key == other.key) else { break };
            module = inner;
        }
        false
    }
}

fn reaches(module: &Module, from: Item, to: Item) -> bool {
    let needs = |item| module.graph.dependencies(item).iter().map(|it| it.item);
    // The usual reader names its writer, which then cannot wait for it.
    if needs(to).any(|it| it == from) {
        return false;
    }
    let (mut seen, mut pending) = (HashSet::new(), vec![from]);
    while let Some(item) = pending.pop() {
        pending.extend(needs(item).filter(|it| seen.insert(*it)));
    }
    seen.contains(&to)
}
