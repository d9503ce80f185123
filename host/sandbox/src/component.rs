use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use gabion_contract::function::DESCRIBE;
use gabion_contract::grants::Grant;
use gabion_contract::{Provider, component, description};
use gabion_lang::{Digest, LibraryPath};
use wasmtime::component::Linker;

use crate::call::{Runner, Shared};
use crate::instance::Host;
use crate::instance::exports::{SCHEMA, Template};
use crate::provider::SandboxedProvider;

/// A compiled provider that fits the contract. It is cheap to clone.
#[derive(Clone)]
pub struct Component {
    shared: Shared,
    library: LibraryPath,
    digest: Digest,
    template: Arc<Template>,
    description: Arc<description::Library>,
}

/// Why some bytes cannot be used as a provider.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot load the provider '{library}': {reason}")]
#[non_exhaustive]
pub struct LoadError {
    pub library: LibraryPath,
    pub reason: String,
}

impl Component {
    pub(crate) fn open(
        shared: &Shared,
        linker: &Linker<Host>,
        library: &LibraryPath,
        digest: Digest,
        code: &wasmtime::component::Component,
    ) -> Result<Self, String> {
        check_interfaces(code)?;
        let template = Template::new(linker, code)
            .map_err(|error| format!("it does not fit the provider contract: {error:#}"))?;
        let template = Arc::new(template);
        let runner = Runner::new(shared, library, &template, Grant::default(), &[]);
        let description = runner
            .call_pure(DESCRIBE, SCHEMA, async |guest, store| {
                Ok(Ok(guest.call_describe(store).await?.into()))
            })
            .map_err(|failure| format!("it gave no schema: {failure}"))?;
        Ok(Self {
            shared: shared.clone(),
            library: library.clone(),
            digest,
            template,
            description: Arc::new(description),
        })
    }

    /// The SHA-256 of the component's bytes.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The names of the interfaces that it imports, which are all that it can ask of the host.
    pub fn imports(&self) -> Vec<String> {
        self.template.imports()
    }

    pub fn description(&self) -> &Arc<description::Library> {
        &self.description
    }

    /// `protected` are the files and directories that the provider cannot change, whatever `grant` says:
    /// the factory's sources, components, stack files, inputs and plan.
    pub fn with_grant(&self, grant: Grant, protected: &[PathBuf]) -> Rc<dyn Provider> {
        let runner = Runner::new(&self.shared, &self.library, &self.template, grant, protected);
        Rc::new(SandboxedProvider {
            digest: self.digest,
            description: self.description.clone(),
            runner,
        })
    }
}

fn check_interfaces(code: &wasmtime::component::Component) -> Result<(), String> {
    let (engine, ty) = (code.engine(), code.component_type());
    let imports: Vec<_> = ty.imports(engine).map(|(name, _)| name).collect();
    let exports: Vec<_> = ty.exports(engine).map(|(name, _)| name).collect();
    component::check_interfaces(&imports, &exports)
}
