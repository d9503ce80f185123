//! Plan files: sealed like the stack's state, and with no authority of their own.

use std::fs;
use std::io::Write;
use std::path::{Component, Path};

use gabion_engine::Digest;
use gabion_engine::grants::{Grant, Grants};
use gabion_engine::plan::SavedPlan;
use gabion_engine::state::{PayloadType, envelope};
use gabion_lang::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};

use super::factory::Factory;
use super::storage::{Location, Storage};
use super::{Error, Planned, Project, Result, Stack, read_file, write_atomically};
use crate::protocol::RunId;

const MAX_PLAN_BYTES: usize = 2 << 30;
const PLAN_AGAIN: &str = "make a new plan with `gabion plan -o FILE`";

/// What stands in a plan file's place when a server keeps the plan.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Receipt {
    format_version: u32,
    server: String,
    pub plan: RunId,
}

impl Receipt {
    const FORMAT_VERSION: u32 = 1;

    pub(crate) fn new(server: String, plan: RunId) -> Self {
        Self { format_version: Self::FORMAT_VERSION, server, plan }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let hint = "name a plan's id, or the file that `gabion plan --server URL -o FILE` wrote";
        let bytes = read_file(path, MAX_PLAN_BYTES)
            .map_err(|error| Error::io("read the plan", path, &error).with_hint(hint))?;
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(receipt) if receipt.format_version == Self::FORMAT_VERSION => Ok(receipt),
            Ok(_) => Err(unusable("a newer Gabion wrote it")),
            Err(_) => Err(unusable("it was not made on a server").with_hint(hint)),
        }
    }

    pub(crate) fn write(&self, path: &Path) -> Result<WrittenPlan> {
        write_plan(path, (serde_json::to_string(self).unwrap_or_default() + "\n").as_bytes())
    }
}

pub(crate) struct WrittenPlan {
    /// Of the file's bytes.
    pub digest: Digest,
    pub replaced_another: bool,
}

impl Planned {
    /// In the clear, secrets included.
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        self.saved.encode().map_err(|reason| {
            Error::new("gabion.plan.unwritable", format!("cannot save the plan: {reason}"))
        })
    }

    pub(crate) async fn save(&self, path: &Path) -> Result<WrittenPlan> {
        may_replace(path)?;
        let repository = self.storage.for_writing().await?;
        let payload = self.encode()?;
        let sealed =
            envelope::seal(repository.encrypter(), PayloadType::Plan, repository.id(), &payload)
                .await?;
        write_plan(path, &sealed)
    }
}

fn write_plan(path: &Path, bytes: &[u8]) -> Result<WrittenPlan> {
    let replaced_another = may_replace(path)?;
    write_atomically(path, 0o600, |file| file.write_all(bytes))
        .map_err(|error| Error::io("write", path, &error))?;
    Ok(WrittenPlan { digest: Digest::of(bytes), replaced_another })
}

pub(crate) fn decode_plan(payload: &[u8]) -> Result<SavedPlan> {
    SavedPlan::decode(payload).map_err(|reason| unusable(&reason))
}

fn unusable(reason: &str) -> Error {
    Error::new("gabion.plan.unreadable", format!("cannot use the plan: {reason}"))
        .with_hint(PLAN_AGAIN)
}

/// Whether there is a file to replace. One slip, `-o dev.ub` for `-c dev.ub`, must not cost a source.
fn may_replace(path: &Path) -> Result<bool> {
    let existing = fs::metadata(path).ok();
    let reason = match &existing {
        _ if path.extension().is_some_and(|extension| extension == "ub") => {
            "is named like a source"
        }
        Some(existing) if !existing.is_file() => "is not a regular file",
        _ => return Ok(existing.is_some()),
    };
    let message = format!("cannot save the plan: {} {reason}", path.display());
    Err(Error::new("gabion.plan.unwritable", message).with_hint("name a file such as `dev.plan`"))
}

