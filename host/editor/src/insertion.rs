//! Edits that add a member to an object or a list, in the layout that it has.

use std::sync::Arc;

use gabion_lang::program::Place;
use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::ast::{Expr, ExprKind};
use itertools::Itertools;

use crate::tree;

const INDENT: &str = "  ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub place: Place,
    /// What takes the place of the span's text.
    pub text: String,
}

impl Edit {
    pub(crate) fn new(
        file: &Arc<SourceFile>,
        span: impl Into<Span>,
        text: impl Into<String>,
    ) -> Self {
        Self { place: Place { file: file.clone(), span: span.into() }, text: text.into() }
    }
}

/// `text` after `edits`, which are in order and do not overlap.
pub(crate) fn applied<'a>(text: &str, edits: impl Iterator<Item = &'a Edit>) -> String {
    let (mut result, mut kept) = (String::new(), 0);
    for Edit { place, text: new } in edits {
        result.extend([&text[kept..place.span.range().start], new]);
        kept = place.span.range().end;
    }
    result + &text[kept..]
}

/// Adds `members` at the end of a literal. A member's own lines are indented by a tab for each level.
/// `None` if the literal is not closed.
pub(crate) fn append(file: &Arc<SourceFile>, literal: &Expr, members: &[String]) -> Option<Edit> {
    let (last, closer, comma) = match literal.kind() {
        ExprKind::Object(pairs) => (pairs.last().map(|it| it.span), '}', ""),
        ExprKind::List(items) => (items.last().map(Expr::span), ']', ","),
        _ => return None,
    };
    let (text, span) = (file.text(), literal.span().range());
    let inside = file.slice(literal.span()).get(1..)?.strip_suffix(closer)?;
    let (content_end, close) = (span.start + 1 + inside.trim_end().len(), span.end - 1);
    // The last item may lack its comma, and a comment may follow it.
    let last_end = last.map_or(content_end, |it| it.range().end.min(content_end));
    let after_last = &text[last_end..content_end];
    let has_comma = last.is_none() || after_last.trim_start_matches([' ', ')']).starts_with(',');
    if !inside.contains('\n')
        && (last.is_some() || members.len() == 1 && !members[0].contains('\n'))
    {
        let members = members.iter().map(|it| it.replace('\t', "").replace('\n', " ")).join(", ");
        let pad = if closer == '}' { " " } else { "" };
        let before = if !has_comma {
            ", "
        } else if last.is_some() {
            " "
        } else {
            pad
        };
        return Some(Edit::new(file, content_end..close, format!("{before}{members}{pad}")));
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let outer = indentation(text, span.start);
    let inner =
        last.map(|it| indentation(text, it.range().start)).filter(|it| it.len() > outer.len());
    let step = inner.map_or(INDENT, |it| &it[outer.len()..]);
    let new_line = format!("{line_end}{outer}{step}");
    let lay_out = |member: &String| member.replace('\t', step).replace('\n', &new_line);
    let lines = members.iter().map(|it| format!("{new_line}{}{comma}", lay_out(it))).join("");
    let before = if has_comma { "" } else { comma };
    let text = format!("{before}{after_last}{lines}{line_end}{outer}");
    Some(Edit::new(file, last_end..close, text))
}

/// Adds `pair` to the block that the keys `blocks` lead to from `object`, and makes those that are missing.
pub(crate) fn declare(
    file: &Arc<SourceFile>,
    object: &Expr,
    blocks: &[&str],
    pair: &str,
) -> Option<Edit> {
    let existing = blocks.first().and_then(|name| tree::pair(object.as_object()?, name));
    if let Some(block) = existing {
        return declare(file, &block.value, &blocks[1..], pair);
    }
    let wrap = |inner: String, name| format!("{name}: {{\n\t{}\n}}", inner.replace('\n', "\n\t"));
    append(file, object, &[blocks.iter().rev().fold(pair.to_owned(), wrap)])
}

/// Takes an item out of its list, with its comma, and with its line if it has that to itself.
pub(crate) fn remove(file: &Arc<SourceFile>, item: Span) -> Edit {
    let (text, item) = (file.text(), item.range());
    let after = text[item.end..].trim_start_matches(' ');
    let after = after.strip_prefix(',').unwrap_or(after).trim_start_matches(' ');
    let before = text[..item.start].trim_end_matches([' ', '\t']);
    let next_line =
        after.trim_start_matches('\r').strip_prefix('\n').filter(|_| before.ends_with('\n'));
    let start = if next_line.is_some() { before.len() } else { item.start };
    Edit::new(file, start..text.len() - next_line.unwrap_or(after).len(), "")
}

fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |it| it + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
