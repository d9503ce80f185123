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

use super::{ChangeFlags, Done, entries};
use crate::commands::as_warnings;
use crate::flags::LookFlags;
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
    let text = text.map_err(|error| Error::io("read", file, &error))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

impl Push {
    pub(super) async fn run(self, session: &Session, stack: &Stack) -> Result<Done> {
        let text = read_pulled(&session.working_directory()?, &self.file)?;
        let storage = stack.storage()?;
        let document = match is_rescue(&text) {
            true => storage.for_reading().await?.open_rescue(&text).await?,
            false => Pushed::parse(&text)?,
        };
        let lock = self.flags.lock(stack, "state push");
        let reset = storage.for_writing().await?.push(document, self.force, lock).await?;
        Ok(done("state-push-result", format!("Pushed {}.", entries(reset.entries)), &reset))
    }
}

impl Restore {
    pub(super) async fn run(self, stack: &Stack) -> Result<Done> {
        let repository = stack.storage()?.existing().await?;
        let lock = self.flags.lock(stack, "state restore");
        let reset = repository.restore(self.revision.as_deref(), self.force, lock).await?;
        let held = entries(reset.entries);
        let text = match (reset.revision, reset.restored.filter(|_| self.revision.is_some())) {
            (None, _) => "The state is sound, so nothing was changed. To go back, name a revision."
                .to_owned(),
            (_, Some(restored)) => format!("Restored revision {} ({held}).", restored.short()),
            (_, None) => format!("Restored all that could be read ({held})."),
        };
        Ok(done("state-restore-result", text, &reset))
    }
}

fn done(kind: &'static str, mut text: String, reset: &Reset) -> Done {
    text.extend(reset.set_aside.iter().map(|place| format!("\nSet aside: {place}")));
    if reset.lost_snapshot {
        text += "\nThe current snapshot could not be read, so what its run did is not recorded.";
    }
    if reset.revision.is_some() {
        text += "\nNo object was changed; `gabion plan` shows how they differ from this state.";
    }
    let fields = json!({
        "ok": true,
        "state-rev": reset.revision,
        "restored": reset.restored,
        "entries": reset.entries,
        "lost-snapshot": reset.lost_snapshot,
        "set-aside": reset.set_aside,
    });
    Done(kind, text, fields)
}

impl Gc {
    pub(super) async fn run(self, stack: &Stack) -> Result<Done> {
        let repository = stack.storage()?.existing().await?;
        let lock = self.flags.lock(stack, "state snapshots gc");
        let Collected { deleted, kept, current } =
            repository.collect_snapshots(self.keep, lock).await?;
        let fields = json!({ "ok": true, "deleted": deleted, "kept": kept, "current": current, "failed-revision": null });
        let text = format!("Deleted {}, and kept {kept}.", count(deleted, "snapshot"));
        Ok(Done("state-gc-result", text, fields))
    }
}

pub(super) async fn verify(session: &Session, stack: &Stack) -> Result<()> {
    let Inventory { sound_files, faults, .. } =
        stack.storage()?.existing().await?.inventory().await?;
    let (ok, problems) = (faults.is_empty(), problems(faults));
    session.report_as_text(&problems);
    let (files, faults) = (count(sound_files, "file"), count(problems.len(), "fault"));
    let fields = json!({ "ok": ok, "sound-files": sound_files });
    session.answer(
        || format!("Verified {files}; found {faults}.\n"),
        || about("state-verify-result", &stack.subject(None), fields, &problems),
    );
    if ok { Ok(()) } else { Err(Error::already_told()) }
}

/// Faults are only warnings here: the list is what one needs to get past them.
pub(super) async fn list(session: &Session, stack: &Stack) -> Result<()> {
    let Inventory { snapshots, faults, .. } =
        stack.storage()?.for_reading().await?.inventory().await?;
    let warnings = as_warnings(problems(faults));
    session.report_as_text(&warnings);
    let lines = snapshots.iter().map(|it| {
        let mark = if it.is_current { "  (current)" } else { "" };
        let content = escape(&it.factory.content_revision);
        format!("{}  {:.0}  {content}{mark}\n", it.revision, it.generated_at)
    });
    let current = snapshots.iter().find(|it| it.is_current).map(|it| it.revision);
    let each = snapshots.iter().map(|it| json!({ "revision": it.revision, "current": it.is_current, "generated-at": it.generated_at }));
    let fields = json!({ "current": current, "snapshots": each.collect::<Vec<_>>() });
    let json = || about("state-snapshots", &stack.subject(None), fields, &warnings);
    session.answer(|| lines.collect(), json);
    Ok(())
}

fn problems(faults: Vec<StateError>) -> Vec<Problem> {
    faults.into_iter().map(|fault| Diagnostic::from(fault).into()).collect()
}
