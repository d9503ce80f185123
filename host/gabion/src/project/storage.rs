//! A stack's store and key.

use std::cell::Cell;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use gabion_engine::apply::Report;
use gabion_engine::state::{
    self, Backend, Encrypter, ErrorKind, LockRequest, Locking, Noop, Repository, Session, StackId,
    StateError, Store,
};
use gabion_lang::source::SourceFile;
use gabion_store::{Context, Hidden};

use super::platform::System;
use super::{Error, Project, Result, Stack};

/// Where one stack's state is kept, and what encrypts it.
#[derive(Clone)]
pub(super) struct Location {
    pub id: StackId,
    /// The stack file's path from the root.
    pub stack_file: String,
    pub store: Backend,
    pub encrypter: Backend,
}

pub(crate) struct Storage {
    project: Project,
    location: Location,
    store: Rc<dyn Store>,
    /// The lock, from [`Storage::wait_for_turn`] until the work that it was taken for.
    held: Cell<Option<Box<Session>>>,
}

impl Project {
    pub(crate) fn storage(&self, stack: &Stack) -> Result<Storage> {
        Storage::new(self, stack.location.clone())
    }

    /// With `may_create`, a missing key file is made and announced.
    pub(super) fn encrypter(
        &self,
        backend: &Backend,
        may_create: bool,
    ) -> Result<Rc<dyn Encrypter>, StateError> {
        let opened =
            self.with_context(may_create, |keys| gabion_store::open_encrypter(backend, keys))?;
        if let Some(path) = opened.created_key {
            self.surroundings.observer.notice(&format!(
                "Made the key {}. Back it up: state and plans cannot be read without it.",
                path.display()
            ));
        }
        Ok(opened.encrypter)
    }

    pub(super) fn hidden(&self, location: &Location) -> Result<Hidden, StateError> {
        if let Some(hosting) = &self.hosting {
            return Ok(hosting.hidden.clone());
        }
        self.with_context(false, |keys| {
            gabion_store::hidden(&location.store, &location.encrypter, &location.id, keys)
        })
    }

    /// What these stack files hide together. One that cannot be read adds nothing.
    pub(super) fn hidden_by(&self, stack_files: &[PathBuf]) -> Hidden {
        let mut all = Hidden::default();
        let stacks = stack_files.iter().filter_map(|path| self.read_stack(path).ok());
        for hidden in stacks.filter_map(|stack| self.hidden(&stack.location).ok()) {
            all.paths.extend(hidden.paths);
            all.variables.extend(hidden.variables);
            all.in_s3.extend(hidden.in_s3);
        }
        all
    }

    fn with_context<T>(&self, may_create: bool, work: impl FnOnce(&Context) -> T) -> T {
        if let Some(hosting) = &self.hosting {
            return hosting.vault.with_context(false, work);
        }
        work(&Context {
            root: &self.root,
            config_directory: self.surroundings.config_directory.as_deref(),
            variable: &|name| self.surroundings.variables.get(OsStr::new(name)).cloned(),
            may_create,
        })
    }
}

impl Storage {
    pub(super) fn new(project: &Project, location: Location) -> Result<Self> {
        let store = project.with_context(false, |it| {
            gabion_store::open_store(&location.store, &location.id, it)
        })?;
        Ok(Self { project: project.clone(), location, store, held: Cell::default() })
    }

    /// Makes nothing, not even a key. Nothing may be written through the result.
    pub(crate) async fn for_reading(&self) -> Result<Repository> {
        let backend = &self.location.encrypter;
        match self.project.encrypter(backend, false) {
            // A stack with no state has nothing to decrypt, and gets its key file when it first writes.
            Err(error)
                if error.kind() == ErrorKind::KeyUnavailable
                    && backend.name == "key-file"
                    && !self.has_state().await? =>
            {
                Ok(self.repository(Rc::new(Noop)))
            }
            encrypter => Ok(self.repository(encrypter?)),
        }
    }

    /// Makes a missing key file, unless there is state that a new key could not read.
    pub(crate) async fn for_writing(&self) -> Result<Repository> {
        let is_new = !self.has_state().await?;
        Ok(self.repository(self.project.encrypter(&self.location.encrypter, is_new)?))
    }

