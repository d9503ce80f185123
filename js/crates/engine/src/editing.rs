//! The answers of `gabion-editor`, each as JSON. Offsets count UTF-16 units, as JavaScript's do.

use gabion_driver::Driver;
use gabion_editor::{Edit, Editor, QuickFix, Texts};
use gabion_lang::source::{MAX_SOURCE_BYTES, SourceFile, Span};
use gabion_render::json;
use serde_json::{Value, json};

/// Each costs a parse of its file.
const MOST_FIXED: usize = 50;

pub fn complete(driver: &Driver, path: &str, units: usize) -> Option<Value> {
    let editor = Editor::new(driver, Texts::new());
    let file = editor.file(path)?;
    let found = gabion_editor::complete(&editor, path, offset(driver, &file, units));
    let candidates = found.candidates.into_iter().map(|it| {
        let sort: &str = it.sort.into();
        json!({ "label": it.label, "sort": sort, "detail": it.detail, "about": it.about, "text": it.text, "snippet": it.snippet })
    });
    let [start, end] = range(driver, &file, found.span);
    let guard = found.guard.map(|it| edit_of(driver, it));
    Some(
        json!({ "start": start, "end": end, "guard": guard, "isPartial": found.is_partial, "candidates": Vec::from_iter(candidates) }),
    )
}

pub fn hover(driver: &Driver, path: &str, units: usize) -> Option<Value> {
    let editor = Editor::new(driver, Texts::new());
    let file = editor.file(path)?;
    let found = gabion_editor::hover(&editor, path, offset(driver, &file, units))?;
    let [start, end] = range(driver, &file, found.span);
    Some(json!({ "start": start, "end": end, "heading": found.heading, "about": found.about }))
}

/// Each comes with the diagnostic that it mends.
pub fn fixes(driver: &Driver, path: &str) -> Vec<String> {
    let editor = Editor::new(driver, Texts::new());
    let faults = gabion_editor::diagnostics(&editor, path);
    let mut lines = Vec::new();
    for fault in faults.into_iter().take(MOST_FIXED) {
        for QuickFix { title, edit } in gabion_editor::quick_fixes(&editor, &fault) {
            let mut fix = edit_of(driver, edit);
            fix["title"] = title.into();
            lines.push(json::result("fix", fix, &[fault.clone().into()]));
        }
    }
    lines
}

fn edit_of(driver: &Driver, Edit { place, text }: Edit) -> Value {
    let [start, end] = range(driver, &place.file, place.span);
    json!({ "path": place.file.name(), "start": start, "end": end, "text": text })
}

/// A string counts its byte-order mark, and decoded source does not.
fn mark_units(driver: &Driver, file: &SourceFile) -> usize {
    let bytes = driver.sources.read(file.name(), MAX_SOURCE_BYTES).unwrap_or_default();
    bytes.starts_with("\u{FEFF}".as_bytes()).into()
}

fn offset(driver: &Driver, file: &SourceFile, units: usize) -> usize {
    let units = units.saturating_sub(mark_units(driver, file));
    gabion_editor::offset_of_units(file.text(), units)
}

fn range(driver: &Driver, file: &SourceFile, span: Span) -> [usize; 2] {
    let mark = mark_units(driver, file);
    [span.start, span.end].map(|end| mark + file.slice(Span::new(0, end)).encode_utf16().count())
}
