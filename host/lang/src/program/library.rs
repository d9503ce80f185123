//! Composite libraries: directories of files that export bodies.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::directories::Projects;
use super::exports::{Exports, Written};
use super::imports::Importer;
use super::loader::read_source;
use super::{FACTORY_FILE, FileKind, Library, SourceKind};
use crate::diagnostic::Diagnostic;
use crate::library::{directory_of, is_composite, join};
use crate::shape::{Lost, Reader};
use crate::source::{SourceFile, Span};
use crate::syntax::MAX_NESTING;
use crate::{LibraryPath, Name};

/// The libraries of one program. Each is read once, however many bodies import it.
#[derive(Default)]
pub(super) struct Libraries {
    projects: Projects,
    /// By their directories, named from the root.
    read: HashMap<String, Result<Arc<Library>, Diagnostic>>,
    /// The directories being read, outermost first, each with the greatest height of its imports.
    open: Vec<(String, usize)>,
}

/// A directory whose files have been read, and which waits for the libraries that they import.
struct Waiting {
    exports: Exports,
    /// Each import that has not been followed yet, after its file. The next is the last.
    imports: Vec<(Arc<SourceFile>, Name)>,
}

impl Importer<'_> {
    /// The library that the file of `reader` imports as `text`.
    pub(super) fn import_library(
        &mut self,
        reader: &mut Reader,
        text: &str,
        span: Span,
    ) -> Option<Arc<Library>> {
        let found = self.locate_library(reader.file.name(), text).and_then(|directory| {
            self.read_libraries(&directory);
            self.libraries.read[&directory].clone()
        });
        let library = found.map_err(|diagnostic| reader.report(span, diagnostic)).ok()?;
        if let Some((_, height)) = self.libraries.open.last_mut() {
            *height = library.height.max(*height);
        }
        Some(library)
    }

    /// The directory that `file` names as `text`, if it may import it.
    fn locate_library(&mut self, file: &str, text: &str) -> Result<String, Diagnostic> {
        let directory = self.libraries.projects.reach(self.loader, directory_of(file), text)?;
        let factory = join(&directory, FACTORY_FILE);
        if factory != file && matches!(self.loader.inspect(&factory), Ok(Some(_))) {
            let message =
                format!("'{text}' holds a {FACTORY_FILE}, so only that factory may import it");
            return Err(Diagnostic::error("gabion.import.factory", message)
                .with_hint("move the composites to a directory of their own"));
        }
        let open = &self.libraries.open;
        if let Some(start) = open.iter().position(|(open, _)| *open == directory) {
            let cycle = open[start..].iter().map(|(open, _)| open).chain([&directory]);
            let cycle = cycle.map(|step| LibraryPath::directory(step)).join(" -> ");
            let message = format!("the imports form a cycle: {cycle}");
            return Err(Diagnostic::error("gabion.import.cycle", message)
                .with_hint("move the composites that are imported to a directory of their own"));
        }
        let known = self.libraries.read.get(&directory).and_then(|known| known.as_ref().ok());
        if open.len() + known.map_or(1, |known| known.height) > MAX_NESTING {
            let message = format!("libraries are nested more than {MAX_NESTING} deep");
            return Err(Diagnostic::error("gabion.import.nesting", message));
        }
        Ok(directory)
    }

    /// Puts `directory` and all that it imports among the libraries that have been read.
    ///
    /// A library is checked after those that it imports, so deep nesting needs no deep stack.
    fn read_libraries(&mut self, directory: &str) {
        let mut waiting = Vec::from_iter(self.open_library(directory));
        while let Some(mut library) = waiting.pop() {
            if let Some((file, text)) = library.imports.pop() {
                waiting.push(library);
                // A refusal is met again, and reported, when the importing body is checked.
                let imported = self.locate_library(file.name(), &text).ok();
                waiting.extend(imported.and_then(|directory| self.open_library(&directory)));
                continue;
            }
            let directory = self.libraries.open.last().cloned().unwrap_or_default().0;
            let mut library = self.check_exports(&directory, library.exports);
            library.height += self.libraries.open.pop().unwrap_or_default().1;
            self.libraries.read.insert(directory, Ok(Arc::new(library)));
        }
    }

    /// Gives `None` if the outcome for `directory` is known, from before or because it is no library.
    fn open_library(&mut self, directory: &str) -> Option<Waiting> {
        if self.libraries.read.contains_key(directory) {
            return None;
        }
        let exports = (self.read_directory(directory))
            .map_err(|fault| self.libraries.read.insert(directory.to_owned(), Err(fault)))
            .ok()?;
        let mut imports = Vec::new();
        for body in exports.written.iter().map(|export| &export.body) {
            let directories = body.imports.iter().filter(|import| is_composite(&import.path));
            imports.extend(directories.map(|import| (body.file.clone(), import.path.clone())));
        }
        imports.reverse();
        self.libraries.open.push((directory.to_owned(), 0));
        Some(Waiting { exports, imports })
    }

    fn read_directory(&mut self, directory: &str) -> Result<Exports, Diagnostic> {
        let shown = LibraryPath::directory(directory);
        let mut names = self.loader.list(directory).map_err(|reason| {
            Diagnostic::error("gabion.source.unreadable", format!("cannot read {shown}: {reason}"))
        })?;
        // Editors keep their locks and backups in hidden files.
        names.retain(|name| {
            name.ends_with(".ub") && !name.starts_with('.') && SourceKind::reserving(name).is_none()
        });
        names.sort();
        let mut exports = Exports::default();
        for name in names {
            if let Err(fault) = self.read_library_file(&mut exports, &join(directory, &name)) {
                exports.lost = Lost::Anything;
                self.faults.push(fault);
            }
        }
        if exports.written.is_empty() && exports.lost.is_nothing() {
            return Err(Diagnostic::error(
                "gabion.import.empty",
                format!("{shown} holds no library file"),
            )
            .with_hint(
                "a library file ends in `.ub` and holds exports such as `name: resource { … }`",
            ));
        }
        Ok(exports)
    }

    fn read_library_file(&mut self, exports: &mut Exports, path: &str) -> Result<(), Diagnostic> {
        match self.loader.inspect(path).ok().flatten().map(|info| info.kind) {
            Some(FileKind::Directory) => return Ok(()),
            Some(FileKind::Link) => {
                let message =
                    format!("the library file {} is a symbolic link", path.escape_debug());
                let diagnostic = Diagnostic::error("gabion.import.link", message);
                return Err(diagnostic.with_hint("import the directory that holds the file itself"));
            }
            _ => {}
        }
        let file = read_source(self.loader, path)?;
        let (mut reader, pairs) = Reader::parse(&file);
        // Stack files may lie beside a library's, and are no part of the program.
        if SourceKind::declared_by(&pairs) != SourceKind::Stack {
            exports.add_file(&mut reader, &pairs);
            self.faults.append(&mut reader.take());
            self.sources.push(file);
        }
        Ok(())
    }

    /// Checks every export, whether or not anything uses it.
    pub(super) fn check_exports(
        &mut self,
        directory: &str,
        Exports { written, lost }: Exports,
    ) -> Library {
        let mut exports = BTreeMap::new();
        for Written { category, name, body, mut reader } in written {
            let module = self.check_body(&mut reader, body);
            let first = exports.entry((category, name.clone())).or_insert_with(|| module.clone());
            if !Arc::ptr_eq(first, &module) {
                let message = format!("the {category} `{name}` is exported twice");
                let diagnostic = Diagnostic::error("gabion.library.repeated-export", message)
                    .with_related(&first.body.file, first.body.span, "first exported here")
                    .with_hint("remove or rename one of them");
                reader.report(module.body.span, diagnostic);
            }
            self.faults.append(&mut reader.take());
        }
        Library { path: LibraryPath::directory(directory), exports, lost, height: 1 }
    }
}
