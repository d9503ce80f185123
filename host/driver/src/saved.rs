//! Saved plans: sealed like the stack's state, and with no authority of their own.

use std::path::{Component, Path};

use gabion_contract::grants::{Grant, Grants};
use gabion_engine::plan::SavedPlan;
use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{PayloadType, envelope};

use crate::Driver;
use crate::error::{Error, Result};
use crate::host::Location;
use crate::planned::Planned;
use crate::stack::Stack;
use crate::storage::Storage;

const PLAN_AGAIN: &str = "make a new plan with `gabion plan -o FILE`";

/// A saved plan that can be looked at, which needs neither sources nor grants.
pub struct Unsealed {
    pub saved: SavedPlan,
    pub location: Location,
}

impl Planned {
    /// In the clear, secrets included.
    pub fn encode(&self) -> Result<Vec<u8>> {
        self.saved.encode().map_err(|reason| {
            Error::new("gabion.plan.unwritable", format!("cannot save the plan: {reason}"))
        })
    }

    pub async fn seal(&self) -> Result<Vec<u8>> {
        let (repository, payload) = (self.storage.for_writing().await?, self.encode()?);
        Ok(envelope::seal(repository.encrypter(), PayloadType::Plan, repository.id(), payload)
            .await?)
    }
}

pub fn decode_plan(payload: &[u8]) -> Result<SavedPlan> {
    SavedPlan::decode(payload).map_err(|reason| unusable_plan(&reason))
}

pub fn unusable_plan(reason: &str) -> Error {
    Error::new("gabion.plan.unreadable", format!("cannot use the plan: {reason}"))
        .with_hint(PLAN_AGAIN)
}

impl Driver {
    pub async fn unseal(&self, sealed: &[u8]) -> Result<Unsealed> {
        let header = envelope::peek(sealed)?;
        let encrypter = self.backends.encrypter(&header.encrypter, false)?;
        let payload = envelope::open(&*encrypter, PayloadType::Plan, &header.stack, sealed).await?;
        let saved = decode_plan(&payload)?;
        // Otherwise a plan in the clear, which anyone can write, could ask for the stack's real key.
        if saved.encrypter != header.encrypter {
            return Err(unusable_plan("it was not sealed by the encrypter that it names"));
        }
        let location = Location {
            id: header.stack,
            stack_file: saved.stack_file.clone(),
            store: saved.store.clone(),
            encrypter: saved.encrypter.clone(),
        };
        Ok(Unsealed { saved, location })
    }

    /// Opens the plan that was in `file`. Providers get `grant` and the grants of the stack file:
    /// `stack_file`, or else the plan's own.
    pub fn open_plan(
        &self,
        Unsealed { saved, location }: Unsealed,
        file: &Path,
        stack_file: Option<&str>,
        grant: Grant,
    ) -> Result<Planned> {
        let stack_file = stack_file.or_else(|| self.stack_file_of(&location));
        let stack = stack_file.map(|path| self.stack(path)).transpose()?;
        let mut grants = Grants::default();
        if let Some(stack) = &stack {
            check_agreement(&location, &stack.location)?;
            grants = stack.grants()?;
        }
        grants.allow_everyone(grant);
        check_grants(&saved, &grants, stack.as_ref())?;

        let mut of_links =
            stack.as_ref().map(|it| it.upstream().known_fences()).unwrap_or_default();
        of_links.hidden.include(self.hidden_of(&saved.upstream));
        let mut factory = self.factory_for(&location, of_links)?;
        factory.protect([file]);
        factory.protect(&saved.input_files);
        factory.protect(stack_file);
        let engine = factory.into_engine(&location.id.factory, grants)?;
        Ok(Planned { saved, engine, storage: Storage::new(self, location)? })
    }

    /// Opens a plan that the host itself has kept, with the sources that it was made from. The policy
    /// may have narrowed since, so it is consulted again.
    pub fn open_kept_plan(&self, saved: SavedPlan) -> Result<Planned> {
        let stack = self.stack(&saved.stack_file)?;
        Ok(Planned { saved, engine: stack.engine(stack.grants()?)?, storage: stack.storage()? })
    }

    /// A plan must not pick its own grants, so the path that it recorded counts only inside the root.
    fn stack_file_of<'a>(&self, location: &'a Location) -> Option<&'a str> {
        let path = &*location.stack_file;
        let is_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        (is_inside && matches!(self.stack_files.inspect(path), Ok(Some(_)))).then_some(path)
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
