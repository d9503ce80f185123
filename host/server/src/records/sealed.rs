//! The server's part of the store, encrypted, for any thread.
//!
//! Stores and encrypters stay on the thread that opened them, so a few threads each open their own.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::Digest;
use gabion_state::{Encrypter, ErrorKind, PayloadType, StackId, StateError, Store, envelope};
use tokio_util::task::LocalPoolHandle;

use crate::config::{OWN_PART, Vault};

/// Nothing is ever overwritten but a run's record, and nothing removed but a duty.
#[derive(Clone)]
pub(crate) struct Records {
    vault: Arc<Vault>,
    threads: LocalPoolHandle,
}

/// What was read, with what it takes to replace exactly that.
pub(super) struct Found {
    pub payload: Vec<u8>,
    stored: Vec<u8>,
}

struct Opened {
    store: Rc<dyn Store>,
    encrypter: Rc<dyn Encrypter>,
}

/// The directory `name` in the server's part of the store.
pub(crate) fn own_store(vault: &Vault, name: &str) -> Result<Rc<dyn Store>, StateError> {
    let id = StackId::new(OWN_PART, name)?;
    vault.with_context(false, |context| gabion_store::open_store(&vault.store, &id, context))
}

pub(super) fn record_store(vault: &Vault) -> Result<Rc<dyn Store>, StateError> {
    own_store(vault, "records")
}

impl Records {
    pub(crate) fn open(vault: &Vault, threads: usize) -> Self {
        Self { vault: Arc::new(vault.clone()), threads: LocalPoolHandle::new(threads) }
    }

    pub(super) async fn get(&self, key: String) -> Result<Option<Found>, StateError> {
        self.on_own_thread(async move |Opened { store, encrypter }| {
            let Some(stored) = store.get(&key).await? else { return Ok(None) };
            let payload =
                envelope::open(&**encrypter, PayloadType::Record, &label(&key)?, &stored).await?;
            Ok(Some(Found { payload, stored }))
        })
        .await
    }

    /// Gives `false` unless the key still holds `former`, or with no `former` holds nothing.
    pub(super) async fn put(
        &self,
        key: String,
        payload: impl AsRef<[u8]> + Send + 'static,
        former: Option<Found>,
    ) -> Result<bool, StateError> {
        self.on_own_thread(async move |Opened { store, encrypter }| {
            let (label, payload) = (label(&key)?, payload.as_ref());
            let sealed = envelope::seal(&**encrypter, PayloadType::Record, &label, payload).await?;
            match former {
                Some(former) => store.compare_and_swap(&key, &former.stored, &sealed).await,
                None => store.put_if_absent(&key, &sealed).await,
            }
        })
        .await
    }

    pub(super) async fn list(&self, directory: String) -> Result<Vec<String>, StateError> {
        self.on_own_thread(async move |opened| opened.store.list(&directory).await).await
    }

    pub(super) async fn delete(&self, key: String) -> Result<(), StateError> {
        self.on_own_thread(async move |opened| opened.store.delete(&[key]).await).await
    }

    async fn on_own_thread<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&Opened) -> Result<T, StateError> + Send + 'static,
    ) -> Result<T, StateError> {
        let vault = self.vault.clone();
        let task = self.threads.spawn_pinned(move || async move { work(&*open(&vault)?).await });
        task.await.map_err(|error| StateError::new(ErrorKind::Store, error.to_string()))?
    }
}

fn open(vault: &Vault) -> Result<Rc<Opened>, StateError> {
    thread_local!(static OPENED: OnceCell<Rc<Opened>> = const { OnceCell::new() });
    OPENED.with(|cell| {
        if let Some(opened) = cell.get() {
            return Ok(opened.clone());
        }
        let key =
            vault.with_context(false, |it| gabion_store::open_encrypter(&vault.encrypter, it));
        let opened = Opened { store: record_store(vault)?, encrypter: key?.encrypter };
        Ok(cell.get_or_init(|| Rc::new(opened)).clone())
    })
}

/// Binds a record to its key, so that none can be passed off as another.
fn label(key: &str) -> Result<StackId, StateError> {
    StackId::new(OWN_PART, Digest::of(key).to_string())
}
