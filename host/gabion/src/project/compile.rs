//! Making one executable of a factory, and running as one.

use std::path::{Component, Path};
use std::rc::Rc;

use gabion_engine::plan::SavedPlan;
use gabion_engine::state::FactoryInfo;

use super::{Bundle, DEFAULT_NAME, Error, Project, Result, Surroundings};

impl Project {
    /// A compiled factory's root is the directory of its stack file, or else the working directory.
    pub(crate) fn compiled(
        bundle: Rc<Bundle>,
        working_directory: &Path,
        stack_file: Option<&Path>,
        surroundings: Surroundings,
    ) -> Result<Self> {
        let directory =
            working_directory.join(stack_file.and_then(Path::parent).unwrap_or(Path::new("")));
        let root =
            directory.canonicalize().map_err(|error| Error::io("enter", &directory, &error))?;
        Ok(Self {
            root,
            working_directory: working_directory.to_owned(),
            surroundings: Rc::new(surroundings),
            bundle: Some(bundle),
            hosting: None,
        })
    }

    pub(crate) fn is_compiled(&self) -> bool {
        self.bundle.is_some()
    }

    /// That of the compiled factory, if it was given one.
    pub(crate) fn library_path(&self) -> Option<&str> {
        self.bundle.as_ref()?.library_path.as_deref()
    }

    /// What the factory is called where no stack file says.
    pub(crate) fn own_name(&self) -> &str {
        self.library_path().map_or(DEFAULT_NAME, last_part)
    }

    pub(super) fn way_to_compiled_root(&self) -> String {
        let way = super::paths::from_root(&self.working_directory, &self.root).ok();
        way.filter(|_| self.is_compiled()).unwrap_or_default()
    }

    /// The project that a saved plan was made in. Unless it is under this one, only `-c` may name it: the
    /// stack file there gives the grants.
    pub(super) fn rooted_for(&self, saved: &SavedPlan, is_named: bool) -> Result<Self> {
        if !self.is_compiled() {
            return Ok(self.clone());
        }
        let way = Path::new(&saved.root);
        let own = self
            .working_directory
            .join(way)
            .canonicalize()
            .ok()
            .filter(|it| it.join(&saved.stack_file).exists());
        if is_named && own.is_some_and(|own| own != self.root) {
            let message = format!(
                "the plan was made for {}, not for this stack file",
                way.join(&saved.stack_file).display()
            );
            return Err(Error::new("gabion.plan.other-stack", message).with_hint("make a new plan"));
        }
        if is_named || saved.root.is_empty() {
            return Ok(self.clone());
        }
        let is_under = way.components().all(|part| matches!(part, Component::Normal(_)));
        let root =
            self.root.join(way).canonicalize().ok().filter(|_| is_under).ok_or_else(|| {
                Error::new(
                    "gabion.plan.other-stack",
                    format!("the plan was made for {}", way.join(&saved.stack_file).display()),
                )
                .with_hint("name that stack file with `-c`")
            })?;
        Ok(Self { root, ..self.clone() })
    }

    /// Checks the factory, and writes it after a copy of `runtime`.
    pub(crate) fn compile(
        &self,
        runtime: &Path,
        output: &Path,
        version: String,
        library_path: Option<String>,
    ) -> Result<FactoryInfo> {
        let refuse = |reason: &str| {
            Error::new(
                "gabion.compile",
                format!("cannot compile to {}: {reason}", output.display()),
            )
        };
        if self.bundle.is_some() {
            return Err(refuse("this program is a compiled factory already")
                .with_hint("run `gabion compile` beside the sources"));
        }
        let name = library_path.as_deref().map_or(DEFAULT_NAME, last_part).to_owned();
        let (engine, mut bundle) = self.record_factory(&name)?;
        let real = output.canonicalize().ok();
        let is_read =
            |path: &str| real.is_some() && self.root.join(path).canonicalize().ok() == real;
        if output.extension().is_some_and(|it| it == "ub") || bundle.paths().any(is_read) {
            return Err(refuse("it is a source, or is named like one"));
        }
        if real
            .as_ref()
            .is_some_and(|it| !it.is_file() || Some(it) == runtime.canonicalize().ok().as_ref())
        {
            return Err(refuse("it is no regular file, or is this program itself"));
        }
        (bundle.version, bundle.library_path) = (version.clone(), library_path);
        bundle
            .write_executable(runtime, output)
            .map_err(|error| Error::io("write", output, &error))?;
        Ok(FactoryInfo { version, ..engine.factory().clone() })
    }
}

fn last_part(library_path: &str) -> &str {
    library_path.trim_end_matches('/').rsplit('/').next().unwrap_or(library_path)
}
