//! The keys of a dict. Copies share them, as do the instances of a schema and the values of a literal.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

type Set = IndexSet<Rc<str>, FxBuildHasher>;

/// Up to this many keys, comparing with each is quicker than hashing.
const FEW: usize = 8;

/// Distinct keys, in order: the first `len` of the set. The rest of it are those expected next.
#[derive(Clone, Default)]
pub(crate) struct Keys {
    set: Option<Rc<Set>>,
    len: usize,
}

impl Keys {
    /// No keys yet. Adding those of `self`, in their order, takes no memory and no search.
    pub fn expected(&self) -> Self {
        Self { set: self.set.clone(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, position: usize) -> Option<&Rc<str>> {
        self.set.as_ref()?.get_index(position).filter(|_| position < self.len)
    }

    pub fn iter(&self) -> indexmap::set::Iter<'_, Rc<str>> {
        self.set.as_ref().map(|set| set.as_slice()[..self.len].iter()).unwrap_or_default()
    }

    #[inline]
    pub fn position(&self, key: &str) -> Option<usize> {
        if self.len <= FEW {
            return self.iter().position(|it| is_same_name(it, key));
        }
        self.set.as_ref()?.get_index_of(key).filter(|position| *position < self.len)
    }

    /// Gives the key's position, which is the last if it is new.
    pub fn insert(&mut self, key: &Rc<str>) -> usize {
        let next = self.set.as_ref().and_then(|set| set.get_index(self.len));
        if !next.is_some_and(|next| is_same_name(next, key)) {
            if let Some(position) = self.position(key) {
                return position;
            }
            self.own().insert(key.clone());
        }
        self.len += 1;
        self.len - 1
    }

    pub fn extend(&mut self, more: &Self) {
        if self.len == 0 {
            *self = more.clone();
        } else {
            more.iter().for_each(|key| _ = self.insert(key));
        }
    }

    /// The last key takes the place of the one that goes.
    pub fn swap_remove(&mut self, position: usize) {
        self.own().swap_remove_index(position);
        self.len -= 1;
    }

    fn own(&mut self) -> &mut Set {
        if self.set.as_ref().is_some_and(|set| set.len() > self.len) {
            self.set = Some(Rc::new(self.iter().cloned().collect()));
        }
        Rc::make_mut(self.set.get_or_insert_default())
    }
}

/// `==`, which tells most short names apart without a call.
#[inline]
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    a.len() == b.len()
        && (a.as_ptr() == b.as_ptr() || (a.as_bytes().last() == b.as_bytes().last() && a == b))
}
