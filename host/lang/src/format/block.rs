//! Block strings, written afresh from their value.

use std::ops::Range;

use super::{WIDTH, inline, packing};
use crate::source::{MAX_SOURCE_BYTES, SourceFile};
use crate::syntax::ast::{BlockMode, Expr, ExprKind, TemplatePart};
use crate::syntax::{BLANKS, parse_expression};

/// Joined text is best cut after one of these.
const SEPARATORS: &[u8] = b"/?&#:;.,|@=_-+";
/// Deep in a file, text runs over the width rather than down the page a few bytes at a time.
const LEAST_ROOM: usize = 20;

/// The whole string, with its content and its closing quotes at `margin`.
pub(super) fn rewrite(
    source: &str,
    string: &Expr,
    mode: BlockMode,
    strip: bool,
    margin: usize,
) -> String {
    let written = &source[string.span().range()];
    let opening = written.lines().next().unwrap_or_default().trim_end_matches(BLANKS);
    let mut content = Content::of(source, string);
    if !strip && content.text.ends_with('\n') {
        content.text.pop();
    }
    let room = WIDTH.saturating_sub(margin).max(LEAST_ROOM);
    let lines = match mode {
        BlockMode::Literal => content.text.split('\n').map(str::to_owned).collect(),
        BlockMode::Folded => content.folded(room),
        BlockMode::Joined => content.joined(room),
    };
    let fresh = SourceFile::new("", assemble(opening, &lines, margin));
    // Blocks have no escapes, so a few values can be spelt only with the line breaks they came with.
    match parse_expression(&fresh) {
        Ok(reread) if pieces(fresh.text(), &reread) == pieces(source, string) => {
            fresh.text().to_owned()
        }
        _ => assemble(opening, &written_lines(written), margin),
    }
}

fn assemble(opening: &str, lines: &[String], margin: usize) -> String {
    let margin = " ".repeat(margin);
    let mut text = format!("{opening}\n");
    for line in lines {
        if !line.is_empty() {
            text.extend([margin.as_str(), line]);
        }
        text.push('\n');
        if text.len() > MAX_SOURCE_BYTES {
            // The file will be refused for its size.
            break;
        }
    }
    text + &margin + "'''"
}

/// The content lines of a block as they stand, without their margin.
fn written_lines(written: &str) -> Vec<String> {
    let mut lines = written.split('\n');
    let margin = lines.next_back().unwrap_or_default().trim_end_matches('\'');
    let content = lines.skip(1).map(|line| line.trim_end_matches(BLANKS).strip_prefix(margin));
    content.map(|line| line.unwrap_or_default().to_owned()).collect()
}

#[derive(PartialEq)]
enum Piece<'a> {
    Text(&'a str),
    Slot(String),
}

fn pieces<'a>(source: &str, string: &'a Expr) -> Vec<Piece<'a>> {
    let piece = |part: &'a TemplatePart| match part {
        TemplatePart::Text(text) => Piece::Text(text),
        TemplatePart::Slot(slot) => Piece::Slot(inline::slot(source, slot)),
    };
    match string.kind() {
        ExprKind::Template { parts, .. } => parts.iter().map(piece).collect(),
        _ => string.as_string().map(|text| Piece::Text(text)).into_iter().collect(),
    }
}

/// A value as it is spelt in a block.
#[derive(Default)]
struct Content {
    text: String,
    /// The slots and escapes, in order. No line may end inside one.
    unbreakable: Vec<Range<usize>>,
}

impl Content {
    fn of(source: &str, string: &Expr) -> Content {
        let mut content = Content::default();
        for piece in pieces(source, string) {
            match piece {
                Piece::Text(text) if string.as_string().is_some() => content.text.push_str(text),
                Piece::Text(text) => {
                    for (index, plain) in text.split("{{").enumerate() {
                        if index > 0 {
                            content.push_unbreakable(r"\{{");
                        }
                        content.text.push_str(plain);
                    }
                }
                Piece::Slot(slot) => content.push_unbreakable(&slot),
            }
        }
        content
    }

    fn push_unbreakable(&mut self, text: &str) {
        self.unbreakable.push(self.text.len()..self.text.len() + text.len());
        self.text.push_str(text);
    }

    /// Whether a line may end just before `at`. It would lose trailing blanks, and quotes at the
    /// start of the next could close the block.
    fn can_cut(&self, at: usize) -> bool {
        let next = self.unbreakable.partition_point(|range| range.end <= at);
        self.unbreakable.get(next).is_none_or(|range| range.start >= at)
            && self.text.split_at_checked(at).is_some_and(|(before, after)| {
                !before.ends_with(BLANKS) && !after.trim_start_matches(BLANKS).starts_with("'''")
            })
    }

    fn folded(&self, room: usize) -> Vec<String> {
        let is_indented = |line: &str| line.starts_with([' ', '\t']);
        let (mut lines, mut start, mut previous) = (Vec::new(), 0, "");
        for paragraph in self.text.split('\n') {
            // Beside an indented line a single line break stands for itself.
            let is_kept = is_indented(previous) || is_indented(paragraph);
            if !previous.is_empty() && (paragraph.is_empty() || !is_kept) {
                lines.push(String::new());
            }
            if paragraph.is_empty() || is_indented(paragraph) {
                lines.push(paragraph.to_owned());
            } else {
                lines.extend(packing::pack(&self.words(start, paragraph), room));
            }
            (start, previous) = (start + paragraph.len() + 1, paragraph);
        }
        lines
    }

    /// Splits the paragraph that lies at `offset` at the blanks that a line break can stand for.
    fn words<'a>(&self, offset: usize, paragraph: &'a str) -> Vec<&'a str> {
        let (mut words, mut start) = (Vec::new(), 0);
        for (at, _) in paragraph.match_indices(' ') {
            if !paragraph[at + 1..].starts_with(BLANKS) && self.can_cut(offset + at) {
                words.push(&paragraph[start..at]);
                start = at + 1;
            }
        }
        words.push(&paragraph[start..]);
        words
    }

    fn joined(&self, room: usize) -> Vec<String> {
        let length = self.text.len();
        let count = length.div_ceil(room).max(1);
        let stride = length.div_ceil(count);
        let (mut lines, mut start) = (Vec::new(), 0);
        for lines_left in (1..count).rev() {
            let earliest = length.saturating_sub(lines_left * room).max(start + 1);
            let aim = (start + stride).max(earliest);
            let nearby = (0..=stride / 2).flat_map(|by| [aim.saturating_sub(by), aim + by]);
            let after_separator = nearby
                .filter(|at| (earliest..length).contains(at) && at - start <= room)
                .find(|&at| SEPARATORS.contains(&self.text.as_bytes()[at - 1]) && self.can_cut(at));
            let Some(cut) = after_separator.or_else(|| (aim..length).find(|&at| self.can_cut(at)))
            else {
                break;
            };
            lines.push(self.text[start..cut].to_owned());
            start = cut;
        }
        lines.push(self.text[start..].to_owned());
        lines
    }
}
