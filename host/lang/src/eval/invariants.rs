//! Remembers the costly parts of expressions that come out the same for every instance and every item.
//!
//! What a part has read is seen while it is evaluated. If that includes neither `@each` nor a name of a
//! comprehension around it, the next evaluation would go the same way.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Environment;
use super::functions::Memo;
use super::machine::{Frame, Machine};
use crate::Name;
use crate::syntax::ast::{Expr, ExprKind, StepKind};
use crate::value::Value;

/// Less than this is as quick to do again.
pub(super) const COSTLY_STEPS: usize = 64;
const COSTLY_BYTES: usize = 4 << 10;
/// Instances often take turns among a few inputs, such as one for each region.
const MOST_VARIANTS: usize = 8;

/// What all evaluators of one run share: the parts that read no node, and so hold for every instance of a
/// composite that has the same inputs.
#[derive(Clone, Default)]
pub struct Invariants(Rc<(Remembered, RefCell<Memo>)>);

impl Invariants {
    pub(super) fn memo(&self) -> RefMut<'_, Memo> {
        self.0.1.borrow_mut()
    }
}

#[derive(Default)]
pub(super) struct Remembered {
    /// For each expression, its values for the latest inputs.
    parts: RefCell<FxHashMap<*const ExprKind, VecDeque<Rc<Part>>>>,
    bytes: Cell<usize>,
}

struct Part {
    /// Keeps its key from being used again.
    _expr: Expr,
    value: Value,
    inputs: Vec<(InputRead, Value)>,
    bytes: usize,
}

/// An input, or only one field of it.
#[derive(Clone, PartialEq)]
pub(super) struct InputRead {
    pub input: Name,
    pub field: Option<Name>,
}

impl InputRead {
    fn value(&self, env: &dyn Environment) -> Option<Value> {
        let whole = env.input(&self.input)?;
        let Some(field) = &self.field else { return Some(whole) };
        Some(whole.as_map()?.get(field)?.clone().sensitive_if(whole.is_sensitive()))
    }
}

/// What an evaluation has read of its body.
#[derive(Clone, Default)]
pub(super) struct Reads {
    pub inputs: Vec<InputRead>,
    pub has_node: bool,
}

/// What the innermost part that is being watched has read so far.
pub(super) struct Watch {
    pub reads: Reads,
    /// The position of the outermost binding, or zero for `@each`, which comes before them all.
    pub outermost: usize,
}

impl Default for Watch {
    fn default() -> Self {
        Self { reads: Reads::default(), outermost: usize::MAX }
    }
}

pub(super) struct Watched<'a> {
    expr: &'a Expr,
    outer: Watch,
    steps: usize,
    memory: usize,
    kept: usize,
}

impl Reads {
    pub fn note_input(&mut self, read: &InputRead) {
        if !self.inputs.contains(read) {
            self.inputs.push(read.clone());
        }
    }

    pub fn include(&mut self, other: &Self) {
        other.inputs.iter().for_each(|read| self.note_input(read));
        self.has_node |= other.has_node;
    }
}

impl Remembered {
    fn get(&self, expr: &Expr, env: &dyn Environment) -> Option<Rc<Part>> {
        let is_unchanged =
            |(read, was): &(InputRead, Value)| read.value(env).is_some_and(|it| it.is_surely(was));
        let parts = self.parts.borrow();
        let variants = parts.get(&std::ptr::from_ref(expr.kind()))?;
        variants.iter().find(|it| it.inputs.iter().all(is_unchanged)).cloned()
    }

    /// Gives `false` if there is no room.
    fn keep(&self, expr: &Expr, part: Part, room: usize) -> bool {
        let mut parts = self.parts.borrow_mut();
        let variants = parts.entry(expr.kind()).or_default();
        let fits = || self.bytes.get().saturating_add(part.bytes) <= room;
        while (variants.len() >= MOST_VARIANTS || !fits())
            && let Some(oldest) = variants.pop_back()
        {
            self.bytes.update(|bytes| bytes - oldest.bytes);
        }
        let fits = fits();
        if fits {
            self.bytes.update(|bytes| bytes + part.bytes);
            variants.push_front(Rc::new(part));
        }
        fits
    }

