//! What tests against null have shown about paths.

use std::collections::HashMap;

use super::table::Ty;

/// A path, with its names joined by dots, and the type that it is known to have.
pub(super) type Fact = (String, Ty);

/// What each outcome of a test shows.
#[derive(Default)]
pub(super) struct Outcomes {
    pub when_true: Vec<Fact>,
    pub when_false: Vec<Fact>,
}

impl Outcomes {
    pub fn negated(self) -> Outcomes {
        Outcomes { when_true: self.when_false, when_false: self.when_true }
    }
}

/// The facts in force.
#[derive(Default)]
pub(super) struct Facts {
    known: HashMap<String, Ty>,
    /// Each assumption, with the type that it replaced.
    undo: Vec<(String, Option<Ty>)>,
}

impl Facts {
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn get(&self, path: &str) -> Option<Ty> {
        self.known.get(path).copied()
    }

    /// Gives the mark that [`Facts::forget`] goes back to.
    pub fn assume(&mut self, facts: &[Fact]) -> usize {
        let mark = self.undo.len();
        for (path, ty) in facts {
            self.undo.push((path.clone(), self.known.insert(path.clone(), *ty)));
        }
        mark
    }

    pub fn forget(&mut self, mark: usize) {
        for (path, earlier) in self.undo.drain(mark..).rev() {
            match earlier {
                Some(ty) => self.known.insert(path, ty),
                None => self.known.remove(&path),
            };
        }
    }
}
