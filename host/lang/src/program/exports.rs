//! The exports of a library file, read as far as they can be without their imports.

use super::SourceKind;
use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::shape::{Entry, Lost, Reader};
use crate::source::Span;
use crate::syntax::ast::{Ident, Pair, PairHead};
use crate::{Category, Name};

const EXPORT_FORM: &str =
    "write `name: resource { … }`, `name: data-source { … }` or `name: action { … }`";

/// An export whose shape has been read.
pub(super) struct Written {
    pub category: Category,
    pub name: Name,
    pub body: Body,
    pub reader: Reader,
}

#[derive(Default)]
pub(super) struct Exports {
    pub written: Vec<Written>,
    pub lost: Lost,
}

impl Exports {
    /// `outer` gets the faults that belong to no body.
    pub fn add_file(&mut self, outer: &mut Reader, pairs: &[Pair]) {
        if pairs.is_empty() && outer.is_clean() {
            let message = format!("{} declares nothing", outer.file.name());
            outer.error("gabion.shape.file-kind", Span::default(), message, EXPORT_FORM);
        }
        let first = self.written.len();
        for pair in pairs {
            let Some((category, name)) = export_head(outer, pair) else { continue };
            let mut reader = outer.sibling();
            let body = Body::read(&mut reader, Entry { name: &name.name, span: name.span, pair });
            check_contents(outer, category, name, &body);
            self.written.push(Written { category, name: name.name.clone(), body, reader });
        }
        let kept = self.written[first..].iter().map(|export| export.body.span);
        let lost = outer.lost(Span::from(0..outer.file.text().len()), pairs, kept);
        self.lost.include(if pairs.is_empty() { Lost::Anything } else { lost });
    }
}

fn export_head<'a>(reader: &mut Reader, pair: &'a Pair) -> Option<(Category, &'a Ident)> {
    let PairHead::Named { name, selector, .. } = &pair.head else {
        let span = pair.head.span();
        match pair.key().filter(|key| SourceKind::reserving(&format!("{}.ub", key.name)).is_some())
        {
            Some(key) => {
                let message =
                    format!("a `{0}` declaration belongs in a file named {0}.ub", key.name);
                reader.error("gabion.shape.file-kind", span, message, "rename this file");
            }
            None if reader.doubts_form(pair) => {}
            None => reader.error(
                "gabion.library.export",
                span,
                "an export needs a name and a category",
                EXPORT_FORM,
            ),
        }
        return None;
    };
    let written = reader.file.slice(selector.span).to_owned();
    let category = written.parse().ok();
    if category.is_none() {
        let diagnostic =
            Diagnostic::error("gabion.library.export", format!("`{written}` is not a category"));
        reader.unknown(selector.span, diagnostic, &written, Category::ALL.map(Category::as_str));
    }
    Some((category?, name))
}

/// A composite may do no more than its category promises to its callers.
fn check_contents(reader: &mut Reader, category: Category, name: &Ident, body: &Body) {
    const CODE: &str = "gabion.library.contents";
    let composite = format!("the {category} composite `{}`", name.name);
    let has_own_kind = body.nodes.iter().any(|node| node.category == category);
    let (satisfied, needed, block, forbidden): (_, _, _, &[Category]) = match category {
        Category::Resource => (has_own_kind, "resource", "resources", &[]),
        Category::Action => (has_own_kind, "action", "actions", &[Category::Resource]),
        Category::DataSource => {
            (!body.outputs.is_empty(), "output", "outputs", &[Category::Resource, Category::Action])
        }
    };
    if !satisfied && body.lost.is_nothing() {
        let hint = format!("add one under `{block}`, or change the composite's category");
        reader.error(CODE, name.span, format!("{composite} needs at least one {needed}"), hint);
    }
    for node in body.nodes.iter().filter(|node| forbidden.contains(&node.category)) {
        let diagnostic =
            Diagnostic::error(CODE, format!("{composite} may hold no {}", node.category.block()))
                .with_related(&reader.file, name.span, "its category is declared here")
                .with_hint(format!("declare it as `{}: {} {{ … }}`", name.name, node.category));
        reader.report(node.span, diagnostic);
    }
}
