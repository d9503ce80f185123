//! From the text of an import to a provider or a composite library.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Loader;
use super::directories::{directory_of, join};
use super::library::{Libraries, Library};
use crate::assets::Captures;
use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::library_path::UNOBIN_STD;
use crate::library_path::is_relative;
use crate::schema::{KindSchema, LibrarySchema};
use crate::shape::{Reader, quoted_list};
use crate::source::Span;
use crate::types::{Declaration, Type};
use crate::{Category, LibraryPath, Name};

const UNOBIN_AWS: &str = "github.com/cloudboss/unobin-library-aws";

/// A provider, as one import sees it.
#[derive(Clone, Debug)]
pub struct ProviderImport {
    pub path: LibraryPath,
    /// The whole provider, even if the import shows only some of its kinds.
    pub schema: Arc<LibrarySchema>,
    view: View,
}

/// Which of a provider's kinds an import shows.
#[derive(Clone, Debug)]
enum View {
    /// Those that start with this, which is left out of their names. An empty prefix shows all.
    Prefix(String),
    Only(&'static [&'static str]),
}

impl ProviderImport {
    /// The kind that `alias.name` selects.
    pub fn kind(&self, category: Category, name: &str) -> Option<&Arc<KindSchema>> {
        let canonical = match &self.view {
            View::Prefix(prefix) => format!("{prefix}{name}").into(),
            View::Only(names) => names.contains(&name).then(|| name.into())?,
        };
        self.schema.kinds.get(&(category, canonical))
    }

    /// The kinds that can follow the alias.
    pub fn kind_names(&self) -> impl Iterator<Item = (Category, &str)> {
        self.schema.kinds.keys().filter_map(|(category, name)| match &self.view {
            View::Prefix(prefix) => Some((*category, name.strip_prefix(prefix)?)),
            View::Only(names) => names.contains(&&**name).then_some((*category, name)),
        })
    }

    /// The fields of the provider's configuration; none if it takes no configuration.
    pub fn config_fields(&self) -> &[Declaration] {
        self.schema.config.as_ref().map_or(&[], |config| &config.fields)
    }
}

pub(super) struct Importer<'a> {
    pub loader: &'a mut dyn Loader,
    pub captures: Captures,
    pub libraries: Libraries,
    /// `None` marks a provider whose failure has been reported.
    schemas: BTreeMap<LibraryPath, Option<Arc<LibrarySchema>>>,
}

