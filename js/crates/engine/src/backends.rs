//! The caller's store and key, in place of those that the stack file names.

use std::rc::Rc;

use gabion_contract::grants::Hidden;
use gabion_driver::Result;
use gabion_driver::host::{Backends, Location};
use gabion_state::{Backend, Encrypter, ErrorKind, Holder, Noop, StateError, Store};
use gabion_store::Context;

use crate::bridge::Bridge;
use crate::guard::ROOT;
use crate::store::BridgedStore;

pub struct Given {
    pub bridge: Bridge,
    pub key: Option<String>,
    pub has_own_store: bool,
}

impl Backends for Given {
    fn check(&self, store: &Backend, encrypter: &Backend) -> Result<(), StateError> {
        gabion_store::check(store, encrypter)
    }

    /// A map that was read from a directory may hold the command line's state and keys.
    fn hidden(
        &self,
        Location { id, store, encrypter, .. }: &Location,
    ) -> Result<Hidden, StateError> {
        let context = Context {
            root: ROOT.as_ref(),
            config_directory: None,
            variable: &|_| None,
            may_create: false,
        };
        gabion_store::hidden(store, encrypter, id, &context)
    }

    fn store(&self, location: &Location) -> Result<Rc<dyn Store>> {
        // No key is ever made here, so a plan that could not be applied is refused at once.
        self.encrypter(&location.encrypter, false)?;
        self.bridge.use_store(&location.id.to_string());
        Ok(Rc::new(BridgedStore { bridge: self.bridge.clone(), is_own: self.has_own_store }))
    }

    /// State in memory ends with the program, and so needs no key.
    fn encrypter(&self, backend: &Backend, _: bool) -> Result<Rc<dyn Encrypter>, StateError> {
        match (&self.key, &*backend.name) {
            (_, name) if name == Noop::NAME || !self.has_own_store => Ok(Rc::new(Noop)),
            (Some(key), "key-file" | "env-key") => gabion_store::encrypter_with_key(backend, key),
            (_, name) => {
                let message = format!(
                    "the stack's state is encrypted by `{name}`, and there is no key for that"
                );
                Err(StateError::new(ErrorKind::KeyUnavailable, message).with_hint(
                    "with `key-file` or `env-key`, give the key in `key`; or write `encryption: noop {}`",
                ))
            }
        }
    }

    fn holder(&self, operation: &str) -> Holder {
        Holder::new("JavaScript", operation)
    }
}
