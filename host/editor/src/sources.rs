//! A project's files as the editor has them, and what has been worked out about each.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::rc::Rc;
use std::sync::Arc;

use gabion_driver::Driver;
use gabion_driver::host::{Files, within_limit};
use gabion_lang::program::{Analysis, Detail, FACTORY_FILE, FileInfo, FileKind};
use gabion_lang::source::{MAX_SOURCE_BYTES, SourceFile};
use gabion_lang::syntax::context::missing_end;
use relative_path::RelativePath;

/// The files that are open, by their paths. They need not have been saved.
pub type Texts = BTreeMap<String, Arc<str>>;

/// Directories that hold builds and packages, and are too large to search for sources.
const UNSEARCHED: [&str; 2] = ["node_modules", "target"];

type Analyses = Vec<(Detail, Rc<Analysis>)>;

/// Make a new one when any file changes.
pub struct Editor {
    pub(crate) driver: Driver,
    analyses: RefCell<HashMap<String, Analyses>>,
}

impl Editor {
    pub fn new(driver: &Driver, texts: Texts) -> Self {
        let files = Rc::new(Overlay { texts, saved: driver.sources.clone() });
        let driver = Driver { sources: files.clone(), stack_files: files, ..driver.clone() };
        Self { driver, analyses: RefCell::default() }
    }

    /// `None` if it cannot be read as text.
    pub fn file(&self, path: &str) -> Option<Arc<SourceFile>> {
        SourceFile::decode(path, self.driver.sources.read(path, MAX_SOURCE_BYTES).ok()?).ok()
    }

    pub(crate) fn analysis(&self, path: &str, detail: Detail) -> Rc<Analysis> {
        let mut analyses = self.analyses.borrow_mut();
        let known = analyses.entry(path.to_owned()).or_default();
        let serves = |has| has == detail || (has, detail) == (Detail::Mentions, Detail::Faults);
        if let Some((_, analysis)) = known.iter().find(|(has, _)| serves(*has)) {
            return analysis.clone();
        }
        let analysis = Rc::new(self.driver.analyze(path, detail).unwrap_or_else(|error| {
            let mut analysis = Analysis::default();
            analysis.diagnostics.extend(error.problems().iter().map(|it| it.diagnostic.clone()));
            analysis
        }));
        known.push((detail, analysis.clone()));
        analysis
    }

    /// For answers that may be wrong without harm, and are wanted most while brackets are open.
    pub(crate) fn best_guess(&self, path: &str, detail: Detail) -> Rc<Analysis> {
        let analysis = self.analysis(path, detail);
        let is_broken = analysis.diagnostics.iter().any(|it| it.code.starts_with("gabion.syntax"));
        let file = is_broken.then(|| self.file(path)).flatten();
        match file.and_then(|it| Some(it.text().to_owned() + &missing_end(it.text())?)) {
            Some(closed) => {
                let editor =
                    Editor::new(&self.driver, Texts::from([(path.to_owned(), closed.into())]));
                editor.analysis(path, Detail::Guesses)
            }
            None if analysis.is_all_in_doubt => self.analysis(path, Detail::Guesses),
            None => analysis,
        }
    }

    /// The nearest factory from a stack file upwards, as far as the root.
    pub(crate) fn factory_of(&self, stack_file: &str) -> Option<String> {
        let directories =
            std::iter::successors(RelativePath::new(stack_file).parent(), |it| it.parent());
        // The root is not above a path that leaves it.
        let directories =
            directories.filter(|it| !(it.as_str().is_empty() && stack_file.starts_with("../")));
        let mut paths = directories.map(|it| it.join(FACTORY_FILE).into_string());
        paths.find(|path| self.kind_of(path).is_some())
    }

    pub(crate) fn kind_of(&self, path: &str) -> Option<FileKind> {
        Some(self.driver.sources.inspect(path).ok()??.kind)
    }

    /// The names in a directory that are not hidden, in order.
    pub(crate) fn list(&self, directory: &str) -> Vec<String> {
        let names = self.driver.sources.list(directory).unwrap_or_default().into_iter();
        let mut names = Vec::from_iter(names.filter_map(|name| name.into_string().ok()));
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// Every `.ub` file under the root. No link to a directory is followed.
    pub(crate) fn all_sources(&self) -> Vec<String> {
        let (mut found, mut directories) = (Vec::new(), vec![String::new()]);
        while let Some(directory) = directories.pop() {
            for name in self.list(&directory) {
                let path = RelativePath::new(&directory).join(&name).into_string();
                match self.kind_of(&path) {
                    Some(FileKind::Directory) if UNSEARCHED.contains(&&*name) => {}
                    Some(FileKind::Directory) => directories.push(path),
                    Some(_) if name.ends_with(".ub") => found.push(path),
                    _ => {}
                }
            }
        }
        found
    }
}

/// Editors count UTF-16 units. A place inside a character means its start, and one beyond the text its end.
pub fn offset_of_units(text: &str, units: usize) -> usize {
    let mut passed = 0;
    let is_reached = |character: char| {
        passed += character.len_utf16();
        passed > units
    };
    text.find(is_reached).unwrap_or(text.len())
}

struct Overlay {
    texts: Texts,
    saved: Rc<dyn Files>,
}

impl Files for Overlay {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        match self.texts.get(path) {
            Some(text) => within_limit(text.as_bytes().to_vec(), limit),
            None => self.saved.read(path, limit),
        }
    }

    /// No check looks into an asset, and reading one at each keystroke could take seconds.
    fn read_asset(&self, _: &str) -> Result<Vec<u8>, String> {
        Ok(Vec::new())
    }

    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String> {
        let unsaved = FileInfo { kind: FileKind::File, mode: 0o644 };
        Ok(self.saved.inspect(path)?.or(self.texts.contains_key(path).then_some(unsaved)))
    }

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String> {
        let mut names = self.saved.list(directory)?;
        for path in self.texts.keys() {
            let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
            if parent == directory && !names.iter().any(|it| it == name) {
                names.push(name.into());
            }
        }
        Ok(names)
    }
}