impl<'a> Importer<'a> {
    pub fn new(loader: &'a mut dyn Loader) -> Importer<'a> {
        Importer {
            loader,
            captures: Captures::default(),
            libraries: Libraries::default(),
            schemas: BTreeMap::new(),
        }
    }

    pub fn into_libraries(self) -> BTreeSet<LibraryPath> {
        self.schemas.into_keys().collect()
    }

    /// The composite libraries that a body imports, by alias.
    pub fn import_libraries(
        &mut self,
        reader: &mut Reader,
        body: &Body,
    ) -> BTreeMap<Name, Arc<Library>> {
        let mut libraries = BTreeMap::new();
        for import in body.imports.iter().filter(|import| is_directory(&import.path)) {
            let library = self.import_library(reader, &import.path, import.path_span);
            libraries.extend(library.map(|library| (import.alias.clone(), library)));
        }
        libraries
    }

    /// The provider that `text` names. A composite library is passed over in silence.
    pub fn import(
        &mut self,
        reader: &mut Reader,
        text: &str,
        span: Span,
    ) -> Option<ProviderImport> {
        if is_directory(text) {
            return None;
        }
        let (path, view) = locate(directory_of(reader.file.name()), text)
            .map_err(|diagnostic| reader.report(span, diagnostic))
            .ok()?;
        let schema = self.schemas.entry(path.clone()).or_insert_with(|| {
            let failure = |reason| {
                Diagnostic::error(
                    "gabion.import.provider",
                    format!("cannot load '{path}': {reason}"),
                )
            };
            self.loader.describe(&path).map_err(|reason| reader.report(span, failure(reason))).ok()
        });
        let import = ProviderImport { path, schema: schema.clone()?, view };
        if let View::Prefix(prefix) = &import.view
            && let Some(service) = prefix.strip_suffix('-')
            && import.kind_names().next().is_none()
        {
            let services: BTreeSet<_> = import
                .schema
                .kinds
                .keys()
                .filter_map(|(_, name)| Some(name.split_once('-')?.0))
                .collect();
            let message = format!(
                "'{}' does not support the service `{}`",
                import.path,
                service.escape_debug()
            );
            // Services differ by one letter, as `ecs` and `ec2` do, so the nearest name is no help.
            let hint = format!("its services are {}", quoted_list(&Vec::from_iter(services)));
            reader.error("gabion.import.unknown-service", span, message, hint);
            return None;
        }
        Some(import)
    }

    /// Replaces each `library-config('path')` with the object type that it stands for.
    pub fn expand_config_types(&mut self, reader: &mut Reader, inputs: &mut [Declaration]) {
        for input in inputs {
            let Type::LibraryConfig(path) = &input.ty else { continue };
            if is_directory(path) {
                let message = format!(
                    "'{}' is a composite library, and takes no configuration",
                    path.escape_debug()
                );
                reader.error("gabion.import.no-config", input.span, message, "name a provider");
            }
            let Some(import) = self.import(reader, path, input.span) else { continue };
            if import.schema.config.is_none() {
                let message = format!("'{}' takes no configuration", import.path);
                reader.error(
                    "gabion.import.no-config",
                    input.span,
                    message,
                    "give this input another type",
                );
            }
            input.ty = Type::Object { fields: import.config_fields().into(), open: false };
        }
    }
}

pub(super) fn is_directory(text: &str) -> bool {
    is_relative(text) && !text.ends_with(".wasm")
}

/// A component is written from `directory` but named from the root, which is how grants know it.
fn locate(directory: &str, text: &str) -> Result<(LibraryPath, View), Diagnostic> {
    let from_root;
    let everything = View::Prefix(String::new());
    let (canonical, view) = match text.split_once("//").unwrap_or((text, "")) {
        (UNOBIN_STD, "") => ("gabion:std", everything),
        (UNOBIN_AWS, "config") => ("gabion:aws", View::Only(&[])),
        (UNOBIN_AWS, "meta") => ("gabion:aws", View::Only(&["region", "partition"])),
        (UNOBIN_AWS, package) => match package.strip_prefix("service/") {
            Some(service) => ("gabion:aws", View::Prefix(format!("{service}-"))),
            None => {
                return Err(Diagnostic::error("gabion.import.path", "this is not a package of the AWS library")
                    .with_hint("import 'gabion:aws', or end the path in `//service/NAME`, `//meta` or `//config`"));
            }
        },
        _ if text.starts_with("gabion:") || is_relative(text) && directory.is_empty() => {
            (text, everything)
        }
        _ if is_relative(text) => {
            from_root = format!("./{}", join(directory, text));
            (&*from_root, everything)
        }
        _ => return Err(refusal(text)),
    };
    let path = canonical
        .parse::<LibraryPath>()
        .map_err(|error| Diagnostic::error("gabion.import.path", error.to_string()))?;
    Ok((path, view))
}

fn refusal(text: &str) -> Diagnostic {
    const CHOICES: &str = "import 'gabion:std', 'gabion:aws', a component such as './providers/dns.wasm', or a directory such as './network'";
    let shown = text.escape_debug();
    let is_remote =
        text.split_once('/').is_some_and(|(host, _)| host.contains('.') || host == "https:");
    let (code, message) = if is_remote {
        (
            "gabion.unsupported.remote-import",
            format!("'{shown}' is a remote library, and fetching those is not supported yet"),
        )
    } else {
        (
            "gabion.import.path",
            format!("'{shown}' is neither a built-in provider nor a path that starts with `./`"),
        )
    };
    Diagnostic::error(code, message).with_hint(CHOICES)
}
