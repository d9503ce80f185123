//! Checking one file of any kind with all that it imports, as far as its faults allow.

use std::sync::Arc;

use super::exports::Exports;
use super::imports::Importer;
use super::loader::read_source;
use super::{FACTORY_FILE, Loader, Mention, Module, Place, Program, SourceKind, manifests};
use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::library::{directory_of, join};
use crate::shape::Reader;
use crate::source::Span;
use crate::stack::Stack;

/// What is known of a file and its imports. Files are named from the root, and offsets count bytes.
#[derive(Debug, Default)]
pub struct Analysis {
    /// `None` if the file could not be read.
    pub kind: Option<SourceKind>,
    /// Every fault, and none that only follows from another. Those of the file itself come first, and
    /// each file's are in source order.
    pub diagnostics: Vec<Diagnostic>,
    /// Every body, with or without faults, after those that it imports.
    pub modules: Vec<Arc<Module>>,
    /// Not even the file's braces could be made out, so little is known of it but its faults of syntax.
    pub is_all_in_doubt: bool,
    mentions: Vec<Mention>,
    program: Option<Program>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Faults,
    /// Also the type and the definition of what is written at each place.
    Mentions,
    /// The same, and the file's own broken text is taken as it seems. Its faults then mean nothing.
    Guesses,
}

/// Reads the factory and what it imports.
pub fn load(loader: &mut dyn Loader) -> Result<Program, Vec<Diagnostic>> {
    analyze(loader, FACTORY_FILE, Detail::Faults).into_program()
}

/// The kind of the file at `path`, if it has no fault.
pub fn check_file(loader: &mut dyn Loader, path: &str) -> Result<SourceKind, Vec<Diagnostic>> {
    let Analysis { kind, diagnostics, .. } = analyze(loader, path, Detail::Faults);
    kind.filter(|_| diagnostics.is_empty()).ok_or(diagnostics)
}

/// A factory or a library file is checked with all that it imports, and any other file alone.
pub fn analyze(loader: &mut dyn Loader, path: &str, detail: Detail) -> Analysis {
    let path = &join("", path);
    let file = match read_source(loader, path) {
        Ok(file) => file,
        Err(fault) => return Analysis { diagnostics: vec![fault], ..Analysis::default() },
    };
    let (mut reader, pairs) = Reader::parse(&file);
    let is_all_in_doubt = reader.doubts(Span::default());
    if detail == Detail::Guesses {
        reader.forget_doubts();
    }
    let kind = SourceKind::reserving(path).unwrap_or_else(|| SourceKind::declared_by(&pairs));
    let mut importer = Importer::new(loader, detail);
    let mut root = None;
    match kind {
        SourceKind::Factory => {
            root = reader.declaration(&pairs, "factory").map(|factory| {
                let body = Body::read(&mut reader, factory);
                importer.check_body(&mut reader, body)
            });
        }
        SourceKind::Library => {
            let mut exports = Exports::default();
            exports.add_file(&mut reader, &pairs);
            importer.check_exports(directory_of(path), exports);
        }
        SourceKind::Stack => {
            reader = Reader::new(&file);
            reader.diagnostics = Stack::check(&file).err().unwrap_or_default();
        }
        SourceKind::Project => manifests::check_project(&mut reader, &pairs),
        SourceKind::Lock => manifests::check_lock(&mut reader, &pairs),
    }
    let Importer { captures, mut sources, mut faults, schemas, modules, mentions, .. } = importer;
    faults.append(&mut reader.take());
    faults.sort_by_cached_key(|fault| {
        (
            fault.file.as_ref().map(|file| file.name().to_owned()).filter(|name| name != path),
            fault.span,
        )
    });
    // A library file that is checked by name is read again if its imports lead back to it.
    faults.dedup();
    sources.push(file);
    sources.sort_by(|a, b| a.name().cmp(b.name()));
    let schemas = schemas.into_iter().filter_map(|(path, schema)| Some((path, schema?))).collect();
    let program = root.map(|root| Program { root, schemas, sources, assets: captures.all() });
    let mentions = mentions.unwrap_or_default();
    Analysis { kind: Some(kind), diagnostics: faults, modules, is_all_in_doubt, mentions, program }
}

impl Analysis {
    /// The body of a factory, whatever its faults.
    pub fn factory(&self) -> Option<Arc<Module>> {
        Some(self.program.as_ref()?.root.clone())
    }

    /// A factory that has no fault.
    pub fn into_program(self) -> Result<Program, Vec<Diagnostic>> {
        self.program.filter(|_| self.diagnostics.is_empty()).ok_or(self.diagnostics)
    }

    /// The body whose names are in scope at `offset`.
    pub fn module_at(&self, file: &str, offset: u32) -> Option<&Module> {
        let holds = |body: &Body| body.file.name() == file && holds(body.extent, offset);
        self.modules.iter().map(Arc::as_ref).find(|module| holds(&module.body))
    }

    pub fn mentions(&self) -> &[Mention] {
        &self.mentions
    }

    /// The innermost name or expression that holds `offset`, or ends there.
    pub fn mention_at(&self, file: &str, offset: u32) -> Option<&Mention> {
        (self.mentions.iter())
            .filter(|it| holds(it.place.span, offset) && it.place.file.name() == file)
            .min_by_key(|it| (it.place.span.range().len(), it.definition.is_none()))
    }

    /// The mentions of what is declared at `definition`, in every file. The declaration is among them.
    pub fn references(&self, definition: &Place) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().filter(move |it| it.definition.as_ref() == Some(definition))
    }
}

fn holds(span: Span, offset: u32) -> bool {
    (span.start..=span.end).contains(&offset)
}
