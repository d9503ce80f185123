//! Nodes, their meta keys, and references to them.

use std::time::Duration;

use strum::VariantNames;

use super::{Assignment, Ignored, Node, NodeRef, ReplaceOrder};
use crate::diagnostic::Diagnostic;
use crate::references::reads_each;
use crate::shape::{Entry, Lost, Reader};
use crate::suggestion::did_you_mean;
use crate::syntax::ast::{Expr, ExprKind, Pair, PairHead, Step, StepKind};
use crate::{Category, duration};

pub(super) fn read_block(reader: &mut Reader, category: Category, block: Entry<'_>) -> Vec<Node> {
    let is_node = |pair: &&Pair| matches!(&pair.head, PairHead::Named { selector, .. } if selector.parts.len() == 2);
    let (nodes, others): (Vec<_>, Vec<_>) = reader.block(block).iter().partition(is_node);
    for other in others {
        if reader.doubts_form(other) {
            continue;
        }
        let message = format!("each entry of `{}` needs a name, an alias and a kind", block.name);
        reader.error(
            "gabion.shape.node",
            other.head.span(),
            message,
            "write `name: alias.kind { … }`",
        );
    }
    reader.named(nodes).into_iter().filter_map(|entry| read(reader, category, entry)).collect()
}

fn read(reader: &mut Reader, category: Category, entry: Entry<'_>) -> Option<Node> {
    let PairHead::Named { selector, .. } = &entry.pair.head else { return None };
    let [alias, kind] = selector.parts.as_slice() else { return None };
    let mut node = Node {
        category,
        name: entry.name.clone(),
        span: entry.span,
        extent: entry.pair.span,
        alias: alias.name.clone(),
        kind: kind.name.clone(),
        selector_span: selector.span,
        arguments: Vec::new(),
        for_each: None,
        when: None,
        filters_instances: false,
        depends_on: Vec::new(),
        lock: None,
        timeout: None,
        trigger: None,
        protect: None,
        retain: None,
        import: None,
        adopt: None,
        replace_order: None,
        ignored: Vec::new(),
        lost: Lost::Nothing,
    };
    let pairs = reader.block(entry);
    let (mut fields, keys) = (reader.named(pairs), meta_keys(category));
    fields.retain(|&field| {
        reader.has_no_selector(field)
            && (!field.name.starts_with('@')
                || reader.is_one_of(field, &format!("the nodes in `{}`", category.block()), keys))
    });
    for &field in &fields {
        if field.name.starts_with('@') {
            read_meta(reader, &mut node, field);
        } else {
            node.arguments.push(Assignment::from(field));
        }
    }
    node.lost = reader.lost(entry.value().span(), pairs, fields.iter().map(|field| field.span));
    let mut keys = pairs.iter().filter_map(Pair::key).filter(|it| it.name.starts_with('@'));
    let is_misspelt = keys.any(|it| did_you_mean(&it.name, ["@for-each"]).is_some());
    if node.lost.hides("for-each") || node.lost.hides("count") || is_misspelt {
        node.doubt_iteration();
    }
    node.filters_instances = node.for_each.is_some() && node.when.as_ref().is_some_and(reads_each);
    Some(node)
}

impl From<Entry<'_>> for Assignment {
    fn from(entry: Entry<'_>) -> Assignment {
        Assignment { name: entry.name.clone(), span: entry.span, value: entry.value().clone() }
    }
}

/// The meta keys that a node of this category takes.
pub fn meta_keys(category: Category) -> &'static [&'static str] {
    match category {
        Category::Resource => &[
            "@for-each",
            "@when",
            "@depends-on",
            "@lock",
            "@timeout",
            "@protect",
            "@retain",
            "@replace-order",
            "@ignore-changes",
            "@import",
            "@adopt",
        ],
        Category::DataSource => &["@for-each", "@when", "@depends-on", "@lock", "@timeout"],
        Category::Action => &["@for-each", "@when", "@depends-on", "@lock", "@timeout", "@trigger"],
    }
}

