//! The text of each file, by which a span becomes a place.

use std::sync::Arc;

use crate::error::{Error, Fault, Place, Problem};
use crate::span::{FileId, Span};

#[derive(Default)]
pub(crate) struct Sources {
    files: Vec<(String, Arc<str>)>,
    /// The directory of the entry's `kcl.mod`, or else of the entry.
    pub module_root: String,
}

impl Sources {
    pub fn add(&mut self, path: String, text: Arc<str>) -> FileId {
        self.files.push((path, text));
        FileId(self.files.len() as u32 - 1)
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let (path, text) = self.files.get(span.file.0 as usize)?.clone();
        Some(Place { path, text, range: span.start as usize..span.end as usize })
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].0
    }

    pub fn text(&self, span: Span) -> &str {
        let file = self.files.get(span.file.0 as usize);
        file.and_then(|(_, text)| text.get(span.start as usize..span.end as usize))
            .unwrap_or_default()
    }

    pub fn explain(&self, faults: impl IntoIterator<Item = Fault>) -> Error {
        let problem = |Fault(fault)| Problem {
            kind: fault.kind,
            message: fault.message,
            place: fault.span.and_then(|span| self.place(span)),
            related: (fault.related.into_iter())
                .filter_map(|(span, label)| Some((self.place(span)?, label)))
                .collect(),
            hint: fault.hint,
        };
        Error { problems: faults.into_iter().map(problem).collect() }
    }
}
