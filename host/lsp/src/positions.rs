//! Between offsets in bytes and the protocol's lines and UTF-16 columns.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use gabion_editor::{Edit, Place, offset_of_units};
use gabion_lang::source::{SourceFile, Span};
use gen_lsp_types::{Location, Position, Range, TextEdit, WorkspaceEdit};
use line_index::{LineIndex, TextSize, WideEncoding};
use url::Url;

use crate::workspace::View;

/// Serves one request, within which a name stands for one text.
pub(crate) struct Positions<'a> {
    pub view: View<'a>,
    indexes: RefCell<HashMap<String, Rc<LineIndex>>>,
    uris: RefCell<HashMap<String, Option<Url>>>,
}

impl<'a> Positions<'a> {
    pub fn new(view: View<'a>) -> Self {
        Self { view, indexes: RefCell::default(), uris: RefCell::default() }
    }

    fn index(&self, file: &SourceFile) -> Rc<LineIndex> {
        let mut indexes = self.indexes.borrow_mut();
        indexes
            .entry(file.name().to_owned())
            .or_insert_with(|| LineIndex::new(&with_line_feeds(file.text())).into())
            .clone()
    }

    pub fn offset(&self, file: &SourceFile, position: Position) -> usize {
        let Some(line) = self.index(file).line(position.line) else { return file.text().len() };
        let text = file.text()[line].trim_end_matches(['\r', '\n']);
        usize::from(line.start()) + offset_of_units(text, position.character as usize)
    }

    pub fn range(&self, file: &SourceFile, span: Span) -> Range {
        let index = self.index(file);
        let position = |offset: u32| {
            let offset =
                TextSize::try_from(file.text().floor_char_boundary(offset as usize)).ok()?;
            let wide = index.to_wide(WideEncoding::Utf16, index.try_line_col(offset)?)?;
            Some(Position { line: wide.line, character: wide.col })
        };
        let [start, end] = [span.start, span.end].map(|it| position(it).unwrap_or_default());
        Range { start, end }
    }

    pub fn uri(&self, file: &SourceFile) -> Option<Url> {
        let mut uris = self.uris.borrow_mut();
        uris.entry(file.name().to_owned()).or_insert_with(|| self.view.uri(file.name())).clone()
    }

    pub fn location(&self, Place { file, span }: &Place) -> Option<Location> {
        Some(Location { uri: self.uri(file)?, range: self.range(file, *span) })
    }

    pub fn workspace_edit(&self, edits: Vec<Edit>) -> Option<WorkspaceEdit> {
        let mut changes = HashMap::<_, Vec<_>>::new();
        for Edit { place, text } in edits {
            let Location { uri, range } = self.location(&place)?;
            changes.entry(uri).or_default().push(TextEdit { range, new_text: text });
        }
        Some(WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() })
    }
}

/// For the protocol a CR alone ends a line too. No offset changes.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", " \n").replace('\r', "\n")
}
