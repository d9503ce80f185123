//! The worker's own side: it limits itself, does one task, and says how that ended.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use gabion_engine::Address;
use gabion_engine::apply::{ApplyError, Control};
use gabion_engine::grants::Grant;
use gabion_engine::plan::Plan;
use gabion_engine::state::StackId;
use gabion_lang::inputs::Document;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::reporter::{self, Reporter};
use super::{Job, Message, Outcome, PlanFacts, Task, Verdict};
use crate::project::{
    ApplyRequest, Bundle, Error, GivenInputs, Hosted, Hosting, PlanRequest, Planned, Result,
    RunRequest, Surroundings, decode_plan, hosted_location,
};
use crate::protocol::{
    ApplyBody, Fault, Kind, OutputsQuery, PlanBody, PlanFormat, PlanQuery, Run, RunId,
};
use crate::render::view::View;
use crate::render::{self, json};
use crate::server::config::{Site, Tenant};
use crate::server::records::{Records, Stop, Ticket};

const TIME_TO_CANCEL: Duration = Duration::from_secs(1);

struct Workshop {
    site: Site,
    tenant: Tenant,
    records: Records,
    reporter: Rc<Reporter>,
    control: Control,
}

/// `variables` are the server's, which the store and the key may need.
pub(crate) async fn work(variables: BTreeMap<OsString, OsString>) -> Result<()> {
    let Job { mut site, tenant, task } = begin().map_err(|error| {
        Error::new("gabion.start", format!("cannot start a worker: {error}"))
            .with_hint("`gabion serve` starts its workers itself")
    })?;
    site.vault.variables = variables;
    let (records, control) = (Records::open(&site.vault, 1), Control::default());
    let steered = control.clone();
    std::thread::spawn(move || obey(&steered));

    let workshop = Workshop { site, tenant, records, reporter: Rc::default(), control };
    let outcome = match task {
        Task::Run(run) if run.kind == Kind::Apply => Ok(workshop.apply(&run).await),
        Task::Run(run) => {
            workshop.plan(&run).await.inspect_err(|it| workshop.reporter.plan_failed(it.problems()))
        }
        Task::ShowPlan { plan, library_path, query } => {
            workshop.show_plan(&plan, library_path.as_deref(), query).await
        }
        Task::ShowOutputs { factory, stack, query } => {
            workshop.show_outputs(&factory, &stack, &query).await
        }
    };
    reporter::send(&Message::Outcome(outcome.unwrap_or_else(|error| Outcome {
        verdict: Verdict::Failed(Fault::first_of(error.problems())),
        state_rev: None,
        plan: None,
    })));
    Ok(())
}

