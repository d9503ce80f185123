//! Which replacements follow from an object that is made anew, and so must be deleted before that is.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use gabion_lang::Category;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Data, Fields, Value};
use gabion_state::{Address, Dependencies};

use crate::plan::{Decision, Step};

#[derive(Default)]
pub(super) struct Renewals {
    /// For each step, as unknowns name it, the objects made anew that its outputs come from.
    sources: RefCell<HashMap<String, Dependencies>>,
    /// Every address that covers a certain replacement which deletes first.
    ending: RefCell<HashSet<Address>>,
    /// Every address that covers one which creates first, or a conditional one that follows from that.
    likely: RefCell<HashSet<Address>>,
    /// The creates at addresses that had no object.
    newcomers: RefCell<HashSet<Address>>,
}

impl Renewals {
    /// Takes a decided step. `names_one` is whether it waits for an object that is made anew.
    pub(super) fn note(&self, kind: &KindSchema, names_one: bool, step: &mut Step) {
        let decisive = step
            .inputs
            .fields()
            .filter(|it| !step.is_object() || kind.replace_fields.contains(it.0));
        let mut follows: Vec<_> = decisive.flat_map(|it| self.sources_of(it.1)).collect();
        // A data source that names a node is there to look at it.
        if kind.category == Category::DataSource && names_one {
            follows.push(step.depends_on.clone());
        }
        let mut sources = Dependencies::union(&follows);
        if step.decision == Decision::Replace {
            let mut ending = self.ending.borrow_mut();
            step.conditional &= !sources.iter().any(|it| ending.contains(it));
            // What it took from a newcomer's place came from another object, which may be any that it used.
            // And one that is likely to go must not keep any of those from going.
            let mut likely = self.likely.borrow_mut();
            let is_likely = sources.iter().any(|it| likely.contains(it));
            if is_likely || sources.iter().any(|it| self.newcomers.borrow().contains(it)) {
                sources = Dependencies::union(
                    step.prior.iter().map(|it| &it.depends_on).chain([&sources]),
                );
            }
            match (step.conditional, step.succession()) {
                (false, None) => ending.extend(step.address.covering()),
                (false, Some(_)) => likely.extend(step.address.covering()),
                (true, _) => {
                    likely.extend(is_likely.then(|| step.address.covering()).into_iter().flatten());
                    step.change_mut().into_iter().for_each(|it| it.follows = sources.clone());
                }
            }
        }
        if step.is_object() {
            self.newcomers.borrow_mut().extend(step.prior.is_none().then(|| step.address.clone()));
            sources = Dependencies::from_iter(step.creates().then(|| step.address.clone()));
        }
        if !sources.is_empty() {
            self.sources.borrow_mut().insert(step.address.to_string(), sources);
        }
    }

    fn sources_of(&self, input: &Value) -> Vec<Dependencies> {
        let awaited = input.has_unknown().then(|| Value::unknown_from([input]));
        let Some(Data::Unknown(unknown)) = awaited.as_ref().map(Value::data) else {
            return Vec::new();
        };
        let all = self.sources.borrow();
        let of = |name: &str| name.rmatch_indices('.').find_map(|(end, _)| all.get(&name[..end]));
        unknown.waits_for().iter().filter_map(|it| of(it)).cloned().collect()
    }
}
