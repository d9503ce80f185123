//! A loaded factory, with the providers that it needs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::Program;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Map, Value};
use gabion_lang::{Category, Digest, LibraryPath};
use gabion_state::{Binding, FactoryInfo, Platform};

use crate::client::{Client, Host, Shared};
use crate::plan::moves::Tables;
use crate::scope::Scope;

/// Plans and applies one factory. See [`Engine::plan`] and [`Engine::apply`].
pub struct Engine {
    pub(crate) program: Program,
    pub(crate) libraries: Rc<Libraries>,
    pub(crate) platform: Rc<dyn Platform>,
    pub(crate) move_tables: RefCell<Tables>,
    factory: FactoryInfo,
}

impl Engine {
    pub fn new(
        program: Program,
        name: String,
        version: String,
        host: Rc<dyn Host>,
        platform: Rc<dyn Platform>,
    ) -> Result<Self, Diagnostic> {
        let libraries = Rc::new(Libraries {
            host,
            platform: platform.clone(),
            opened: RefCell::default(),
            shared: Rc::default(),
            estate: RefCell::default(),
        });
        for library in program.libraries() {
            libraries.client(library)?;
        }
        let components = libraries.digests().into_values().map(|digest| digest.0);
        let content = Digest::of_parts([program.source_digest()].into_iter().chain(components));
        let factory = FactoryInfo { name, version, content_revision: content.short() };
        Ok(Self { program, libraries, platform, move_tables: RefCell::default(), factory })
    }

    /// How `inputs`, which fit their declarations, break the factory's own constraints.
    pub fn violations(&self, inputs: Map) -> Vec<Diagnostic> {
        let root = Scope::new(self.program.root.clone(), None, self.libraries.clone());
        root.violations(&inputs.into())
    }

    /// The scope of a run with these inputs, whose secrets every provider's replies are then kept free of.
    pub(crate) fn root_scope(&self, inputs: &Map, estate: Option<&str>) -> Rc<Scope> {
        self.libraries.estate.replace(estate.map(str::to_owned));
        let inputs = Value::from(inputs.clone());
        self.libraries.shared.replace(Rc::new(Shared::new(&inputs)));
        let root = Scope::new(self.program.root.clone(), None, self.libraries.clone());
        root.enter(&inputs);
        root
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn factory(&self) -> &FactoryInfo {
        &self.factory
    }
}

/// The providers that have been opened so far.
pub(crate) struct Libraries {
    host: Rc<dyn Host>,
    platform: Rc<dyn Platform>,
    opened: RefCell<BTreeMap<LibraryPath, Result<Rc<Client>, Diagnostic>>>,
    /// This and the estate are those of the run under way.
    pub shared: Rc<RefCell<Rc<Shared>>>,
    pub estate: RefCell<Option<String>>,
}

impl Libraries {
    pub(crate) fn client(&self, library: &LibraryPath) -> Result<Rc<Client>, Diagnostic> {
        self.opened
            .borrow_mut()
            .entry(library.clone())
            .or_insert_with(|| self.open(library))
            .clone()
    }

    /// The provider and the kind of the object that `binding` stands for.
    pub(crate) fn resource(
        &self,
        binding: &Binding,
    ) -> Result<(Rc<Client>, Arc<KindSchema>), Diagnostic> {
        let client = self.client(&binding.library)?;
        let kind = client.kind(Category::Resource, &binding.kind)?.clone();
        Ok((client, kind))
    }

    /// Marks what repeats one of today's secrets, which it may not have been when it was recorded.
    pub(crate) fn conceal(&self, recorded: &Value) -> Value {
        self.shared.borrow().secrets.mark_echoes(recorded)
    }

    pub(crate) fn digests(&self) -> BTreeMap<LibraryPath, Digest> {
        let opened = self.opened.borrow();
        opened
            .iter()
            .filter_map(|(path, client)| Some((path.clone(), client.as_ref().ok()?.digest())))
            .collect()
    }

    fn open(&self, library: &LibraryPath) -> Result<Rc<Client>, Diagnostic> {
        self.host
            .open(library)
            .and_then(|provider| {
                Client::new(
                    library.clone(),
                    provider,
                    self.host.clone(),
                    self.platform.clone(),
                    self.shared.clone(),
                )
            })
            .map(Rc::new)
            .map_err(|reason| {
                Diagnostic::error(
                    "gabion.provider.unavailable",
                    format!("cannot open '{library}': {reason}"),
                )
                .with_hint("a provider is needed for as long as the factory or its state names it")
            })
    }
}