    fn forget(&self, expr: &Expr) {
        let variants = self.parts.borrow_mut().remove(&std::ptr::from_ref(expr.kind()));
        variants.iter().flatten().for_each(|it| self.bytes.update(|bytes| bytes - it.bytes));
    }
}

fn may_be_costly(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Path(path) => path.steps.iter().any(|it| matches!(it.kind, StepKind::Splat)),
        ExprKind::Call(_)
        | ExprKind::Steps { .. }
        | ExprKind::Comprehension(_)
        | ExprKind::Binary { .. }
        | ExprKind::Template { .. }
        | ExprKind::List(_)
        | ExprKind::Object(_) => true,
        _ => false,
    }
}

impl<'a> Machine<'a> {
    /// Gives the value of `expr` if it is remembered. Otherwise it watches it, if that may pay.
    pub fn recall(&mut self, expr: &'a Expr) -> Option<Value> {
        if !self.is_repeating() || !may_be_costly(expr.kind()) {
            return None;
        }
        let [own, common] = self.memories();
        for (memory, has_node) in [(own, true), (common, false)] {
            if let Some(part) = memory.get(expr, self.env) {
                part.inputs.iter().for_each(|(read, _)| self.watch.reads.note_input(read));
                self.watch.reads.has_node |= has_node;
                return Some(part.value.clone());
            }
        }
        let (steps, memory, kept) = (self.budget.steps, self.budget.memory, self.kept.len());
        let outer = std::mem::take(&mut self.watch);
        self.push(Frame::Watched(Watched { expr, outer, steps, memory, kept }));
        None
    }

    pub fn close_watched(&mut self, part: Watched<'a>, value: &Value) {
        let Watch { reads, outermost } = std::mem::replace(&mut self.watch, part.outer);
        self.watch.reads.include(&reads);
        self.watch.outermost = self.watch.outermost.min(outermost);
        let allocated = self.budget.memory - part.memory;
        let is_costly = self.budget.steps - part.steps >= COSTLY_STEPS || allocated >= COSTLY_BYTES;
        if outermost <= self.scope.bindings.len() || !is_costly {
            return;
        }
        // This instance of the body does not reach the parts inside again.
        self.forget_since(part.kept);
        let memory = self.memories()[usize::from(!reads.has_node)];
        let bytes = allocated.min(value.size().saturating_mul(size_of::<Value>()));
        let with_value = |read: InputRead| read.value(self.env).map(|value| (read, value));
        let Some(inputs) = reads.inputs.into_iter().map(with_value).collect() else { return };
        let kept = Part { _expr: part.expr.clone(), value: value.clone(), inputs, bytes };
        if memory.keep(part.expr, kept, self.evaluator.limits.memory / 4) {
            self.kept.push(part.expr);
        }
    }

    /// Drops all but the first `count` of the parts that this evaluation has remembered, unless other instances
    /// of the body may need them.
    pub fn forget_since(&mut self, count: usize) {
        let [own, common] = self.memories();
        for expr in self.kept.drain(count..) {
            own.forget(expr);
            if !self.evaluator.has_siblings {
                common.forget(expr);
            }
        }
    }

    fn is_repeating(&self) -> bool {
        let scope = &self.scope;
        (scope.each.is_some() || !scope.bindings.is_empty() || self.evaluator.has_siblings)
            && !scope.lenient
            && scope.file.is_none()
    }

    /// That of the parts which read nodes, and that of the others.
    fn memories(&self) -> [&'a Remembered; 2] {
        [&self.evaluator.invariants, &self.evaluator.common.0.0]
    }
}
