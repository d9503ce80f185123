//! The names in a stack file: its locals, its links with their outputs, and the inputs that it sets.

use std::collections::HashMap;
use std::sync::Arc;

use gabion_lang::program::{Detail, FACTORY_FILE, Module, Place};
use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::ast::{ExprKind, Pair, Step};
use gabion_lang::syntax::parse;
use relative_path::RelativePath;

use crate::candidate::{Candidate, Field, Sort};
use crate::sources::Editor;
use crate::tree::{self, name_span};

/// Each root, and the block that declares its names.
const ROOTS: [(&str, &str); 2] = [("local", "locals"), ("upstream", "upstream")];

fn declared<'a>(pairs: &'a [Pair], block: &str) -> &'a [Pair] {
    tree::block(pairs, &["stack", block])
}

/// What can follow `base` and a dot, if that is a root or a link.
pub(crate) fn members(
    editor: &Editor,
    file: &Arc<SourceFile>,
    base: &str,
) -> Option<Vec<Candidate>> {
    if let Some(link) = base.strip_prefix("upstream.") {
        let linked = linked_factory(
            editor,
            file,
            tree::pair(declared(&parse(file).file.pairs, "upstream"), link)?,
        )?;
        let outputs = Field::all_of(&linked.output_types, Some(&linked.body.file));
        return Some(outputs.iter().map(Field::candidate).collect());
    }
    let (_, block) = ROOTS.into_iter().find(|(root, _)| *root == base)?;
    let candidate = |pair: &Pair| Candidate::new(Sort::Variable, &**pair.head.name(), "");
    Some(declared(&parse(file).file.pairs, block).iter().map(candidate).collect())
}

/// Each name in `file`, with where it is declared.
pub(crate) fn mentions(editor: &Editor, file: &Arc<SourceFile>) -> Vec<(Span, Place)> {
    let pairs = parse(file).file.pairs;
    let own = |pair: &Pair| (name_span(pair), Place { file: file.clone(), span: name_span(pair) });
    let (mut mentions, mut by_name) = (Vec::new(), HashMap::new());
    for (root, block) in ROOTS {
        for pair in declared(&pairs, block) {
            let linked = (root == "upstream").then(|| linked_factory(editor, file, pair)).flatten();
            by_name.insert((root, &**pair.head.name()), (own(pair).1, linked));
            mentions.push(own(pair));
        }
    }
    for expr in tree::expressions(&pairs) {
        let ExprKind::Path(path) = expr.kind() else { continue };
        let mut steps = path.steps.iter().map_while(|step| Some((step.name_span(), step.name()?)));
        let Some((span, name)) = steps.next() else { continue };
        let Some((place, linked)) = by_name.get(&(&*path.root.name, &**name)) else { continue };
        mentions.push((span, place.clone()));
        mentions.extend(linked.as_ref().zip(steps.next()).and_then(|(linked, (span, name))| {
            let body = &linked.body;
            Some((
                span,
                Place {
                    file: body.file.clone(),
                    span: body.outputs[body.output_index(name)?].span,
                },
            ))
        }));
    }
    let factory = editor.factory_of(file.name());
    let factory = factory.and_then(|path| editor.analysis(&path, Detail::Faults).factory());
    mentions.extend(tree::block(&pairs, &["stack", "factory", "inputs"]).iter().filter_map(
        |pair| {
            let body = &factory.as_ref()?.body;
            let span = body.inputs[body.input_index(pair.head.name())?].span;
            Some((name_span(pair), Place { file: body.file.clone(), span }))
        },
    ));
    mentions
}

/// The first place where `file` reads all the outputs of a link to `factory`, and not one by its name.
pub(crate) fn whole_link(
    editor: &Editor,
    file: &Arc<SourceFile>,
    factory: &SourceFile,
) -> Option<Place> {
    let pairs = parse(file).file.pairs;
    let leads_there = |link: &&Pair| {
        linked_factory(editor, file, link).is_some_and(|it| *it.body.file == *factory)
    };
    let links = Vec::from_iter(
        declared(&pairs, "upstream").iter().filter(leads_there).map(|it| it.head.name()),
    );
    let whole = tree::expressions(&pairs).find(|expr| {
        let ExprKind::Path(path) = expr.kind() else { return false };
        let name = |at: usize| path.steps.get(at).and_then(Step::name);
        &*path.root.name == "upstream"
            && name(0).is_some_and(|it| links.contains(&it))
            && name(1).is_none()
    });
    Some(Place { file: file.clone(), span: whole?.span() })
}

/// Where the paths in a stack file start.
pub(crate) fn root_of(editor: &Editor, file: &SourceFile) -> String {
    let factory = editor.factory_of(file.name()).unwrap_or_else(|| file.name().to_owned());
    RelativePath::new(&factory).parent().map(ToString::to_string).unwrap_or_default()
}

/// If the link spells out the path of a stack file.
fn linked_factory(editor: &Editor, file: &SourceFile, link: &Pair) -> Option<Arc<Module>> {
    let path = |key| {
        let text = tree::pair(link.value.as_object()?, key)?.value.as_string()?;
        Some(RelativePath::new(&root_of(editor, file)).join_normalized(&**text))
    };
    let factory = match path("root") {
        Some(root) => root.join(FACTORY_FILE).into_string(),
        None => {
            editor.factory_of(path("stack").filter(|it| it.extension() == Some("ub"))?.as_str())?
        }
    };
    editor.analysis(&factory, Detail::Faults).factory()
}
