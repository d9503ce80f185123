//! A factory with its imports resolved and its names checked: what the engine plans from.

pub(crate) mod directories;
mod exports;
mod files;
mod imports;
mod library;
mod link;
mod loader;
mod manifests;
mod needs;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::assets::{Asset, Assets, check_references};
use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::graph::Graph;
use crate::names::Names;
use crate::schema::KindSchema;
use crate::shape::Reader;
use crate::source::SourceFile;
use crate::types::Declaration;
use crate::{LibraryPath, Name, check, syntax};
pub(crate) use files::may_be_stack;
pub use files::{SourceKind, check_file};
use imports::Importer;
pub use imports::ProviderImport;
pub use loader::{FileInfo, FileKind, Loader, MemoryFiles};

pub const FACTORY_FILE: &str = "factory.ub";

/// Reads the factory and what it imports. Faults come file by file, in source order.
pub fn load(loader: &mut dyn Loader) -> Result<Program, Vec<Diagnostic>> {
    load_factory(loader, FACTORY_FILE)
}

fn load_factory(loader: &mut dyn Loader, path: &str) -> Result<Program, Vec<Diagnostic>> {
    let file = files::read_source(loader, path)?;
    let tree = syntax::parse(&file).into_result()?;

    let mut reader = Reader::new(&file);
    let mut importer = Importer::new(loader);
    let root = reader.declaration(&tree.pairs, "factory").and_then(|factory| {
        let pairs = reader.block(factory);
        let body = Body::read(&mut reader, pairs);
        Module::check(&mut reader, &mut importer, body)
    });
    reader.diagnostics.extend(syntax::misreadings(&file, &tree.pairs));
    reader.diagnostics.append(&mut importer.libraries.faults);
    let root = Arc::new(files::conclude(reader, root)?);
    let mut sources = std::mem::take(&mut importer.libraries.sources);
    sources.push(file);
    sources.sort_by(|a, b| a.name().cmp(b.name()));
    let assets = importer.captures.all();
    Ok(Program { root, assets, libraries: importer.into_libraries(), sources })
}

#[derive(Debug)]
pub struct Program {
    pub root: Arc<Module>,
    libraries: BTreeSet<LibraryPath>,
    /// Sorted by name.
    sources: Vec<Arc<SourceFile>>,
    assets: Vec<Arc<Asset>>,
}

impl Program {
    /// Every provider that the program names, sorted, each once.
    pub fn libraries(&self) -> impl Iterator<Item = &LibraryPath> {
        self.libraries.iter()
    }

    pub fn sources(&self) -> &[Arc<SourceFile>] {
        &self.sources
    }

    /// The assets of every body, sorted by source, each once.
    pub fn assets(&self) -> &[Arc<Asset>] {
        &self.assets
    }

    /// SHA-256 over each source's name and decoded text, and then each asset's source and digest, all
    /// preceded by their length in bytes as a big-endian 64-bit number.
    pub fn source_digest(&self) -> [u8; 32] {
        let mut digest = Sha256::new();
        let assets = self.assets.iter().flat_map(|asset| [asset.source(), asset.digest()]);
        for part in self.sources.iter().flat_map(|file| [file.name(), file.text()]).chain(assets) {
            digest.update((part.len() as u64).to_be_bytes());
            digest.update(part);
        }
        digest.finalize().into()
    }
}

/// A body with everything that it names resolved.
#[derive(Debug)]
pub struct Module {
    pub body: Body,
    pub graph: Graph,
    pub assets: Assets,
    /// One for each of the body's nodes.
    implementations: Vec<Implementation>,
    output_types: Vec<Declaration>,
    providers: BTreeMap<Name, ProviderImport>,
    /// The inputs that a library's configuration reads, here or in a composite.
    pub(crate) configuring_inputs: BTreeSet<Name>,
    /// Those of its nodes, and of all inside them.
    locks: BTreeSet<Name>,
}

#[derive(Clone, Debug)]
pub enum Implementation {
    /// A provider's kind, under its canonical name whatever the import calls it.
    Leaf { library: LibraryPath, kind: Arc<KindSchema> },
    /// A body from the library in this directory, named from the root.
    Composite { library: Name, module: Arc<Module> },
}

impl Implementation {
    fn module(&self) -> Option<&Module> {
        match self {
            Implementation::Composite { module, .. } => Some(module),
            Implementation::Leaf { .. } => None,
        }
    }
}

impl Module {
    /// The body that a node calls, if it is a composite.
    pub fn inner(&self, index: usize) -> Option<&Module> {
        self.implementation(index).module()
    }

    /// `node_index` must be a position in `body.nodes`.
    pub fn implementation(&self, node_index: usize) -> &Implementation {
        &self.implementations[node_index]
    }

    /// One for each of the body's outputs, with the type of its expression.
    pub fn output_types(&self) -> &[Declaration] {
        &self.output_types
    }

    pub fn provider(&self, alias: &str) -> Option<&ProviderImport> {
        self.providers.get(alias)
    }

    fn check(reader: &mut Reader, importer: &mut Importer<'_>, mut body: Body) -> Option<Module> {
        let well_formed = reader.diagnostics.is_empty();
        Names::new(reader, &body).check_body();
        let graph = Graph::build(reader, &body);
        let libraries = importer.import_libraries(reader, &body);
        // An argument that was left out for its shape would be reported again as missing.
        if !well_formed {
            return None;
        }
        let assets = importer.captures.capture(importer.loader, reader, &body);
        check_references(reader, &body, &assets);
        importer.expand_config_types(reader, &mut body.inputs);
        let providers = (body.imports.iter())
            .filter_map(|import| {
                Some((
                    import.alias.clone(),
                    importer.import(reader, &import.path, import.path_span)?,
                ))
            })
            .collect();
        let linked = link::link(reader, &body, &providers, &libraries);
        let output_types = check::check_body(reader, &body, &graph, &providers, &linked);
        let implementations = linked.into_iter().collect::<Option<Vec<_>>>()?;
        let inner_locks =
            implementations.iter().filter_map(Implementation::module).flat_map(|it| &it.locks);
        let locks =
            body.nodes.iter().flat_map(|node| &node.lock).chain(inner_locks).cloned().collect();
        let configuring_inputs = needs::configuring_inputs(&body, &implementations);
        let module = Module {
            body,
            graph,
            assets,
            implementations,
            output_types,
            providers,
            configuring_inputs,
            locks,
        };
        crate::constraints::check_constant_arguments(reader, &module);
        Some(module)
    }
}
