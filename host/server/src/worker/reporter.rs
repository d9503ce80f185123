//! Tells the server what a run does, in the words that the command line would use.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};

use gabion_driver::host::Observer;
use gabion_engine::Problem;
use gabion_engine::apply::{self, Report};
use gabion_lang::LibraryPath;
use gabion_lang::value::Map;
use gabion_render::text::{escape_lines, provider_log};
use gabion_render::{self as render, errors, json};
use gabion_state::Address;
use serde_json::value::RawValue;

use super::{LONGEST_LINE, Message};
use crate::protocol::{Event, EventKind, Style};

/// Of notices, warnings and providers' logs together.
const MOST_ASIDE_BYTES: usize = 4 << 20;
/// What an event costs besides its text.
const EVENT_BYTES: usize = 64;
const TEXT_PIECE: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Reporter {
    pub style: Cell<Style>,
    stream: RefCell<json::apply::Stream>,
    aside_bytes: Cell<usize>,
}

impl Reporter {
    pub(super) fn plan_failed(&self, problems: &[Problem]) {
        let detail = json::command_error("plan", problems);
        send_event(EventKind::CommandError, self.problems(problems), &detail);
    }

    pub(super) fn apply_started(&self, steps: usize) {
        let event = Event::new(EventKind::ApplyStart, String::new());
        send(&Message::Event(Event { steps: Some(steps), ..event }));
    }

    pub(super) fn step(&self, event: &apply::Event) {
        let detail = self.stream.borrow_mut().event(event);
        send_event(EventKind::ApplyEvent, render::apply::event(event), &detail);
    }

    pub(super) fn apply_ended(&self, report: &Report) {
        let details = self.stream.borrow_mut().finish(report);
        let mut details = details.lines();
        let mut send = |kind, text| send_event(kind, text, details.next().unwrap_or_default());
        match &report.outcome {
            Ok(outputs) => {
                for (name, value) in outputs {
                    let only = Map::from([(name.clone(), value.clone())]);
                    send(EventKind::ApplyOutput, render::state::outputs(&only, false));
                }
                let conclusion = (report.succeeded > 0).then(|| render::apply::conclusion(report));
                send(EventKind::ApplyResult, conclusion.map(|it| it + "\n").unwrap_or_default());
            }
            Err(error) => {
                let problems = self.problems(&render::apply::problems(error));
                send(EventKind::ApplyError, problems + &render::apply::ending(report));
            }
        }
    }

    fn problems(&self, problems: &[Problem]) -> String {
        let Style { ascii, colour } = self.style.get();
        errors::render(problems, ascii, colour)
    }

    fn aside(&self, kind: EventKind, text: String) {
        let before = self.aside_bytes.get();
        if text.is_empty() || before > MOST_ASIDE_BYTES {
            return;
        }
        self.aside_bytes.set(before + text.len() + EVENT_BYTES);
        if self.aside_bytes.get() > MOST_ASIDE_BYTES {
            notice("The run has logged 4MiB, so its further messages are dropped.");
        } else {
            send(&Message::Event(Event::new(kind, text)));
        }
    }
}

impl Observer for Reporter {
    fn notice(&self, message: &str) {
        self.aside(EventKind::Notice, escape_lines(message) + "\n");
    }

    fn warn(&self, warnings: &[Problem]) {
        self.aside(EventKind::Warning, self.problems(warnings));
    }

    fn provider_log(&self, library: &LibraryPath, address: Option<&Address>, text: &str) {
        self.aside(EventKind::Log, provider_log(library, address, text));
    }
}

pub(super) fn notice(message: &str) {
    send(&Message::Event(Event::new(EventKind::Notice, format!("{message}\n"))));
}

pub(super) fn send_text(mut text: &str) {
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(TEXT_PIECE));
        send(&Message::Text(piece.to_owned()));
        text = rest;
    }
}

fn send_event(kind: EventKind, text: String, detail: &str) {
    let detail = RawValue::from_string(detail.trim_end().to_owned()).ok();
    send(&Message::Event(Event { detail, ..Event::new(kind, text) }));
}

pub(super) fn send(message: &Message) {
    let line = serde_json::to_string(message).unwrap_or_default() + "\n";
    if let Message::Event(event) = message
        && line.len() > LONGEST_LINE
    {
        let text = "(This event is left out, because it is over 8MiB.)\n".to_owned();
        return send(&Message::Event(Event::new(event.kind, text)));
    }
    // Without a server, the end of standard input is about to end this process.
    _ = io::stdout().write_all(line.as_bytes());
}
