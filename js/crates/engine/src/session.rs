//! The operations on one project.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::time::Duration;

use gabion_driver::host::Observer;
use gabion_driver::{ApplyRequest, Driver, GivenInputs, PlanRequest, Planned, RunRequest, Stack};
use gabion_engine::Problem;
use gabion_engine::apply::{Control, Report};
use gabion_lang::LibraryPath;
use gabion_lang::inputs::Document;
use gabion_lang::program::FACTORY_FILE;
use gabion_render::json::{self, Factory, Subject};
use gabion_render::view::{Form, View};
use gabion_render::{graph, plan, state};
use gabion_state::{Address, Repository, StateRevision};
use serde::Deserialize;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::Error;
use crate::backends::Given;
use crate::bridge::Bridge;
use crate::editing;
use crate::guard::ROOT;
use crate::task::Task;

const USAGE: &str = "gabion.usage";

#[wasm_bindgen]
#[derive(Clone)]
pub struct Session {
    driver: Driver,
    listener: Rc<Listener>,
    stack_file: Option<String>,
    inputs: GivenInputs,
    planned: Rc<RefCell<Option<Rc<Planned>>>>,
    control: RefCell<Control>,
}

struct Listener {
    bridge: Bridge,
    warnings: RefCell<Vec<Problem>>,
}

impl Observer for Listener {
    fn notice(&self, _: &str) {}

    fn warn(&self, warnings: &[Problem]) {
        self.warnings.borrow_mut().extend_from_slice(warnings);
    }

