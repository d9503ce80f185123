//! Finding things in a syntax tree.

use std::sync::Arc;

use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::ast::{Expr, Pair, PairHead};
use gabion_lang::syntax::parse;

pub(crate) fn holds(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub(crate) fn touches(span: Span, offset: usize) -> bool {
    span.range().start <= offset && offset <= span.range().end
}

/// The factory, the stack or the composite of `file` that holds `span`.
pub(crate) fn declaration_around(file: &Arc<SourceFile>, span: Span) -> Option<Pair> {
    parse(file).file.pairs.into_iter().find(|it| holds(it.span, span))
}

pub(crate) fn pair<'a>(pairs: &'a [Pair], name: &str) -> Option<&'a Pair> {
    pairs.iter().find(|pair| &**pair.head.name() == name)
}

/// The pairs of the object that these keys lead to, if there is one.
pub(crate) fn block<'a>(pairs: &'a [Pair], keys: &[&str]) -> &'a [Pair] {
    let inner = |pairs, key: &&str| pair(pairs, key)?.value.as_object();
    keys.iter().try_fold(pairs, inner).unwrap_or_default()
}

pub(crate) fn name_span(pair: &Pair) -> Span {
    match &pair.head {
        PairHead::Named { name, .. } => name.span,
        head => head.span(),
    }
}

/// Visits every expression under `pairs`, each before those inside it.
pub(crate) fn expressions(pairs: &[Pair]) -> impl Iterator<Item = &Expr> {
    let mut waiting = Vec::from_iter(pairs.iter().map(|pair| &pair.value));
    std::iter::from_fn(move || {
        let expr = waiting.pop()?;
        expr.kind().for_each_child(|child| waiting.push(child));
        Some(expr)
    })
}

/// The object literal that `span` is, or whose pair has `span` in its head.
pub(crate) fn object_at(pairs: &[Pair], span: Span) -> Option<&Expr> {
    let objects = || expressions(pairs).filter(|it| it.as_object().is_some());
    let mut all_pairs = pairs.iter().chain(objects().filter_map(Expr::as_object).flatten());
    let named = all_pairs.find(|pair| holds(pair.head.span(), span)).map(|pair| &pair.value);
    named.or_else(|| objects().find(|it| it.span() == span)).filter(|it| it.as_object().is_some())
}
