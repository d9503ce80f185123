//! Renames a declaration and its uses, or says why that would not be safe.

mod moves;
mod outcome;
mod whole_reads;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{Detail, FACTORY_FILE, Module, Place};
use gabion_lang::source::Span;
use gabion_lang::syntax::is_name;
use gabion_lang::value::Brief;

use crate::insertion::Edit;
use crate::navigation::{name_at, searched_files, uses};
use crate::sources::Editor;
use crate::stack_names::whole_link;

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
    let before = outcome::faults(editor, &files);
    let may_hide_a_use = |it: &&Diagnostic| {
        ["gabion.syntax", "gabion.shape"].iter().any(|family| it.code.starts_with(family))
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
    if let Some(Module { body, output_types, .. }) =
        analysis.module_at(definition.file.name(), definition.span.start)
    {
        let is_listed = body.targets().any(|it| body.declaration(&it) == Some(definition.span))
            || body.outputs.iter().any(|it| it.span == definition.span);
        if RESERVED.contains(&new) && !is_listed && places.iter().any(is_bare) {
            return Err(format!("`{new}` has a meaning of its own here"));
        }
        let is_output = output_types.iter().any(|it| it.span == definition.span);
        let whole_read = |path: &String| match analysis.factory() {
            Some(_) => whole_link(editor, &editor.file(path)?, &definition.file),
            None => whole_reads::find(&editor.analysis(path, Detail::Mentions), output_types),
        };
        if let Some(Place { file, span }) =
            is_output.then(|| files.iter().find_map(whole_read)).flatten()
        {
            let (text, line) = (Brief(file.slice(span)), file.line_column(span.start).0);
            return Err(format!(
                "`{text}` ({}:{line}) is used as a whole, so the name `{old}` is part of its value, and changing it could replace an object. Read its outputs by name there",
                file.name()
            ));
        }
        moves::declare(body, definition.span, new, &mut edits)?;
    }
    outcome::settle(editor, &files, &before, edits, (old, new))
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

fn located(fault: &Diagnostic) -> String {
    match fault.file.as_ref().zip(fault.line_column()) {
        Some((file, (line, _))) => format!("{} ({}:{line})", fault.message, file.name()),
        None => fault.message.clone(),
    }
}
