//! Matching a body's nodes, configurations and calls with what its imports offer.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{Implementation, Library, ProviderImport, SourceKind, ignored};
use crate::body::{Body, Node, meta_keys};
use crate::diagnostic::{Diagnostic, Fix, did_you_mean};
use crate::names::expressions;
use crate::references::walk;
use crate::shape::{Lost, Reader, quoted_list};
use crate::source::Span;
use crate::syntax::ast::{Call, Expr, ExprKind};
use crate::types::Declaration;
use crate::{Category, LibraryPath, Name};

type Providers = BTreeMap<Name, ProviderImport>;
type Libraries = BTreeMap<Name, Arc<Library>>;

/// Gives each node's implementation. An alias that is in neither map was reported before.
pub(super) fn link(
    reader: &mut Reader,
    body: &mut Body,
    providers: &Providers,
    libraries: &Libraries,
) -> Vec<Option<Implementation>> {
    check_configs(reader, body, providers);
    for config in body.configs.iter().filter(|config| libraries.contains_key(&config.alias)) {
        let message =
            format!("`{}` is a composite library, and takes no configuration", config.alias);
        let hint = "pass the values as arguments; a composite configures its own providers";
        reader.error("gabion.import.no-config", config.span, message, hint);
    }
    for (expr, _) in expressions(body) {
        walk(expr, &mut |expr, _| {
            if let ExprKind::Call(call) = expr.kind() {
                check_call(reader, call, providers, libraries);
            }
        });
    }
    let link = |node: &mut Node| {
        let found = match libraries.get(&node.alias) {
            Some(library) => find_composite(reader, node, library),
            None => find_leaf(reader, node, providers.get(&node.alias)?),
        }?;
        check_node(reader, node, &found);
        Some(found)
    };
    body.nodes.iter_mut().map(link).collect()
}

pub(super) fn unusable(provider: &LibraryPath, reason: String) -> Diagnostic {
    Diagnostic::error("gabion.import.provider", format!("cannot load '{provider}': {reason}"))
}

fn find_leaf(
    reader: &mut Reader,
    node: &Node,
    provider: &ProviderImport,
) -> Option<Implementation> {
    let library = provider.path.clone();
    match provider.kind(node.category, &node.kind) {
        Ok(Some(kind)) => return Some(Implementation::Leaf { library, kind: kind.clone() }),
        Ok(None) => report_unknown_kind(reader, node, provider.kind_names()),
        Err(reason) => reader.report(node.selector_span, unusable(&library, reason)),
    }
    None
}

fn find_composite(reader: &mut Reader, node: &Node, library: &Library) -> Option<Implementation> {
    let module = library.exports.get(&(node.category, node.kind.clone())).cloned();
    if module.is_none() && !library.lost.hides(&node.kind) {
        let known = library.exports.keys().map(|(category, name)| (*category, &**name));
        report_unknown_kind(reader, node, known);
    }
    Some(Implementation::Composite { library: library.path.clone(), module: module? })
}

