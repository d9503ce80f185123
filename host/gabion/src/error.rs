use std::time::Duration;

use gabion_engine::Problem;
use gabion_engine::apply::{ApplyError, Report, StepFailure};
use gabion_render as render;

use super::Decision;

/// Why an operation did not succeed. It displays as the `gabion` program would print it.
#[derive(Debug, Clone, derive_more::Display)]
#[display("{}", text.trim_end())]
pub struct Error {
    text: String,
    diagnostics: Vec<Diagnostic>,
    failures: Vec<Failure>,
    succeeded: usize,
    skipped: usize,
    is_interrupted: bool,
}

/// One problem.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Stable, such as `gabion.provider.denied`.
    pub code: String,
    /// What happened.
    pub message: String,
    /// The node that it is about.
    pub address: Option<String>,
    /// What to do next.
    pub hint: Option<String>,
    /// The source file, from the project's root.
    pub file: Option<String>,
    /// In that file, from 1.
    pub line: Option<usize>,
}

/// A step that failed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Failure {
    /// Of the step.
    pub address: String,
    /// What it was to do.
    pub decision: Decision,
    /// Its provider's import path.
    pub library: String,
    /// How long it ran.
    pub elapsed: Duration,
    /// How many other steps were given up because of it.
    pub skipped: usize,
    /// Why it failed.
    pub diagnostic: Diagnostic,
}

impl Error {
    /// Every problem, those of failed steps included.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The steps of an apply that failed, in that order.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// How many steps of an apply ended well. State holds all that they did.
    pub fn succeeded(&self) -> usize {
        self.succeeded
    }

    /// How many steps of an apply never started, or were cancelled.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// Whether a [`Control`](super::Control) stopped the apply before its last step.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }

    pub(super) fn of(error: impl Into<gabion_driver::Error>) -> Self {
        Self::of_problems(error.into().problems())
    }

    pub(super) fn of_apply(report: &Report, error: &ApplyError) -> Self {
        let mut all = Self::of_problems(&render::apply::problems(error));
        all.text += &render::apply::ending(report);
        Self {
            failures: render::apply::causes(error).0.iter().map(Failure::of).collect(),
            succeeded: report.succeeded,
            skipped: report.skipped,
            is_interrupted: matches!(error, ApplyError::Interrupted(_)),
            ..all
        }
    }

    fn of_problems(problems: &[Problem]) -> Self {
        Self {
            text: render::errors::render(problems, false, false),
            diagnostics: problems.iter().map(Diagnostic::of).collect(),
            failures: Vec::new(),
            succeeded: 0,
            skipped: 0,
            is_interrupted: false,
        }
    }
}

impl std::error::Error for Error {}

impl Diagnostic {
    pub(super) fn of(Problem { address, diagnostic }: &Problem) -> Self {
        Self {
            code: diagnostic.code.to_owned(),
            message: diagnostic.message.clone(),
            address: address.as_ref().map(ToString::to_string),
            hint: diagnostic.hint.clone(),
            file: diagnostic.file.as_ref().map(|file| file.name().to_owned()),
            line: diagnostic.line_column().map(|(line, _)| line),
        }
    }
}

impl Failure {
    fn of(failure: &StepFailure) -> Self {
        let address = Some(failure.address.clone());
        Self {
            address: failure.address.to_string(),
            decision: Decision::of(failure.decision),
            library: failure.binding.library.to_string(),
            elapsed: failure.elapsed,
            skipped: failure.skipped,
            diagnostic: Diagnostic::of(&Problem {
                address,
                diagnostic: failure.diagnostic.clone(),
            }),
        }
    }
}
