//! `state push`, `restore`, `verify` and `snapshots`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use gabion_driver::{Error, Result, Stack};
use gabion_engine::Problem;
use gabion_lang::diagnostic::Diagnostic;
use gabion_project::read_stream;
use gabion_render::json::about;
use gabion_render::text::{count, escape};
use gabion_state::{Collected, Inventory, Pushed, Reset, StateError, is_rescue};
use serde_json::json;

use super::{ChangeFlags, answer, entries, subject};
use crate::Exit;
use crate::flags::{Format, FormatFlag, StackFlag};
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Push {
    /// What `state pull` printed, a rescue file, or - for standard input
    file: PathBuf,

    /// Push although the file does not descend from the current state
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    flags: ChangeFlags,
}

#[derive(Args)]
pub(crate) struct Restore {
    /// A revision, or its first digits [default: all that can still be read]
    #[arg(value_parser = revision_prefix)]
    revision: Option<String>,

    /// Restore although calls without a result, or all snapshots, would be forgotten
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    flags: ChangeFlags,
}

#[derive(Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    flags: LookFlags,
}

#[derive(Subcommand)]
pub(crate) enum Snapshots {
    /// List the revisions that can be restored, newest first
    List(LookFlags),
    /// Delete the oldest snapshots, and never the current one
    Gc(Gc),
}

#[derive(Args)]
pub(crate) struct Gc {
    /// How many to keep
    #[arg(long, value_name = "N", default_value_t = 10)]
    keep: usize,

    #[command(flatten)]
    flags: ChangeFlags,
}

#[derive(Args)]
pub(crate) struct LookFlags {
    #[command(flatten)]
    pub stack: StackFlag,

    #[command(flatten)]
    format: FormatFlag,
}

fn revision_prefix(text: &str) -> Result<String, &'static str> {
    let is_prefix = (4..=64).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_hexdigit());
    is_prefix.then(|| text.to_ascii_lowercase()).ok_or("a revision is 4 to 64 hexadecimal digits")
}

/// Takes a pipe too, so that a pulled state need never touch the disk.
fn read_pulled(working_directory: &Path, file: &Path) -> Result<String> {
    const LIMIT: usize = 2 << 30;
    let bytes = match file == Path::new("-") {
        true => read_stream(io::stdin(), LIMIT),
        false => File::open(working_directory.join(file)).and_then(|it| read_stream(it, LIMIT)),
    };
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other));
    Ok(text
        .map_err(|error| Error::io("read", file, &error))?
        .trim_start_matches('\u{feff}')
        .to_owned())
}

impl Push {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let change = self.flags.open(session, "state push")?;
        let text = read_pulled(&session.working_directory()?, &self.file)?;
        let storage = change.project.driver.storage(&change.stack)?;
        let document = match is_rescue(&text) {
            true => storage.for_reading().await?.open_rescue(&text).await?,
            false => Pushed::parse(&text)?,
        };
        let repository = storage.for_writing().await?;
        let reset = repository.push(document, self.force, change.lock.clone()).await?;
        let text = format!("Pushed {}.{}", entries(reset.entries), aftermath(&reset));
        change.answer(session, "state-push-result", text, fields(&reset));
        Ok(())
    }
}

impl Restore {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        let change = self.flags.open(session, "state restore")?;
        let repository = change.repository().await?;
        let reset =
            repository.restore(self.revision.as_deref(), self.force, change.lock.clone()).await?;
        let held = entries(reset.entries);
        let done = match (reset.revision, reset.restored.filter(|_| self.revision.is_some())) {
            (None, _) => "The state is sound, so nothing was changed. To go back, name a revision."
                .to_owned(),
            (_, Some(restored)) => format!("Restored revision {} ({held}).", restored.short()),
            (_, None) => format!("Restored all that could be read ({held})."),
        };
        change.answer(session, "state-restore-result", done + &aftermath(&reset), fields(&reset));
        Ok(())
    }
}

fn aftermath(reset: &Reset) -> String {
    let mut text: String =
        reset.set_aside.iter().map(|place| format!("\nSet aside: {place}")).collect();
    if reset.lost_snapshot {
        text += "\nThe current snapshot could not be read, so what its run did is not recorded.";
    }
    if reset.revision.is_some() {
        text += "\nNo object was changed; `gabion plan` shows how they differ from this state.";
    }
    text
}

fn fields(reset: &Reset) -> serde_json::Value {
    json!({
        "ok": true,
        "state-rev": reset.revision,
        "restored": reset.restored,
        "entries": reset.entries,
        "lost-snapshot": reset.lost_snapshot,
        "set-aside": reset.set_aside,
    })
}

impl Verify {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        let (project, stack) = session.stack(&self.flags.stack)?;
        let Inventory { sound_files, faults, .. } =
            project.driver.storage(&stack)?.existing().await?.inventory().await?;
        let (ok, problems) = (faults.is_empty(), problems(faults));
        if session.format == Format::Text {
            session.terminal.report(&problems);
        }
        session.answer(
            || {
                format!(
                    "Verified {}; found {}.\n",
                    count(sound_files, "file"),
                    count(problems.len(), "fault")
                )
            },
            || {
                about(
                    "state-verify-result",
                    &subject(&stack),
                    json!({ "ok": ok, "sound-files": sound_files }),
                    &problems,
                )
            },
        );
        Ok(if ok { Exit::Success } else { Exit::Failure })
    }
}

impl Snapshots {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::List(flags) => {
                let (project, stack) = session.stack(&flags.stack)?;
                let inventory =
                    project.driver.storage(&stack)?.for_reading().await?.inventory().await?;
                list(session, &stack, inventory);
            }
            Self::Gc(Gc { keep, flags }) => {
                let change = flags.open(session, "state snapshots gc")?;
                let repository = change.repository().await?;
                let Collected { deleted, kept, current } =
                    repository.collect_snapshots(keep, change.lock.clone()).await?;
                let fields = json!({ "ok": true, "deleted": deleted, "kept": kept, "current": current, "failed-revision": null });
                let text = format!("Deleted {}, and kept {kept}.", count(deleted, "snapshot"));
                answer(session, &change.stack, "state-gc-result", text, fields);
            }
        }
        Ok(())
    }
}

/// Faults are only warnings here: the list is what one needs to get past them.
fn list(session: &Session, stack: &Stack, Inventory { snapshots, faults, .. }: Inventory) {
    let mut warnings = problems(faults);
    warnings
        .iter_mut()
        .for_each(|it| it.diagnostic.severity = gabion_lang::diagnostic::Severity::Warning);
    if session.format == Format::Text {
        session.terminal.report(&warnings);
    }
    let text = || {
        let lines = snapshots.iter().map(|it| {
            let mark = if it.is_current { "  (current)" } else { "" };
            format!(
                "{}  {:.0}  {}{mark}\n",
                it.revision,
                it.generated_at,
                escape(&it.factory.content_revision)
            )
        });
        lines.collect()
    };
    let json = || {
        let current = snapshots.iter().find(|it| it.is_current).map(|it| it.revision);
        let each = snapshots.iter().map(|it| json!({ "revision": it.revision, "current": it.is_current, "generated-at": it.generated_at }));
        about(
            "state-snapshots",
            &subject(stack),
            json!({ "current": current, "snapshots": each.collect::<Vec<_>>() }),
            &warnings,
        )
    };
    session.answer(text, json);
}

fn problems(faults: Vec<StateError>) -> Vec<Problem> {
    faults.into_iter().map(|fault| Diagnostic::from(fault).into()).collect()
}
