//! Checks a project as a rename would leave it.

use std::collections::{HashMap, HashSet};

use gabion_lang::diagnostic::{Diagnostic, Severity};
use gabion_lang::source::Span;

use super::located;
use crate::diagnostics::diagnostics;
use crate::insertion::{Edit, applied};
use crate::sources::Editor;

const UNKNOWN_FIELD: &str = "gabion.type.unknown-field";

pub(super) fn faults(editor: &Editor, files: &[String]) -> Vec<Diagnostic> {
    let all = files.iter().flat_map(|path| diagnostics(editor, path));
    all.filter(|it| it.severity == Severity::Error).collect()
}

/// Gives `edits` in order, unless they cause a fault. An output that is read through a local or a
/// comprehension is known only by its type, so it shows here, as a field that is gone, and joins them.
pub(super) fn settle(
    editor: &Editor,
    files: &[String],
    before: &[Diagnostic],
    mut edits: Vec<Edit>,
    (old, new): (&str, &str),
) -> Result<Vec<Edit>, String> {
    fn file_of(fault: &Diagnostic) -> Option<&str> {
        fault.file.as_ref().map(|it| it.name())
    }
    let known: HashSet<_> =
        before.iter().map(|it| (it.code, file_of(it), it.span.map(|it| it.start))).collect();
    let mut originals = HashMap::new();
    loop {
        edits.sort_by(|a, b| {
            (a.place.file.name(), a.place.span).cmp(&(b.place.file.name(), b.place.span))
        });
        let by_file =
            Vec::from_iter(edits.chunk_by(|a, b| a.place.file.name() == b.place.file.name()));
        let name = |edits: &[Edit]| edits[0].place.file.name().to_owned();
        let texts =
            by_file.iter().map(|it| (name(it), applied(it[0].place.file.text(), it.iter()).into()));
        let after = faults(&Editor::new(&editor.driver, texts.collect()), files);

        let shifts: HashMap<_, _> = by_file.iter().map(|it| (name(it), Shifts::of(it))).collect();
        let earlier = |fault: &Diagnostic| {
            let (shifts, start) = (shifts.get(file_of(fault)?), fault.span?.start);
            Some(shifts.map_or(start, |it| it.undo(start)))
        };
        let added = Vec::from_iter(
            after.iter().filter(|it| !known.contains(&(it.code, file_of(it), earlier(it)))),
        );
        let Some(first) = added.first() else { return Ok(edits) };

        let mut taken: HashSet<_> =
            edits.iter().map(|it| (it.place.file.name(), it.place.span)).collect();
        let missed = added.iter().filter(|it| it.code == UNKNOWN_FIELD).filter_map(|fault| {
            let (name, step) = (file_of(fault)?, fault.file.as_ref()?.slice(fault.span?));
            let start = earlier(fault)? as usize + step.find(old)?;
            let span = Span::from(start..start + old.len());
            let file =
                originals.entry(name.to_owned()).or_insert_with(|| editor.file(name)).as_ref()?;
            let is_old =
                step.trim_matches(['?', '.', '[', ']', '\'']) == old && file.slice(span) == old;
            (is_old && taken.insert((name, span))).then(|| Edit::new(file, span, new))
        });
        let missed = Vec::from_iter(missed);
        if missed.is_empty() {
            return Err(format!("the rename would cause a fault: {}", located(first)));
        }
        edits.extend(missed);
    }
}

/// Where each edit of one file starts in the new text, and by how much that has grown at its end.
struct Shifts(Vec<(i64, i64)>);

impl Shifts {
    fn of(edits: &[Edit]) -> Self {
        let shifts = edits.iter().scan(0, |growth, Edit { place, text }| {
            let start = i64::from(place.span.start) + *growth;
            *growth += text.len() as i64 - place.span.range().len() as i64;
            Some((start, *growth))
        });
        Self(shifts.collect())
    }

    /// Where an offset of the new text was in the old.
    fn undo(&self, offset: u32) -> u32 {
        let passed = &self.0[..self.0.partition_point(|(start, _)| *start < i64::from(offset))];
        let growth = passed.last().map_or(0, |(_, growth)| *growth);
        u32::try_from(i64::from(offset) - growth).unwrap_or_default()
    }
}