fn read_meta(reader: &mut Reader, node: &mut Node, field: Entry<'_>) {
    let expr = || Some(field.value().clone());
    match &**field.name {
        "@for-each" => node.for_each = expr(),
        "@when" => node.when = expr(),
        "@depends-on" => {
            node.depends_on =
                reader.list(field).iter().filter_map(|item| read_ref(reader, item)).collect()
        }
        "@lock" => node.lock = reader.string(field),
        "@timeout" => node.timeout = read_timeout(reader, field),
        "@trigger" => node.trigger = expr(),
        "@protect" => node.protect = expr(),
        "@retain" => node.retain = expr(),
        "@import" => node.import = expr(),
        "@adopt" => node.adopt = expr(),
        "@replace-order" => node.replace_order = read_order(reader, field),
        _ => node.ignored = read_ignored(reader, field),
    }
}

fn read_order(reader: &mut Reader, field: Entry<'_>) -> Option<ReplaceOrder> {
    let text = reader.string(field)?;
    let refuse = |_| {
        let message = "`@replace-order` is 'create-first' or 'delete-first'";
        let diagnostic = Diagnostic::error("gabion.shape.replace-order", message);
        reader.unknown(field.value().span(), diagnostic, &text, ReplaceOrder::VARIANTS)
    };
    text.parse().map_err(refuse).ok()
}

fn read_ignored(reader: &mut Reader, field: Entry<'_>) -> Vec<Ignored> {
    let items = reader.list(field);
    let read = |item: &Expr| {
        let (text, span) = (item.as_string().cloned(), item.span());
        if text.is_none() {
            let hint = "write the names of inputs in quotes, such as ['value', 'tags.Owner']";
            reader.error("gabion.shape.ignore-changes", span, "expected a string", hint);
        }
        Some(Ignored { text: text?, span, parts: Vec::new() })
    };
    items.iter().filter_map(read).collect()
}

fn read_timeout(reader: &mut Reader, field: Entry<'_>) -> Option<Duration> {
    let text = reader.string(field)?;
    let limit = duration::parse(text.strip_prefix(['+', '-']).unwrap_or(&text))
        .map_err(|error| {
            Diagnostic::error("gabion.shape.timeout", format!("bad `@timeout`: {error}"))
        })
        .map_err(|fault| reader.report(field.value().span(), fault));
    limit.ok().map(|limit| if text.starts_with('-') { Duration::ZERO } else { limit })
}

pub(super) fn read_ref(reader: &mut Reader, expr: &Expr) -> Option<NodeRef> {
    let reference = as_ref(expr);
    if reference.is_none() {
        let hint = "write `resource.name`, `data-source.name` or `action.name` without quotes, and at most one `['key']`; a move reaches into a composite with `resource.call/resource.name`";
        reader.error(
            "gabion.shape.node-reference",
            expr.span(),
            "expected a reference to a node",
            hint,
        );
    }
    reference
}

pub(super) fn as_ref(expr: &Expr) -> Option<NodeRef> {
    match leading_ref(expr)? {
        (node, []) => Some(node),
        (node, [Step { kind: StepKind::Index(key), .. }]) => {
            Some(NodeRef { key: Some(key.as_string()?.clone()), ..node })
        }
        _ => None,
    }
}

/// The node that a path starts with, and the steps after its name.
pub(super) fn leading_ref(expr: &Expr) -> Option<(NodeRef, &[Step])> {
    let ExprKind::Path(path) = expr.kind() else { return None };
    let (Step { kind: StepKind::Field(name), .. }, rest) = path.steps.split_first()? else {
        return None;
    };
    let category = path.root.name.parse().ok()?;
    Some((NodeRef { category, name: name.clone(), key: None, span: expr.span() }, rest))
}
