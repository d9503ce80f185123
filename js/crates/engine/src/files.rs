//! A factory's sources and components, from the caller's map of files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gabion_engine::grants::Grants;
use gabion_engine::provider::description::Library;
use gabion_engine::provider::{self, Provider};
use gabion_engine::{Address, Digest, Host};
use gabion_lang::LibraryPath;
use gabion_lang::program::{FileInfo, FileKind, Loader};
use gabion_lang::schema::LibrarySchema;

use crate::bridge::{Bridge, Component};
use crate::guard::{Policy, absolute};
use crate::provider::{Transpiled, describe};

type Opened = (Rc<Component>, Digest, Rc<Library>);

pub struct Files {
    bridge: Bridge,
    components: BTreeMap<LibraryPath, Opened>,
    /// The places of stores and keys.
    hidden: Vec<PathBuf>,
    /// The stack files and all that was read, none of which a provider may change.
    pub protected: Vec<PathBuf>,
}

impl Files {
    pub fn new(bridge: &Bridge, hidden: Vec<PathBuf>, protected: Vec<PathBuf>) -> Self {
        Self { bridge: bridge.clone(), components: BTreeMap::new(), hidden, protected }
    }

    fn component(&mut self, library: &LibraryPath) -> Result<Opened, String> {
        if let Some(opened) = self.components.get(library) {
            return Ok(opened.clone());
        }
        self.protected.extend(library.file().map(PathBuf::from));
        let name = library.file().or(library.built_in()).unwrap_or_default();
        if library.file().is_some() && self.bridge.is_directory(name) != Some(false) {
            return Err("there is no such file".into());
        }
        let unloadable = |reason| format!("cannot load the provider '{library}': {reason}");
        let component = self.bridge.component(name, library.file().is_none());
        let component =
            component.map_err(|thrown| unloadable(thrown.as_string().unwrap_or_default()))?;
        let (digest, description) = describe(&component).map_err(unloadable)?;
        let opened = (Rc::new(component), digest, Rc::new(description));
        self.components.insert(library.clone(), opened.clone());
        Ok(opened)
    }
}

impl Loader for Files {
    fn read(&mut self, path: &str) -> Result<Vec<u8>, String> {
        self.protected.push(path.into());
        self.bridge.read(path).ok_or_else(|| "there is no such file".into())
    }

    fn inspect(&mut self, path: &str) -> Result<Option<FileInfo>, String> {
        let kind = |is_directory| if is_directory { FileKind::Directory } else { FileKind::File };
        Ok(self
            .bridge
            .is_directory(path)
            .map(|it| FileInfo { kind: kind(it), mode: self.bridge.mode(path) }))
    }

    fn list(&mut self, directory: &str) -> Result<Vec<String>, String> {
        // A file that is added to a library or an asset would become part of the program.
        self.protected.extend((!directory.is_empty()).then(|| directory.into()));
        Ok(self.bridge.list(directory))
    }

    fn admit_asset(&mut self, path: &str) -> Result<(), String> {
        let asset = absolute(Path::new(path));
        if self
            .hidden
            .iter()
            .map(|it| absolute(it))
            .any(|it| it.starts_with(&asset) || asset.starts_with(it))
        {
            return Err("it would hand the state or its key to providers".to_owned());
        }
        self.protected.push(asset);
        Ok(())
    }

    fn describe(&mut self, library: &LibraryPath) -> Result<Arc<LibrarySchema>, String> {
        provider::schema_of(&self.component(library)?.2).map(Arc::new)
    }
}

pub struct Providers {
    pub files: RefCell<Files>,
    pub grants: Grants,
}

impl Host for Providers {
    fn open(&self, library: &LibraryPath) -> Result<Rc<dyn Provider>, String> {
        let mut files = self.files.borrow_mut();
        let (component, digest, description) = files.component(library)?;
        let policy = Rc::new(Policy::new(
            &self.grants.for_library(library),
            &files.hidden,
            &files.protected,
        ));
        Ok(Rc::new(Transpiled { library: library.clone(), digest, description, component, policy }))
    }

    fn log(&self, library: &LibraryPath, address: Option<&Address>, text: &str) {
        self.files.borrow().bridge.log(library.as_str(), address.map(ToString::to_string), text);
    }
}
