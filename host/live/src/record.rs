//! All that the page shows. Its size follows from the plans, and not from the browsers.

use std::collections::{HashMap, VecDeque};

use gabion_engine::apply::{Event, Stage};
use gabion_engine::plan::Decision;
use gabion_render::text::escape;
use gabion_state::Address;

use crate::frame::{Fault, Frame, Line, Phase, Status, Step, cut, spell};
use crate::graph::Folded;
use crate::news::{Ending, News, Outline};

const LINES_KEPT: usize = 5000;
const LONGEST_LINE: usize = 1000;
const FAULTS_SHOWN: usize = 50;
/// Of steps, and of lines. A browser that has stalled holds on to a frame.
const MOST_IN_A_FRAME: usize = 1000;

#[derive(Default)]
pub(crate) struct Record {
    folded: Folded,
    /// Each with the position of its last change.
    steps: Vec<(Step, usize)>,
    /// The ids of the steps of the latest round.
    ids: HashMap<Address, usize>,
    /// The id of a step, for each time that it changed.
    changes: Vec<usize>,
    lines: VecDeque<Line>,
    status: Status,
    /// How much news has come.
    version: usize,
}

/// How much of the record one browser has been sent. This is all that is kept for it.
#[derive(Default)]
pub(crate) struct Cursor {
    round: usize,
    change: usize,
    line: usize,
    version: usize,
}

impl Record {
    pub(crate) fn take(&mut self, news: News) {
        self.version += 1;
        match news {
            News::Plan(outline) => self.open_round(&outline),
            News::Start(time) => {
                self.status.phase = Phase::Applying;
                self.status.started_at = Some(time.as_millisecond());
            }
            News::Event(event) => self.note_event(&event),
            News::Log(address, text) => self.note_log(address.as_ref(), &text),
            News::Stop => self.status.phase = Phase::Stopping,
            News::Ending(ending) => self.end_round(ending),
            News::End => {
                // A saved plan has one round, whatever it defers.
                if self.status.phase == Phase::Planning {
                    self.status.phase = Phase::Succeeded;
                }
                self.status.is_last = true;
            }
        }
    }

    /// Gives nothing if the browser has it all.
    pub(crate) fn frame(&self, cursor: &mut Cursor) -> Option<Frame<'_>> {
        if cursor.version == self.version {
            return None;
        }
        let graph = (cursor.round < self.status.round).then_some(&self.folded.graph);
        cursor.round = self.status.round;

        let mut steps = Vec::new();
        while let Some(&id) = self.changes.get(cursor.change)
            && steps.len() < MOST_IN_A_FRAME
        {
            let (step, last_change) = &self.steps[id];
            steps.extend((*last_change == cursor.change).then_some(step));
            cursor.change += 1;
        }

        let first = self.lines.partition_point(|line| line.number < cursor.line);
        let lines = Vec::from_iter(self.lines.range(first..).take(MOST_IN_A_FRAME));
        cursor.line = lines.last().map_or(cursor.line, |line| line.number + 1);

        let has_all = cursor.change == self.changes.len() && cursor.line == self.next_line();
        if has_all {
            cursor.version = self.version;
        }
        let now = jiff::Timestamp::now().as_millisecond();
        Some(Frame { now, graph, steps, lines, status: has_all.then_some(&self.status) })
    }

    fn open_round(&mut self, outline: &Outline) {
        self.status.round += 1;
        (self.status.phase, self.status.started_at) = (Phase::Planned, None);
        self.ids.clear();
        for (step, node) in outline.steps.iter().zip(self.folded.add(outline)) {
            if step.is_call {
                let id = self.add_step(&step.address, node, step.decision, step.lets_go);
                self.change(id);
            }
        }
    }

    fn add_step(
        &mut self,
        address: &Address,
        node: usize,
        decision: Decision,
        lets_go: bool,
    ) -> usize {
        let (id, decision) = (self.steps.len(), decision.as_str());
        self.ids.insert(address.clone(), id);
        let (address, (stage, started_at, elapsed, fault)) = (spell(address), Default::default());
        let step = Step { id, node, address, decision, lets_go, stage, started_at, elapsed, fault };
        self.steps.push((step, 0));
        id
    }

    fn change(&mut self, id: usize) -> &mut Step {
        let (step, last_change) = &mut self.steps[id];
        *last_change = self.changes.len();
        self.changes.push(id);
        step
    }

    fn note_event(&mut self, event: &Event) {
        let Event { address, decision, lets_go, stage, time, elapsed } = event;
        // A step that calls no provider has events only if it fails.
        let id = self.ids.get(address).copied().unwrap_or_else(|| {
            let node = self.folded.place(address);
            self.add_step(address, node, *decision, *lets_go)
        });
        let step = self.change(id);
        step.decision = decision.as_str();
        match stage {
            Stage::Start => {
                (step.stage, step.started_at) = (Some("start"), Some(time.as_millisecond()));
            }
            Stage::Done => (step.stage, step.elapsed) = (Some("done"), Some(elapsed.as_millis())),
            Stage::Fail(diagnostic) => {
                (step.stage, step.elapsed) = (Some("fail"), Some(elapsed.as_millis()));
                step.fault.get_or_insert_with(|| Box::new(Fault::of(None, diagnostic)));
            }
        }
    }

    fn note_log(&mut self, address: Option<&Address>, text: &str) {
        let (node, address) = (address.and_then(|it| self.folded.find(it)), address.map(spell));
        for text in text.lines() {
            let (number, text) = (self.next_line(), escape(&cut(text, LONGEST_LINE)).into_owned());
            if self.lines.len() == LINES_KEPT {
                self.lines.pop_front();
            }
            self.lines.push_back(Line { number, node, address: address.clone(), text });
        }
    }

    fn next_line(&self) -> usize {
        self.lines.back().map_or(0, |line| line.number + 1)
    }

    fn end_round(&mut self, Ending { phase, conclusion, problems, lost }: Ending) {
        let status = &mut self.status;
        status.phase = phase;
        status.conclusions.extend(Some(conclusion).filter(|it| !it.is_empty()));
        let faults = problems.iter().map(|it| Fault::of(it.address.as_ref(), &it.diagnostic));
        status.faults.extend(faults.take(FAULTS_SHOWN));
        status.lost.extend(lost.iter().map(spell));
    }
}
