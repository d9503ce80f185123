//! Keeps each provider's component between edits, since loading one takes longer than a check may.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gabion_contract::grants::Hidden;
use gabion_driver::Result;
use gabion_driver::host::{Component, Files, Sandbox, Site};
use gabion_lang::assets::Asset;
use gabion_lang::{LibraryPath, LibrarySource};
use gabion_state::Platform;

use crate::watching::{Stamp, Watch, stamp};

/// A site that also leaves out the variables that set inputs: the editor's are not those of a run.
#[derive(Clone)]
pub(crate) struct Remembering(Rc<Memory>);

struct Memory {
    site: Rc<dyn Site>,
    watch: Rc<Watch>,
    sandbox: OnceCell<Box<dyn Sandbox>>,
    loaded: RefCell<BTreeMap<LibraryPath, (Stamp, Loaded)>>,
}

/// A failure is kept too, or a component that hangs would cost its deadline at each edit.
type Loaded = Result<Rc<dyn Component>, String>;

impl Remembering {
    pub fn new(site: Rc<dyn Site>, watch: Rc<Watch>) -> Self {
        Self(Rc::new(Memory { site, watch, sandbox: OnceCell::new(), loaded: RefCell::default() }))
    }
}

impl Site for Remembering {
    fn platform(&self) -> Rc<dyn Platform> {
        self.0.site.platform()
    }

    fn files(&self) -> Rc<dyn Files> {
        self.0.site.files()
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.0.site.real_path(path)
    }

    /// No provider gets a grant here, so what is hidden from grants may be out of date.
    fn sandbox(&self, hidden: &Hidden) -> Result<Box<dyn Sandbox>> {
        // The root may not have been made yet, if its first file is unsaved.
        if self.0.sandbox.get().is_none() && self.real_path("".as_ref()).exists() {
            _ = self.0.sandbox.set(self.0.site.sandbox(hidden)?);
        }
        Ok(Box::new(self.clone()))
    }
}

impl Sandbox for Remembering {
    fn load(
        &self,
        library: &LibraryPath,
        source: LibrarySource<'_>,
        sources: &dyn Files,
    ) -> Loaded {
        let path = source.path().map(|it| self.real_path("".as_ref()).join(it));
        path.iter().for_each(|it| self.0.watch.note(it.clone()));
        let stamp = path.and_then(|it| stamp(&it));
        let mut loaded = self.0.loaded.borrow_mut();
        if let Some((_, component)) = loaded.get(library).filter(|(known, _)| *known == stamp) {
            return component.clone();
        }
        let sandbox = self.0.sandbox.get().ok_or("the project's directory does not exist")?;
        let component = sandbox.load(library, source, sources);
        loaded.insert(library.clone(), (stamp, component.clone()));
        component
    }

    /// Only functions are called here, and those read no file.
    fn lend(&self, _: &[Arc<Asset>]) {}
}
