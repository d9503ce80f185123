//! Shows an apply while it runs, and how it ended.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use gabion_driver::Error;
use gabion_engine::apply::{ApplyError, Event, Report, Stage};
use gabion_engine::plan::Decision;
use gabion_live::Page;
use gabion_render::{self as render, json};
use gabion_state::Address;
use jiff::Timestamp;
use serde::Deserialize;

use super::Exit;
use super::flags::Format;
use super::session::Session;

/// Lines are written in batches, so that ten thousand quick steps do not cost a system call each.
const FLUSH_INTERVAL: Duration = Duration::from_millis(50);
const REMINDER_INTERVAL: Duration = Duration::from_secs(10);
/// How many running steps the board names.
const BOARD_LINES: usize = 8;

pub(super) struct Progress<'a> {
    session: &'a Session,
    stream: RefCell<json::apply::Stream>,
    running: RefCell<BTreeMap<Address, Running>>,
    ended: Cell<usize>,
    failed: Cell<usize>,
}

/// A [`Stage`] without its diagnostic.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Turn {
    Start,
    Done,
    Fail,
}

struct Running {
    decision: Decision,
    since: Instant,
    reminders: u32,
}

impl<'a> Progress<'a> {
    pub(super) fn new(session: &'a Session) -> Self {
        let (stream, running, ended, failed) = Default::default();
        Self { session, stream, running, ended, failed }
    }

    pub(super) fn start(&self, steps: usize) {
        self.session.watch.tell(Page::start);
        if self.session.format == Format::Text && steps > 0 {
            self.session.terminal.open_board(steps);
        }
    }

    pub(super) fn event(&self, event: Event) {
        self.session.watch.tell(|page| page.event(&event));
        let terminal = &self.session.terminal;
        if self.session.format == Format::Json {
            return terminal.print(&self.stream.borrow_mut().event(&event));
        }
        let turn = match event.stage {
            Stage::Start => Turn::Start,
            Stage::Done => Turn::Done,
            Stage::Fail(_) => Turn::Fail,
        };
        let line = render::apply::event(&event);
        self.step(event.address, event.decision, turn, &line);
    }

    pub(super) fn step(&self, address: Address, decision: Decision, turn: Turn, line: &str) {
        let terminal = &self.session.terminal;
        if turn != Turn::Start || terminal.board().is_none() {
            terminal.progress(line);
        }
        let mut running = self.running.borrow_mut();
        if turn == Turn::Start {
            running.insert(address, Running { decision, since: Instant::now(), reminders: 0 });
        } else if running.remove(&address).is_some() {
            self.ended.update(|ended| ended + 1);
            self.failed.update(|failed| failed + usize::from(turn == Turn::Fail));
        }
    }

    /// Prints a line of JSON that a server has numbered.
    pub(super) fn relay(&self, line: &str) {
        self.stream.borrow_mut().skip();
        self.session.terminal.print(line);
    }

    /// Ends an apply of which nobody knows how far it came.
    pub(super) fn cut_off(&self, error: Error) -> Exit {
        let terminal = &self.session.terminal;
        terminal.close_board();
        match self.session.format {
            Format::Text => terminal.report(error.problems()),
            Format::Json => {
                let mut report = error.into_report(jiff::Timestamp::now());
                // `Setup` would claim that nothing was started.
                if let Err(ApplyError::Setup(diagnostics)) = report.outcome {
                    report.outcome = Err(ApplyError::Finalize(diagnostics, Vec::new()));
                }
                self.finish(&report);
            }
        }
        Exit::Failure
    }

    pub(super) async fn keep_showing(&self) -> Infallible {
        loop {
            tokio::time::sleep(FLUSH_INTERVAL).await;
            match self.session.terminal.board() {
                Some(board) => {
                    board.show(self.ended.get(), self.failed.get(), &self.longest_running())
                }
                None => self.remind(),
            }
            self.session.terminal.flush();
        }
    }

    fn longest_running(&self) -> Vec<String> {
        let running = self.running.borrow();
        let mut steps: Vec<_> = running.iter().collect();
        steps.sort_by_key(|(_, step)| step.since);
        let line = |(address, step): &(&Address, &Running)| {
            render::apply::running(address, step.decision, step.since.elapsed())
        };
        let more = steps.len().saturating_sub(BOARD_LINES);
        steps
            .iter()
            .take(BOARD_LINES)
            .map(line)
            .chain((more > 0).then(|| format!("and {more} more")))
            .collect()
    }

    fn remind(&self) {
        for (address, step) in self.running.borrow_mut().iter_mut() {
            let elapsed = step.since.elapsed();
            if elapsed >= REMINDER_INTERVAL * (step.reminders + 1) {
                step.reminders += 1;
                let line =
                    render::apply::reminder(Timestamp::now(), address, step.decision, elapsed);
                self.session.terminal.progress(&line);
            }
        }
    }

    pub(super) fn finish(&self, report: &Report) {
        self.session.watch.report(report);
        let terminal = &self.session.terminal;
        terminal.close_board();
        if self.session.format == Format::Json {
            return terminal.print(&self.stream.borrow_mut().finish(report));
        }
        match &report.outcome {
            Ok(outputs) => {
                if report.succeeded > 0 || !report.deferred.is_empty() {
                    terminal.note(&render::apply::conclusion(report));
                }
                terminal.print(&render::state::outputs(outputs, false));
            }
            Err(error) => {
                terminal.report(&render::apply::problems(error));
                terminal.progress(&render::apply::ending(report));
            }
        }
    }
}
