//! The caller's store and key, in place of those that the stack file names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gabion_contract::grants::Hidden;
use gabion_driver::host::{Backends, Location};
use gabion_driver::{Error, Result};
use gabion_lang::stack::UPSTREAM;
use gabion_state::{Backend, Encrypter, ErrorKind, Holder, Noop, StateError, Store};
use gabion_store::Context;
use serde::Deserialize;

use crate::bridge::Bridge;
use crate::guard::ROOT;
use crate::store::BridgedStore;

/// What the caller says of a stack's state, and of those that it links.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Keeping {
    key: Option<String>,
    has_store: bool,
    /// Whether the store is a function, which has one for every stack of the project.
    serves_all: bool,
    upstream: BTreeMap<String, Keeping>,
}

pub struct Given {
    bridge: Bridge,
    root: PathBuf,
    /// The link that leads to the stack, unless it is the project's own.
    link: Option<String>,
    /// `None` for a stack of another project, of which the caller has said nothing.
    keeping: Option<Keeping>,
}

impl Given {
    pub fn new(bridge: Bridge, keeping: Keeping) -> Self {
        Self { bridge, root: ROOT.into(), link: None, keeping: Some(keeping) }
    }

    fn has_store(&self) -> bool {
        self.keeping.as_ref().is_some_and(|it| it.has_store)
    }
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
            root: &self.root,
            config_directory: None,
            variable: &|_| None,
            may_create: false,
        };
        gabion_store::hidden(store, encrypter, id, &context)
    }

    fn store(&self, location: &Location) -> Result<Rc<dyn Store>> {
        if self.keeping.is_none() {
            return Err(Error::new(
                UPSTREAM,
                "it is a stack of another project, whose state is not given",
            )
            .with_hint("put that project under the link's name in this one's `upstream`"));
        }
        // No key is ever made here, so a plan that could not be applied is refused at once.
        self.encrypter(&location.encrypter, false)?;
        self.bridge.use_store(&location.id.to_string(), self.link.as_deref());
        let (bridge, link) = (self.bridge.clone(), self.link.clone());
        let name = match &self.keeping {
            Some(Keeping { serves_all: true, .. }) => location.id.to_string(),
            Some(Keeping { has_store: true, .. }) => "the given store".into(),
            _ => "memory".into(),
        };
        Ok(Rc::new(BridgedStore { bridge, name, is_own: self.has_store(), link }))
    }

    /// State in memory ends with the program, and so needs no key.
    fn encrypter(&self, backend: &Backend, _: bool) -> Result<Rc<dyn Encrypter>, StateError> {
        match (self.keeping.as_ref().and_then(|it| it.key.as_ref()), &*backend.name) {
            (_, name) if name == Noop::NAME || !self.has_store() => Ok(Rc::new(Noop)),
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

    /// Unless the caller says, a stack of the same project is in the same stores, or else in the
    /// memory of the same files.
    fn linked(self: Rc<Self>, link: &str, root: &Path) -> Rc<dyn Backends> {
        let given = self.keeping.as_ref().and_then(|it| it.upstream.get(link).cloned());
        let shared = || self.keeping.clone().filter(|it| it.serves_all).unwrap_or_default();
        let keeping = given.or_else(|| (root == self.root).then(shared));
        let (bridge, link) = (self.bridge.clone(), Some(link.to_owned()));
        Rc::new(Self { bridge, root: root.to_owned(), link, keeping })
    }

    fn holder(&self, operation: &str) -> Holder {
        Holder::new("JavaScript", operation)
    }
}
