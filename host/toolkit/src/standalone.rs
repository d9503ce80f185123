//! One provider in the sandbox, with no factory around it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use gabion_contract::component::MAX_COMPONENT_SIZE;
use gabion_contract::grants::{Grant, Hidden};
use gabion_contract::{Provider, schema_of};
use gabion_driver::host::Observer;
use gabion_driver::{Error, Result};
use gabion_engine::Host;
use gabion_lang::LibraryPath;
use gabion_project::{Machine, Project, Surroundings, System};
use gabion_sandbox::Component;
use gabion_state::Address;

use crate::cases::Case;
use crate::conformance::Trial;

/// A component that fits the contract, and whose schema is sound.
pub struct Standalone {
    pub component: Component,
    library: LibraryPath,
    /// What it cannot change, whatever it is granted.
    pub protected: Vec<PathBuf>,
    observer: Rc<dyn Observer>,
}

impl Standalone {
    /// `name` is a built-in provider, or a file from `directory`, which is the provider's root.
    pub fn open(directory: &Path, name: &Path, surroundings: Surroundings) -> Result<Self> {
        let text = name.to_string_lossy();
        if text.starts_with("gabion:") {
            let library = text.parse::<LibraryPath>().map_err(|it| unusable(it.to_string()))?;
            let bytes = (library.built_in().and_then(gabion_sandbox::built_in))
                .ok_or_else(|| unusable(format!("this version of Gabion has no '{library}'")))?;
            return Self::load(directory, name, bytes, surroundings);
        }
        let bytes = gabion_project::read_file(&directory.join(name), MAX_COMPONENT_SIZE).map_err(
            |error| {
                Error::io("read", name, &error).with_hint(
                    "name a component, which `gabion provider build` makes, or gabion:std",
                )
            },
        )?;
        Self::load(directory, name, &bytes, surroundings)
    }

    /// A project around `directory` keeps its keys, state and stack files from the provider.
    pub fn load(
        directory: &Path,
        name: &Path,
        bytes: &[u8],
        surroundings: Surroundings,
    ) -> Result<Self> {
        let surroundings = Rc::new(surroundings);
        let mut hidden = Hidden {
            paths: Vec::from_iter(surroundings.config_directory.clone()),
            ..Hidden::default()
        };
        let mut protected = vec![directory.join(name)];
        if let Ok(project) = Project::discover(directory, surroundings.clone()) {
            let fences = project.driver.fences("");
            hidden.include(fences.hidden);
            protected.extend(fences.protected.iter().map(|path| project.root().join(path)));
        }
        let (library, observer) = (label(name)?, surroundings.observer.clone());
        let machine =
            Machine { root: directory.into(), working_directory: directory.into(), surroundings };
        let sandbox = machine.start_sandbox(hidden)?;
        let component = sandbox.compile(&library, bytes).map_err(unusable)?;
        (schema_of(component.description()).and_then(|schema| schema.kinds.check()))
            .map_err(|reason| unusable(format!("the schema of '{library}' is wrong: {reason}")))?;
        Ok(Self { component, library, protected, observer })
    }

    pub(crate) fn trial(&self, grant: Grant, case: &Case) -> Result<Trial, String> {
        let provider = self.component.with_grant(grant, &self.protected);
        let host = Rc::new(Granted { provider, observer: self.observer.clone() });
        Trial::new(&self.library, host, System::new(), &case.config, case.timeout)
    }
}

/// The import path that messages call it by. A file that has none goes by its last part.
fn label(name: &Path) -> Result<LibraryPath> {
    let file = name.file_name().unwrap_or_default().display();
    let relative = name.is_relative().then(|| format!("./{}", name.display()));
    let spellings = [Some(name.display().to_string()), relative, Some(format!("./{file}"))];
    (spellings.into_iter().flatten().find_map(|text| text.parse().ok()))
        .ok_or_else(|| unusable(format!("a component's name ends in .wasm, unlike {file}")))
}

fn unusable(message: String) -> Error {
    Error::new("gabion.provider.unusable", message)
}

struct Granted {
    provider: Rc<dyn Provider>,
    observer: Rc<dyn Observer>,
}

impl Host for Granted {
    fn open(&self, _: &LibraryPath) -> Result<Rc<dyn Provider>, String> {
        Ok(self.provider.clone())
    }

    fn log(&self, library: &LibraryPath, address: Option<&Address>, text: &str) {
        self.observer.provider_log(library, address, text);
    }
}