impl Project {
    /// Providers get `grant` and the grants of the stack file: `stack_file`, or else the plan's own.
    pub(crate) async fn open_plan(
        &self,
        path: &Path,
        stack_file: Option<&Path>,
        grant: Grant,
    ) -> Result<Planned> {
        let (saved, location) = self.unseal(path).await?;
        let project = self.rooted_for(&saved, stack_file.is_some())?;
        let stack = match stack_file {
            Some(_) => Some(project.stack(stack_file)?),
            None => project.stack_of_plan(&location)?,
        };
        let mut grants = Grants::default();
        if let Some(stack) = &stack {
            check_agreement(&location, &stack.location)?;
            grants = stack.grants()?;
        }
        grants.allow_everyone(grant);
        check_grants(&saved, &grants, stack.as_ref())?;

        let mut factory = Factory::load(&project, &location)?;
        factory.protect([path]);
        factory.protect(&saved.input_files);
        factory.protect(stack.as_ref().map(|stack| &stack.location.stack_file));
        let engine = factory.into_engine(grants)?;
        let storage = Storage::new(&project, location)?;
        Ok(Planned { saved, engine, storage })
    }

    /// A saved plan and where its state is kept, for looking at. It needs neither sources nor grants.
    pub(crate) async fn read_plan(&self, path: &Path) -> Result<(SavedPlan, String)> {
        let (saved, location) = self.unseal(path).await?;
        Ok((saved, Storage::new(self, location)?.describe()))
    }

    async fn unseal(&self, path: &Path) -> Result<(SavedPlan, Location)> {
        let sealed = read_file(path, MAX_PLAN_BYTES).map_err(|error| {
            Error::io("read the plan", path, &error)
                .with_hint("`gabion plan -o FILE` saves a plan; `gabion up` needs none")
        })?;
        if let Ok(receipt) = serde_json::from_slice::<Receipt>(&sealed) {
            return Err(unusable("it is kept on a server")
                .with_hint(format!("apply it with `--server {}`", receipt.server)));
        }
        let header = envelope::peek(&sealed)?;
        let encrypter = self.encrypter(&header.encrypter, false)?;
        let payload =
            envelope::open(&*encrypter, PayloadType::Plan, &header.stack, &sealed).await?;
        let saved = decode_plan(&payload)?;
        // Otherwise a plan in the clear, which anyone can write, could ask for the stack's real key.
        if saved.encrypter != header.encrypter {
            return Err(unusable("it was not sealed by the encrypter that it names"));
        }
        let location = Location {
            id: header.stack,
            stack_file: saved.stack_file.clone(),
            store: saved.store.clone(),
            encrypter: saved.encrypter.clone(),
        };
        Ok((saved, location))
    }

    /// A plan must not pick its own grants, so the path that it recorded counts only inside the root.
    fn stack_of_plan(&self, location: &Location) -> Result<Option<Stack>> {
        let recorded = Path::new(&location.stack_file);
        let is_inside = recorded.components().all(|part| matches!(part, Component::Normal(_)));
        let path = self.root.join(recorded);
        (is_inside && path.symlink_metadata().is_ok()).then(|| self.read_stack(&path)).transpose()
    }
}

fn check_agreement(plan: &Location, stack: &Location) -> Result<()> {
    let (what, planned, declared) = if plan.id != stack.id {
        ("stack", plan.id.to_string(), stack.id.to_string())
    } else if plan.store != stack.store {
        ("store", plan.store.to_string(), stack.store.to_string())
    } else if plan.encrypter != stack.encrypter {
        ("encrypter", plan.encrypter.to_string(), stack.encrypter.to_string())
    } else {
        return Ok(());
    };
    let file = &stack.stack_file;
    let message = format!("the plan is for the {what} `{planned}`, but {file} has `{declared}`");
    Err(Error::new("gabion.plan.other-stack", message).with_hint(PLAN_AGAIN))
}

fn check_grants(saved: &SavedPlan, held: &Grants, stack: Option<&Stack>) -> Result<()> {
    let hint = match stack {
        Some(stack) => format!("grant it in {}", stack.location.stack_file),
        None => "name a stack file that grants it with `-c`".to_owned(),
    };
    let hint = format!("a plan carries no grants: {hint}, or pass the matching `--allow-*` flags");
    let shortfall = |library| {
        let missing = saved.grants.for_library(library).missing_from(&held.for_library(library));
        (!missing.is_empty()).then(|| {
            let missing = missing.join(", ");
            let message = format!("'{library}' was planned with more than it has now: {missing}");
            Diagnostic::error("gabion.plan.grants", message).with_hint(&hint)
        })
    };
    let problems: Vec<Diagnostic> = saved.plan.components.keys().filter_map(shortfall).collect();
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}
