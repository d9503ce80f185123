//! Carries out the hints of diagnostics.

use std::sync::Arc;

use gabion_lang::diagnostic::{Diagnostic, Fix, did_you_mean};
use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::context::Spot;
use gabion_lang::syntax::parse;
use gabion_lang::value::Quoted;
use itertools::Itertools;

use crate::expected::{Position, Want};
use crate::insertion::{Edit, append, declare, remove};
use crate::sources::Editor;
use crate::tree;
use crate::vocabulary::Form;

#[derive(Debug)]
pub struct QuickFix {
    pub title: String,
    /// In the diagnostic's file.
    pub edit: Edit,
}

/// For one of [`diagnostics`](crate::diagnostics). The likeliest comes first.
pub fn quick_fixes(editor: &Editor, diagnostic: &Diagnostic) -> Vec<QuickFix> {
    let Some((file, span)) = diagnostic.file.as_ref().zip(diagnostic.span) else {
        return Vec::new();
    };
    let fixes = match diagnostic.code {
        "gabion.syntax.name" => for_bad_name(editor, file, span, &diagnostic.fixes),
        _ => diagnostic.fixes.clone(),
    };
    let removal = (diagnostic.code == "gabion.name.undeclared").then(|| without_move(file, span));
    let fixes = fixes.iter().filter_map(|fix| quick_fix(file, span, fix));
    removal.flatten().into_iter().chain(fixes).unique_by(|it| it.title.clone()).collect()
}

/// Only a map's key may be quoted, and a key that its block knows is spelt as that has it.
fn for_bad_name(editor: &Editor, file: &Arc<SourceFile>, span: Span, fixes: &[Fix]) -> Vec<Fix> {
    let (position, word) = (Position::new(editor, file, span.range().start), file.slice(span));
    let keys = position.entries().into_iter().map(|it| it.candidate.label);
    let meant = did_you_mean(word, keys).filter(|_| position.context.spot == Spot::Key);
    let is_map = match &position.container {
        Want::Value(field) => field.members().is_empty(),
        other => matches!(other, Want::Form(Form::Expression(_))),
    };
    match meant {
        Some(key) => vec![Fix::replace(word, key)],
        None => fixes.iter().filter(|it| is_map || **it != Fix::Quote).cloned().collect(),
    }
}

/// A move that leads nowhere has most likely outlived its node. Leading it to another would be harmful.
fn without_move(file: &Arc<SourceFile>, span: Span) -> Option<QuickFix> {
    let top = tree::declaration_around(file, span)?;
    let moves = tree::pair(top.value.as_object()?, "state-moves")?.value.as_list()?;
    let item = moves.iter().find(|it| tree::holds(it.span(), span))?;
    Some(QuickFix { title: "Remove this move".to_owned(), edit: remove(file, item.span()) })
}

fn quick_fix(file: &Arc<SourceFile>, span: Span, fix: &Fix) -> Option<QuickFix> {
    let (start, text) = (span.range().start, file.slice(span));
    let name_of = |pair: &String| format!("`{}`", pair.split_once(": ").map_or(&**pair, |it| it.0));
    let (title, edit) = match fix {
        Fix::Replace { old, new } => {
            let at = start + position_of(old, text)?;
            let from = if new == ":" { file.text()[..at].trim_end_matches(' ').len() } else { at };
            (format!("Change `{old}` to `{new}`"), Edit::new(file, from..at + old.len(), new))
        }
        Fix::Prefix(prefix) => {
            (format!("Put `{prefix}` before it"), Edit::new(file, start..start, *prefix))
        }
        Fix::Quote => {
            let quoted = single_quoted(text)?;
            let title = if quoted.starts_with('$') {
                "Write it with slots"
            } else {
                "Put it in single quotes"
            };
            (title.to_owned(), Edit::new(file, span, quoted))
        }
        Fix::Add(pairs) => {
            let edit = append(file, tree::object_at(&parse(file).file.pairs, span)?, pairs)?;
            (format!("Add {}", pairs.iter().map(name_of).format(", ")), edit)
        }
        Fix::Declare { blocks, pair } => {
            let top = tree::declaration_around(file, span)?;
            let title = format!("Add {} to `{}`", name_of(pair), blocks.join("."));
            (title, declare(file, &top.value, blocks, pair)?)
        }
    };
    Some(QuickFix { title, edit })
}

/// A key is reported with its value and a type with its arguments. Any other name ends its path.
fn position_of(word: &str, text: &str) -> Option<usize> {
    let is_letter = |character: char| character.is_alphanumeric() || character == '-';
    let is_whole = |at: &usize| {
        let is_continued =
            text[..*at].ends_with(is_letter) || text[at + word.len()..].starts_with(is_letter);
        !(is_continued && word.ends_with(is_letter))
    };
    let mut positions = text.match_indices(word).map(|(at, _)| at).filter(is_whole);
    let leads =
        text.strip_prefix(word).is_some_and(|rest| rest.trim_start().starts_with([':', '(']));
    if leads { positions.next() } else { positions.last() }
}

/// A word, or a string as other languages write it. `None` if that would not keep its meaning.
fn single_quoted(text: &str) -> Option<String> {
    let Some(quote) = text.chars().next().filter(|it| matches!(it, '"' | '\'')) else {
        return Some(Quoted(text).to_string());
    };
    let mut rest =
        text[1..].strip_suffix(quote).filter(|it| !it.contains("{{") && !it.contains("$${"))?;
    let mut quoted = String::from(if rest.contains("${") { "$'" } else { "'" });
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match (character, rest.chars().next()) {
            ('\\', Some('"')) => quoted.push('"'),
            ('\\', Some(escaped @ ('\\' | '\'' | 'n' | 't' | 'r'))) => {
                quoted.extend(['\\', escaped])
            }
            ('\\', _) => return None,
            ('$', Some('{')) => {
                let (slot, after) =
                    rest[1..].split_once('}').filter(|(it, _)| !it.contains(['"', '{', '\\']))?;
                quoted.push_str(&format!("{{{{ {} }}}}", slot.trim()));
                rest = after;
            }
            ('\'', _) => quoted.push_str("\\'"),
            _ => quoted.push(character),
        }
        rest = &rest[usize::from(character == '\\')..];
    }
    Some(quoted + "'")
}
