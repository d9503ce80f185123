//! Carries out the hints of diagnostics.

use gabion_lang::diagnostic::{Diagnostic, Fix};
use gabion_lang::source::Span;
use gabion_lang::syntax::parse;
use gabion_lang::value::Quoted;
use itertools::Itertools;

use crate::insertion::{Edit, append, declare};
use crate::tree;

#[derive(Debug)]
pub struct QuickFix {
    pub title: String,
    /// In the diagnostic's file.
    pub edit: Edit,
}

/// The likeliest comes first.
pub fn quick_fixes(diagnostic: &Diagnostic) -> Vec<QuickFix> {
    let fixes = diagnostic.fixes.iter().filter_map(|fix| quick_fix(diagnostic, fix));
    fixes.unique_by(|it| it.title.clone()).collect()
}

fn quick_fix(diagnostic: &Diagnostic, fix: &Fix) -> Option<QuickFix> {
    let (file, span) = (diagnostic.file.as_ref()?, diagnostic.span?);
    let (start, text) = (span.range().start, file.slice(span));
    let name_of = |pair: &String| format!("`{}`", pair.split_once(": ").map_or(&**pair, |it| it.0));
    let (title, edit) = match fix {
        Fix::Replace { old, new } => {
            // A key is reported with its value, and any other name last in its path.
            let is_key =
                text.strip_prefix(old).is_some_and(|rest| rest.trim_start().starts_with(':'));
            let at = start + if is_key { 0 } else { text.rfind(old)? };
            (format!("Change `{old}` to `{new}`"), Edit::new(file, at..at + old.len(), new))
        }
        Fix::Prefix(prefix) => (
            format!("Put `{prefix}` before it"),
            Edit::new(file, Span::new(span.start, span.start), *prefix),
        ),
        Fix::Quote => {
            ("Put it in single quotes".to_owned(), Edit::new(file, span, single_quoted(text)?))
        }
        Fix::Add(pairs) => {
            let edit = append(file, tree::object_at(&parse(file).file.pairs, span)?, pairs)?;
            (format!("Add {}", pairs.iter().map(name_of).format(", ")), edit)
        }
        Fix::Declare { blocks, pair } => {
            let top = parse(file).file.pairs.into_iter().find(|it| tree::holds(it.span, span))?;
            let title = format!("Add {} to `{}`", name_of(pair), blocks.join("."));
            (title, declare(file, &top.value, blocks, pair)?)
        }
    };
    Some(QuickFix { title, edit })
}

/// A word, or a string in double quotes. `None` if other quotes alone would not keep its meaning.
fn single_quoted(text: &str) -> Option<String> {
    let Some(inside) = text.strip_prefix('"') else { return Some(Quoted(text).to_string()) };
    let inside = inside.strip_suffix('"').filter(|it| !it.contains("${") && !it.contains("{{"))?;
    let (mut quoted, mut characters) = (String::new(), inside.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next()? {
                '"' => quoted.push('"'),
                escaped @ ('\\' | '\'' | 'n' | 't' | 'r') => quoted.extend(['\\', escaped]),
                _ => return None,
            },
            '\'' => quoted.push_str("\\'"),
            _ => quoted.push(character),
        }
    }
    Some(format!("'{quoted}'"))
}
