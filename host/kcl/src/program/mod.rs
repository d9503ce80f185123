//! The entry file and all that it imports, parsed.

mod cycles;
mod entry;
mod load;
mod manifest;
mod paths;
mod resolve;
mod unify;

use std::rc::Rc;

pub(crate) use load::load;

use crate::library::Module;
use crate::syntax::ast::Statement;
use crate::syntax::{FileId, Span};

/// The place of a package in [`Program::packages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PackageId(pub usize);

impl PackageId {
    /// The package that holds the entry file alone.
    pub const MAIN: Self = Self(0);
}

/// Imports form no cycle.
#[derive(Default)]
pub(crate) struct Program {
    pub packages: Vec<Package>,
    /// By [`FileId`].
    pub files: Vec<File>,
    /// Unless some file may call `Schema.instances()`, no instance is kept for it.
    pub may_list_instances: bool,
}

/// A directory of files, or one file.
pub(crate) struct Package {
    /// The dotted path from its module's root, or `__main__`.
    pub name: Rc<str>,
    /// In the order in which they run.
    pub files: Vec<FileId>,
}

pub(crate) struct File {
    pub package: PackageId,
    pub body: Vec<Statement>,
    /// What each `import` of this file binds, in their order.
    pub imports: Vec<(Rc<str>, Imported)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Imported {
    Package(PackageId),
    System(&'static Module),
}

impl Program {
    pub fn package(&self, id: PackageId) -> &Package {
        &self.packages[id.0]
    }

    /// The package that this text is in.
    pub fn package_at(&self, span: Span) -> PackageId {
        self.file(span.file).package
    }

    /// A type may name what any file of its package imports.
    pub fn import_for_type(&self, file: &File, name: &str) -> Option<Imported> {
        let mut siblings = self.package(file.package).files.iter();
        file.import(name).or_else(|| siblings.find_map(|it| self.file(*it).import(name)))
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }
}

impl File {
    pub fn import(&self, name: &str) -> Option<Imported> {
        self.imports.iter().rev().find(|(bound, _)| **bound == *name).map(|(_, it)| *it)
    }
}
