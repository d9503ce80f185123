//! The JSON Lines of an apply: events, then outputs, then exactly one result or error.

use gabion_engine::apply::{ApplyError, Event, Report, Stage, StepFailure};
use gabion_lang::value::Map;
use gabion_state::Address;
use jiff::Timestamp;
use serde::Serialize;

use super::{DiagnosticJson, Masked, line};
use crate::apply::{causes, conclusion};
use crate::text::duration;

/// Numbers the lines of one apply.
#[derive(Default)]
pub struct Stream {
    sequence: u64,
}

impl Stream {
    pub fn event(&mut self, event: &Event) -> String {
        #[derive(Serialize)]
        struct Fields<'a> {
            stage: &'static str,
            decision: &'static str,
            address: String,
            elapsed: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            diagnostic: Option<DiagnosticJson<'a>>,
        }
        let (stage, diagnostic) = match &event.stage {
            Stage::Start => ("start", None),
            Stage::Done => ("done", None),
            Stage::Fail(diagnostic) => ("fail", Some(DiagnosticJson::new(None, diagnostic))),
        };
        let fields = Fields {
            stage,
            decision: event.decision.as_str(),
            address: event.address.to_string(),
            elapsed: duration(event.elapsed),
            diagnostic,
        };
        self.line("apply-event", event.time, fields)
    }

    /// Leaves a number to a line that comes from elsewhere.
    pub fn skip(&mut self) {
        self.sequence += 1;
    }

    /// All the lines that follow the last event.
    pub fn finish(&mut self, report: &Report) -> String {
        match &report.outcome {
            Ok(outputs) => self.outputs(report, outputs) + &self.success(report, outputs),
            Err(error) => self.failure(report, error),
        }
    }

    fn outputs(&mut self, report: &Report, outputs: &Map) -> String {
        #[derive(Serialize)]
        struct Fields<'a> {
            name: &'a str,
            value: Masked<'a>,
            sensitive: bool,
        }
        let lines = outputs.iter().map(|(name, value)| {
            let fields = Fields { name, value: Masked(value), sensitive: value.has_sensitive() };
            self.line("apply-output", report.finished_at, fields)
        });
        lines.collect()
    }

    fn success(&mut self, report: &Report, outputs: &Map) -> String {
        #[derive(Serialize)]
        #[serde(rename_all = "kebab-case")]
        struct Fields {
            #[serde(flatten)]
            run: Run,
            output_count: usize,
        }
        let fields = Fields { run: report.into(), output_count: outputs.len() };
        self.line("apply-result", report.finished_at, fields)
    }

    fn failure(&mut self, report: &Report, error: &ApplyError) -> String {
        #[derive(Serialize)]
        struct Fields<'a> {
            #[serde(flatten)]
            run: Run,
            stage: &'static str,
            code: &'static str,
            message: String,
            diagnostics: Vec<DiagnosticJson<'a>>,
            #[serde(flatten)]
            first_failure: Option<FailedStep<'a>>,
            skipped: usize,
            succeeded: usize,
            failures: Vec<Failure<'a>>,
            lost: &'a [Address],
        }
        let (stage, code) = match error {
            ApplyError::Setup(_) => ("setup", "gabion.apply.setup-failed"),
            ApplyError::Steps(_) => ("execute", "gabion.apply.step-failed"),
            ApplyError::Interrupted(_) => ("execute", "gabion.apply.interrupted"),
            ApplyError::Finalize(..) => ("finalize", "gabion.apply.finalize-failed"),
        };
        let (failures, others) = causes(error);
        let diagnostics: Vec<_> = (others.iter().map(|other| DiagnosticJson::new(None, other)))
            .chain(
                failures
                    .iter()
                    .map(|step| DiagnosticJson::new(Some(&step.address), &step.diagnostic)),
            )
            .collect();
        let fields = Fields {
            run: report.into(),
            stage,
            code,
            message: match diagnostics.first() {
                Some(first) if !matches!(error, ApplyError::Interrupted(_)) => first.message.into(),
                _ => conclusion(report),
            },
            diagnostics,
            first_failure: failures.first().map(FailedStep::from),
            skipped: report.skipped,
            succeeded: report.succeeded,
            failures: failures.iter().map(Failure::from).collect(),
            lost: &report.lost,
        };
        self.line("apply-error", report.finished_at, fields)
    }

    fn line(&mut self, kind: &'static str, timestamp: Timestamp, fields: impl Serialize) -> String {
        #[derive(Serialize)]
        struct Numbered<T> {
            sequence: u64,
            timestamp: Timestamp,
            #[serde(flatten)]
            fields: T,
        }
        self.sequence += 1;
        line(kind, Numbered { sequence: self.sequence, timestamp, fields })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Run {
    started_at: Timestamp,
    finished_at: Timestamp,
    elapsed: String,
    state_rev: Option<String>,
}

impl From<&Report> for Run {
    fn from(report: &Report) -> Self {
        Self {
            started_at: report.started_at,
            finished_at: report.finished_at,
            elapsed: duration(report.elapsed),
            state_rev: report.state_revision.map(|revision| revision.to_string()),
        }
    }
}

#[derive(Serialize)]
struct FailedStep<'a> {
    address: String,
    decision: &'static str,
    library: &'a str,
}

impl<'a> From<&'a StepFailure> for FailedStep<'a> {
    fn from(failure: &'a StepFailure) -> Self {
        Self {
            address: failure.address.to_string(),
            decision: failure.decision.as_str(),
            library: failure.binding.library.as_str(),
        }
    }
}

#[derive(Serialize)]
struct Failure<'a> {
    #[serde(flatten)]
    step: FailedStep<'a>,
    elapsed: String,
    skipped: usize,
    code: &'static str,
    message: &'a str,
}

impl<'a> From<&'a StepFailure> for Failure<'a> {
    fn from(failure: &'a StepFailure) -> Self {
        Self {
            step: failure.into(),
            elapsed: duration(failure.elapsed),
            skipped: failure.skipped,
            code: failure.diagnostic.code,
            message: &failure.diagnostic.message,
        }
    }
}