    fn provider_log(&self, library: &LibraryPath, address: Option<&Address>, text: &str) {
        self.bridge.log(library.as_str(), address.map(ToString::to_string), text);
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    destroy: bool,
    no_refresh: bool,
    targets: Vec<String>,
    excludes: Vec<String>,
    replace: Vec<String>,
    earlier_rounds: Vec<Vec<String>>,
    parallelism: Option<NonZeroUsize>,
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(
        bridge: Bridge,
        stack_file: Option<String>,
        inputs: Option<String>,
        keeping: &str,
    ) -> Result<Session, Error> {
        let keeping = serde_json::from_str(keeping).map_err(|error| invalid(error.to_string()))?;
        let listener = Rc::new(Listener { bridge: bridge.clone(), warnings: RefCell::default() });
        let backends = Rc::new(Given::new(bridge.clone(), keeping));
        let bridge = Rc::new(bridge);
        let driver = Driver {
            sources: bridge.clone(),
            packed: None,
            stack_files: bridge.clone(),
            site: bridge.clone(),
            backends,
            policy: bridge,
            observer: listener.clone(),
        };
        let document =
            inputs.map(|json| Document { name: "inputs.json".into(), bytes: json.into() });
        let inputs = GivenInputs { documents: Vec::from_iter(document), ..GivenInputs::default() };
        Ok(Self {
            driver,
            listener,
            stack_file,
            inputs,
            planned: Rc::default(),
            control: RefCell::default(),
        })
    }

    pub fn check(&self) -> Result<String, Error> {
        let findings = match self.stack_file() {
            Ok(path) => self.driver.check_stack(&path, &self.inputs, true),
            Err(error) => {
                let mut findings = self.driver.check_file(FACTORY_FILE)?;
                if !self.driver.stack_files_in("").is_empty() {
                    findings.problems.extend_from_slice(error.problems());
                }
                findings
            }
        };
        Ok(json::result(
            "check-result",
            serde_json::json!({ "ok": findings.is_ok() }),
            &findings.problems,
        ))
    }

    pub fn complete(&self, path: &str, offset: usize) -> String {
        editing::complete(&self.driver, path, offset).unwrap_or_default().to_string()
    }

    pub fn hover(&self, path: &str, offset: usize) -> String {
        editing::hover(&self.driver, path, offset).unwrap_or_default().to_string()
    }

    pub fn fixes(&self, path: &str) -> Vec<String> {
        editing::fixes(&self.driver, path)
    }

    pub fn graph(&self) -> Result<String, Error> {
        Ok(json::source::graph("", &graph::vertices(&self.driver.program()?.root)?))
    }

    pub fn stacks(&self) -> Vec<String> {
        self.driver.stack_files_in("")
    }

    /// Gives the plan as JSON, as text and as markdown, and then its warnings and its tally.
    pub fn plan(&self, request: String) -> Task {
        let this = self.clone();
        Task::new(async move {
            let Request {
                destroy,
                no_refresh,
                targets,
                excludes,
                replace,
                earlier_rounds,
                parallelism,
            } = serde_json::from_str(&request).map_err(|error| invalid(error.to_string()))?;
            let addresses = |texts: Vec<String>| gabion_driver::addresses(&texts, USAGE);
            let request = PlanRequest {
                run: RunRequest {
                    inputs: this.inputs.clone(),
                    parallelism,
                    ..RunRequest::default()
                },
                destroy,
                no_refresh,
                targets: addresses(targets)?,
                excludes: addresses(excludes)?,
                replace: addresses(replace)?,
                earlier_rounds: earlier_rounds
                    .into_iter()
                    .map(addresses)
                    .collect::<Result<_, _>>()?,
                starts_afresh: false,
                lock_timeout: Duration::ZERO,
            };
            let planned = this.driver.stack(&this.stack_file()?)?.plan(request).await?;
            let shown = vec![
                json::plan::with_values(planned.plan(), planned.grants()),
                planned.text(false, false),
                planned.markdown(),
                json::result("warnings", serde_json::json!({}), &this.listener.warnings.take()),
                serde_json::json!(plan::tally(planned.plan())).to_string(),
            ];
            this.planned.replace(Some(Rc::new(planned)));
            Ok(shown)
        })
    }

    /// Emits each event, and gives the lines that follow the last.
    pub fn apply(&self, fail_fast: bool) -> Task {
        let (bridge, planned) = (self.listener.bridge.clone(), self.planned.borrow().clone());
        let control = Control::default();
        self.control.replace(control.clone());
        Task::new(async move {
            let planned = planned.ok_or_else(|| invalid("there is no plan to apply".into()))?;
            let request = ApplyRequest {
                lock_timeout: Duration::ZERO,
                parallelism: None,
                fail_fast,
                control,
            };
            let stream = RefCell::new(json::apply::Stream::default());
            let on_event = |event| bridge.emit(&stream.borrow_mut().event(&event));
            let report = planned.apply(request, &on_event).await;
            let ending = stream.take().finish(&report);
            Ok(ending.lines().map(str::to_owned).chain(applied(&report)).collect())
        })
    }

    pub fn drain(&self) {
        self.control.borrow().drain();
    }

    pub fn outputs(&self, reveal: bool) -> Task {
        self.with_state(async move |_, subject, repository| {
            Ok(vec![json::state::outputs(
                &subject,
                &repository.load().await?.state.outputs,
                reveal,
            )])
        })
    }

    /// Gives the value as JSON, and then as text.
    pub fn evaluate(&self, expression: String, reveal: bool) -> Task {
        let this = self.clone();
        Task::new(async move {
            let console = this.driver.stack(&this.stack_file()?)?.console(&this.inputs).await?;
            let value = console.evaluate(&expression)?;
            let show = |form| console.show(&value, View { form, selectors: &[], reveal });
            Ok(vec![show(Form::Json)?, show(Form::Text)?])
        })
    }

    /// Gives each entry as JSON, and then as text.
    pub fn state(&self, revision: Option<String>, reveal: bool) -> Task {
        self.with_state(async move |stack, subject, repository| {
            let recorded = match revision {
                Some(text) => {
                    let unknown = |_| invalid(format!("{text:?} is not a revision"));
                    repository
                        .load_revision(text.parse::<StateRevision>().map_err(unknown)?)
                        .await?
                }
                None => repository.load().await?.state,
            };
            let forms = recorded.entries().flat_map(|it| {
                [json::state::entry(&subject, None, it, reveal), stack.entry_text(it, reveal)]
            });
            Ok(forms.collect())
        })
    }

    /// Gives each snapshot, newest first.
    pub fn snapshots(&self) -> Task {
        self.with_state(async |_, _, repository| {
            let snapshots = repository.inventory().await?.snapshots.into_iter().map(|it| {
                let (revision, time) = (it.revision.to_string(), it.generated_at.to_string());
                serde_json::json!({ "revision": revision, "generatedAt": time, "isCurrent": it.is_current })
            });
            Ok(snapshots.map(|it| it.to_string()).collect())
        })
    }

    fn with_state(
        &self,
        work: impl AsyncFnOnce(Stack, Subject, Repository) -> Result<Vec<String>, Error> + 'static,
    ) -> Task {
        let this = self.clone();
        Task::new(async move {
            let stack = this.driver.stack(&this.stack_file()?)?;
            let factory = Factory::new(stack.factory_name(), None, None);
            let repository = stack.storage()?.for_reading().await?;
            let subject = Subject { factory, stack: stack.name().to_owned() };
            work(stack, subject, repository).await
        })
    }

    /// The one that was named, or else the root's only one.
    fn stack_file(&self) -> gabion_driver::Result<String> {
        let message = match (&self.stack_file, &self.driver.stack_files_in("")[..]) {
            (Some(path), _) | (None, [path]) => {
                let real = self.driver.site.real_path(path.as_ref());
                return Ok(real.strip_prefix(ROOT).unwrap_or(path.as_ref()).display().to_string());
            }
            (None, []) => "there is no stack file".to_owned(),
            (None, all) => format!("there are {} stack files: {}", all.len(), all.join(", ")),
        };
        Err(gabion_driver::Error::new("gabion.stack.not-found", message)
            .with_hint("name one in `stack`"))
    }
}

/// What the command line says in words after an apply that has succeeded.
fn applied(report: &Report) -> Option<String> {
    let outputs = state::outputs(report.outcome.as_ref().ok()?, false);
    let steps = report.succeeded;
    Some(serde_json::json!({ "kind": "applied", "steps": steps, "outputs": outputs }).to_string())
}

fn invalid(message: String) -> gabion_driver::Error {
    gabion_driver::Error::new(USAGE, message)
}
