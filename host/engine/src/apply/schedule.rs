//! Runs the graph: the earliest ready step first, within the parallelism cap and the named locks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use futures::FutureExt;
use futures::stream::{FuturesUnordered, StreamExt};
use gabion_lang::Name;
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::Address;
use petgraph::graph::NodeIndex;

use super::ahead::Waiting;
use super::graph::{Graph, Part, Task, Work};
use super::progress::Progress;
use super::{Control, Event, Run, Stage, StepFailure};
use crate::plan::Decision;

/// How many steps may wait for their intents. With a parallelism of one, steps stay strictly in turn.
const AHEAD_PER_SLOT: usize = 32;
const MOST_AHEAD: usize = 1024;

#[derive(Default)]
pub(super) struct Tally {
    pub succeeded: usize,
    pub skipped: usize,
    pub failures: Vec<StepFailure>,
    pub interrupted: bool,
    pub is_complete: bool,
}

/// Ready vertices, the earliest in the plan on top.
type Queue = BinaryHeap<Reverse<(usize, NodeIndex)>>;

#[derive(Default)]
struct Lock {
    held: bool,
    waiting: Queue,
}

struct Scheduler<'a> {
    run: &'a Run<'a>,
    graph: &'a Graph<'a>,
    on_event: &'a dyn Fn(Event),
    progress: Progress<'a>,
    ready: Queue,
    locks: HashMap<&'a Name, Lock>,
    /// The positions of the steps that have failed.
    failed: HashSet<usize>,
    /// When each step that is under way started, by its position.
    started: HashMap<usize, Duration>,
    /// The steps that count as started only once their intents are durable.
    unannounced: HashMap<&'a Address, &'a Work<'a>>,
    tally: Tally,
}

pub(super) async fn run<'a>(
    run: &'a Run<'a>,
    graph: &'a Graph<'a>,
    parallelism: usize,
    fail_fast: bool,
    control: &Control,
    on_event: &'a dyn Fn(Event),
) -> Tally {
    let mut scheduler = Scheduler::new(run, graph, on_event);
    let mut running = FuturesUnordered::new();
    let most_waiting = (parallelism - 1).saturating_mul(AHEAD_PER_SLOT).min(MOST_AHEAD);
    let waiting = || run.window.borrow().len();
    let mut withdrawn = 0;
    loop {
        let failed_fast = fail_fast && !scheduler.tally.failures.is_empty();
        let may_start = !failed_fast && !control.is_stopping() && run.session.failure().is_none();
        withdrawn += if may_start { 0 } else { run.withdraw_waiting() };
        let has_slot = |running: usize| may_start && running - waiting() < parallelism;
        while has_slot(running.len()) && scheduler.resume_next() {}
        while has_slot(running.len())
            && waiting() <= most_waiting
            && let Some((vertex, work)) = scheduler.start_next()
        {
            running.push(run.perform(work).map(move |outcome| (vertex, work, outcome)));
        }
        if running.len() == withdrawn {
            match may_start && scheduler.progress.break_stall() {
                true => continue,
                false => break,
            }
        }
        let awaits_journal = has_slot(running.len()) && waiting() > 0;
        if awaits_journal {
            run.session.hurry_ahead();
        }

        let (mut written, before) =
            (awaits_journal.then(|| Box::pin(run.session.progress())), waiting());
        let next = poll_fn(|context| match running.poll_next_unpin(context) {
            Poll::Pending if waiting() > before => Poll::Ready(None),
            Poll::Pending => {
                written.as_mut().map_or(Poll::Pending, |it| it.poll_unpin(context).map(|()| None))
            }
            ended => ended,
        });
        let Some(ended) = control.unless_cancelled(next).await else { break };
        ended.into_iter().for_each(|(vertex, work, outcome)| scheduler.end(vertex, work, outcome));
    }
    run.withdraw_waiting();
    let mut tally = scheduler.tally;
    tally.is_complete = scheduler.progress.is_complete();
    tally.interrupted = control.is_stopping() && !tally.is_complete;
    tally
}

impl<'a> Scheduler<'a> {
    fn new(run: &'a Run<'a>, graph: &'a Graph<'a>, on_event: &'a dyn Fn(Event)) -> Self {
        // Each step moves to another count when it ends.
        let skipped = graph.tasks.node_weights().filter(|task| is_counted(task)).count();
        Self {
            run,
            graph,
            on_event,
            progress: Progress::new(graph),
            ready: Queue::new(),
            locks: HashMap::new(),
            failed: HashSet::new(),
            started: HashMap::new(),
            unannounced: HashMap::new(),
            tally: Tally { skipped, ..Tally::default() },
        }
    }

