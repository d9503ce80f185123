//! The entries of a finished map. Most maps are small, and a tree would give each room for eleven.

use std::sync::Arc;
use std::{iter, slice};

use super::{Map, Value};
use crate::Name;

/// In ascending byte order of their keys. Cheap to clone.
#[derive(Clone, Default, PartialEq)]
pub struct Entries(pub(super) Arc<[(Name, Value)]>);

type Iter<'a> =
    iter::Map<slice::Iter<'a, (Name, Value)>, fn(&'a (Name, Value)) -> (&'a Name, &'a Value)>;

/// Up to this many, comparing lengths first beats a search by order.
const FEW: usize = 12;

impl Entries {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|position| &self.0[position].1)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    pub fn iter(&self) -> Iter<'_> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &Name> + ExactSizeIterator + Clone {
        self.0.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator + Clone {
        self.0.iter().map(|(_, value)| value)
    }

    pub fn as_slice(&self) -> &[(Name, Value)] {
        &self.0
    }

    /// A copy that can be changed.
    pub fn to_map(&self) -> Map {
        self.0.iter().cloned().collect()
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        match self.len() {
            ..=FEW => self.0.iter().position(|(own, _)| **own == *key),
            _ => self.0.binary_search_by(|(own, _)| (**own).cmp(key)).ok(),
        }
    }
}

/// Of two entries with one key, the later counts.
impl From<Vec<(Name, Value)>> for Entries {
    fn from(mut entries: Vec<(Name, Value)>) -> Self {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|later, earlier| {
                let is_twin = later.0 == earlier.0;
                if is_twin {
                    std::mem::swap(later, earlier);
                }
                is_twin
            });
        }
        Self(entries.into())
    }
}

impl FromIterator<(Name, Value)> for Entries {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(entries: I) -> Self {
        Vec::from_iter(entries).into()
    }
}

impl From<Map> for Entries {
    fn from(map: Map) -> Self {
        Self(map.into_iter().collect())
    }
}

impl<'a> IntoIterator for &'a Entries {
    type Item = (&'a Name, &'a Value);
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_in_any_order_give_what_a_tree_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..60 {
            let pairs: Vec<(Name, Value)> =
                (0..length).map(|it| (random.u8(..40).to_string().into(), it.into())).collect();
            let (entries, map) = (Entries::from(pairs.clone()), Map::from_iter(pairs));
            assert!(entries.iter().eq(&map));
            assert!((0..41).map(|it| it.to_string()).all(|it| entries.get(&it) == map.get(&*it)));
        }
    }
}
