//! What the run tells the page's thread. Each is cheap to make, and holds no value of a node.

use std::sync::Arc;

use gabion_engine::Problem;
use gabion_engine::apply::{ApplyError, Event, Report};
use gabion_engine::plan::{Decision, Plan};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{Module, Program};
use gabion_render::apply::{causes, conclusion};
use gabion_state::{Address, Dependencies};
use jiff::Timestamp;

use crate::frame::Phase;

pub(crate) enum News {
    Plan(Box<Outline>),
    Start(Timestamp),
    Event(Event),
    Log(Option<Address>, String),
    Stop,
    Ending(Ending),
    End,
}

pub(crate) struct Outline {
    pub factory: String,
    pub stack: String,
    pub root: Arc<Module>,
    pub steps: Vec<PlannedStep>,
    pub deferred: Vec<Address>,
}

pub(crate) struct PlannedStep {
    pub address: Address,
    pub decision: Decision,
    pub depends_on: Dependencies,
    pub is_call: bool,
    pub is_composite: bool,
    pub lets_go: bool,
}

pub(crate) struct Ending {
    pub phase: Phase,
    pub conclusion: String,
    /// Those that belong to no step of an apply.
    pub problems: Vec<Problem>,
    pub lost: Vec<Address>,
}

impl Outline {
    pub(crate) fn of(plan: &Plan, program: &Program) -> Self {
        let steps = plan.steps.iter().map(|step| PlannedStep {
            address: step.address.clone(),
            decision: step.decision,
            depends_on: step.depends_on.clone(),
            is_call: step.is_call(),
            is_composite: step.is_composite(),
            lets_go: step.lets_go(),
        });
        Self {
            factory: plan.factory.name.clone(),
            stack: plan.stack.clone(),
            root: program.root.clone(),
            steps: steps.collect(),
            deferred: plan.deferred_addresses(),
        }
    }
}

impl Ending {
    pub(crate) fn of_report(report: &Report) -> Self {
        let phase = match &report.outcome {
            Ok(_) if report.deferred.is_empty() => Phase::Succeeded,
            Ok(_) => Phase::Planning,
            Err(ApplyError::Interrupted(_)) => Phase::Interrupted,
            Err(_) => Phase::Failed,
        };
        let others: &[Diagnostic] = report.outcome.as_ref().err().map_or(&[], |it| causes(it).1);
        let problems = others.iter().cloned().map(Problem::from).collect();
        Self { phase, conclusion: conclusion(report), problems, lost: report.lost.clone() }
    }

    pub(crate) fn of_refusal(problems: &[Problem]) -> Self {
        let (conclusion, lost) = Default::default();
        Self { phase: Phase::Refused, conclusion, problems: problems.to_vec(), lost }
    }
}