    /// Gives a slot to the first step that waits, if its intent is durable.
    fn resume_next(&mut self) -> bool {
        let is_due = |it: &mut Waiting| self.run.session.has_written_ahead(it.ticket);
        let Some(Waiting { address, turn, .. }) = self.run.window.borrow_mut().pop_front_if(is_due)
        else {
            return false;
        };
        self.unannounced.remove(&address).into_iter().for_each(|work| self.announce(work));
        _ = turn.send(());
        true
    }

    fn start_next(&mut self) -> Option<(NodeIndex, &'a Work<'a>)> {
        for vertex in self.progress.ready.drain(..) {
            let Task::Work(work) = &self.graph.tasks[vertex] else { continue };
            self.ready.push(Reverse((work.position, vertex)));
        }
        loop {
            let entry @ Reverse((_, vertex)) = self.ready.pop()?;
            let Task::Work(work) = &self.graph.tasks[vertex] else { continue };
            if let Some(name) = lock_of(work) {
                let lock = self.locks.entry(name).or_default();
                if std::mem::replace(&mut lock.held, true) {
                    lock.waiting.push(entry);
                    continue;
                }
            }
            let is_idle = match work.part {
                Part::Delete(Some(_)) => {
                    self.run.conditions.decision(work.step) != Decision::Replace
                        || work.step.keeps_old()
                }
                Part::Check(_) => true,
                _ => !work.step.is_call(),
            };
            match is_idle {
                true => {}
                false if self.run.writes_ahead(work.step) => {
                    _ = self.unannounced.insert(&work.step.address, work)
                }
                false => self.announce(work),
            }
            return Some((vertex, work));
        }
    }

    fn end(&mut self, vertex: NodeIndex, work: &'a Work<'a>, outcome: Result<(), Diagnostic>) {
        if let Some(name) = lock_of(work) {
            self.release(name);
        }
        match outcome {
            Ok(()) => {
                if work.step.is_call() && work.ends_step(self.run.conditions.decision(work.step)) {
                    if self.unannounced.remove(&work.step.address).is_some() {
                        self.announce(work);
                    }
                    self.tally.skipped -= 1;
                    self.tally.succeeded += 1;
                    self.emit(work, Stage::Done);
                    self.started.remove(&work.position);
                }
                if matches!(work.part, Part::Check(_)) {
                    let is_kept = self.run.conditions.decision(work.step) != Decision::Replace;
                    self.progress.decide(work.position, is_kept);
                }
                self.progress.finish(vertex);
            }
            Err(diagnostic) => self.fail(vertex, work, diagnostic),
        }
    }

    fn release(&mut self, name: &'a Name) {
        let lock = self.locks.entry(name).or_default();
        lock.held = false;
        self.ready.extend(lock.waiting.pop());
    }

    fn fail(&mut self, vertex: NodeIndex, work: &Work<'_>, diagnostic: Diagnostic) {
        let diagnostic = match work.instance() {
            Some(instance) => instance.locate(diagnostic),
            None => diagnostic,
        };
        // The check and the delete of one replacement may both fail.
        let first_of_step = self.failed.insert(work.position);
        self.announce(work);
        let elapsed = self.emit(work, Stage::Fail(Box::new(diagnostic.clone())));
        self.tally.skipped -= usize::from(work.step.is_call() && first_of_step);
        let is_other_step =
            |it: &&Task| matches!(it, Task::Work(other) if other.position != work.position);
        let given_up = self.progress.give_up(vertex).into_iter().map(|it| &self.graph.tasks[it]);
        let skipped = given_up.filter(is_other_step).filter(|it| is_counted(it)).count();
        let step = work.step;
        let (address, binding) = (step.address.clone(), step.binding.clone());
        self.tally.failures.push(StepFailure {
            address,
            decision: self.run.conditions.decision(step),
            binding,
            elapsed,
            skipped,
            diagnostic,
        });
    }

    fn announce(&mut self, work: &Work<'_>) {
        if !self.started.contains_key(&work.position) {
            self.started.insert(work.position, self.run.engine.platform.uptime());
            self.emit(work, Stage::Start);
        }
    }

    fn emit(&self, work: &Work<'_>, stage: Stage) -> Duration {
        let platform = &self.run.engine.platform;
        let elapsed = match (&stage, self.started.get(&work.position)) {
            (Stage::Done | Stage::Fail(_), Some(start)) => platform.uptime().saturating_sub(*start),
            _ => Duration::ZERO,
        };
        let (address, decision) =
            (work.step.address.clone(), self.run.conditions.decision(work.step));
        let lets_go = work.step.lets_go();
        (self.on_event)(Event { address, decision, lets_go, stage, time: platform.now(), elapsed });
        elapsed
    }
}

fn is_counted(task: &Task<'_>) -> bool {
    matches!(task, Task::Work(work) if work.step.is_call() && work.ends_step(work.step.decision))
}

fn lock_of<'a>(work: &'a Work<'_>) -> Option<&'a Name> {
    work.instance()?.lock().filter(|_| work.step.is_call())
}
