//! The operations on one project.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::time::Duration;

use gabion_engine::apply::{ApplyOptions, Control};
use gabion_engine::grants::Grants;
use gabion_engine::plan::{DEFAULT_PARALLELISM, Plan, PlanOptions};
use gabion_engine::state::{Holder, LockRequest, Repository, StateRevision};
use gabion_engine::{Address, Engine, Problem, stack as rules};
use gabion_lang::diagnostic::{Diagnostic, Severity};
use gabion_lang::inputs::Need;
use gabion_render::json::{self, Factory, Subject};
use gabion_render::{graph, plan};
use serde::Deserialize;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::Error;
use crate::bridge::Bridge;
use crate::project::Project;
use crate::task::Task;

#[wasm_bindgen]
pub struct Session {
    project: Rc<Project>,
    planned: Rc<RefCell<Option<Rc<Planned>>>>,
    control: RefCell<Control>,
}

struct Planned {
    engine: Engine,
    repository: Repository,
    plan: Plan,
}

#[derive(Deserialize)]
struct Request {
    destroy: bool,
    targets: Vec<String>,
    excludes: Vec<String>,
    replace: Vec<String>,
    parallelism: Option<NonZeroUsize>,
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(
        bridge: Bridge,
        stack_file: Option<String>,
        inputs: Option<String>,
        key: Option<String>,
        has_own_store: bool,
    ) -> Self {
        let project = Rc::new(Project { bridge, stack_file, inputs, key, has_own_store });
        Self { project, planned: Rc::default(), control: RefCell::default() }
    }

    /// In the order of the command line's `validate`.
    pub fn check(&self) -> String {
        let project = &self.project;
        let mut problems = Vec::new();
        let has_stack = project.stack_file.is_some() || !project.stack_files().is_empty();
        let stack = has_stack.then(|| project.stack());
        let name = stack.iter().flatten().map(|it| &*it.id.factory).next().unwrap_or_default();
        let engine = project
            .load()
            .and_then(|(program, files)| project.engine(program, files, name, Grants::default()));
        let engine = keep(&mut problems, engine);
        let stack = stack.and_then(|it| keep(&mut problems, it));
        let grants = stack.as_ref().and_then(|stack| keep(&mut problems, stack.grants()));
        if let Some((engine, stack)) = engine.as_ref().zip(stack.as_ref()) {
            if let Some((inputs, warnings)) =
                keep(&mut problems, project.inputs(engine.program(), stack, Need::All))
            {
                problems.extend(warnings.into_iter().map(Problem::from));
                problems.extend(engine.check_markers(&inputs, stack.written.estate.as_deref()));
                problems.extend(engine.violations(inputs).into_iter().map(Problem::from));
            }
            keep(
                &mut problems,
                rules::check_pin(&stack.written, engine.factory()).map_err(Error::from),
            );
        }
        if let Some(program) = engine.as_ref().map(Engine::program) {
            let written = stack.as_ref().map(|it| &it.written);
            let unused = grants
                .iter()
                .zip(written)
                .flat_map(|(grants, it)| rules::unused_grants(grants, program, it));
            problems.extend(unused.map(Problem::from));
        }
        let ok = problems.iter().all(|it| it.diagnostic.severity != Severity::Error);
        json::result("check-result", serde_json::json!({ "ok": ok }), &problems)
    }

    pub fn graph(&self) -> Result<String, Error> {
        Ok(json::source::graph("", &graph::vertices(&self.project.load()?.0.root)?))
    }

