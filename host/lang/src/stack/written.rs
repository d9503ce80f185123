//! A stack file as it is written, with its static checks.

use std::sync::Arc;

use super::links::{WrittenLink, check_references};
use super::{Pin, PinnedVersion};
use crate::body::{Assignment, Body};
use crate::diagnostic::Fix;
use crate::graph::Graph;
use crate::names::{Names, Place};
use crate::shape::{Entry, Reader};
use crate::syntax::ast::{Expr, Ident, Pair, PairHead};

const KEYS: [&str; 8] =
    ["locals", "factory", "state", "encryption", "parallelism", "estate", "grants", "upstream"];

pub(super) struct Written<'a> {
    /// A body that has only locals.
    pub locals: Arc<Body>,
    pub pin: Option<Pin>,
    pub links: Vec<WrittenLink<'a>>,
    pub inputs: Vec<Assignment>,
    pub state: Option<Choice>,
    pub encryption: Option<Choice>,
    /// Those of the stack and of its `factory`, which have no key in common.
    entries: Vec<Entry<'a>>,
}

/// `name { fields }`
pub(super) struct Choice {
    pub name: Ident,
    pub fields: Vec<Assignment>,
}

impl<'a> Written<'a> {
    pub fn value(&self, key: &str) -> Option<&'a Expr> {
        find(&self.entries, key).map(|entry| entry.value())
    }

    /// Drops all but what says where state is kept, and under which key.
    pub fn keep_location(&mut self) {
        self.links.clear();
        self.inputs.clear();
        self.entries.retain(|entry| &**entry.name == "name");
    }

    pub fn read(reader: &mut Reader, pairs: &'a [Pair]) -> Option<Self> {
        let stack = reader.declaration(pairs, "stack")?;
        let pairs = reader.block(stack);
        let mut entries = reader.named(pairs);
        entries.retain(|&entry| {
            if &**entry.name == "inputs" {
                let (message, hint) =
                    ("`inputs` is not a key of a stack", "write `factory: { inputs: { … } }`");
                reader.error("gabion.shape.unknown-key", entry.span, message, hint);
                return false;
            }
            reader.is_one_of(entry, "a stack", &KEYS)
                && (matches!(&**entry.name, "state" | "encryption")
                    || reader.has_no_selector(entry))
        });
        let factory =
            find(&entries, "factory").map(|factory| reader.block(factory)).unwrap_or_default();
        let factory = reader.fields(factory, "`factory`", &["name", "inputs", "pin"]);

        let mut locals = Body::from_blocks(reader, find(&entries, "locals"));
        let inner =
            find(&entries, "locals").and_then(|it| it.value().as_object()).unwrap_or_default();
        let kept = entries.iter().map(|it| it.span).chain(locals.locals.iter().map(|it| it.span));
        locals.lost = reader.lost(stack.pair.span, pairs.iter().chain(inner), kept);
        let pin = find(&factory, "pin").map(|pin| read_pin(reader, pin));
        let inputs =
            find(&factory, "inputs").map(|inputs| arguments(reader, inputs)).unwrap_or_default();
        let links = find(&entries, "upstream")
            .map(|block| WrittenLink::read_all(reader, block))
            .unwrap_or_default();
        let mut state = find(&entries, "state")
            .and_then(|state| choice(reader, state, "local { path: '.gabion/state' }"));
        let encryption = find(&entries, "encryption")
            .map(|encryption| choice(reader, encryption, "key-file {}"));
        entries.extend(factory);
        let value = |key| find(&entries, key).map(|entry| entry.value());

        let mut names = Names::new(reader, &locals);
        let fields = state.iter().chain(encryption.iter().flatten()).flat_map(|it| &it.fields);
        let assigned = locals.locals.iter().chain(&inputs).chain(fields).map(|it| &it.value);
        let mut exprs = Vec::from_iter(assigned);
        exprs.extend(["name", "estate", "grants"].into_iter().filter_map(value));
        links.iter().flat_map(WrittenLink::expressions).for_each(|expr| exprs.push(expr));
        exprs.iter().for_each(|expr| names.check(expr, Place::Stack));
        value("parallelism").iter().for_each(|expr| names.check(expr, Place::Constant));
        check_references(reader, exprs.into_iter(), &links, &locals);
        Graph::build(reader, &locals, &[]);

        let is_nested = |field: &mut Assignment| &*field.name == "encryption";
        if let Some(nested) =
            state.as_mut().and_then(|it| it.fields.extract_if(.., is_nested).next())
        {
            reader.error(
                "gabion.shape.unknown-key",
                nested.span,
                "`encryption` is not a key of `state`",
                "put it beside `state`",
            );
        } else if encryption.is_none() && !locals.lost.hides("encryption") {
            let hint = "add `encryption: key-file {}`, or `encryption: noop {}` to store state and plans unencrypted";
            reader.error(
                "gabion.shape.missing-key",
                stack.span,
                "a stack needs `encryption`",
                hint,
            );
            reader.offer([Fix::Add(vec!["encryption: key-file {}".into()])]);
        }
        let (locals, encryption) = (Arc::new(locals), encryption.flatten());
        Some(Written { locals, pin, links, inputs, state, encryption, entries })
    }
}

fn find<'a>(entries: &[Entry<'a>], key: &str) -> Option<Entry<'a>> {
    entries.iter().copied().find(|entry| &**entry.name == key)
}

fn arguments(reader: &mut Reader, block: Entry<'_>) -> Vec<Assignment> {
    let pairs = reader.block(block);
    reader.declared(pairs).into_iter().map(Assignment::from).collect()
}

fn choice(reader: &mut Reader, entry: Entry<'_>, example: &str) -> Option<Choice> {
    if let PairHead::Named { selector, .. } = &entry.pair.head
        && let [name] = selector.parts.as_slice()
    {
        return Some(Choice { name: name.clone(), fields: arguments(reader, entry) });
    }
    let message = format!("`{}` takes one word and a block", entry.name);
    reader.error(
        "gabion.shape.selector",
        entry.pair.head.span(),
        message,
        format!("for example, `{}: {example}`", entry.name),
    );
    None
}

fn read_pin(reader: &mut Reader, entry: Entry<'_>) -> Pin {
    let pairs = reader.block(entry);
    let fields = reader.fields(pairs, "`pin`", &["library-path", "supported-versions"]);
    let versions = find(&fields, "supported-versions")
        .map(|versions| reader.list(versions))
        .unwrap_or_default();
    Pin {
        span: entry.span,
        library_path: find(&fields, "library-path")
            .and_then(|path| reader.string(path))
            .map(|path| path.to_string()),
        supported_versions: versions
            .iter()
            .filter_map(|version| read_version(reader, version))
            .collect(),
    }
}

fn read_version(reader: &mut Reader, expr: &Expr) -> Option<PinnedVersion> {
    let (fields, _) =
        reader.record(expr, "a supported version", ["version", "content-revision"], &[])?;
    let [version, revision] = fields.map(|field| reader.string(field));
    Some(PinnedVersion { version: version?.to_string(), content_revision: revision?.to_string() })
}
