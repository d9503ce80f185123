//! The names in a stack file: its locals, its links, and the inputs that it sets.

use std::sync::Arc;

use gabion_lang::program::{Detail, Place};
use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::ast::{ExprKind, Pair};
use gabion_lang::syntax::parse;

use crate::candidate::{Candidate, Sort};
use crate::sources::Editor;
use crate::tree::{self, name_span};

/// What is declared under a root, if a stack has that root.
fn declared<'a>(pairs: &'a [Pair], root: &str) -> Option<&'a [Pair]> {
    let block =
        [("local", "locals"), ("upstream", "upstream")].into_iter().find(|it| it.0 == root)?.1;
    Some(tree::block(pairs, &["stack", block]))
}

pub(crate) fn under_root(file: &Arc<SourceFile>, root: &str) -> Option<Vec<Candidate>> {
    let candidate = |pair: &Pair| Candidate::new(Sort::Variable, &**pair.head.name(), "");
    Some(declared(&parse(file).file.pairs, root)?.iter().map(candidate).collect())
}

/// Each name in `file`, with where it is declared.
pub(crate) fn mentions(editor: &Editor, file: &Arc<SourceFile>) -> Vec<(Span, Place)> {
    let pairs = parse(file).file.pairs;
    let own = |pair: &Pair| Place { file: file.clone(), span: name_span(pair) };
    let declarations =
        ["local", "upstream"].into_iter().filter_map(|it| declared(&pairs, it)).flatten();
    let uses = tree::expressions(&pairs).filter_map(|expr| {
        let ExprKind::Path(path) = expr.kind() else { return None };
        let step = path.steps.first()?;
        Some((step.name_span(), own(tree::pair(declared(&pairs, &path.root.name)?, step.name()?)?)))
    });
    let factory = editor.factory_of(file.name());
    let factory = factory.and_then(|path| editor.analysis(&path, Detail::Faults).factory());
    let inputs = tree::block(&pairs, &["stack", "factory", "inputs"]).iter().filter_map(|pair| {
        let body = &factory.as_ref()?.body;
        let span = body.inputs[body.input_index(pair.head.name())?].span;
        Some((name_span(pair), Place { file: body.file.clone(), span }))
    });
    declarations.map(|pair| (name_span(pair), own(pair))).chain(uses).chain(inputs).collect()
}
