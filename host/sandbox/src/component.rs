use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use gabion_engine::Digest;
use gabion_engine::grants::Grant;
use gabion_engine::provider::{Provider, description};
use gabion_lang::LibraryPath;
use wasmtime::component::Linker;

use crate::call::Runner;
use crate::exports::{SCHEMA, Template};
use crate::instance::Host;
use crate::limits::MAX_COMPONENT_SIZE;
use crate::provider::SandboxedProvider;
use crate::sandbox::Sandbox;

/// A compiled provider that fits the contract. It is cheap to clone.
#[derive(Clone)]
pub struct Component {
    sandbox: Sandbox,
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
        sandbox: &Sandbox,
        linker: &Linker<Host>,
        library: &LibraryPath,
        digest: Digest,
        code: &wasmtime::component::Component,
    ) -> Result<Self, String> {
        check_interfaces(code)?;
        let template = Template::new(linker, code)
            .map_err(|error| format!("it does not fit the provider contract: {error:#}"))?;
        let template = Arc::new(template);
        let runner = Runner::new(sandbox, library, &template, Grant::default(), &[]);
        let description = runner
            .call_pure("describe", SCHEMA, async |guest, store| {
                Ok(Ok(guest.call_describe(store).await?))
            })
            .map_err(|failure| format!("it gave no schema: {failure}"))?;
        Ok(Self {
            sandbox: sandbox.clone(),
            library: library.clone(),
            digest,
            template,
            description: Arc::new(description.into()),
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

    pub fn description(&self) -> &description::Library {
        &self.description
    }

    /// `protected` are the files and directories that the provider cannot change, whatever `grant` says:
    /// the factory's sources, components, stack files, inputs and plan.
    pub fn with_grant(&self, grant: Grant, protected: &[PathBuf]) -> Rc<dyn Provider> {
        let runner = Runner::new(&self.sandbox, &self.library, &self.template, grant, protected);
        Rc::new(SandboxedProvider { component: self.clone(), runner })
    }
}

pub(crate) fn check_header(bytes: &[u8]) -> Result<(), String> {
    if bytes.len() > MAX_COMPONENT_SIZE {
        return Err(format!("it is over the limit of {} MiB", MAX_COMPONENT_SIZE >> 20));
    }
    match bytes {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Err("it is a core WebAssembly module, not a \
            component; `wasm-tools component new` makes a component of it"
            .to_owned()),
        [0, b'a', b's', b'm', ..] => Ok(()),
        _ if bytes.starts_with(b"version https://git-lfs") => {
            Err("it is a Git LFS pointer; `git lfs pull` fetches the component".to_owned())
        }
        _ => Err("it is not a WebAssembly file".to_owned()),
    }
}

/// Explains the mismatches that the linker would report obscurely, or take for an absent export.
fn check_interfaces(code: &wasmtime::component::Component) -> Result<(), String> {
    let (engine, ty) = (code.engine(), code.component_type());
    for (name, _) in ty.exports(engine).chain(ty.imports(engine)) {
        let version = name.split_once('@').map_or("none", |(_, version)| version);
        if name.starts_with("gabion:provider/") && !version.starts_with("1.") {
            return Err(format!(
                "it was built for version {version} of the provider contract, and this Gabion has \
                 version 1; rebuild it, or use a Gabion that matches"
            ));
        }
    }
    if !ty.exports(engine).any(|(name, _)| name.starts_with("gabion:provider/schema@")) {
        return Err("it is a component, but it does not export gabion:provider/schema".to_owned());
    }
    Ok(())
}