fn check_node(reader: &mut Reader, node: &mut Node, implementation: &Implementation) {
    let selector = format!("`{}.{}`", node.alias, node.kind);
    let (inputs, module) = (implementation.inputs(), implementation.module());
    let is_declared = |name: &Name| inputs.iter().any(|input| input.name == *name);
    let is_lost =
        |name: &Name| module.is_some_and(|it| it.body.lost.hides(name)) && !is_declared(name);
    let given =
        node.arguments.iter().map(|it| (&it.name, it.span)).filter(|(name, _)| !is_lost(name));
    let faults = reader.diagnostics.len();
    check_fields(
        reader,
        (&selector, node.span),
        (given, &node.lost),
        inputs,
        meta_keys(node.category),
    );
    let is_iteration =
        |name: &Name| matches!(&**name, "for-each" | "for_each" | "count") && !is_declared(name);
    if node.arguments.iter().any(|argument| is_iteration(&argument.name)) {
        node.doubt_iteration();
    }
    let Some(module) = module else {
        return node.ignored.iter_mut().for_each(|it| ignored::link(reader, it, inputs));
    };
    let of_objects = [
        ("@ignore-changes", node.ignored.first().map(|it| it.span)),
        ("@import", node.import.as_ref().map(Expr::span)),
        ("@adopt", node.adopt.as_ref().map(Expr::span)),
    ];
    for (key, span) in of_objects.into_iter().filter_map(|(key, span)| Some((key, span?))) {
        let message = format!("`{key}` is about one object, and {selector} is a composite");
        let hint = "write it on the resource inside, and pass what it needs as an argument";
        reader.error("gabion.library.meta-key", span, message, hint);
    }
    if let Some(lock) = &node.lock
        && let Some(other) = module.locks.iter().find(|other| *other != lock)
    {
        let other = other.escape_debug();
        let message =
            format!("a node inside {selector} has the lock '{other}', and can hold only one");
        reader.error(
            "gabion.library.lock",
            node.span,
            message,
            "give the call that `@lock`, or none",
        );
    }
    let Body { file, span, .. } = &module.body;
    for fault in &mut reader.diagnostics[faults..] {
        *fault = fault.clone().with_related(file, *span, "the composite is declared here");
    }
}

fn report_unknown_kind<'a>(
    reader: &mut Reader,
    node: &Node,
    known: impl Iterator<Item = (Category, &'a str)>,
) {
    let Node { alias, category, kind, .. } = node;
    let message = format!("`{alias}` has no {category} kind `{kind}`");
    let diagnostic = Diagnostic::error("gabion.name.unknown-kind", message);
    let (same, others): (Vec<_>, Vec<_>) = known.partition(|(other, _)| other == category);
    let names: Vec<_> = same.iter().map(|(_, name)| name).collect();
    let hint = match others.iter().find(|(_, name)| *name == &**kind) {
        None => return reader.unknown(node.selector_span, diagnostic, kind, names),
        Some((Category::DataSource, _)) => {
            format!("`{alias}.{kind}` only reads, and belongs under `data-sources`")
        }
        // Moving the node would do more than its author asked for.
        Some((other, _)) => {
            let effect = match other {
                Category::Resource => "a resource, which makes an object of its own",
                _ => "an action, which runs at apply and stands under `actions`",
            };
            let choices = if names.is_empty() { "none".to_owned() } else { quoted_list(&names) };
            format!("`{alias}.{kind}` is {effect}; the {category} kinds are {choices}")
        }
    };
    reader.report(node.selector_span, diagnostic.with_hint(hint));
}

