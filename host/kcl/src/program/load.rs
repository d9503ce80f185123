//! Reads and parses the entry, then each package that something imports.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::resolve::{Found, Location, Resolver};
use super::{File, Imported, Package, PackageId, Program, cycles, entry};
use crate::error::{ErrorKind, Fault, Result};
use crate::sources::Sources;
use crate::syntax::ast::{Import, StatementKind};
use crate::syntax::{self, FileId, MAX_TOKENS};
use crate::{FileKind, Host, Request};

/// For all the files of a program together.
const MAX_SOURCE_BYTES: usize = 64 << 20;

pub(crate) fn load(request: &Request, host: &dyn Host, sources: &mut Sources) -> Result<Program> {
    let path = entry::resolve(&request.entry, host)?;
    sources.module_root = entry::module_root(&path, host).to_owned();
    let mut resolver = Resolver::new(request, host);
    let tree = resolver.tree(&sources.module_root, None);
    let mut loader = Loader {
        host,
        sources,
        resolver,
        program: Program::default(),
        locations: Vec::new(),
        known: FxHashMap::default(),
        followed: FxHashMap::default(),
        bytes_left: MAX_SOURCE_BYTES,
        tokens_left: MAX_TOKENS,
    };
    loader.add_package(Location {
        tree,
        path,
        kind: FileKind::File,
        name: "__main__".to_owned(),
    })?;
    let mut next = 0;
    while next < loader.program.files.len() {
        loader.follow_imports(next)?;
        next += 1;
    }
    cycles::refuse(&loader.program)?;
    Ok(loader.program)
}

struct Loader<'a> {
    host: &'a dyn Host,
    sources: &'a mut Sources,
    resolver: Resolver<'a>,
    program: Program,
    /// By [`PackageId`].
    locations: Vec<Location>,
    /// By the path of the directory or file.
    known: FxHashMap<String, PackageId>,
    /// The files of a package mostly repeat their imports, and each lookup asks the host.
    followed: FxHashMap<(PackageId, String), Imported>,
    bytes_left: usize,
    tokens_left: usize,
}

impl Loader<'_> {
    fn follow_imports(&mut self, index: usize) -> Result<()> {
        let imports =
            self.program.files[index].body.iter().filter_map(|statement| match &statement.kind {
                StatementKind::Import(import) => Some((import.clone(), statement.span)),
                _ => None,
            });
        for (import, span) in imports.collect::<Vec<_>>() {
            let imported = self.follow(&import, index).map_err(|fault| fault.at(span))?;
            self.program.files[index].imports.push((import.name.text, imported));
        }
        Ok(())
    }

    fn follow(&mut self, import: &Import, file: usize) -> Result<Imported> {
        let package = self.program.files[file].package;
        let key = (package, import.written());
        if let Some(imported) = self.followed.get(&key) {
            return Ok(*imported);
        }
        let importer = self.sources.path(FileId(file as u32));
        let imported =
            match self.resolver.resolve(import, importer, &self.locations[package.0].tree)? {
                Found::System(module) => Imported::System(module),
                Found::Package(location) => Imported::Package(self.add_package(location)?),
            };
        self.followed.insert(key, imported);
        Ok(imported)
    }

    fn add_package(&mut self, location: Location) -> Result<PackageId> {
        if let Some(known) = self.known.get(&location.path) {
            return Ok(*known);
        }
        let id = PackageId(self.program.packages.len());
        let members =
            location.members(self.host).map_err(|error| self.unreadable(&location.path, &error))?;
        let files = members.map(|path| self.add_file(path, id)).collect::<Result<_>>()?;
        self.program.packages.push(Package { name: location.name.as_str().into(), files });
        self.known.insert(location.path.clone(), id);
        self.locations.push(location);
        Ok(id)
    }

    fn add_file(&mut self, path: String, package: PackageId) -> Result<FileId> {
        let bytes = self.host.read(&path).map_err(|error| self.unreadable(&path, &error))?;
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or_else(|| {
            let mebibytes = MAX_SOURCE_BYTES >> 20;
            Fault::limit(format!(
                "with `{path}`, the program is larger than the limit of {mebibytes} MiB"
            ))
        })?;
        let text: Arc<str> =
            gabion_select::decode(&bytes).map_err(|error| self.unreadable(&path, &error))?.into();
        let id = self.sources.add(path, text.clone());
        let syntax::Parsed { mut body, may_list_instances } =
            syntax::parse(id, &text, &mut self.tokens_left)?;
        self.program.may_list_instances |= may_list_instances;
        if package == PackageId::MAIN {
            super::unify::join(&mut body);
        }
        self.program.files.push(File { package, body, imports: Vec::new() });
        Ok(id)
    }

    fn unreadable(&self, path: &str, error: &dyn std::fmt::Display) -> Fault {
        let kind =
            if self.program.packages.is_empty() { ErrorKind::Entry } else { ErrorKind::Import };
        Fault::new(kind, format!("cannot read `{path}`: {error}"))
    }
}
