//! Source text, and positions in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The size of the largest source file, in bytes.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// A file's name and its decoded text.
#[derive(Default, derive_more::Debug)]
// Only the name is shown: a stack file's text can hold secrets.
#[debug("SourceFile({name:?})")]
pub struct SourceFile {
    name: String,
    text: String,
    is_private: bool,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters start before each multiple of [`STRIDE`] bytes.
    character_counts: OnceLock<Vec<usize>>,
}

/// Finding a column reads at most this many bytes twice, however long the line is.
const STRIDE: usize = 1024;

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<SourceFile> {
        SourceFile::with_privacy(name.into(), text.into(), false)
    }

    pub(crate) fn with_privacy(name: String, text: String, is_private: bool) -> Arc<SourceFile> {
        Arc::new(SourceFile { name, text, is_private, ..SourceFile::default() })
    }

    /// Whether any part of the text may be a secret. A diagnostic then gives places, and quotes no value.
    pub fn is_private(&self) -> bool {
        self.is_private
    }

    pub fn as_private(self: &Arc<Self>) -> Arc<SourceFile> {
        if self.is_private {
            return self.clone();
        }
        SourceFile::with_privacy(self.name.clone(), self.text.clone(), true)
    }

    /// `text` from this file in backticks, or `otherwise` if the file is private.
    pub(crate) fn quote(&self, text: impl fmt::Display, otherwise: &str) -> String {
        if self.is_private { otherwise.to_owned() } else { format!("`{text}`") }
    }

    /// The path from the root, for display.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text under a span; empty if the span belongs to another file and does not fit.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The line and the column (in characters) of a byte offset, both counted from 1.
    pub fn line_column(&self, offset: u32) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset as usize);
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        // The first start is 0, so `line` is at least 1.
        let line = starts.partition_point(|&start| start <= offset);
        (line, self.characters_before(offset) - self.characters_before(starts[line - 1]) + 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        let bytes = self.text.as_bytes();
        let counts = self.character_counts.get_or_init(|| {
            let totals = bytes.chunks(STRIDE).scan(0, |total, chunk| {
                *total += count(chunk);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        counts[offset / STRIDE] + count(&bytes[offset - offset % STRIDE..offset])
    }
}

impl PartialEq for SourceFile {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.text == other.text
    }
}

impl Eq for SourceFile {}

/// Whether a character shows as a blank or not at all. Such come with text copied from a page.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_whitespace() && !character.is_ascii()
        || matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}')
}

pub(crate) const RETYPE: &str =
    "an invisible character, such as a no-break space, came with pasted text; type that part again";

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Its last `length` bytes.
    pub fn last(self, length: usize) -> Span {
        Span::from(self.range().end.saturating_sub(length)..self.range().end)
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        let offset = |at| u32::try_from(at).unwrap_or(u32::MAX);
        Span { start: offset(range.start), end: offset(range.end) }
    }
}