fn begin() -> io::Result<Job> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    // A core file would hold the key.
    for (resource, most) in [(Resource::Data, job.tenant.policy.memory), (Resource::Core, 0)] {
        let most = Some(getrlimit(resource).maximum.map_or(most, |own| own.min(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    Ok(job)
}

/// Input ends when the server dies, and the run must not go on with nobody to account for it.
fn obey(control: &Control) -> ! {
    for line in io::stdin().lines().map_while(io::Result::ok) {
        if let Ok(Stop::Drain) = serde_json::from_str(&line) {
            control.drain();
            reporter::notice("The server starts no more steps, and lets the running steps end.");
        } else {
            control.cancel();
        }
    }
    // Cancelling ends the programs that providers have started, which an exit would not.
    control.cancel();
    std::thread::sleep(TIME_TO_CANCEL);
    std::process::exit(1)
}

impl Workshop {
    async fn plan(&self, run: &Run) -> Result<Outcome> {
        let body: PlanBody = self.records.request(&self.ticket(run.id)).await?;
        self.reporter.style.set(body.style);
        let hosted = self.unpack(run, &body.root).await?;
        let default_file = || format!("{}.ub", run.stack);
        let stack = hosted.stack(&body.stack_file.clone().unwrap_or_else(default_file))?;
        let planned = hosted.project.plan(&stack, plan_request(body)?).await?;
        self.records.add_plan(&self.ticket(run.id), planned.encode()?).await?;
        let plan = planned.plan();
        let state_rev = plan.state_revision.map(|revision| revision.to_string());
        let plan = Some(facts(plan, stack.library_path()));
        Ok(Outcome { verdict: Verdict::Succeeded, state_rev, plan })
    }

    async fn apply(&self, run: &Run) -> Outcome {
        let (report, plan) = match self.prepare_apply(run).await {
            Err(error) => (error.into_report(), None),
            Ok((planned, request)) => {
                self.reporter.apply_started(planned.calls());
                let report = planned.apply(request, &|event| self.reporter.step(&event)).await;
                (report, Some(facts(planned.plan(), None)))
            }
        };
        self.reporter.apply_ended(&report);
        let verdict = match &report.outcome {
            Ok(_) => Verdict::Succeeded,
            Err(ApplyError::Interrupted(_)) => Verdict::Interrupted,
            Err(error) => Verdict::Failed(Fault::first_of(&render::apply::problems(error))),
        };
        Outcome { verdict, state_rev: report.state_revision.map(|it| it.to_string()), plan }
    }

    async fn prepare_apply(&self, run: &Run) -> Result<(Planned, ApplyRequest)> {
        let body: ApplyBody = self.records.request(&self.ticket(run.id)).await?;
        self.reporter.style.set(body.style);
        let plan = self.ticket(run.plan.unwrap_or(run.id));
        let PlanBody { root, .. } = self.records.request(&plan).await?;
        let saved = decode_plan(&self.records.plan(&plan).await?)?;
        let parallelism = body.parallelism.map_or(saved.plan.parallelism, Into::into);
        let request = ApplyRequest {
            lock_timeout: Duration::from_millis(body.lock_timeout_ms.into()),
            parallelism: Some(parallelism.min(self.tenant.policy.parallelism)),
            fail_fast: body.fail_fast,
            control: self.control.clone(),
        };
        Ok((self.unpack(run, &root).await?.open_plan(saved)?, request))
    }

    async fn show_plan(
        &self,
        run: &Run,
        library_path: Option<&str>,
        query: PlanQuery,
    ) -> Result<Outcome> {
        let saved = decode_plan(&self.records.plan(&self.ticket(run.id)).await?)?;
        let (plan, grants) = (&saved.plan, &saved.grants);
        reporter::send_text(&match query.format {
            PlanFormat::Json => json::plan::with_values(plan, grants),
            PlanFormat::Summary => json::plan::summary(plan, grants, library_path, None),
            PlanFormat::Text => {
                let state_location = &hosted_location(&run.factory, &run.stack);
                let PlanQuery { ascii, colour, .. } = query;
                let setting = render::plan::Setting { state_location, grants, ascii, colour };
                render::plan::text(plan, &setting)
            }
        });
        Ok(Outcome { verdict: Verdict::Succeeded, state_rev: None, plan: None })
    }

    async fn show_outputs(
        &self,
        factory: &str,
        stack: &str,
        query: &OutputsQuery,
    ) -> Result<Outcome> {
        let hosted =
            self.host(factory, stack, self.directory(factory, stack), Bundle::default())?;
        let recorded = hosted.recorded().await?;
        let view = View { form: query.format, selectors: &query.select, reveal: query.reveal };
        reporter::send_text(&recorded.outputs(query.name.as_deref(), view)?);
        let state_rev = recorded.loaded.revision.map(|revision| revision.to_string());
        Ok(Outcome { verdict: Verdict::Succeeded, state_rev, plan: None })
    }

    /// The run's bundle, with the stack's directory to work in.
    async fn unpack(&self, run: &Run, root: &str) -> Result<Hosted> {
        let archive = self.records.archive(&self.tenant.name, run.bundle).await?;
        let bundle =
            Bundle::unpack(&archive, self.tenant.policy.bundle_size).map_err(Fault::from)?;
        let directory = self.directory(&run.factory, &run.stack);
        let directory = (DirBuilder::new().recursive(true).mode(0o700).create(&directory))
            .and_then(|()| directory.canonicalize())
            .map_err(|error| Error::io("make", &directory, &error))?;
        self.host(&run.factory, &run.stack, directory, bundle.rooted_at(root))
    }

    fn host(&self, factory: &str, stack: &str, root: PathBuf, bundle: Bundle) -> Result<Hosted> {
        let Tenant { name, policy, variables } = &self.tenant;
        let hosting = Hosting {
            id: StackId::new(factory, stack)?,
            vault: self.site.vault_of(name),
            hidden: self.site.hidden()?,
            ceiling: policy.grants.clone(),
            most_parallelism: policy.parallelism,
        };
        let surroundings = Surroundings {
            variables: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            config_directory: None,
            cache_directory: Some(self.site.cache.clone()),
            asset_directory: None,
            program: std::env::current_exe().ok(),
            user: Some(name.clone()),
            observer: self.reporter.clone(),
        };
        Ok(Hosted::new(root, bundle, hosting, surroundings))
    }

    fn directory(&self, factory: &str, stack: &str) -> PathBuf {
        self.site.files.join(&self.tenant.name).join(factory).join(stack)
    }

    fn ticket(&self, run: RunId) -> Ticket {
        Ticket::new(&self.tenant.name, run)
    }
}

fn plan_request(body: PlanBody) -> Result<PlanRequest> {
    let addresses = |texts: &[String]| -> Result<Vec<Address>> {
        let unfit = |error| Error::new("gabion.server.bad-request", format!("{error}"));
        texts.iter().map(|text| text.parse().map_err(unfit)).collect()
    };
    let files = body.input_files.into_iter().map(|file| (file.name, file.text));
    let values = body.inputs.map(|values| ("inputs.json".to_owned(), values.get().to_owned()));
    let documents = files
        .chain(values)
        .map(|(name, text)| Document { name, bytes: text.into_bytes() })
        .collect();
    let inputs = GivenInputs { assignments: body.assignments, documents, ..GivenInputs::default() };
    Ok(PlanRequest {
        run: RunRequest {
            inputs,
            parallelism: body.parallelism.map(Into::into),
            ignore_pin: body.allow_version_mismatch,
            grant: Grant::default(),
        },
        destroy: body.destroy,
        targets: addresses(&body.targets)?,
        excludes: addresses(&body.excludes)?,
        replace: addresses(&body.replace)?,
    })
}

fn facts(plan: &Plan, library_path: Option<&str>) -> PlanFacts {
    let counts = json::plan::counts(plan).into_iter();
    PlanFacts {
        has_changes: plan.has_changes(),
        summary: counts.map(|(decision, count)| (decision.to_owned(), count)).collect(),
        library_path: library_path.map(str::to_owned),
    }
}
