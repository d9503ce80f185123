//! Block strings: where they end, and how their lines are joined.

use super::ast::{BlockMode, StringForm};
use super::parser::{Parse, Parser};
use super::scan::{self, BLANKS};
use super::string::Content;
use crate::source::Span;

pub(crate) const OPEN_BLOCK: &str = "this block string is never closed";
const INDENTATION: [char; 2] = [' ', '\t'];

impl Parser<'_> {
    pub fn block(&mut self, opening: Opening, content: &mut Content) -> Parse<StringForm> {
        let body_start = self.cursor.at + opening.length;
        let body = &self.text[body_start..];
        let Some((last_line, quotes)) = closing(body) else {
            let hint = "end it with ''' on a line of its own, after at least one line of text";
            let failed =
                self.error("gabion.syntax.unclosed-string", self.span_ahead(3), OPEN_BLOCK, hint);
            self.cursor.at = self.text.len();
            return Err(failed);
        };
        let margin = &body[last_line..quotes];
        if margin.contains('\t') {
            let span = Span::from(body_start + last_line..body_start + quotes);
            self.error(
                "gabion.syntax.block-margin",
                span,
                "the closing ''' is indented with a tab",
                "indent it with blanks",
            );
        } else {
            self.block_lines(body_start, &body[..last_line], margin, opening, content);
        }
        self.cursor.at = body_start + quotes + 3;
        Ok(StringForm::Block { mode: opening.mode, strip: opening.strip })
    }

    fn block_lines(
        &mut self,
        mut start: usize,
        lines: &str,
        margin: &str,
        opening: Opening,
        content: &mut Content,
    ) {
        let mut blank_lines = 0;
        let mut previous_indented = None;
        for whole_line in lines.split('\n') {
            let line = whole_line.trim_end_matches(BLANKS);
            if line.is_empty() {
                blank_lines += 1;
            } else if let Some(text) = line.strip_prefix(margin) {
                let indented = text.starts_with(INDENTATION);
                let (separator, count) = match (opening.mode, previous_indented) {
                    (BlockMode::Literal, previous) => {
                        ('\n', blank_lines + usize::from(previous.is_some()))
                    }
                    (BlockMode::Joined, _) | (BlockMode::Folded, None) => ('\n', 0),
                    (BlockMode::Folded, Some(false)) if blank_lines == 0 && !indented => (' ', 1),
                    (BlockMode::Folded, Some(_)) => ('\n', blank_lines.max(1)),
                };
                content.text.extend(std::iter::repeat_n(separator, count));
                (blank_lines, previous_indented) = (0, Some(indented));
                self.cursor.at = start + margin.len();
                while self.cursor.at < start + line.len() && !self.halted {
                    self.piece(content);
                }
            } else {
                let hint = "the closing ''' sets the margin; indent every line at least as far, with blanks";
                let span = Span::from(start..start + line.len());
                self.error(
                    "gabion.syntax.block-margin",
                    span,
                    "this line starts left of the block's margin",
                    hint,
                );
                return;
            }
            start += whole_line.len() + 1;
        }
        if !opening.strip && (previous_indented.is_some() || opening.mode == BlockMode::Literal) {
            content.text.push('\n');
        }
    }

    /// Skips what was probably meant as the lines of a block, so that they are not read as source.
    /// `text` follows the opening quotes.
    pub fn skip_malformed_block(&mut self, text: &str) {
        let line_end = scan::line(text).len();
        let Some(quotes) = text[line_end..].find("'''").map(|at| line_end + at) else { return };
        if ends_block(&text[quotes..]) {
            self.cursor.at = self.text.len() - text.len() + quotes + 3;
        }
    }
}

/// The quotes, the mode and the rest of their line.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    mode: BlockMode,
    strip: bool,
    pub length: usize,
}

pub(super) fn opening(text: &str) -> Option<Opening> {
    let after_quotes = text.strip_prefix("'''")?;
    let mode = match after_quotes.bytes().next()? {
        b'|' => BlockMode::Literal,
        b'>' => BlockMode::Folded,
        b'\\' => BlockMode::Joined,
        _ => return None,
    };
    let strip = after_quotes[1..].starts_with('-');
    let body =
        after_quotes[1 + usize::from(strip)..].trim_start_matches(BLANKS).strip_prefix('\n')?;
    Some(Opening { mode, strip, length: text.len() - body.len() })
}

/// Where the closing line starts in a block's body, and where its quotes do. The first line is content,
/// whatever it looks like.
pub(super) fn closing(body: &str) -> Option<(usize, usize)> {
    body.match_indices('\n').find_map(|(newline, _)| {
        let quotes = body[newline + 1..].trim_start_matches(INDENTATION);
        ends_block(quotes).then_some((newline + 1, body.len() - quotes.len()))
    })
}

fn ends_block(text: &str) -> bool {
    text.strip_prefix("'''").is_some_and(|after| {
        after.is_empty() || after.starts_with(['\n', '\r', ' ', '\t', ',', ')', '}', ']', '#'])
    })
}
