//! The text being written, and the comments that still have to go into it.
//!
//! Comments leave one queue in source order, so none can be lost, doubled or swapped.

use super::WIDTH;
use super::trivia::Trivia;
use crate::source::{MAX_SOURCE_BYTES, Span};

#[derive(Default)]
pub(super) struct Printer<'a> {
    pub trivia: Trivia<'a>,
    pending: &'a [Span],
    out: String,
    line_start: usize,
    /// Where the last comment ends in `out`. Its own trailing blanks stay.
    comment_end: usize,
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a str, comments: &'a [Span]) -> Printer<'a> {
        Printer { trivia: Trivia { text, comments }, pending: comments, ..Printer::default() }
    }

    pub fn finish(mut self) -> String {
        self.line(0);
        self.out
    }

    pub fn write(&mut self, text: &str) {
        if let Some(at) = text.rfind('\n') {
            self.line_start = self.out.len() + at + 1;
        }
        self.out.push_str(text);
    }

    pub fn pad(&mut self, blanks: usize) {
        // Padding can multiply a file's size. Beyond the limit the result is refused anyway.
        if self.out.len() <= MAX_SOURCE_BYTES {
            self.out.push_str(&" ".repeat(blanks));
        }
    }

    /// How many more bytes fit on this line.
    pub fn room(&self) -> usize {
        WIDTH.saturating_sub(self.out.len() - self.line_start)
    }

    pub fn is_after_block(&self) -> bool {
        self.out[self.line_start..].trim_start() == "'''"
    }

    /// Starts a line, unless the file starts here.
    pub fn line(&mut self, indent: usize) {
        if !self.out.is_empty() {
            self.write("\n");
        }
        self.pad(indent);
    }

    /// Starts the line of what stood at `at`, below the comments and the blank line before it.
    pub fn line_for(&mut self, at: u32, indent: usize) {
        self.comment_lines(at, indent);
        self.spaced_line(at, indent);
    }

    /// Starts the line of the next part of an expression, which stood at `at`.
    pub fn continue_at(&mut self, at: u32, indent: usize) {
        self.out.truncate(self.out.trim_end_matches(' ').len().max(self.comment_end));
        self.trailing_comment(at);
        self.comment_lines(at, indent);
        self.line(indent);
    }

    /// Like `continue_at`, but stays on this line if no comment is in the way.
    pub fn clear_comments(&mut self, at: u32, indent: usize) -> bool {
        let found = self.comment_before(at).is_some();
        if found {
            self.continue_at(at, indent);
        }
        found
    }

    /// Writes the next comment on this line, if it comes before `limit` and shared its line.
    pub fn trailing_comment(&mut self, limit: u32) {
        if self.comment_before(limit).is_some_and(|it| !self.trivia.starts_line(it.start)) {
            self.pad(2);
            self.comment();
        }
    }

    /// Gives each comment before `limit` a new line.
    pub fn comment_lines(&mut self, limit: u32, indent: usize) {
        while let Some(comment) = self.comment_before(limit) {
            self.spaced_line(comment.start, indent);
            self.comment();
        }
    }

    /// Writes the comments before `limit` above what is about to start this line.
    pub fn hoist_comments(&mut self, limit: u32, indent: usize) {
        while self.comment_before(limit).is_some() {
            self.comment();
            self.line(indent);
        }
    }

    fn spaced_line(&mut self, at: u32, indent: usize) {
        if self.trivia.follows_blank_line(at) {
            self.line(0);
        }
        self.line(indent);
    }

    fn comment_before(&self, limit: u32) -> Option<Span> {
        self.pending.first().copied().filter(|comment| comment.start < limit)
    }

    fn comment(&mut self) {
        if let Some(comment) = self.pending.split_off_first() {
            self.out.push_str(&self.trivia.text[comment.range()]);
            self.comment_end = self.out.len();
        }
    }
}
