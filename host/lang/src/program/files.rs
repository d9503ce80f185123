//! The five kinds of `.ub` file, and checking one of any kind.

use std::fmt;
use std::sync::Arc;

use super::exports::Exports;
use super::imports::Importer;
use super::{FACTORY_FILE, Loader, load_factory, manifests};
use crate::Category;
use crate::diagnostic::Diagnostic;
use crate::library_path::simplify;
use crate::shape::Reader;
use crate::source::SourceFile;
use crate::stack::Stack;
use crate::syntax::{self, ast::Pair};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    Factory,
    Library,
    Stack,
    Project,
    Lock,
}

impl SourceKind {
    pub fn as_str(self) -> &'static str {
        match self {
            SourceKind::Factory => "factory",
            SourceKind::Library => "library",
            SourceKind::Stack => "stack",
            SourceKind::Project => "project",
            SourceKind::Lock => "project-lock",
        }
    }

    /// The kind that the last component of `path` is reserved for.
    pub(super) fn reserving(path: &str) -> Option<SourceKind> {
        match path.rsplit('/').next()? {
            FACTORY_FILE => Some(SourceKind::Factory),
            "project.ub" => Some(SourceKind::Project),
            "project-lock.ub" => Some(SourceKind::Lock),
            _ => None,
        }
    }

    /// The kind of a file whose name is not reserved.
    pub(super) fn declared_by(pairs: &[Pair]) -> SourceKind {
        let is_stack = pairs.iter().filter_map(Pair::key).any(|key| &*key.name == "stack");
        if is_stack { SourceKind::Stack } else { SourceKind::Library }
    }
}

/// It looks at words and not at a tree, since the files that draw errors are those that do not parse.
pub(crate) fn may_be_stack(name: &str, text: &str) -> bool {
    let starts_export = |line: &str| {
        let after_name = line.split_once(':').map(|(_, rest)| syntax::first_word(rest));
        after_name.is_some_and(|word| word.parse::<Category>().is_ok()) && line.contains('{')
    };
    match syntax::first_word(text) {
        "stack" => true,
        _ if SourceKind::reserving(name).is_some() => false,
        // Under another `.ub` name, `factory` is a stack's block that has lost its surroundings.
        "factory" | "project" | "project-lock" => name.ends_with(".ub"),
        _ => !text.lines().any(starts_export),
    }
}

impl fmt::Display for SourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Runs the static checks on the file at `path` from the root, and says what kind it is.
///
/// A factory or a library file is checked with all that it imports, and any other file alone.
pub fn check_file(loader: &mut dyn Loader, path: &str) -> Result<SourceKind, Vec<Diagnostic>> {
    let path = &simplify(path);
    let reserved = SourceKind::reserving(path);
    if reserved == Some(SourceKind::Factory) {
        return load_factory(loader, path).map(|_| SourceKind::Factory);
    }
    let file = read_source(loader, path)?;
    let pairs = syntax::parse(&file).into_result()?.pairs;
    let kind = reserved.unwrap_or_else(|| SourceKind::declared_by(&pairs));
    let mut reader = Reader::new(&file);
    match kind {
        SourceKind::Stack => Stack::check(&file)?,
        SourceKind::Project => manifests::check_project(&mut reader, &pairs),
        SourceKind::Lock => manifests::check_lock(&mut reader, &pairs),
        SourceKind::Library | SourceKind::Factory => {
            let mut importer = Importer::new(loader);
            let mut exports = Exports::default();
            exports.add_file(&file, &pairs);
            importer.check_exports(exports);
            reader.diagnostics = importer.libraries.faults;
        }
    }
    conclude(reader, Some(kind))
}

pub(super) fn read_source(
    loader: &mut dyn Loader,
    path: &str,
) -> Result<Arc<SourceFile>, Vec<Diagnostic>> {
    let bytes = loader.read(path).map_err(|reason| {
        vec![Diagnostic::error("gabion.source.unreadable", format!("cannot read {path}: {reason}"))]
    })?;
    SourceFile::decode(path, bytes).map_err(|diagnostic| vec![diagnostic])
}

/// Gives `value`, or else the faults: those of the reader's own file first, each file's in order.
pub(super) fn conclude<T>(reader: Reader, value: Option<T>) -> Result<T, Vec<Diagnostic>> {
    let own = reader.file.clone();
    reader.finish(value).map_err(|mut faults| {
        faults.sort_by_cached_key(|fault| {
            let name = fault.file.as_ref().map(|file| file.name().to_owned());
            name.filter(|name| name != own.name())
        });
        // A library file that is checked by name is read again if its imports lead back to it.
        faults.dedup();
        faults
    })
}
