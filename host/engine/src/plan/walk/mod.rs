//! Walks the graphs of the factory and its composites, planning independent nodes at the same time.

mod calls;
mod existing;
mod frame;
mod guesses;
mod leaf;
mod node;
mod order;
mod renewals;
mod resource;
mod sources;
mod upstream;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use async_lock::Semaphore;
use async_trait::async_trait;
use futures::future::FutureExt;
use futures::stream::{FuturesUnordered, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::graph::Item;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Map, Value};
use gabion_state::Address;

use self::existing::Takeovers;
use self::frame::{Call, Finished, Frame};
use self::renewals::Renewals;
use self::sources::Sources;
use self::upstream::Rank;
use super::lessons::Lessons;
use super::past::Past;
use super::selection::Filter;
use super::{Deferred, PlanOptions, Step};
use crate::problem::Problem;
use crate::scope::Scope;

pub(super) use self::existing::{bound_inputs, cannot_import, check_unowned, look_up};
pub(super) use self::guesses::Guesses;
pub(super) use self::sources::Notes;

/// The declared nodes, each decided by itself.
#[derive(Default)]
pub(super) struct Walked {
    /// In dependency order.
    pub steps: Vec<Step>,
    pub outputs: Map,
    pub notes: HashMap<Address, Notes>,
    /// The nodes and instances that the filter kept out.
    pub left_out: HashSet<Address>,
    pub deferred: Vec<Deferred>,
    pub absent: Vec<Address>,
}

/// Finds an object for a declared resource that has no entry, which would otherwise be created.
#[async_trait(?Send)]
pub(super) trait Unrecorded {
    /// The outputs of an object that it has been bound to.
    async fn bind(
        &self,
        kind: &Arc<KindSchema>,
        step: &mut Step,
    ) -> Result<Option<Value>, Diagnostic>;
}

/// The steps of one node, under its rank and its own positions.
type Placed = (Rank, Vec<usize>, Vec<Step>);

struct Walker<'a> {
    past: &'a Past<'a>,
    options: &'a PlanOptions,
    lessons: &'a Lessons,
    unrecorded: Option<&'a dyn Unrecorded>,
    guesses: Option<&'a Guesses>,
    sources: Sources<'a>,
    /// Held while a provider is being asked about an instance.
    slots: Semaphore,
    instances: Cell<usize>,
    renewals: Renewals,
    takeovers: Takeovers,
    /// The items that are ready and ask no provider. They go first, so that a composite's inputs are
    /// judged before its nodes start.
    quick: RefCell<VecDeque<(Rc<Frame>, Item)>>,
    /// The providers' nodes that are ready.
    slow: RefCell<Vec<(Rc<Frame>, usize)>>,
    steps: RefCell<Vec<Placed>>,
    walked: RefCell<Walked>,
}

pub(super) async fn walk(
    past: &Past<'_>,
    options: &PlanOptions,
    lessons: &Lessons,
    unrecorded: Option<&dyn Unrecorded>,
    guesses: Option<&Guesses>,
) -> Result<Walked, Vec<Problem>> {
    let walker = Walker {
        past,
        options,
        lessons,
        unrecorded,
        guesses,
        sources: Sources::new(past, lessons),
        slots: Semaphore::new(options.parallelism.get()),
        instances: Cell::new(0),
        renewals: Renewals::default(),
        takeovers: Takeovers::default(),
        quick: RefCell::default(),
        slow: RefCell::default(),
        steps: RefCell::default(),
        walked: RefCell::default(),
    };
    let root =
        Frame::new(past.engine.root_scope(past.libraries), Call::default(), Filter::of(options));
    walker.admit(&root, root.starts());
    walker.finish_items().await;
    let mut walked = walker.walked.take();
    if root.is_complete() {
        match root.scope.outputs(|index| root.selection.can_evaluate(Item::Output(index))) {
            Ok(outputs) => walked.outputs = outputs,
            Err(errors) => errors.into_iter().for_each(|error| past.problems.report(error)),
        }
    } else if past.problems.is_clear() {
        let message = "planning stopped before it had reached every node";
        past.problems.report(Diagnostic::error("gabion.internal", message));
    }
    // After a failed node, its entries would be mistaken for orphans. A refused read may be its cause.
    if !past.problems.is_clear() {
        past.problems.uphold_refusals();
    }
    past.problems.stop()?;
    let mut steps = walker.steps.take();
    steps.sort_unstable_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
    walked.deferred.sort_unstable_by(|a, b| a.address.cmp(&b.address));
    walked.absent.sort_unstable();
    let steps = steps.into_iter().flat_map(|it| it.2).collect();
    Ok(Walked { steps, notes: walker.sources.notes.take(), ..walked })
}

