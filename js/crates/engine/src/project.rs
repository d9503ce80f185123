//! A map of files, wired to the engine as the command line wires a directory.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gabion_engine::grants::Grants;
use gabion_engine::state::{Backend, Encrypter, Noop, Repository, StackId};
use gabion_engine::{Engine, stack as rules};
use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::inputs::{Document, Need, Sources};
use gabion_lang::program::{self, Program};
use gabion_lang::source::SourceFile;
use gabion_lang::stack::Stack as Written;
use gabion_lang::value::Map;
use gabion_store::Context;

use crate::Error;
use crate::bridge::Bridge;
use crate::files::{Files, Providers};
use crate::guard::{ROOT, absolute};
use crate::store::BridgedStore;

pub struct Project {
    pub bridge: Bridge,
    pub stack_file: Option<String>,
    /// A JSON object.
    pub inputs: Option<String>,
    pub key: Option<String>,
    pub has_own_store: bool,
}

pub struct Stack {
    pub written: Written,
    pub id: StackId,
    store: Backend,
    encrypter: Backend,
}

fn is_inside(path: &str) -> bool {
    !path.starts_with('/') && absolute(path.as_ref()).starts_with(ROOT)
}

impl Project {
    /// Those of the root.
    pub fn stack_files(&self) -> Vec<String> {
        let mut names = self.bridge.list("");
        names.retain(|name| {
            rules::is_stack_file(name) && self.bridge.is_directory(name) == Some(false)
        });
        names.sort();
        names
    }

    /// The one that was named, or else the root's only one.
    pub fn stack(&self) -> Result<Stack, Error> {
        let message = match (&self.stack_file, &self.stack_files()[..]) {
            (Some(path), _) | (None, [path]) => return self.read_stack(path),
            (None, []) => "there is no stack file".to_owned(),
            (None, all) => format!("there are {} stack files: {}", all.len(), all.join(", ")),
        };
        Err(Diagnostic::error("gabion.stack.not-found", message)
            .with_hint("name one in `stack`")
            .into())
    }

    fn read_stack(&self, path: &str) -> Result<Stack, Error> {
        let missing = || {
            Diagnostic::error("gabion.stack.not-found", format!("there is no stack file {path}"))
        };
        let file = SourceFile::decode(path, self.bridge.read(path).ok_or_else(missing)?)?;
        let written = Written::read(&file)?;
        let (store, encrypter) = rules::backends(&written)?;
        gabion_store::check(&store, &encrypter)?;
        let name = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        let id = StackId::new(rules::factory_name(&written, is_inside)?, name)?;
        Ok(Stack { written, id, store, encrypter })
    }

    pub fn load(&self) -> Result<(Program, Files), Error> {
        let stack_files = [self.stack_files(), Vec::from_iter(self.stack_file.clone())].concat();
        // A map that was read from a directory may hold the command line's state and keys.
        let keys = Context {
            root: ROOT.as_ref(),
            config_directory: None,
            variable: &|_| None,
            may_create: false,
        };
        let stacks = stack_files.iter().filter_map(|path| self.read_stack(path).ok());
        let hidden = stacks
            .filter_map(|it| gabion_store::hidden(&it.store, &it.encrypter, &it.id, &keys).ok());
        let protected =
            stack_files.iter().map(String::as_str).chain(rules::RESERVED_FILES).map(PathBuf::from);
        let mut files =
            Files::new(&self.bridge, hidden.flat_map(|it| it.paths).collect(), protected.collect());
        Ok((program::load(&mut files)?, files))
    }

    pub fn engine(
        &self,
        program: Program,
        mut files: Files,
        name: &str,
        grants: Grants,
    ) -> Result<Engine, Error> {
        // A component that is no longer imported is opened late, to delete what state still holds.
        let granted = grants.libraries().filter_map(|key| key.parse::<LibraryPath>().ok());
        files.protected.extend(granted.filter_map(|library| library.file().map(PathBuf::from)));
        for asset in program.assets() {
            for (path, entry) in asset.entries() {
                self.bridge.lend(
                    &asset.lent_path(path),
                    entry.bytes().map(Vec::from),
                    entry.mode(),
                );
            }
        }
        let host = Rc::new(Providers { files: RefCell::new(files), grants });
        Ok(Engine::new(
            program,
            name.into(),
            rules::SOURCE_VERSION.into(),
            host,
            Rc::new(self.bridge.clone()),
        )?)
    }

    /// With their warnings.
    pub fn inputs(
        &self,
        program: &Program,
        stack: &Stack,
        need: Need,
    ) -> Result<(Map, Vec<Diagnostic>), Error> {
        let given = self
            .inputs
            .iter()
            .map(|json| Document { name: "inputs.json".into(), bytes: json.clone().into() });
        let documents = &Vec::from_iter(given);
        let sources = Sources { documents, stack: Some(&stack.written), ..Sources::default() };
        Ok(sources.resolve(&program.root, need)?)
    }

    /// State in memory ends with the program, and so needs no key.
    pub fn repository(&self, stack: &Stack) -> Result<Repository, Error> {
        let name = &stack.encrypter.name;
        let encrypter: Rc<dyn Encrypter> = match (&self.key, &**name) {
            _ if !self.has_own_store => Rc::new(Noop),
            (_, Noop::NAME) => Rc::new(Noop),
            (Some(key), "key-file" | "env-key") => {
                gabion_store::encrypter_with_key(&stack.encrypter, key)?
            }
            _ => {
                let message = format!(
                    "the stack's state is encrypted by `{name}`, and there is no key for that"
                );
                return Err(Diagnostic::error("gabion.state.key-unavailable", message)
                    .with_hint("with `key-file` or `env-key`, give the key in `key`; or write `encryption: noop {}`")
                    .into());
            }
        };
        self.bridge.use_store(&stack.id.to_string());
        let store =
            Rc::new(BridgedStore { bridge: self.bridge.clone(), is_own: self.has_own_store });
        let (id, file) = (stack.id.clone(), stack.written.file.name().to_owned());
        Ok(Repository::new(store, encrypter, Rc::new(self.bridge.clone()), id, file))
    }
}

impl Stack {
    /// Refuses those that nothing here could enforce.
    pub fn grants(&self) -> Result<Grants, Error> {
        let grants = rules::grants(&self.written)?;
        let mut refusals = Vec::new();
        for library in grants.libraries().filter_map(|key| key.parse::<LibraryPath>().ok()) {
            let mut rest = grants.for_library(&library);
            rest.read.retain(|path| !is_inside(path));
            rest.write.retain(|path| !is_inside(path));
            refusals.extend(rest.lines().iter().map(|line| {
                let message = format!("JavaScript cannot enforce this grant of '{library}': {line}");
                let refusal = Diagnostic::error("gabion.stack.unenforceable-grant", message)
                    .with_hint("only `read` and `write` within the project work here; the command line has the others");
                match self.written.grants {
                    Some((_, span)) => refusal.at(&self.written.file, span),
                    None => refusal,
                }
            }));
        }
        if refusals.is_empty() { Ok(grants) } else { Err(refusals.into()) }
    }
}