    /// Gives the plan as JSON and as text, and then its warnings.
    pub fn plan(&self, request: String) -> Task {
        let (project, planned) = (self.project.clone(), self.planned.clone());
        Task::new(async move {
            let Request { destroy, targets, excludes, replace, parallelism } =
                serde_json::from_str(&request).map_err(|error| invalid(error.to_string()))?;
            let [targets, excludes, replace] =
                [addresses(&targets)?, addresses(&excludes)?, addresses(&replace)?];
            let stack = project.stack()?;
            let (program, files) = project.load()?;
            let need = if destroy { Need::Configurations } else { Need::All };
            let (inputs, warnings) = project.inputs(&program, &stack, need)?;
            let (Error(warnings), grants) = (warnings.into(), stack.grants()?);
            let engine = project.engine(program, files, &stack.id.factory, grants.clone())?;
            rules::check_pin(&stack.written, engine.factory())?;
            let repository = project.repository(&stack)?;
            let parallelism =
                parallelism.or(stack.written.parallelism).unwrap_or(DEFAULT_PARALLELISM);
            let estate = stack.written.estate.clone();
            let options =
                PlanOptions { inputs, destroy, parallelism, targets, excludes, replace, estate };
            let plan = engine.plan(&repository, options).await.map_err(Error)?;

            let state_location = &repository.location();
            let setting =
                plan::Setting { state_location, grants: &grants, ascii: false, colour: false };
            let warnings = json::result("warnings", serde_json::json!({}), &warnings);
            let shown = vec![
                json::plan::with_values(&plan, &grants),
                plan::text(&plan, &setting),
                warnings,
            ];
            planned.replace(Some(Rc::new(Planned { engine, repository, plan })));
            Ok(shown)
        })
    }

    /// Emits each event, and gives the lines that follow the last.
    pub fn apply(&self, fail_fast: bool) -> Task {
        let (bridge, planned) = (self.project.bridge.clone(), self.planned.borrow().clone());
        let control = Control::default();
        self.control.replace(control.clone());
        Task::new(async move {
            let planned = planned.ok_or_else(|| invalid("there is no plan to apply".into()))?;
            let lock = LockRequest::new(Holder::new("JavaScript", "apply"), Duration::ZERO);
            let options = ApplyOptions { lock: lock.into(), parallelism: None, fail_fast, control };
            let stream = RefCell::new(json::apply::Stream::default());
            let on_event = |event| bridge.emit(&stream.borrow_mut().event(&event));
            let report =
                planned.engine.apply(&planned.repository, &planned.plan, options, &on_event).await;
            Ok(stream.take().finish(&report).lines().map(str::to_owned).collect())
        })
    }

    pub fn drain(&self) {
        self.control.borrow().drain();
    }

    pub fn outputs(&self, reveal: bool) -> Task {
        self.with_state(async move |subject, repository| {
            Ok(vec![json::state::outputs(
                &subject,
                &repository.load().await?.state.outputs,
                reveal,
            )])
        })
    }

    /// Gives each entry.
    pub fn state(&self, revision: Option<String>, reveal: bool) -> Task {
        self.with_state(async move |subject, repository| {
            let state = match revision {
                Some(text) => {
                    let unknown = |_| invalid(format!("{text:?} is not a revision"));
                    repository
                        .load_revision(text.parse::<StateRevision>().map_err(unknown)?)
                        .await?
                }
                None => repository.load().await?.state,
            };
            Ok(state
                .entries
                .values()
                .map(|it| json::state::entry(&subject, None, it, reveal))
                .collect())
        })
    }

    /// Gives each snapshot, newest first.
    pub fn snapshots(&self) -> Task {
        self.with_state(async |_, repository| {
            let snapshots = repository.inventory().await?.snapshots.into_iter().map(|it| {
                let (revision, time) = (it.revision.to_string(), it.generated_at.to_string());
                serde_json::json!({ "revision": revision, "generatedAt": time, "isCurrent": it.is_current })
            });
            Ok(snapshots.map(|it| it.to_string()).collect())
        })
    }

    fn with_state(
        &self,
        work: impl AsyncFnOnce(Subject, Repository) -> Result<Vec<String>, Error> + 'static,
    ) -> Task {
        let project = self.project.clone();
        Task::new(async move {
            let stack = project.stack()?;
            let factory = Factory::new(&stack.id.factory, None, None);
            work(Subject { factory, stack: stack.id.stack.clone() }, project.repository(&stack)?)
                .await
        })
    }
}

fn keep<T>(problems: &mut Vec<Problem>, outcome: Result<T, Error>) -> Option<T> {
    outcome.map_err(|Error(more)| problems.extend(more)).ok()
}

fn invalid(message: String) -> Error {
    Diagnostic::error("gabion.usage", message).into()
}

fn addresses(texts: &[String]) -> Result<Vec<Address>, Error> {
    texts.iter().map(|text| text.parse().map_err(|error| invalid(format!("{error}")))).collect()
}
