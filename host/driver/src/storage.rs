//! A stack's store and key.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use gabion_engine::apply::{ApplyError, Report};
use gabion_lang::source::SourceFile;
use gabion_state::{
    self as state, Backend, Encrypter, ErrorKind, LastSnapshot, LockRequest, Locking, Noop,
    Repository, Session, Store,
};

use crate::Driver;
use crate::error::{Error, Result};
use crate::host::Location;
use crate::stack::Stack;

pub(crate) const NO_STATE: &str = "gabion.state.none";

pub struct Storage {
    pub(crate) driver: Driver,
    location: Location,
    store: Rc<dyn Store>,
    /// The lock, from [`Storage::wait_for_turn`] until the work that it was taken for.
    held: Cell<Option<Box<Session>>>,
    last: LastSnapshot,
}

impl Stack {
    pub fn storage(&self) -> Result<Storage> {
        Storage::new(&self.driver, self.location.clone())
    }
}

impl Driver {
    /// `operation` is named to whoever finds the lock taken.
    pub fn lock_request(&self, operation: &str, timeout: Duration) -> LockRequest {
        let observer = self.observer.clone();
        LockRequest {
            holder: self.backends.holder(operation),
            timeout,
            on_wait: Some(Rc::new(move |sentence| observer.notice(sentence))),
        }
    }
}

impl Storage {
    pub fn new(driver: &Driver, location: Location) -> Result<Self> {
        let store = driver.backends.store(&location)?;
        Ok(Self {
            driver: driver.clone(),
            location,
            store,
            held: Cell::default(),
            last: LastSnapshot::default(),
        })
    }

    /// Makes nothing, not even a key. Nothing may be written through the result.
    pub async fn for_reading(&self) -> Result<Repository> {
        let backend = &self.location.encrypter;
        match self.driver.backends.encrypter(backend, false) {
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
    pub async fn for_writing(&self) -> Result<Repository> {
        let is_new = !self.has_state().await?;
        Ok(self.repository(self.driver.backends.encrypter(&self.location.encrypter, is_new)?))
    }

    /// Whoever is willing to wait takes the lock before reading the state, since what was read while
    /// another run is under way would be stale by the end of the wait.
    pub(crate) async fn wait_for_turn(&self, operation: &str, timeout: Duration) -> Result<()> {
        if !timeout.is_zero() {
            let request = self.driver.lock_request(operation, timeout);
            self.held.set(Some(Box::new(self.for_writing().await?.lock(request).await?)));
        }
        Ok(())
    }

    /// The lock that is held, or else a request for it.
    pub(crate) fn locking(&self, operation: &str, timeout: Duration) -> Locking {
        let request = || self.driver.lock_request(operation, timeout).into();
        self.held.take().map_or_else(request, Locking::Held)
    }

    pub async fn has_state(&self) -> Result<bool> {
        Ok(state::has_state(&*self.store).await?)
    }

    /// For changing a state that must be there.
    pub async fn existing(&self) -> Result<Repository> {
        self.require_state().await?;
        Ok(self.repository(self.driver.backends.encrypter(&self.location.encrypter, false)?))
    }

    /// `from` names the old encrypter as a stack file would. Gives the number of files resealed.
    pub async fn rekey(&self, from: Option<&str>, lock: LockRequest) -> Result<usize> {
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
        let former = self.driver.backends.encrypter(&old, false);
        let repository =
            self.repository(self.driver.backends.encrypter(new, old != *new && former.is_ok())?);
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

    /// Has the site keep what the store could not take, and the report's error say what to do with it.
    pub(crate) fn keep_rescue(&self, report: &mut Report) {
        let Some(sealed) = report.rescue.take() else { return };
        let Err(ApplyError::Finalize(diagnostics, _)) = &mut report.outcome else { return };
        let Some(diagnostic) = diagnostics.first_mut() else { return };
        let hint = match self.driver.site.keep_rescue(&sealed) {
            Ok(path) => {
                let (path, stack_file) = (path.display(), &self.location.stack_file);
                diagnostic.message += &format!("; the results that it lacks are in {path}");
                format!(
                    "once the store is back, and before any other run: gabion state push -c {stack_file} {path}"
                )
            }
            Err(reason) => format!(
                "the last results could not be kept here either ({reason}); the next plan looks for their objects"
            ),
        };
        diagnostic.hint = Some(hint);
    }

    pub fn describe(&self) -> String {
        self.driver.backends.describe(&self.location, &*self.store)
    }

    async fn require_state(&self) -> Result<()> {
        if self.has_state().await? { Ok(()) } else { Err(no_state(&self.describe())) }
    }

    fn repository(&self, encrypter: Rc<dyn Encrypter>) -> Repository {
        let (id, owner) = (self.location.id.clone(), self.driver.backends.owner(&self.location));
        Repository::new(self.store.clone(), encrypter, self.driver.site.platform(), id, owner)
            .sharing(&self.last)
    }
}

fn parse_encrypter(text: &str) -> Result<Backend> {
    let source = SourceFile::new("--from", format!("stack: {{ encryption: {text}\n}}"));
    let selection = gabion_lang::stack::Stack::read(&source)?.encryption;
    Ok(Backend::new(&*selection.name, selection.fields))
}

pub fn no_state(location: &str) -> Error {
    Error::new(NO_STATE, format!("there is no state at {location}"))
        .with_hint("`gabion up` makes it")
}