impl Walker<'_> {
    /// Plans every item whose dependencies could be planned. One that fails has reported why.
    async fn finish_items(&self) {
        let next_quick = || self.quick.borrow_mut().pop_front();
        let next_slow = || self.slow.borrow_mut().pop();
        let mut running = FuturesUnordered::new();
        loop {
            while let Some((frame, item)) = next_quick() {
                let finished = (!frame.has_failed.get()).then(|| self.plan_item(&frame, item));
                finished.flatten().into_iter().for_each(|it| self.finish(&frame, item, it));
            }
            while running.len() < self.options.parallelism.get()
                && let Some((frame, index)) = next_slow()
            {
                if !frame.has_failed.get() {
                    running.push(
                        self.plan_node(frame.clone(), index).map(move |it| (frame, index, it)),
                    );
                }
            }
            let Some((frame, index, finished)) = running.next().await else { return };
            finished.into_iter().for_each(|it| self.finish(&frame, Item::Node(index), it));
        }
    }

    fn admit(
        &self,
        frame: &Rc<Frame>,
        items: impl IntoIterator<Item = Item, IntoIter: DoubleEndedIterator>,
    ) {
        for item in items.into_iter().rev() {
            match item {
                Item::Node(index) if frame.scope.module.inner(index).is_none() => {
                    self.slow.borrow_mut().push((frame.clone(), index))
                }
                _ => self.quick.borrow_mut().push_back((frame.clone(), item)),
            }
        }
    }

    /// Counts one thing that `item` waits for as over.
    fn release(&self, frame: &Rc<Frame>, item: Item) {
        self.admit(frame, frame.release(item).then_some(item));
    }

    fn finish(&self, frame: &Rc<Frame>, item: Item, finished: Finished) {
        self.admit(frame, frame.finish(item, finished));
        let (Some(outer), Some(call)) = (frame.call.outer.upgrade(), &frame.scope.caller) else {
            return;
        };
        if let Item::Output(output) = item {
            self.release(&outer, Item::Result(call.index, output));
        }
        if frame.is_complete() {
            self.release(&outer, Item::Node(call.index));
        }
    }

    fn plan_item(&self, frame: &Rc<Frame>, item: Item) -> Option<Finished> {
        let scope = &frame.scope;
        let is_covered = frame.selection.can_evaluate(item);
        let upstream = match item {
            Item::Opening(node) => return self.open_call(frame, node),
            Item::Argument(node, input) => return self.pass_argument(frame, node, input),
            Item::Result(node, output) => return Some(self.gather_result(frame, node, output)),
            Item::Node(node) => return Some(self.close_call(frame, node)),
            Item::Input(_) | Item::Local(_) => frame.awaited(item).by(None),
            Item::Output(index) => {
                if is_covered && scope.caller.is_some() {
                    scope.give_output(index).map_err(|error| self.report_in(scope, error)).ok()?;
                }
                frame.awaited(item).by(None)
            }
            Item::Config(index) => {
                if is_covered {
                    let alias = &scope.module.body.configs[index].alias;
                    let evaluated = self.past.configs.borrow_mut().evaluate(scope, alias);
                    evaluated.map_err(|error| self.report_in(scope, error)).ok()?;
                }
                frame.awaited(item).by(None).order_alone()
            }
        };
        Some(Finished { upstream, ..Finished::default() })
    }

    fn report_in(&self, scope: &Scope, diagnostic: Diagnostic) {
        self.past.problems.report(Problem { address: scope.address.clone(), diagnostic });
    }

    /// Puts `steps` at their own `positions` in the plan, or else right after what they wait for.
    fn place(&self, positions: Vec<usize>, awaited: Rank, steps: Vec<Step>) -> Rank {
        let rank = (positions.as_slice().into(), 0).max((awaited.0, awaited.1 + 1));
        self.steps.borrow_mut().push((rank.clone(), positions, steps));
        rank
    }
}
