//! Reading a stack file, and the rules that tie it to a factory.

use std::path::{Component, Path};
use std::sync::Arc;

use gabion_contract::grants::Grants;
use gabion_engine::Problem;
use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{FACTORY_FILE, FileKind};
use gabion_lang::source::{MAX_SOURCE_BYTES, SourceFile};
use gabion_lang::stack::{PinnedVersion, Selection, Stack as Written};
use gabion_lang::value::Quoted;
use gabion_render::json;
use gabion_state::{Backend, FactoryInfo, StackId};

use crate::Driver;
use crate::error::{Error, Result};
use crate::host::Location;
use crate::upstream::Upstream;

/// What a factory is called when no stack file names it.
pub const DEFAULT_NAME: &str = "factory";
/// A factory that runs from its source has no version but its content revision.
pub const SOURCE_VERSION: &str = "source";
/// The `.ub` files of a root that are not stack files.
pub(crate) const RESERVED_FILES: [&str; 3] = [FACTORY_FILE, "project.ub", "project-lock.ub"];

const NAMELESS: &str = "gabion.stack.factory-name";

/// One deployment of a project's factory.
pub struct Stack {
    pub driver: Driver,
    pub(crate) written: Written,
    pub(crate) location: Location,
}

impl Driver {
    /// Those in `directory`, in order. The contents are not looked at, so that a typing error in one
    /// stack file never selects another.
    pub fn stack_files_in(&self, directory: &str) -> Vec<String> {
        let is_named_so = |it: &String| {
            it.ends_with(".ub") && !it.starts_with('.') && !RESERVED_FILES.contains(&&**it)
        };
        let is_directory = |path: &str| matches!(self.stack_files.inspect(path), Ok(Some(it)) if it.kind == FileKind::Directory);
        let names = self.stack_files.list(directory).unwrap_or_default().into_iter();
        let mut paths: Vec<String> = (names.filter_map(|name| name.into_string().ok()))
            .filter(is_named_so)
            .map(|name| if directory.is_empty() { name } else { format!("{directory}/{name}") })
            .filter(|path| !is_directory(path))
            .collect();
        paths.sort();
        paths
    }

    pub fn stack(&self, path: &str) -> Result<Stack> {
        let written = self.written_stack(path)?;
        let location = match self.policy.relocate(&written)? {
            Some(location) => location,
            None => {
                self.require_name_if_compiled(&written)?;
                self.declared_location(&written, &self.site.real_path("".as_ref()))?
            }
        };
        Ok(Stack { driver: self.clone(), written, location })
    }

    /// What the file says, with no look at its store.
    pub fn written_stack(&self, path: &str) -> Result<Written> {
        let written = Written::read(&self.stack_source(path)?)?;
        // No flag overrides this: the stack file is another factory's.
        let pinned = written.pin.as_ref().and_then(|pin| pin.library_path.as_deref());
        if let Some((pinned, own)) = pinned.zip(self.library_path()).filter(|(a, b)| a != b) {
            let message = format!("{path} is for the factory '{pinned}', and this is '{own}'");
            return Err(Error::new("gabion.stack.pin", message)
                .with_hint("name a stack file of this factory with `-c`"));
        }
        Ok(written)
    }

    pub(crate) fn stack_source(&self, path: &str) -> Result<Arc<SourceFile>> {
        if matches!(self.stack_files.inspect(path), Ok(None)) {
            return Err(Error::new(
                "gabion.stack.not-found",
                format!("there is no stack file {path}"),
            ));
        }
        let bytes = self.stack_files.read(path, MAX_SOURCE_BYTES).map_err(|reason| {
            Error::new("gabion.io", format!("cannot read the stack file {path}: {reason}"))
        })?;
        Ok(SourceFile::decode(path, bytes)?)
    }

    /// `root` is the real path of that stack's.
    pub(crate) fn declared_location(&self, written: &Written, root: &Path) -> Result<Location> {
        let stack_file = written.file.name().to_owned();
        let state = written.state.as_ref().ok_or_else(|| {
            Error::new(
                "gabion.stack.no-state",
                format!("{stack_file} does not say where state is kept"),
            )
            .with_hint("add to its `stack` block: state: local { path: '.gabion/state' }")
        })?;
        let [store, encrypter] =
            [state, &written.encryption].map(|it| Backend::new(&*it.name, it.fields.clone()));
        self.backends.check(&store, &encrypter).map_err(|error| {
            // The store is judged first, so the fault is the key's if the store passes without one.
            let alone = self.backends.check(&store, &Backend::new("noop", Default::default()));
            let blamed = if alone.is_ok() { &written.encryption } else { state };
            Diagnostic::from(error).at(&written.file, blamed.span)
        })?;
        let id = StackId::new(self.factory_name(written, state, root)?, stack_name(written))?;
        Ok(Location { id, stack_file, store, encrypter })
    }

