//! Checking one body, with the providers and composite libraries that it imports.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::assets::Captures;
use super::library::Libraries;
use super::{Detail, Loader, Mention, Module, ProviderImport, constant, destinations, link, needs};
use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::graph::Graph;
use crate::library::{View, directory_of, identify, is_composite};
use crate::names::Names;
use crate::schema::LibrarySchema;
use crate::shape::{Reader, Spans, quoted_list};
use crate::source::{SourceFile, Span};
use crate::types::{Declaration, Type};
use crate::{LibraryPath, check};

/// Gathers all that one analysis finds.
pub(super) struct Importer<'a> {
    pub loader: &'a mut dyn Loader,
    pub captures: Captures,
    pub libraries: Libraries,
    /// `None` marks a provider whose failure has been reported.
    pub schemas: BTreeMap<LibraryPath, Option<Arc<LibrarySchema>>>,
    pub sources: Vec<Arc<SourceFile>>,
    pub modules: Vec<Arc<Module>>,
    pub mentions: Option<Vec<Mention>>,
    pub faults: Vec<Diagnostic>,
}

impl<'a> Importer<'a> {
    pub fn new(loader: &'a mut dyn Loader, detail: Detail) -> Importer<'a> {
        let (captures, libraries, schemas, sources, modules, faults) = Default::default();
        let mentions = (detail != Detail::Faults).then(Vec::new);
        Importer { loader, captures, libraries, schemas, sources, modules, mentions, faults }
    }

    pub fn check_body(&mut self, reader: &mut Reader, mut body: Body) -> Arc<Module> {
        self.expand_config_types(reader, &mut body.inputs);
        let (mut providers, mut composites) = (BTreeMap::new(), BTreeMap::new());
        for import in &body.imports {
            let (alias, text, span) = (import.alias.clone(), &*import.path, import.path_span);
            if is_composite(text) {
                composites.extend(self.import_library(reader, text, span).map(|it| (alias, it)));
            } else {
                providers.extend(self.import(reader, text, span).map(|it| (alias, it)));
            }
        }
        let implementations = link::link(reader, &mut body, &providers, &composites);
        Names::new(reader, &body).check_body();
        let inner = implementations.iter().flatten().filter_map(|it| it.module());
        let own_locks = body.nodes.iter().flat_map(|node| &node.lock);
        let callees = implementations.iter().map(|it| it.as_ref()?.module());
        let callees: Vec<_> = callees.map(|it| it.map(|it| (&it.body, &it.graph))).collect();
        let mut module = Module {
            graph: Graph::build(reader, &body, &callees),
            constrained_inputs: needs::constrained_inputs(&body),
            assets: self.captures.capture(self.loader, reader, &body),
            locks: own_locks.chain(inner.flat_map(|it| &it.locks)).cloned().collect(),
            configuring_inputs: needs::configuring_inputs(&body, &implementations),
            output_types: Vec::new(),
            body,
            implementations,
            providers,
            composites,
        };
        module.output_types = check::check_module(reader, &module, self.mentions.as_mut());
        constant::check_constant_arguments(reader, &module);
        destinations::check(reader, &module);
        if !reader.is_clean() || !module.body.lost.is_nothing() {
            // A faulty constraint would blame those who give the inputs, and a faulty input may be a secret.
            let faulty: Spans = reader.diagnostics.iter().filter_map(|it| it.span).collect();
            let Body { constraints, inputs, .. } = &mut module.body;
            constraints.retain(|it| faulty.touching(it.span).is_empty());
            for input in inputs.iter_mut().filter(|it| !it.sensitive) {
                (input.sensitive, input.is_presumed_sensitive) = (true, true);
            }
            module.body.is_faulty = true;
        }
        let module = Arc::new(module);
        self.modules.push(module.clone());
        module
    }

    fn import(&mut self, reader: &mut Reader, text: &str, span: Span) -> Option<ProviderImport> {
        let (path, view) = identify(directory_of(reader.file.name()), text)
            .map_err(|diagnostic| reader.report(span, diagnostic))
            .ok()?;
        let schema = self.schemas.entry(path.clone()).or_insert_with(|| {
            let report = |reason| reader.report(span, link::unusable(&path, reason));
            self.loader.describe(&path).map_err(report).ok()
        });
        let import = ProviderImport { path, schema: schema.clone()?, view };
        if let View::Service(service) = &import.view
            && import.kind_names().next().is_none()
        {
            let kinds = import.schema.kinds.names();
            let services: BTreeSet<_> =
                kinds.filter_map(|(_, it)| Some(it.split_once('-')?.0)).collect();
            let (path, service) = (&import.path, service.escape_debug());
            let message = format!("'{path}' does not support the service `{service}`");
            // Services differ by one letter, as `ecs` and `ec2` do, so the nearest name is no help.
            let hint = format!("its services are {}", quoted_list(&Vec::from_iter(services)));
            reader.error("gabion.import.unknown-service", span, message, hint);
            return None;
        }
        Some(import)
    }

    /// Replaces each `library-config('path')` with the object type that it stands for.
    fn expand_config_types(&mut self, reader: &mut Reader, inputs: &mut [Declaration]) {
        for input in inputs {
            let Type::LibraryConfig(path) = &input.ty else { continue };
            if is_composite(path) {
                let message = format!(
                    "'{}' is a composite library, and takes no configuration",
                    path.escape_debug()
                );
                reader.error("gabion.import.no-config", input.span, message, "name a provider");
                continue;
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
