//! The commands with `--server`. The server renders what they print, so it is escaped again here.

mod client;
mod follow;

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::Path;

use gabion_engine::plan::Decision;
use gabion_engine::{Address, Digest};
use gabion_lang::inputs::Document;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio_util::task::AbortOnDropHandle;

use self::client::Client;
pub(super) use self::client::ServerUrl;
use super::Exit;
use super::flags::{ApplyFlags, Format, StackFlag};
use super::progress::{Progress, Turn};
use super::session::Session;
use super::signals::Signals;
use crate::project::{Error, PlanRequest, Receipt, Result, StackName, hosted_location};
use crate::protocol::{
    ApplyBody, BundleDigest, CancelBody, Event, EventKind, Fault, InputFile, OutputsQuery,
    PlanBody, PlanFormat, PlanQuery, Run, RunId, Status, Style,
};
use crate::render::json::plan::PlanFile;
use crate::render::json::terminal_safe;
use crate::render::text::escape_rendered;
use crate::render::view::View;

/// A plan that a server keeps.
pub(super) struct RemotePlan {
    client: Client,
    pub id: RunId,
    /// A signal that has once been caught has no default any more, so this watches until the apply does.
    watch: Option<AbortOnDropHandle<()>>,
}

impl RemotePlan {
    /// Gives whether it has changes, too.
    pub(super) async fn make(
        session: &Session,
        url: &ServerUrl,
        stack: &StackFlag,
        request: PlanRequest,
    ) -> Result<(Self, bool)> {
        let client = Client::new(session, url)?;
        let upload = session.project()?.upload(stack.config.as_deref(), &request.run.inputs)?;
        let texts = |addresses: &[Address]| addresses.iter().map(ToString::to_string).collect();
        let body = PlanBody {
            bundle: BundleDigest(Digest::of(&upload.archive)),
            root: upload.root,
            stack_file: Some(upload.stack_file),
            input_files: upload.input_files.iter().map(input_file).collect::<Result<_>>()?,
            inputs: None,
            assignments: request.run.inputs.assignments,
            destroy: request.destroy,
            targets: texts(&request.targets),
            excludes: texts(&request.excludes),
            replace: texts(&request.replace),
            parallelism: request.run.parallelism.map(narrow),
            allow_version_mismatch: request.run.ignore_pin,
            style: style(session),
        };
        client.upload(body.bundle, upload.archive).await?;
        let id = client.post(&format!("{}/plans", route(&upload.name)), &body).await?.id;
        let (mut signals, cancellation) = (Signals::catch()?, client.cancellation(id));
        let watch = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            signals.next().await;
            cancellation.await;
            std::process::exit(Exit::Interrupted as i32)
        })));

        let (terminal, mut failure) = (&session.terminal, None);
        let run = client.follow(id, terminal, |event| {
            match event.kind {
                EventKind::CommandError => failure = Some(event),
                _ => terminal.progress(&escape_rendered(&event.text)),
            }
            terminal.flush();
        });
        let run = run.await?;
        match (failure, session.format) {
            _ if run.status == Status::Succeeded => {
                return Ok((Self { client, id, watch }, run.has_changes.unwrap_or(true)));
            }
            (Some(event), Format::Text) => terminal.progress(&escape_rendered(&event.text)),
            (Some(Event { detail: Some(detail), .. }), Format::Json) => {
                terminal.print(&amended(detail.get(), [("command", &session.command)])?);
            }
            _ => return Err(fault_of(run)),
        }
        Err(Error::already_told())
    }

    /// `plan` is an id, or the path of a receipt.
    pub(super) fn open(session: &Session, url: &ServerUrl, plan: &Path) -> Result<Self> {
        let id = match plan.to_str().and_then(|text| text.parse().ok()) {
            Some(id) => id,
            None => Receipt::read(&session.working_directory()?.join(plan))?.plan,
        };
        Ok(Self { client: Client::new(session, url)?, id, watch: None })
    }

    pub(super) fn receipt(&self) -> Receipt {
        Receipt::new(self.client.url.to_string(), self.id)
    }

    pub(super) async fn text(&self, ascii: bool, colour: bool) -> Result<String> {
        Ok(escape_rendered(
            &self.read(PlanQuery { format: PlanFormat::Text, ascii, colour }).await?,
        ))
    }

    pub(super) async fn summary(&self, file: Option<PlanFile<'_>>) -> Result<String> {
        let query = PlanQuery { format: PlanFormat::Summary, ..PlanQuery::default() };
        amended(&self.read(query).await?, file.iter().flat_map(PlanFile::fields))
    }

    async fn read(&self, query: PlanQuery) -> Result<String> {
        Ok(self.client.get(&format!("plans/{}", self.id), &query).await?.text)
    }

    /// An error means that the server has not taken the apply.
    pub(super) async fn apply(
        self,
        session: &Session,
        progress: &Progress<'_>,
        flags: &ApplyFlags,
        parallelism: Option<NonZeroUsize>,
    ) -> Result<Exit> {
        let (client, terminal, signals) = (&self.client, &session.terminal, Signals::catch()?);
        drop(self.watch);
        let body = ApplyBody {
            parallelism: parallelism.map(narrow),
            fail_fast: flags.fail_fast,
            lock_timeout_ms: flags.lock.timeout().as_millis().try_into().unwrap_or(u32::MAX),
            style: style(session),
        };
        let id = match client.post(&format!("plans/{}/apply", self.id), &body).await {
            Err(error) if error.has_code(client::UNCONFIRMED) => return Ok(progress.cut_off(error)),
            accepted => accepted?.id,
        };
        let cancel = async |force| {
            if let Err(error) =
                client.post(&format!("runs/{id}/cancel"), &CancelBody { force }).await
            {
                terminal.report(error.problems());
            }
        };
        let mut shown = ShownApply { session, progress, outputs: String::new(), has_ended: false };
        let run = tokio::select! {
            run = client.follow(id, terminal, |event| shown.event(&event)) => run,
            never = signals.steer(cancel, terminal) => match never {},
            never = progress.keep_showing() => match never {},
        };
        let run = match run {
            Ok(run) => run,
            Err(error) => return Ok(progress.cut_off(error)),
        };
        let exit = match run.status {
            Status::Succeeded => return Ok(Exit::Success),
            Status::Cancelled => Exit::Interrupted,
            _ => Exit::Failure,
        };
        let is_out_of_time = run.error.as_ref().is_some_and(|it| it.code == Fault::TIME_LIMIT);
        if !shown.has_ended {
            progress.cut_off(fault_of(run));
        } else if is_out_of_time || exit == Exit::Interrupted && run.cancelled_by.is_none() {
            terminal.report(fault_of(run).problems());
        }
        Ok(exit)
    }
}

