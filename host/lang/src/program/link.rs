//! Matching a body's nodes, configurations and calls with what its imports offer.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::library::Library;
use super::{Implementation, ProviderImport, SourceKind};
use crate::body::{Body, Node, meta_keys};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::names::expressions;
use crate::references::walk;
use crate::shape::{Reader, quoted_list};
use crate::source::Span;
use crate::syntax::ast::{Call, ExprKind};
use crate::types::Declaration;
use crate::{Category, Name};

type Providers = BTreeMap<Name, ProviderImport>;
type Libraries = BTreeMap<Name, Arc<Library>>;

/// Gives each node's implementation. An alias that is in neither map was reported before.
pub(super) fn link(
    reader: &mut Reader,
    body: &Body,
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
                check_call(reader, call, providers);
                if let Some(alias) =
                    call.qualifier.as_ref().filter(|alias| libraries.contains_key(&alias.name))
                {
                    let message =
                        format!("`{}` is a composite library, and has no functions", alias.name);
                    let hint = "a `data-source` composite can compute a value from its arguments";
                    reader.error("gabion.name.unknown-function", call.function.span, message, hint);
                }
            }
        });
    }
    body.nodes
        .iter()
        .map(|node| match libraries.get(&node.alias) {
            Some(library) => link_composite(reader, node, library),
            None => link_node(reader, node, providers.get(&node.alias)?),
        })
        .collect()
}

fn link_node(
    reader: &mut Reader,
    node: &Node,
    provider: &ProviderImport,
) -> Option<Implementation> {
    let selector = format!("`{}.{}`", node.alias, node.kind);
    let Some(kind) = provider.kind(node.category, &node.kind) else {
        report_unknown_kind(reader, node, provider.kind_names());
        return None;
    };
    let given = node.arguments.iter().map(|argument| (&argument.name, argument.span));
    check_fields(
        reader,
        (&selector, node.span),
        given,
        &kind.inputs.fields,
        meta_keys(node.category),
    );
    Some(Implementation::Leaf { library: provider.path.clone(), kind: kind.clone() })
}

fn link_composite(reader: &mut Reader, node: &Node, library: &Library) -> Option<Implementation> {
    let Some(export) = library.exports.get(&(node.category, node.kind.clone())) else {
        if !library.incomplete {
            let known = library.exports.keys().map(|(category, name)| (*category, &**name));
            report_unknown_kind(reader, node, known);
        }
        return None;
    };
    let module = export.module.clone()?;
    let selector = format!("`{}.{}`", node.alias, node.kind);
    let given = node.arguments.iter().map(|argument| (&argument.name, argument.span));
    let faults = reader.diagnostics.len();
    check_fields(
        reader,
        (&selector, node.span),
        given,
        &module.body.inputs,
        meta_keys(node.category),
    );
    if let Some(lock) = &node.lock
        && let Some(other) = module.locks.iter().find(|other| *other != lock)
    {
        let message = format!(
            "a node inside {selector} has the lock '{}', and can hold only one",
            other.escape_debug()
        );
        reader.error(
            "gabion.library.lock",
            node.span,
            message,
            "give the call that `@lock`, or none",
        );
    }
    for fault in &mut reader.diagnostics[faults..] {
        *fault =
            fault.clone().with_related(&export.file, export.span, "the composite is declared here");
    }
    Some(Implementation::Composite { library: library.directory.clone(), module })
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
    match others.iter().find(|(_, name)| *name == &**kind) {
        Some((Category::DataSource, _)) => {
            let hint = format!("`{alias}.{kind}` only reads, and belongs under `data-sources`");
            reader.report(node.selector_span, diagnostic.with_hint(hint));
        }
        // Moving the node would do more than its author asked for.
        Some((other, _)) => {
            let effect = match other {
                Category::Resource => "a resource, which makes an object of its own",
                _ => "an action, which runs at apply and stands under `actions`",
            };
            let names: Vec<_> = same.iter().map(|(_, name)| name).collect();
            let choices = if names.is_empty() { "none".to_owned() } else { quoted_list(&names) };
            let hint = format!("`{alias}.{kind}` is {effect}; the {category} kinds are {choices}");
            reader.report(node.selector_span, diagnostic.with_hint(hint));
        }
        None => {
            reader.unknown(node.selector_span, diagnostic, kind, same.iter().map(|(_, name)| name))
        }
    }
}

/// Checks that the names `given` to `owner` are declared, and that none that is required is absent.
fn check_fields<'a>(
    reader: &mut Reader,
    (owner, owner_span): (&str, Span),
    given: impl Iterator<Item = (&'a Name, Span)>,
    declared: &[Declaration],
    meta_keys: &[&str],
) {
    let names = || declared.iter().map(|field| &*field.name);
    let mut missing: Vec<_> =
        declared.iter().filter(|field| field.is_required()).map(|field| &*field.name).collect();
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
        let additions: Vec<_> =
            fields.map(|field| format!("`{}` ({})", field.name, field.ty)).collect();
        let message = format!("{owner} needs {}", quoted_list(&missing));
        reader.error(
            "gabion.name.missing-argument",
            owner_span,
            message,
            format!("add {}", additions.join(", ")),
        );
    }
}

fn check_configs(reader: &mut Reader, body: &Body, providers: &Providers) {
    for config in &body.configs {
        let Some(provider) = providers.get(&config.alias) else { continue };
        if provider.schema.config.is_none() {
            let message = format!("`{}` takes no configuration", config.alias);
            reader.error("gabion.import.no-config", config.span, message, "remove this entry");
        } else if let Some(pairs) = config.value.as_object() {
            let given = pairs.iter().filter_map(|pair| pair.key()).map(|key| (&key.name, key.span));
            let owner = format!("the configuration of `{}`", config.alias);
            check_fields(reader, (&owner, config.span), given, provider.config_fields(), &[]);
        }
    }
    let mut reported = HashSet::new();
    for Node { alias, selector_span, .. } in &body.nodes {
        let fields = providers.get(alias).map(ProviderImport::config_fields).unwrap_or_default();
        if !fields.is_empty() && body.config_index(alias).is_none() && reported.insert(alias) {
            let required: String = fields
                .iter()
                .filter(|field| field.is_required())
                .map(|field| format!(" {}: … ", field.name))
                .collect();
            let is_root = SourceKind::reserving(body.file.name()) == Some(SourceKind::Factory);
            let hint = match body.import_index(alias).filter(|_| !is_root) {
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
        }
    }
}

fn check_call(reader: &mut Reader, call: &Call, providers: &Providers) {
    let Some((alias, provider)) =
        call.qualifier.as_ref().and_then(|qualifier| providers.get_key_value(&qualifier.name))
    else {
        return;
    };
    let (name, span) = (&call.function.name, call.function.span);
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
        let parameters: Vec<_> = function
            .parameters
            .iter()
            .map(|parameter| format!("{}: {}", parameter.name, parameter.ty))
            .collect();
        let message =
            format!("`{alias}.{name}` takes {bound}{least} argument{plural}, not {count}");
        reader.error(
            "gabion.name.argument-count",
            span,
            message,
            format!("it is `{name}({})`", parameters.join(", ")),
        );
    }
}