/// Checks that the names `given` to `owner` are declared, and that none that is required is absent.
fn check_fields<'a>(
    reader: &mut Reader,
    (owner, owner_span): (&str, Span),
    (given, lost): (impl Iterator<Item = (&'a Name, Span)>, &Lost),
    declared: &[Declaration],
    meta_keys: &[&str],
) {
    let names = || declared.iter().map(|field| &*field.name);
    let mut missing: Vec<_> = declared
        .iter()
        .filter(|it| it.is_required() && !lost.hides(&it.name))
        .map(|it| &*it.name)
        .collect();
    for (name, span) in given {
        let meant = if names().any(|declared| declared == &**name) {
            Some(&**name)
        } else {
            let diagnostic = Diagnostic::error(
                "gabion.name.unknown-argument",
                format!("{owner} takes no `{}`", name.escape_debug()),
            );
            let meta_key =
                meta_keys.iter().copied().filter(|key| key[1..] == **name || &**name == "count");
            reader.unknown(span, diagnostic, name, names().chain(meta_key));
            // A misspelt argument is one fault, not two.
            did_you_mean(name, names())
        };
        missing.retain(|&required| Some(required) != meant);
    }
    if !missing.is_empty() {
        let fields = declared.iter().filter(|field| missing.contains(&&*field.name));
        let additions = fields.clone().map(|field| format!("`{}` ({})", field.name, field.ty));
        let message = format!("{owner} needs {}", quoted_list(&missing));
        reader.error(
            "gabion.name.missing-argument",
            owner_span,
            message,
            format!("add {}", additions.format(", ")),
        );
        reader.offer([Fix::Add(fields.map(Declaration::blank).collect())]);
    }
}

fn check_configs(reader: &mut Reader, body: &Body, providers: &Providers) {
    for config in &body.configs {
        let Some(provider) = providers.get(&config.alias) else { continue };
        if provider.schema.config.is_none() {
            let message = format!("`{}` takes no configuration", config.alias);
            reader.error("gabion.import.no-config", config.span, message, "remove this entry");
        } else if let Some(pairs) = config.value.as_object() {
            let keys = || pairs.iter().filter_map(|pair| pair.key());
            let lost = reader.lost(config.value.span(), pairs, keys().map(|key| key.span));
            let given = (keys().map(|key| (&key.name, key.span)), &lost);
            let owner = format!("the configuration of `{}`", config.alias);
            check_fields(reader, (&owner, config.span), given, provider.config_fields(), &[]);
        }
    }
    let mut reported = HashSet::new();
    for Node { alias, selector_span, .. } in &body.nodes {
        let fields = providers.get(alias).map(ProviderImport::config_fields).unwrap_or_default();
        if !fields.is_empty()
            && body.config_index(alias).is_none()
            && !body.lost.hides(alias)
            && reported.insert(alias)
        {
            let required: String = fields
                .iter()
                .filter(|field| field.is_required())
                .map(|field| format!(" {}: … ", field.name))
                .collect();
            let is_factory = SourceKind::is_factory(&body.file);
            let hint = match body.import_index(alias).filter(|_| !is_factory) {
                None => format!("add `library-configs: {{ {alias}: {{{required}}} }}`"),
                // A configuration of its own would be for another region or account than its caller's.
                Some(index) => format!(
                    "a composite inherits none, so pass the caller's in: declare the input `{alias}-config: {{ type: library-config('{}') }}`, \
                     and add `library-configs: {{ {alias}: input.{alias}-config }}`\n\
                     in the caller, keep the configuration in a local, and give that to its own `library-configs` and to `{alias}-config`",
                    body.imports[index].path.escape_debug()
                ),
            };
            reader.error(
                "gabion.name.missing-config",
                *selector_span,
                format!("`{alias}` needs a configuration"),
                hint,
            );
            let blanks = fields.iter().filter(|it| it.is_required()).map(Declaration::blank);
            let pair = format!("{alias}: {{ {} }}", blanks.format(", ")).replace("{  }", "{}");
            reader.offer(is_factory.then_some(Fix::Declare { blocks: &["library-configs"], pair }));
        }
    }
}

fn check_call(reader: &mut Reader, call: &Call, providers: &Providers, libraries: &Libraries) {
    let Some(alias) = call.qualifier.as_ref().map(|qualifier| &qualifier.name) else { return };
    let (name, span) = (&call.function.name, call.function.span);
    if libraries.contains_key(alias) {
        let message = format!("`{alias}` is a composite library, and has no functions");
        let hint = "a `data-source` composite can compute a value from its arguments";
        reader.error("gabion.name.unknown-function", span, message, hint);
    }
    let Some(provider) = providers.get(alias) else { return };
    let Some(function) = provider.schema.functions.get(name) else {
        let diagnostic = Diagnostic::error(
            "gabion.name.unknown-function",
            format!("`{alias}` has no function `{name}`"),
        );
        return reader.unknown(span, diagnostic, name, provider.schema.functions.keys());
    };
    let least = function.parameters.len().saturating_sub(usize::from(function.variadic));
    let count = call.arguments.len();
    if count < least || count > least && !function.variadic {
        let bound = if function.variadic { "at least " } else { "" };
        let plural = if least == 1 { "" } else { "s" };
        let parameters = function.parameters.iter().map(|it| format!("{}: {}", it.name, it.ty));
        let message =
            format!("`{alias}.{name}` takes {bound}{least} argument{plural}, not {count}");
        reader.error(
            "gabion.name.argument-count",
            span,
            message,
            format!("it is `{name}({})`", parameters.format(", ")),
        );
    }
}
