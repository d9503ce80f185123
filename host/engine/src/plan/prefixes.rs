//! A map from paths, of files or of claims, in which two overlap when one starts with the other.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::path::Path;

pub(super) struct Prefixes<K, V>(BTreeMap<Vec<K>, Vec<V>>);

impl<K: Ord, V> Prefixes<K, V> {
    pub(super) fn insert(&mut self, path: Vec<K>, value: V) {
        self.0.entry(path).or_default().push(value);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values of `path`, of all that is above it and of all that is beneath it.
    pub(super) fn overlapping(&self, path: &[K]) -> impl Iterator<Item = &V> {
        let above = (0..path.len()).filter_map(|length| self.0.get(&path[..length]));
        let onwards = self.0.range::<[K], _>((Bound::Included(path), Bound::Unbounded));
        above
            .chain(onwards.take_while(|(it, _)| it.starts_with(path)).map(|(_, all)| all))
            .flatten()
    }
}

impl<K, V> Default for Prefixes<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

pub(super) fn parts(path: &Path) -> Vec<OsString> {
    path.iter().map(Into::into).collect()
}
