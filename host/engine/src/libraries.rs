//! The providers of a factory, and the clients through which one run calls them.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gabion_contract::{Access, Provider, schema_of};
use gabion_lang::constraints::Constraint;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::eval::Invariants;
use gabion_lang::inputs::Fittings;
use gabion_lang::program::Program;
use gabion_lang::schema::{KindSchema, LibrarySchema};
use gabion_lang::value::{Answers, Fields, Map, Value};
use gabion_lang::{Category, Digest, LibraryPath};
use gabion_state::{Address, Binding, Effects, Platform};

use crate::client::{Client, Host, Occasion, Shared};

type Opened = (Rc<dyn Provider>, Arc<LibrarySchema>);

/// Those that have been opened so far.
pub(crate) struct Providers {
    host: Rc<dyn Host>,
    /// Those of the program, whose kinds are then parsed once.
    schemas: BTreeMap<LibraryPath, Arc<LibrarySchema>>,
    opened: RefCell<BTreeMap<LibraryPath, Result<Opened, Diagnostic>>>,
}

impl Providers {
    pub(crate) fn new(program: &Program, host: Rc<dyn Host>) -> Self {
        Self { host, schemas: program.schemas().clone(), opened: RefCell::default() }
    }

    pub(crate) fn open(&self, library: &LibraryPath) -> Result<Opened, Diagnostic> {
        let open = || {
            let provider = self.host.open(library)?;
            let schema = match self.schemas.get(library) {
                Some(known) => known.clone(),
                None => Arc::new(schema_of(provider.description())?),
            };
            Ok((provider, schema))
        };
        let unavailable = |reason: String| {
            Diagnostic::error(
                "gabion.provider.unavailable",
                format!("cannot open '{library}': {reason}"),
            )
            .with_hint("a provider is needed for as long as the factory or its state names it")
        };
        let mut opened = self.opened.borrow_mut();
        opened.entry(library.clone()).or_insert_with(|| open().map_err(unavailable)).clone()
    }

    pub(crate) fn digests(&self) -> BTreeMap<LibraryPath, Digest> {
        let opened = self.opened.borrow();
        opened
            .iter()
            .filter_map(|(path, it)| Some((path.clone(), it.as_ref().ok()?.0.digest())))
            .collect()
    }
}

#[async_trait(?Send)]
impl Effects for Providers {
    fn are_durable(&self) -> bool {
        self.opened.borrow().values().flatten().all(|(provider, _)| provider.is_synced())
    }

    async fn make_durable(&self) -> Result<(), String> {
        let all = Vec::from_iter(self.opened.borrow().values().flatten().map(|it| it.0.clone()));
        for provider in all.iter().filter(|it| !it.is_synced()) {
            provider.sync().await?;
        }
        Ok(())
    }
}

/// The providers as one run sees them: kept free of its secrets, and marking for its estate.
pub(crate) struct Libraries {
    providers: Rc<Providers>,
    /// The factory's.
    pub inputs: Value,
    pub estate: Option<String>,
    pub shared: Rc<Shared>,
    pub invariants: Invariants,
    pub fittings: Fittings,
    /// For each constraint of a composite, the values that it last held for.
    pub satisfied: RefCell<HashMap<*const Constraint, Vec<Value>>>,
    concealed: Answers<Value>,
    clients: RefCell<BTreeMap<LibraryPath, Rc<Client>>>,
}

impl Libraries {
    pub(crate) fn new(
        providers: Rc<Providers>,
        platform: Rc<dyn Platform>,
        inputs: &Map,
        estate: Option<&str>,
    ) -> Self {
        let (inputs, estate) = (Value::from(inputs.clone()), estate.map(str::to_owned));
        let shared = Rc::new(Shared::new(providers.host.clone(), platform, &inputs));
        let (invariants, fittings, satisfied, concealed, clients) = Default::default();
        Self {
            providers,
            inputs,
            estate,
            shared,
            invariants,
            fittings,
            satisfied,
            concealed,
            clients,
        }
    }

    pub(crate) fn client(&self, library: &LibraryPath) -> Result<Rc<Client>, Diagnostic> {
        if let Some(client) = self.clients.borrow().get(library) {
            return Ok(client.clone());
        }
        let (provider, schema) = self.providers.open(library)?;
        let client = Rc::new(Client::new(library.clone(), provider, schema, self.shared.clone()));
        self.clients.borrow_mut().insert(library.clone(), client.clone());
        Ok(client)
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

    /// The real path of the file that the object is.
    pub(crate) fn file_of(&self, binding: &Binding, inputs: &Value) -> Option<PathBuf> {
        let (client, kind) = self.resource(binding).ok()?;
        client.file_of(&kind, inputs)
    }

    /// Marks what repeats one of today's secrets, which it may not have been when it was recorded.
    pub(crate) fn conceal(&self, recorded: &Value) -> Value {
        self.shared.secrets.mark_shared_echoes(recorded, &self.concealed)
    }

    /// For calls that change nothing.
    pub(crate) fn reading(&self, address: Option<&Address>, timeout: Option<Duration>) -> Occasion {
        Occasion::start(&*self.shared.platform, address, Access::ReadOnly, timeout)
    }

    /// Of the content of the files that a resource with these inputs says that it reads. `None` if
    /// there are none, if it reads only a part, or if the host cannot vouch for all of them.
    pub(crate) fn fingerprint(&self, binding: &Binding, inputs: &Value) -> Option<Digest> {
        let (client, kind) = self.resource(binding).ok()?;
        if kind.traits.filters.iter().any(|it| !inputs.field(it).is_null()) {
            return None;
        }
        let sources = client.sources_of(&kind, inputs);
        let of_file = |(_, path): &(_, PathBuf)| {
            Some(client.may_read(path).then(|| self.shared.host.fingerprint(path))??.0)
        };
        let parts: Vec<_> = sources.known.iter().map(of_file).collect::<Option<_>>()?;
        (!parts.is_empty() && !sources.has_unknown).then(|| Digest::of_parts(parts))
    }
}
