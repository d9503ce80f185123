//! Hands a factory's files to the language, and notes each as one that no provider may change.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use gabion_contract::grants::Hidden;
use gabion_contract::schema_of;
use gabion_lang::program::{FileInfo, Loader};
use gabion_lang::schema::LibrarySchema;
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::{LibraryPath, LibrarySource};

use crate::Driver;
use crate::error::Result;
use crate::fingerprint::overlaps_any;
use crate::host::{Component, Sandbox};

/// What no grant opens, and what no grant lets a provider change.
#[derive(Default)]
pub struct Fences {
    pub hidden: Hidden,
    pub protected: Vec<PathBuf>,
}

impl Fences {
    pub(crate) fn include(&mut self, other: Self) {
        self.hidden.include(other.hidden);
        self.protected.extend(other.protected);
    }
}

pub(crate) struct Sources {
    pub driver: Driver,
    pub sandbox: Box<dyn Sandbox>,
    pub fences: Fences,
    components: BTreeMap<LibraryPath, Rc<dyn Component>>,
}

impl Sources {
    pub(crate) fn new(driver: &Driver, fences: Fences) -> Result<Self> {
        let sandbox = driver.site.sandbox(&fences.hidden)?;
        Ok(Self { driver: driver.clone(), sandbox, fences, components: BTreeMap::new() })
    }

    pub(crate) fn component(&mut self, library: &LibraryPath) -> Result<Rc<dyn Component>, String> {
        if let Some(component) = self.components.get(library) {
            return Ok(component.clone());
        }
        let source = LibrarySource::of(library);
        self.fences.protected.extend(source.path().map(PathBuf::from));
        let component = self.sandbox.load(library, source, &*self.driver.sources)?;
        self.components.insert(library.clone(), component.clone());
        Ok(component)
    }
}

impl Loader for Sources {
    fn read(&mut self, path: &str) -> Result<Vec<u8>, String> {
        self.fences.protected.push(path.into());
        self.driver.sources.read(path, MAX_SOURCE_BYTES)
    }

    fn inspect(&mut self, path: &str) -> Result<Option<FileInfo>, String> {
        self.driver.sources.inspect(path)
    }

    fn list(&mut self, directory: &str) -> Result<Vec<String>, String> {
        // A file that is added to a library or an asset would become part of the program.
        if !directory.is_empty() && self.driver.packed.is_none() {
            self.fences.protected.push(directory.into());
        }
        let names = self.driver.sources.list(directory)?.into_iter().map(OsString::into_string);
        names
            .collect::<Result<_, _>>()
            .map_err(|it| format!("the name {} is not UTF-8", it.display()))
    }

    fn admit_asset(&mut self, path: &str) -> Result<(), String> {
        if self.driver.packed.is_some() {
            return Ok(());
        }
        let site = &self.driver.site;
        if overlaps_any(&**site, &self.fences.hidden.paths, &site.real_path(path.as_ref())) {
            return Err("it would hand the state or its key to providers".to_owned());
        }
        self.fences.protected.push(path.into());
        Ok(())
    }

    fn read_asset(&mut self, path: &str) -> Result<Vec<u8>, String> {
        self.driver.sources.read_asset(path)
    }

    fn describe(&mut self, library: &LibraryPath) -> Result<Arc<LibrarySchema>, String> {
        schema_of(self.component(library)?.description()).map(Arc::new)
    }
}
