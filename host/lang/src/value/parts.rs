//! Takes the large members out of a value, so that a stored file can hold each once, however many share it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::path::Reach;
use super::stored::MAX_STORED_DEPTH;
use super::{Answers, Data, Entries, Step, Value};
use crate::Digest;

/// Names a part by its content.
pub type PartId = Digest;

/// A value with null in place of its large members. It is written like a [`Stored`](super::Stored) one, with
/// `"parts": [[KEY OR INDEX, ID], …]` besides.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Packed {
    pub(super) rest: Value,
    pub(super) links: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Link(Step, PartId);

impl Packed {
    pub(super) fn whole(value: Value) -> Self {
        Self { rest: value, links: Vec::new() }
    }

    /// Those that it names itself, and not by way of others.
    pub fn parts(&self) -> impl Iterator<Item = PartId> {
        self.links.iter().map(|link| link.1)
    }

    /// `None` if a part is missing or does not fit.
    pub fn join(self, part: impl Fn(PartId) -> Option<Value>) -> Option<Value> {
        if self.links.is_empty() {
            return Some(self.rest);
        }
        let found = self.links.iter().map(|it| Some((std::slice::from_ref(&it.0), part(it.1)?)));
        let (edits, mut fits) = (found.collect::<Option<Vec<_>>>()?, true);
        let whole = self.rest.edit(&edits, 0, &mut |hole, part, reach| {
            fits &= reach == Reach::Exact;
            if fits { part.clone() } else { hole }
        });
        // Parts within parts could otherwise multiply without bound.
        (fits && whole.depth() <= MAX_STORED_DEPTH && whole.size < u32::MAX).then_some(whole)
    }
}

/// Packs values, and goes through a shared member only once.
#[derive(Default)]
pub struct Splitter {
    known: Answers<PartId>,
    /// The parts that were met since this was last emptied, each after those that it names.
    pub found: Vec<(PartId, Rc<Packed>)>,
}

impl Splitter {
    pub fn split(&mut self, value: &Value) -> Packed {
        // A secret stays whole, since what lies inside one is stored with more care.
        if !value.is_large() || value.is_sensitive() || value.depth() > MAX_STORED_DEPTH {
            return Packed::whole(value.clone());
        }
        let mut links = Vec::new();
        let mut rest_of = |step: Step, member: &Value| match self.part(member) {
            Some(id) => {
                links.push(Link(step, id));
                Value::NULL
            }
            None => member.clone(),
        };
        let rest = match value.data() {
            Data::List(items) if items.iter().any(Value::is_large) => {
                let all = items.iter().enumerate().map(|(at, it)| rest_of(Step::Index(at), it));
                Vec::from_iter(all).into()
            }
            Data::Map(entries) if entries.values().any(Value::is_large) => {
                let entry = |(key, it): &(_, _)| {
                    (Clone::clone(key), rest_of(Step::Key(Clone::clone(key)), it))
                };
                entries.as_slice().iter().map(entry).collect::<Entries>().into()
            }
            _ => value.clone(),
        };
        Packed { rest, links }
    }

    /// `None` for one that is small, or cannot be written, which writing its holder then reports.
    fn part(&mut self, member: &Value) -> Option<PartId> {
        member.is_large().then_some(())?;
        self.known.get(member, ()).or_else(|| {
            let packed = self.split(member);
            let id = Digest::of(serde_json::to_vec(&packed).ok()?);
            self.known.keep(member, (), &id);
            self.found.push((id, Rc::new(packed)));
            Some(id)
        })
    }
}
