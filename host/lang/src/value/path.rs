//! Places inside a value, and the marks that are recorded by place.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Data, Entries, Quoted, Value};
use crate::Name;
use crate::syntax::is_name;

/// The way from a value to one of its parts. The empty path is the value itself.
pub type ValuePath = Vec<Step>;

/// One step of a [`ValuePath`]. It displays as in the language: `.name`, `['a b']` or `[0]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Key(Name),
    Index(usize),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Key(key) if is_name(key) => write!(f, ".{key}"),
            Step::Key(key) => write!(f, "[{}]", Quoted(key)),
            Step::Index(index) => write!(f, "[{index}]"),
        }
    }
}

impl Value {
    /// The path of every part that carries the mark, in ascending order.
    pub fn sensitive_paths(&self) -> Vec<ValuePath> {
        let mut paths = Vec::new();
        self.walk(&mut Vec::new(), &mut |path, part| {
            if part.sensitive {
                paths.push(path.to_vec());
            }
            part.holds_sensitive()
        });
        paths
    }

    /// A copy with these parts marked too. A path to an absent member marks nothing. Where the
    /// value has another shape than the path expects, the secret could be anywhere in that part,
    /// so all of it is marked.
    #[must_use]
    pub fn with_sensitive_paths(&self, paths: &[ValuePath]) -> Value {
        let mut edits: Vec<_> = paths.iter().map(|path| (path.as_slice(), ())).collect();
        edits.sort();
        self.edit(&edits, 0, &mut |part, (), reach| {
            let marked = match reach {
                Reach::Exact => true,
                Reach::OtherShape => !part.is_null(),
                Reach::Absent => false,
            };
            part.sensitive_if(marked)
        })
    }

    /// Visits this value, and the members of each part for which `visit` answers true.
    pub fn walk(&self, path: &mut ValuePath, visit: &mut dyn FnMut(&[Step], &Value) -> bool) {
        if !visit(path, self) {
            return;
        }
        let mut enter = |step, member: &Value| {
            path.push(step);
            member.walk(path, visit);
            path.pop();
        };
        match &self.data {
            Data::List(items) => {
                items.iter().enumerate().for_each(|(index, item)| enter(Step::Index(index), item));
            }
            Data::Map(entries) => {
                entries.iter().for_each(|(key, member)| enter(Step::Key(key.clone()), member));
            }
            _ => {}
        }
    }

    /// Passes the last part on each path through `change`, copying each collection only once.
    /// `edits` are sorted by path, and their first `level` steps lead to this value.
    pub(super) fn edit<T>(
        &self,
        edits: &[(&[Step], T)],
        level: usize,
        change: &mut dyn FnMut(Value, &T, Reach) -> Value,
    ) -> Value {
        let mut items: Option<Vec<Value>> = None;
        let mut entries: Option<Vec<(Name, Value)>> = None;
        let mut own = Vec::new();
        for group in edits.chunk_by(|a, b| a.0.get(level) == b.0.get(level)) {
            let member = match (group[0].0.get(level), &self.data) {
                (None, _) => Err(Reach::Exact),
                (Some(Step::Index(index)), Data::List(list)) => {
                    items.get_or_insert_with(|| list.to_vec()).get_mut(*index).ok_or(Reach::Absent)
                }
                (Some(Step::Key(key)), Data::Map(map)) => {
                    let entries = entries.get_or_insert_with(|| map.as_slice().to_vec());
                    map.position(key).map(|position| &mut entries[position].1).ok_or(Reach::Absent)
                }
                _ => Err(Reach::OtherShape),
            };
            match member {
                Ok(member) => *member = member.edit(group, level + 1, change),
                Err(reach) => own.extend(group.iter().map(|(_, edit)| (edit, reach))),
            }
        }
        let rebuilt = items.map(Value::from).or(entries.map(|it| Entries::from(it).into()));
        let value = rebuilt.unwrap_or_else(|| self.clone()).sensitive_if(self.sensitive);
        own.into_iter().fold(value, |value, (edit, reach)| change(value, edit, reach))
    }
}

/// Why a path ended at a part.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Exact,
    Absent,
    OtherShape,
}
