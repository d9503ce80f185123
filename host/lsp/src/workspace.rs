//! The open documents, the projects that they lie in, and the way between paths and URIs.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gabion_driver::{Driver, way_between};
use gabion_editor::Editor;
use gabion_lang::program::FACTORY_FILE;
use gabion_project::{Project, Surroundings, paths};
use url::Url;

use crate::components::Remembering;
use crate::watching::{Watch, Watched};

pub(crate) struct Workspace {
    surroundings: Rc<Surroundings>,
    /// By real path.
    pub documents: BTreeMap<PathBuf, Document>,
    /// The files that the editors have read.
    pub watch: Rc<Watch>,
    /// Both by root.
    drivers: RefCell<HashMap<PathBuf, Driver>>,
    editors: RefCell<HashMap<PathBuf, Rc<Editor>>>,
}

pub(crate) struct Document {
    pub uri: Url,
    pub version: i32,
    text: Arc<str>,
}

/// One file, as seen from a root.
pub(crate) struct View<'a> {
    workspace: &'a Workspace,
    uri: Url,
    root: PathBuf,
    pub editor: Rc<Editor>,
    pub path: String,
}

/// The file's own name is kept even if it is a link, because it says what kind of file it is.
fn real_path(uri: &Url) -> Option<PathBuf> {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?;
    Some(paths::real(path.parent()?).join(path.file_name()?))
}

fn name_from(root: &Path, path: &Path) -> Option<String> {
    way_between(root, path).into_os_string().into_string().ok()
}

impl Workspace {
    pub fn new(surroundings: Rc<Surroundings>) -> Self {
        let (documents, watch, drivers, editors) = Default::default();
        Self { surroundings, documents, watch, drivers, editors }
    }

    /// Gives its path, if it is a file.
    pub fn open(&mut self, uri: Url, version: i32, text: String) -> Option<PathBuf> {
        let path = real_path(&uri)?;
        // Decoding would drop a byte-order mark, which the editor counts as a column.
        let text = text.strip_prefix('\u{FEFF}').map(|rest| format!(" {rest}")).unwrap_or(text);
        self.documents.insert(path.clone(), Document { uri, version, text: text.into() });
        Some(path)
    }

    pub fn close(&mut self, uri: &Url) -> Option<PathBuf> {
        real_path(uri).inspect(|path| _ = self.documents.remove(path))
    }

    pub fn forget_analyses(&mut self) {
        self.editors.get_mut().clear();
        self.watch.clear();
    }

    /// From the nearest factory, or else from its own directory.
    pub fn view(&self, uri: &Url) -> Option<View<'_>> {
        let path = real_path(uri)?;
        let has_factory = |it: &&Path| {
            let factory = it.join(FACTORY_FILE);
            self.documents.contains_key(&factory) || factory.symlink_metadata().is_ok()
        };
        let root = path.ancestors().skip(1).find(has_factory).or(path.parent())?;
        self.view_from(root, uri, &path)
    }

    /// From the nearest `project.ub` if there is one, so that all who can import the file are under the root.
    pub fn wide_view(&self, uri: &Url) -> Option<View<'_>> {
        let (path, narrow) = (real_path(uri)?, self.view(uri)?);
        match narrow.root.ancestors().find(|it| it.join("project.ub").exists()) {
            Some(root) => self.view_from(root, uri, &path),
            None => Some(narrow),
        }
    }

    fn view_from(&self, root: &Path, uri: &Url, path: &Path) -> Option<View<'_>> {
        let mut editors = self.editors.borrow_mut();
        let editor = editors.entry(root.to_owned()).or_insert_with(|| self.editor(root)).clone();
        let (path, root) = (name_from(root, path)?, root.to_owned());
        Some(View { workspace: self, uri: uri.clone(), root, editor, path })
    }

    fn editor(&self, root: &Path) -> Rc<Editor> {
        let mut drivers = self.drivers.borrow_mut();
        let driver = drivers.entry(root.to_owned()).or_insert_with(|| {
            let driver = Project::at(root.into(), root.into(), self.surroundings.clone()).driver;
            let (files, watch) = (driver.sources.clone(), self.watch.clone());
            let site = Rc::new(Remembering::new(driver.site.clone(), watch.clone()));
            Driver { site, sources: Rc::new(Watched { root: root.into(), files, watch }), ..driver }
        });
        let text =
            |(path, it): (&PathBuf, &Document)| Some((name_from(root, path)?, it.text.clone()));
        Rc::new(Editor::new(driver, self.documents.iter().filter_map(text).collect()))
    }
}

impl View<'_> {
    /// The real path of a file that is named from the root.
    pub fn locate(&self, name: &str) -> Option<PathBuf> {
        real_path(&Url::from_file_path(self.root.join(name)).ok()?)
    }

    /// If the editor came to the project through a link, it is led to other files the same way. Otherwise it
    /// would open a second copy of each.
    pub fn uri(&self, name: &str) -> Option<Url> {
        let path = self.locate(name)?;
        if let Some(document) = self.workspace.documents.get(&path) {
            return Some(document.uri.clone());
        }
        let mut beside = self.uri.to_file_path().ok()?.parent()?.to_owned();
        for part in &way_between(self.locate(&self.path)?.parent()?, &path) {
            if part == ".." { _ = beside.pop() } else { beside.push(part) }
        }
        let beside =
            Url::from_file_path(beside).ok().filter(|it| real_path(it).as_ref() == Some(&path));
        beside.or_else(|| Url::from_file_path(&path).ok())
    }
}
