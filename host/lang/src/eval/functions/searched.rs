//! Indexes a long list that is searched again and again.

use std::collections::{HashSet, VecDeque};

use crate::Name;
use crate::value::Value;

const MOST_KEPT: usize = 16;

/// The latest lists, each with its strings from the second search on.
#[derive(Default)]
pub(super) struct Searched(VecDeque<(Value, Option<HashSet<Name>>)>);

impl Searched {
    /// `None` if the list has to be scanned.
    pub fn has(&mut self, list: &Value, wanted: &Value) -> Option<bool> {
        let (items, wanted) = (list.as_list()?, wanted.as_name()?);
        // A string also equals an asset's path.
        (list.is_large() && !list.has_asset()).then_some(())?;
        if let Some((_, index)) = self.0.iter_mut().find(|it| it.0.is_surely(list)) {
            let strings = || items.iter().filter_map(Value::as_name).cloned().collect();
            return Some(index.get_or_insert_with(strings).contains(wanted));
        }
        self.0.truncate(MOST_KEPT - 1);
        self.0.push_front((list.clone(), None));
        None
    }
}
