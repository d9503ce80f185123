//! A loaded factory, with the providers that it needs.

use std::cell::RefCell;
use std::rc::Rc;

use gabion_lang::Digest;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::Program;
use gabion_lang::value::Map;
use gabion_state::{FactoryInfo, Platform};

use crate::client::Host;
use crate::libraries::{Libraries, Providers};
use crate::routes::Routes;
use crate::scope::Scope;

/// Plans and applies one factory. See [`Engine::plan`] and [`Engine::apply`].
pub struct Engine {
    pub(crate) program: Program,
    pub(crate) providers: Rc<Providers>,
    pub(crate) platform: Rc<dyn Platform>,
    pub(crate) routes: RefCell<Routes>,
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
        let providers = Rc::new(Providers::new(&program, host));
        for library in program.libraries() {
            providers.open(library)?;
        }
        let components = providers.digests().into_values().map(|digest| digest.0);
        let content = Digest::of_parts([program.source_digest()].into_iter().chain(components));
        let factory = FactoryInfo { name, version, content_revision: content.short() };
        Ok(Self { program, providers, platform, routes: RefCell::default(), factory })
    }

    /// How `inputs`, which fit their declarations, break the factory's own constraints.
    pub fn violations(&self, inputs: Map) -> Vec<Diagnostic> {
        self.root_scope(&self.libraries(&inputs, None)).violations(&inputs.into())
    }

    /// For one run.
    pub(crate) fn libraries(&self, inputs: &Map, estate: Option<&str>) -> Rc<Libraries> {
        Rc::new(Libraries::new(self.providers.clone(), self.platform.clone(), inputs, estate))
    }

    /// One in which no node has been published yet.
    pub(crate) fn root_scope(&self, libraries: &Rc<Libraries>) -> Rc<Scope> {
        let root = Scope::new(self.program.root.clone(), None, libraries.clone());
        root.enter(&libraries.inputs);
        root
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn factory(&self) -> &FactoryInfo {
        &self.factory
    }
}
