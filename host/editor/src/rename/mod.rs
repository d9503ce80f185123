//! Renames a declaration and its uses, or says why that would not be safe.

mod moves;

use std::collections::HashSet;

use gabion_lang::diagnostic::{Diagnostic, Severity};
use gabion_lang::program::{Detail, FACTORY_FILE, Place};
use gabion_lang::source::Span;
use gabion_lang::syntax::is_name;
use itertools::Itertools;

use crate::diagnostics::diagnostics;
use crate::insertion::{Edit, applied};
use crate::navigation::{name_at, searched_files, uses};
use crate::sources::Editor;

const UNKNOWN_FIELD: &str = "gabion.type.unknown-field";

/// A comprehension's name that is one of these would change what other text means.
const RESERVED: [&str; 10] = [
    "input",
    "local",
    "asset",
    "resource",
    "data-source",
    "action",
    "upstream",
    "true",
    "false",
    "null",
];

/// The name that a rename at this place would change.
pub fn renamed_span(editor: &Editor, path: &str, offset: usize) -> Result<Span, String> {
    let (span, definition) = subject(editor, path, offset)?;
    let file = editor.file(path).ok_or("this file cannot be read")?;
    Ok(name_within(&Place { file, span }, definition.file.slice(definition.span)).unwrap_or(span))
}

/// The edits are in order, and leave no fault that was not there. A node's rename is declared in
/// `state-moves`, so that its objects are kept.
pub fn rename(editor: &Editor, path: &str, offset: usize, new: &str) -> Result<Vec<Edit>, String> {
    let (_, definition) = subject(editor, path, offset)?;
    let old = definition.file.slice(definition.span);
    if !is_name(new) {
        return Err(
            "a name is an ASCII letter and then letters, digits and hyphens, and ends in no hyphen"
                .into(),
        );
    }
    if new == old {
        return Ok(Vec::new());
    }
    let files = searched_files(editor, &definition);
    let before = faults(editor, &files);
    let may_hide_a_use = |it: &&Diagnostic| {
        it.code.starts_with("gabion.syntax")
            && it.file.as_ref().is_some_and(|it| it.text().contains(old))
    };
    if let Some(fault) = before.iter().find(may_hide_a_use) {
        return Err(format!(
            "mend this first, since it may hide a use of `{old}`: {}",
            located(fault)
        ));
    }
    let places = uses(editor, &definition, &files);
    let is_bare =
        |it: &Place| it != &definition && !it.file.text()[..it.span.range().start].ends_with('.');
    let edit = |place: &Place| Some(Edit::new(&place.file, name_within(place, old)?, new));
    let mut edits = Vec::from_iter(places.iter().filter_map(edit));
    let analysis = editor.analysis(definition.file.name(), Detail::Mentions);
    let body = analysis.module_at(definition.file.name(), definition.span.start).map(|it| &it.body);
    if let Some(body) = body {
        let is_listed = body.targets().any(|it| body.declaration(&it) == Some(definition.span))
            || body.outputs.iter().any(|it| it.span == definition.span);
        if RESERVED.contains(&new) && !is_listed && places.iter().any(is_bare) {
            return Err(format!("`{new}` has a meaning of its own here"));
        }
        moves::declare(body, definition.span, new, &mut edits)?;
    }
    settle(editor, &files, &before, edits, (old, new))
}

fn subject(editor: &Editor, path: &str, offset: usize) -> Result<(Span, Place), String> {
    let is_keyword = |it: &Place| {
        let factory = it
            .file
            .name()
            .ends_with(FACTORY_FILE)
            .then(|| editor.analysis(it.file.name(), Detail::Faults));
        factory.and_then(|it| it.factory()).is_some_and(|root| root.body.span == it.span)
    };
    let name = name_at(editor, path, offset).filter(|(_, definition)| !is_keyword(definition));
    name.ok_or_else(|| {
        "only a name that a `.ub` file declares can be renamed, such as a node, an input or a local"
            .into()
    })
}

/// A use may be written `['name']`.
fn name_within(place: &Place, name: &str) -> Option<Span> {
    let start = place.span.range().start + place.file.slice(place.span).rfind(name)?;
    Some((start..start + name.len()).into())
}

fn faults(editor: &Editor, files: &[String]) -> Vec<Diagnostic> {
    let all = files.iter().flat_map(|path| diagnostics(editor, path));
    all.filter(|it| it.severity == Severity::Error).collect()
}

/// Checks the project as the edits would leave it. An output that is read through a local or a
/// comprehension is known only by its type, so it shows here, as a field that is gone.
fn settle(
    editor: &Editor,
    files: &[String],
    before: &[Diagnostic],
    mut edits: Vec<Edit>,
    (old, new): (&str, &str),
) -> Result<Vec<Edit>, String> {
    let key =
        |it: &Diagnostic, span| (it.code, it.file.as_ref().map(|it| it.name().to_owned()), span);
    let known: HashSet<_> = before.iter().map(|it| key(it, it.span.map(|it| it.start))).collect();
    loop {
        edits.sort_by(|a, b| {
            (a.place.file.name(), a.place.span).cmp(&(b.place.file.name(), b.place.span))
        });
        let by_file = edits.chunk_by(|a, b| a.place.file.name() == b.place.file.name());
        let texts = by_file.map(|it| {
            let file = &it[0].place.file;
            (file.name().to_owned(), applied(file.text(), it.iter()).into())
        });
        let mut added = faults(&Editor::new(&editor.driver, texts.collect()), files);
        let earlier =
            |it: &Diagnostic| Some(offset_before(&edits, it.file.as_ref()?.name(), it.span?.start));
        added.retain(|it| !known.contains(&key(it, earlier(it))));
        let Some(first) = added.first() else { return Ok(edits) };
        let missed = added.iter().filter(|it| it.code == UNKNOWN_FIELD).filter_map(|fault| {
            let (file, start) = (editor.file(fault.file.as_ref()?.name())?, earlier(fault)?);
            let step = fault.file.as_ref()?.slice(fault.span?);
            let is_old = step.trim_matches(['?', '.', '[', ']', '\'']) == old;
            let place =
                Place { file, span: Span::new(start, start + fault.span?.end - fault.span?.start) };
            Some(Edit::new(&place.file, name_within(&place, old).filter(|_| is_old)?, new))
        });
        let missed = missed.filter(|it| !edits.contains(it));
        let missed =
            Vec::from_iter(missed.unique_by(|it| (it.place.file.name().to_owned(), it.place.span)));
        if missed.is_empty() {
            return Err(format!("the rename would cause a fault: {}", located(first)));
        }
        edits.extend(missed);
    }
}

/// Where an offset of the edited file was before the edits.
fn offset_before(edits: &[Edit], file: &str, offset: u32) -> u32 {
    let mut growth = 0;
    for Edit { place, text } in edits.iter().filter(|it| it.place.file.name() == file) {
        if i64::from(place.span.start) + growth >= i64::from(offset) {
            break;
        }
        growth += text.len() as i64 - place.span.range().len() as i64;
    }
    u32::try_from(i64::from(offset) - growth).unwrap_or_default()
}

fn located(fault: &Diagnostic) -> String {
    match fault.file.as_ref().zip(fault.line_column()) {
        Some((file, (line, _))) => format!("{} ({}:{line})", fault.message, file.name()),
        None => fault.message.clone(),
    }
}
