//! The outline of a file.

use std::sync::Arc;

use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::ast::{Pair, PairHead};
use gabion_lang::syntax::parse;

use crate::candidate::Sort;
use crate::tree::name_span;

#[derive(Debug)]
pub struct Symbol {
    pub name: String,
    /// Its selector, if it has one.
    pub detail: Option<String>,
    pub sort: Sort,
    pub name_span: Span,
    pub extent: Span,
    pub children: Vec<Symbol>,
}

/// Each declaration, its blocks, and what those name.
pub fn symbols(file: &Arc<SourceFile>) -> Vec<Symbol> {
    outline(file, &parse(file).file.pairs, &[])
}

fn outline(file: &SourceFile, pairs: &[Pair], outer: &[&str]) -> Vec<Symbol> {
    let symbol = |pair: &Pair| {
        let (name_span, keys) = (name_span(pair), [outer, &[pair.head.name()]].concat());
        let detail = match &pair.head {
            PairHead::Named { selector, .. } => Some(file.slice(selector.span).to_owned()),
            _ => None,
        };
        let is_block = keys.len() < 3 || keys == ["stack", "factory", "inputs"];
        let inner = pair.value.as_object().filter(|_| is_block).unwrap_or_default();
        let sort = match outer.last().copied() {
            _ if detail.is_some() => Sort::Kind,
            _ if is_block => Sort::Keyword,
            Some("imports" | "library-configs" | "grants") => Sort::Library,
            Some("locals" | "assets") => Sort::Variable,
            _ => Sort::Field,
        };
        let (name, children) = (file.slice(name_span).to_owned(), outline(file, inner, &keys));
        Symbol { name, detail, sort, name_span, extent: pair.span.to(name_span), children }
    };
    pairs.iter().map(symbol).filter(|it| !it.name.trim().is_empty()).collect()
}
