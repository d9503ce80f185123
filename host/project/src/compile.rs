//! Making one executable of a factory, and running as one.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Component, Path};
use std::rc::Rc;

use gabion_driver::host::Files;
use gabion_driver::{Driver, Error, Packed, Result, factory_name_at};
use gabion_engine::Engine;
use gabion_engine::plan::SavedPlan;
use gabion_lang::program::FileInfo;
use gabion_state::FactoryInfo;

use crate::bundle::{Bundle, Recorder};
use crate::disk::Disk;
use crate::paths;
use crate::project::Project;
use crate::surroundings::Surroundings;

/// A compiled factory's sources. It reads from disk only a component that nothing but state still names.
struct Carried(Rc<Bundle>, Disk);

impl Files for Carried {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        self.0.read(path, limit).or_else(|_| self.1.read(path, limit))
    }

    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String> {
        self.0.inspect(path)
    }

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String> {
        self.0.list(directory)
    }
}

impl Project {
    /// A compiled factory's root is the directory of its stack file, or else the working directory.
    pub fn compiled(
        bundle: Rc<Bundle>,
        working_directory: &Path,
        stack_file: Option<&Path>,
        surroundings: Rc<Surroundings>,
    ) -> Result<Self> {
        let directory =
            working_directory.join(stack_file.and_then(Path::parent).unwrap_or(Path::new("")));
        let root =
            directory.canonicalize().map_err(|error| Error::io("enter", &directory, &error))?;
        let packed = Packed {
            version: bundle.version.clone(),
            library_path: bundle.library_path.clone(),
            root: paths::from_root(working_directory, &root).unwrap_or_default(),
        };
        let mut project = Self::at(root.clone(), working_directory.to_owned(), surroundings);
        project.driver.sources = Rc::new(Carried(bundle.clone(), Disk(root)));
        project.bundle = Some(bundle);
        project.driver.packed = Some(Rc::new(packed));
        Ok(project)
    }

    /// The factory, and all that was read to load it.
    pub fn record_factory(&self, name: &str) -> Result<(Engine, Bundle)> {
        let recorder =
            Rc::new(Recorder { files: self.driver.sources.clone(), bundle: RefCell::default() });
        let engine =
            Driver { sources: recorder.clone(), ..self.driver.clone() }.engine_alone(name)?;
        Ok((engine, recorder.bundle.take()))
    }

    /// The project that a compiled factory made a saved plan in, if that is not this one. Unless it is
    /// under this one, only `-c` may name it: the stack file there gives the grants.
    pub(crate) fn rooted_for(&self, saved: &SavedPlan, is_named: bool) -> Result<Option<Self>> {
        let Some(bundle) = &self.bundle else { return Ok(None) };
        let way = Path::new(&saved.root);
        let own = self
            .machine
            .working_directory
            .join(way)
            .canonicalize()
            .ok()
            .filter(|it| it.join(&saved.stack_file).exists());
        if is_named && own.is_some_and(|own| own != self.root()) {
            let message = format!(
                "the plan was made for {}, not for this stack file",
                way.join(&saved.stack_file).display()
            );
            return Err(Error::new("gabion.plan.other-stack", message).with_hint("make a new plan"));
        }
        if is_named || saved.root.is_empty() {
            return Ok(None);
        }
        let is_under = way.components().all(|part| matches!(part, Component::Normal(_)));
        let root =
            self.root().join(way).canonicalize().ok().filter(|_| is_under).ok_or_else(|| {
                Error::new(
                    "gabion.plan.other-stack",
                    format!("the plan was made for {}", way.join(&saved.stack_file).display()),
                )
                .with_hint("name that stack file with `-c`")
            })?;
        Self::compiled(bundle.clone(), &root, None, self.machine.surroundings.clone()).map(Some)
    }

    /// Checks the factory, and writes it after a copy of `runtime`.
    pub fn compile(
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
        let name = factory_name_at(library_path.as_deref());
        let (engine, mut bundle) = self.record_factory(name)?;
        let real = output.canonicalize().ok();
        let is_read =
            |path: &str| real.is_some() && self.root().join(path).canonicalize().ok() == real;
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