    /// Whoever is willing to wait takes the lock before reading the state, since what was read while
    /// another run is under way would be stale by the end of the wait.
    pub(super) async fn wait_for_turn(&self, operation: &str, timeout: Duration) -> Result<()> {
        if !timeout.is_zero() {
            let request = self.project.lock_request(operation, timeout);
            self.held.set(Some(Box::new(self.for_writing().await?.lock(request).await?)));
        }
        Ok(())
    }

    /// The lock that is held, or else a request for it.
    pub(super) fn locking(&self, operation: &str, timeout: Duration) -> Locking {
        let request = || self.project.lock_request(operation, timeout).into();
        self.held.take().map_or_else(request, Locking::Held)
    }

    pub(crate) async fn has_state(&self) -> Result<bool> {
        Ok(state::has_state(&*self.store).await?)
    }

    /// For changing a state that must be there.
    pub(crate) async fn existing(&self) -> Result<Repository> {
        self.require_state().await?;
        Ok(self.repository(self.project.encrypter(&self.location.encrypter, false)?))
    }

    /// `from` names the old encrypter as a stack file would. Gives the number of files resealed.
    pub(crate) async fn rekey(&self, from: Option<&str>, lock: LockRequest) -> Result<usize> {
        self.require_state().await?;
        let new = &self.location.encrypter;
        let old = match from {
            Some(text) => parse_encrypter(text)?,
            None => state::sealed_by(&*self.store).await?.unwrap_or_else(|| new.clone()),
        };
        if from.is_none() && !self.vouches_for(&old) {
            let message =
                "the stored files name an AWS endpoint or identity that the stack file does not";
            return Err(Error::new("gabion.state.key-unavailable", message).with_hint(
                "nothing was changed; give the old encrypter, as in --from \"kms { key-id: '…', aws: { … } }\"",
            ));
        }
        // The old key is found first, so that no new one is made for a rekey that cannot start.
        let former = self.project.encrypter(&old, false);
        let repository =
            self.repository(self.project.encrypter(new, old != *new && former.is_ok())?);
        repository.rekey(|| former, lock).await.map_err(|error| match error.kind() {
            ErrorKind::WrongKey | ErrorKind::KeyUnavailable => Error::from(error)
                .with_hint("nothing was changed; say where the old key is, as in --from \"key-file { path: 'old.key' }\""),
            _ => error.into(),
        })
    }

    /// Whoever can write to the store wrote `stored`, and must not choose where credentials are sent.
    fn vouches_for(&self, stored: &Backend) -> bool {
        let aws = |backend: &Backend| backend.fields.as_map()?.get("aws").cloned();
        let Some(named) = aws(stored) else { return true };
        let own = [&self.location.encrypter, &self.location.store];
        named.as_map().is_some_and(|fields| fields.keys().all(|name| &**name == "region"))
            || own.into_iter().filter_map(aws).any(|it| it.same(&named))
    }

    pub(super) fn keep_rescue(&self, report: &mut Report) {
        super::rescue::keep(report, &self.project.root, &self.location.stack_file);
    }

    pub(super) fn describe(&self) -> String {
        let StackId { factory, stack, .. } = &self.location.id;
        match self.project.hosting {
            Some(_) => super::hosted_location(factory, stack),
            None => self.store.location(),
        }
    }

    async fn require_state(&self) -> Result<()> {
        if self.has_state().await? { Ok(()) } else { Err(no_state(&self.describe())) }
    }

    fn repository(&self, encrypter: Rc<dyn Encrypter>) -> Repository {
        let Location { id, mut stack_file, .. } = self.location.clone();
        // On a server its name is all that there is to a stack, so its file may move.
        if self.project.hosting.is_some() {
            stack_file = format!("{}.ub", id.stack);
        }
        Repository::new(self.store.clone(), encrypter, System::new(), id, stack_file)
    }
}

fn parse_encrypter(text: &str) -> Result<Backend> {
    let source = SourceFile::new("--from", format!("stack: {{ encryption: {text}\n}}"));
    let selection = gabion_lang::stack::Stack::read(&source)?.encryption;
    Ok(Backend::new(&*selection.name, selection.fields))
}

pub(crate) fn no_state(location: &str) -> Error {
    Error::new("gabion.state.none", format!("there is no state at {location}"))
        .with_hint("`gabion up` makes it")
}
