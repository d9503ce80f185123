//! Runs the graph: the earliest ready step first, within the parallelism cap and the named locks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::time::Duration;

use futures::FutureExt;
use futures::stream::{FuturesUnordered, StreamExt};
use gabion_lang::Name;
use gabion_lang::diagnostic::Diagnostic;
use petgraph::Direction;
use petgraph::graph::NodeIndex;

use super::graph::{Graph, Part, Task, Work};
use super::{Control, Event, Run, Stage, StepFailure};

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub parallelism: usize,
    pub fail_fast: bool,
}

#[derive(Default)]
pub(super) struct Tally {
    pub succeeded: usize,
    pub skipped: usize,
    pub failures: Vec<StepFailure>,
    pub interrupted: bool,
    unfinished_vertices: usize,
}

impl Tally {
    pub(super) fn is_complete(&self) -> bool {
        self.unfinished_vertices == 0
    }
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
    waiting_for: Vec<usize>,
    given_up: Vec<bool>,
    ready: Queue,
    locks: HashMap<&'a Name, Lock>,
    /// The positions of the steps that have failed.
    failed: HashSet<usize>,
    /// When each step that is under way started, by its position.
    started: HashMap<usize, Duration>,
    tally: Tally,
}

pub(super) async fn run<'a>(
    run: &'a Run<'a>,
    graph: &'a Graph<'a>,
    limits: Limits,
    control: &Control,
    on_event: &'a dyn Fn(Event),
) -> Tally {
    let mut scheduler = Scheduler::new(run, graph, on_event);
    let mut running = FuturesUnordered::new();
    loop {
        let failed_fast = limits.fail_fast && !scheduler.tally.failures.is_empty();
        let may_start = !failed_fast && !control.is_stopping() && run.session.failure().is_none();
        while may_start
            && running.len() < limits.parallelism
            && let Some((vertex, work)) = scheduler.start_next()
        {
            running.push(run.perform(work).map(move |outcome| (vertex, work, outcome)));
        }
        let Some(Some((vertex, work, outcome))) = control.unless_cancelled(running.next()).await
        else {
            break;
        };
        scheduler.end(vertex, work, outcome);
    }
    let mut tally = scheduler.tally;
    tally.interrupted = control.is_stopping() && !tally.is_complete();
    tally
}

impl<'a> Scheduler<'a> {
    fn new(run: &'a Run<'a>, graph: &'a Graph<'a>, on_event: &'a dyn Fn(Event)) -> Self {
        let tasks = &graph.tasks;
        let incoming = |vertex| tasks.neighbors_directed(vertex, Direction::Incoming).count();
        let mut scheduler = Self {
            run,
            graph,
            on_event,
            waiting_for: tasks.node_indices().map(incoming).collect(),
            given_up: vec![false; tasks.node_count()],
            ready: Queue::new(),
            locks: HashMap::new(),
            failed: HashSet::new(),
            started: HashMap::new(),
            tally: Tally {
                // Each step moves to another count when it ends.
                skipped: tasks.node_weights().filter(|task| is_counted(task)).count(),
                unfinished_vertices: tasks.node_count(),
                ..Tally::default()
            },
        };
        scheduler.admit(tasks.externals(Direction::Incoming).collect());
        scheduler
    }

    /// Queues vertices that wait for nothing more. A join is over as soon as it is ready.
    fn admit(&mut self, mut vertices: Vec<NodeIndex>) {
        while let Some(vertex) = vertices.pop() {
            match &self.graph.tasks[vertex] {
                Task::Join => self.finish(vertex, &mut vertices),
                Task::Work(work) => self.ready.push(Reverse((work.position, vertex))),
            }
        }
    }

    fn finish(&mut self, vertex: NodeIndex, now_ready: &mut Vec<NodeIndex>) {
        self.tally.unfinished_vertices -= 1;
        for next in self.graph.tasks.neighbors(vertex) {
            self.waiting_for[next.index()] -= 1;
            if self.waiting_for[next.index()] == 0 {
                now_ready.push(next);
            }
        }
    }

    fn start_next(&mut self) -> Option<(NodeIndex, &'a Work<'a>)> {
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
            if work.step.is_call() && !matches!(work.part, Part::Check(_)) {
                self.announce(work);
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
                if work.step.is_call() && work.ends_step() {
                    self.tally.skipped -= 1;
                    self.tally.succeeded += 1;
                    self.emit(work, Stage::Done);
                    self.started.remove(&work.position);
                }
                let mut now_ready = Vec::new();
                self.finish(vertex, &mut now_ready);
                self.admit(now_ready);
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
        let skipped = self.give_up_after(vertex, work.position);
        let step = work.step;
        let (address, binding) = (step.address.clone(), step.binding.clone());
        self.tally.failures.push(StepFailure {
            address,
            decision: step.decision,
            binding,
            elapsed,
            skipped,
            diagnostic,
        });
    }

    /// Counts the other steps that can no longer run.
    fn give_up_after(&mut self, failed: NodeIndex, position: usize) -> usize {
        let tasks = &self.graph.tasks;
        let mut skipped = 0;
        let mut stack = vec![failed];
        while let Some(vertex) = stack.pop() {
            for next in tasks.neighbors(vertex) {
                if !std::mem::replace(&mut self.given_up[next.index()], true) {
                    let other_step =
                        matches!(&tasks[next], Task::Work(work) if work.position != position);
                    skipped += usize::from(other_step && is_counted(&tasks[next]));
                    stack.push(next);
                }
            }
        }
        skipped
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
        let (address, decision) = (work.step.address.clone(), work.step.decision);
        (self.on_event)(Event { address, decision, stage, time: platform.now(), elapsed });
        elapsed
    }
}

fn is_counted(task: &Task<'_>) -> bool {
    matches!(task, Task::Work(work) if work.step.is_call() && work.ends_step())
}

fn lock_of<'a>(work: &'a Work<'_>) -> Option<&'a Name> {
    work.instance()?.lock().filter(|_| work.step.is_call())
}