    /// The name is part of the state's location, so it never comes from a directory, which may be renamed.
    /// It may be left out only where no other factory can share the store.
    fn factory_name(&self, written: &Written, state: &Selection, root: &Path) -> Result<String> {
        if let Some(name) = &written.factory_name {
            return Ok(name.clone());
        }
        let path = state.fields.get("path").and_then(|it| it.as_str());
        if &*state.name == "local" && path.is_some_and(|path| self.is_inside(path, root)) {
            return Ok(DEFAULT_NAME.to_owned());
        }
        let message = "the factory needs a name, because its state is kept outside the project";
        Err(Diagnostic::error(NAMELESS, message)
            .at(&written.file, state.span)
            .with_label("other factories may keep their state here too")
            .with_hint("name it in the stack file: factory: { name: 'my-app' }")
            .into())
    }

    fn require_name_if_compiled(&self, written: &Written) -> Result<()> {
        if self.packed.is_none() || written.factory_name.is_some() {
            return Ok(());
        }
        let message =
            format!("{} must name the factory, because it is a compiled one", written.file.name());
        let by_pin = if self.library_path().is_some() { ", or run `pin`" } else { "" };
        Err(Error::new(NAMELESS, message).with_hint(format!(
            "add `name: 'my-app'` to its `factory` block{by_pin}; state that was made from source with no name is under '{DEFAULT_NAME}'"
        )))
    }

    fn is_inside(&self, path: &str, root: &Path) -> bool {
        let real = self.site.real_path(&root.join(path));
        real.starts_with(root) && real.components().all(|part| part != Component::ParentDir)
    }
}

impl Stack {
    pub fn factory_name(&self) -> &str {
        &self.location.id.factory
    }

    pub fn name(&self) -> &str {
        &self.location.id.stack
    }

    pub fn library_path(&self) -> Option<&str> {
        self.written.pin.as_ref()?.library_path.as_deref()
    }

    /// What a command's JSON says that it is about.
    pub fn subject(&self, info: Option<&FactoryInfo>) -> json::Subject {
        let factory = json::Factory::new(self.factory_name(), info, self.library_path());
        json::Subject { factory, stack: self.name().to_owned() }
    }

    pub(crate) fn upstream(&self) -> Upstream<'_> {
        Upstream::of(&self.driver, &self.written)
    }

    /// The stack file's grants, as far as the host lets them stand.
    pub(crate) fn grants(&self) -> Result<Grants> {
        self.driver.policy.admit(written_grants(&self.written)?, &self.written)
    }

    /// A factory that runs from source has no version, so its content revision alone must be listed.
    pub(crate) fn check_pin(&self, factory: &FactoryInfo) -> Result<()> {
        let Some(pin) = &self.written.pin else { return Ok(()) };
        let (revision, listed) = (&factory.content_revision, &pin.supported_versions);
        let is_own = |pinned: &PinnedVersion| {
            pinned.content_revision == *revision
                && [SOURCE_VERSION, &pinned.version].contains(&factory.version.as_str())
        };
        if listed.is_empty() || listed.iter().any(is_own) {
            return Ok(());
        }
        let message = format!(
            "the pin does not list this factory: {} with content revision {revision}",
            factory.version
        );
        Err(Diagnostic::error("gabion.stack.pin", message)
            .at(&self.written.file, pin.span)
            .with_hint("run `pin` to list it, or pass `--allow-version-mismatch`")
            .into())
    }

    pub(crate) fn unused_grants(&self, grants: &Grants, used: &[&LibraryPath]) -> Vec<Problem> {
        let imported = || used.iter().map(|it| it.as_str());
        let warning = |library: &str| {
            let message = format!("'{library}' has a grant, but nothing imports it");
            Diagnostic::warning("gabion.stack.unused-grant", message)
                .at(
                    &self.written.file,
                    self.written.grant_span(&format!("grants[{}]", Quoted(library))),
                )
                .with_hint("remove the grant, unless state still holds objects of this provider")
                .suggesting(library, imported())
                .into()
        };
        grants
            .libraries()
            .map(LibraryPath::as_str)
            .filter(|library| imported().all(|it| it != *library))
            .map(warning)
            .collect()
    }
}

/// A stack is called after its file.
pub fn stack_name(written: &Written) -> String {
    Path::new(written.file.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn written_grants(stack: &Written) -> Result<Grants, Vec<Diagnostic>> {
    let Some((block, _)) = &stack.grants else { return Ok(Grants::default()) };
    Grants::from_value(block).map_err(|errors| {
        let diagnostics = errors.into_iter().map(|error| {
            let mut diagnostic = Diagnostic::error("gabion.stack.grants", error.to_string());
            diagnostic.hint = error.hint;
            let last_step = error.key.map(|key| format!("[{key}]")).unwrap_or_default();
            diagnostic
                .with_fixes(error.fix)
                .at(&stack.file, stack.grant_span(&(error.path + &last_step)))
        });
        diagnostics.collect()
    })
}
