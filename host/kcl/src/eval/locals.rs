//! The stack of local names.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::scope::Frame;
use crate::program::PackageId;
use crate::value::{Captured, Value, is_same_name};

/// Up to this many of the newest locals are searched one by one. Most are gone before there are more.
const MAX_UNINDEXED: usize = 12;

/// The locals of all running frames. A callee sees its callers' within one package, as in `kcl-lib`.
#[derive(Default)]
pub(super) struct Locals {
    pub stack: Vec<Local>,
    /// How many locals, from the first, `innermost` knows.
    indexed: usize,
    innermost: FxHashMap<Rc<str>, usize>,
    /// Those below belong to code that a global's setter has interrupted.
    pub floor: usize,
    /// Goes up with each assignment. Loop variables and entries from before that hide no attribute
    /// and stand for no key any more, as in `kcl-lib`.
    pub epoch: u64,
}

pub(super) struct Local {
    name: Rc<str>,
    pub package: PackageId,
    /// Known once it is indexed.
    shadows: Option<usize>,
    epoch: Option<u64>,
    pub kind: LocalKind,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LocalKind {
    Parameter,
    Variable,
    Loop,
    /// An earlier entry of a dict.
    Entry,
    /// An earlier entry within the braces of a schema. Unlike others, it hides an attribute.
    Configuration,
}

impl Locals {
    pub fn len(&self) -> usize {
        self.stack.len()
    }

    pub fn push(&mut self, package: PackageId, name: &Rc<str>, kind: LocalKind, value: Value) {
        if self.stack.len() - self.indexed == MAX_UNINDEXED {
            for (index, local) in self.stack.iter_mut().enumerate().skip(self.indexed) {
                local.shadows = self.innermost.insert(local.name.clone(), index);
            }
            self.indexed = self.stack.len();
        }
        let (name, epoch) = (name.clone(), Some(self.epoch));
        self.stack.push(Local { name, package, shadows: None, epoch, kind, value });
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        while self.indexed > length {
            self.indexed -= 1;
            let Local { name, shadows, .. } = &self.stack[self.indexed];
            match shadows {
                Some(index) => self.innermost.insert(name.clone(), *index),
                None => self.innermost.remove(name),
            };
        }
        self.stack.truncate(length);
    }

    /// The places of the locals of this name from `start` on, innermost first.
    pub fn named(&self, name: &str, start: usize) -> impl Iterator<Item = usize> {
        let mut end = self.stack.len();
        std::iter::from_fn(move || {
            end = self.find_before(name, start, end)?;
            Some(end)
        })
    }

    pub fn find(&self, name: &str, start: usize) -> Option<usize> {
        self.find_before(name, start, self.stack.len())
    }

    /// `end` is the length of the stack, or the place of a local of this name.
    #[inline]
    fn find_before(&self, name: &str, start: usize, end: usize) -> Option<usize> {
        let mut newest = start.max(self.indexed)..end;
        let found = newest.rfind(|index| is_same_name(&self.stack[*index].name, name));
        if found.is_some() || start >= self.indexed {
            return found;
        }
        let found = if end < self.indexed {
            self.stack[end].shadows
        } else {
            self.innermost.get(name).copied()
        };
        found.filter(|index| *index >= start)
    }

    fn current_kinds(&self, name: &str, start: usize) -> impl Iterator<Item = LocalKind> {
        let locals = self.named(name, start).map(|index| &self.stack[index]);
        locals.filter(|it| it.epoch == Some(self.epoch)).map(|it| it.kind)
    }

    pub fn is_loop_variable(&self, name: &str, start: usize) -> bool {
        self.current_kinds(name, start).any(|kind| kind == LocalKind::Loop)
    }

    pub fn hides_attribute(&self, name: &str, start: usize) -> bool {
        let mut kinds = self.current_kinds(name, start);
        kinds.any(|kind| matches!(kind, LocalKind::Loop | LocalKind::Configuration))
    }

    /// Brings the locals from `start` on into the present epoch.
    pub fn renew(&mut self, start: usize) {
        let epoch = Some(self.epoch);
        if self.stack.get(start).is_some_and(|first| first.epoch != epoch) {
            self.stack[start..].iter_mut().for_each(|local| local.epoch = epoch);
        }
    }

    /// The end of a loop has the effect of an assignment on an outer local of its variable's name.
    pub fn outdate(&mut self, name: &str, start: usize) {
        if let Some(index) = self.find(name, start) {
            self.stack[index].epoch = None;
        }
    }

    pub fn capture(&self, frame: &Frame) -> Captured {
        let own = self.stack[frame.start..].iter().rev();
        let mut captured: Captured = own.map(|it| (it.name.clone(), it.value.clone())).collect();
        captured.extend(frame.captured.iter().flat_map(|outer| outer.iter().cloned()));
        captured
    }
}