struct ShownApply<'a> {
    session: &'a Session,
    progress: &'a Progress<'a>,
    /// Held back, because they follow the conclusion.
    outputs: String,
    has_ended: bool,
}

impl ShownApply<'_> {
    fn event(&mut self, event: &Event) {
        let (terminal, text) = (&self.session.terminal, escape_rendered(&event.text));
        self.has_ended |= matches!(event.kind, EventKind::ApplyResult | EventKind::ApplyError);
        if let (Format::Json, Some(detail)) = (self.session.format, &event.detail) {
            return self.progress.relay(&(terminal_safe(detail.get()) + "\n"));
        }
        match (event.kind, step_of(event)) {
            (EventKind::ApplyStart, _) => self.progress.start(event.steps.unwrap_or_default()),
            (EventKind::ApplyEvent, Some((address, decision, turn))) => {
                self.progress.step(address, decision, turn, &text);
            }
            (EventKind::ApplyOutput, _) => self.outputs += &text,
            (EventKind::ApplyResult | EventKind::ApplyError, _) => {
                terminal.close_board();
                terminal.progress(&text);
                if self.session.format == Format::Text {
                    terminal.print(&self.outputs);
                }
            }
            _ => terminal.progress(&text),
        }
    }
}

fn step_of(event: &Event) -> Option<(Address, Decision, Turn)> {
    #[derive(Deserialize)]
    struct Step {
        address: String,
        decision: String,
        stage: Turn,
    }
    let step: Step = serde_json::from_str(event.detail.as_ref()?.get()).ok()?;
    let decision = Decision::ALL.into_iter().find(|it| it.as_str() == step.decision)?;
    Some((step.address.parse().ok()?, decision, step.stage))
}

/// What `gabion output` prints.
pub(super) async fn outputs(
    session: &Session,
    url: &ServerUrl,
    stack: &StackFlag,
    name: Option<&str>,
    view: View<'_>,
) -> Result<String> {
    let client = Client::new(session, url)?;
    let stack = session.project()?.stack_name(stack.config.as_deref())?;
    let query = OutputsQuery {
        name: name.map(str::to_owned),
        select: view.selectors.to_vec(),
        format: view.form,
        reveal: view.reveal,
    };
    let answer = client.get(&format!("{}/outputs", route(&stack)), &query).await?;
    if !answer.has_state {
        let location = hosted_location(&stack.factory, &stack.stack);
        session.terminal.note(&format!("There is no state at {location}."));
    }
    Ok(match (view.bare_format(), session.format) {
        (Some(_), _) => answer.text,
        (None, Format::Json) => terminal_safe(&answer.text),
        (None, Format::Text) => escape_rendered(&answer.text),
    })
}

fn route(name: &StackName) -> String {
    format!("stacks/{}/{}", name.factory, name.stack)
}

fn style(session: &Session) -> Style {
    Style { ascii: session.terminal.ascii, colour: session.terminal.colours_messages() }
}

fn narrow(number: NonZeroUsize) -> NonZeroU16 {
    number.try_into().unwrap_or(NonZeroU16::MAX)
}

fn input_file(Document { name, bytes }: &Document) -> Result<InputFile> {
    let text = gabion_select::decode(bytes).map_err(|error| {
        Error::new("gabion.inputs.file", format!("cannot take inputs from {name}: {error}"))
    })?;
    Ok(InputFile { name: name.clone(), text: text.into_owned() })
}

fn fault_of(run: Run) -> Error {
    run.error
        .unwrap_or_else(|| Fault::new(client::UNREADABLE, "the run failed, for no given reason"))
        .into()
}

/// The server's line of JSON, with the fields that only the client knows.
fn amended(
    line: &str,
    fields: impl IntoIterator<Item = (&'static str, impl Serialize)>,
) -> Result<String> {
    let amend = || {
        let mut object: IndexMap<String, Box<RawValue>> = serde_json::from_str(line)?;
        for (name, value) in fields {
            object.insert(name.to_owned(), to_raw_value(&value)?);
        }
        serde_json::to_string(&object)
    };
    Ok(terminal_safe(&amend().map_err(client::unreadable)?) + "\n")
}
