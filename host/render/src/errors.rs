//! The one renderer of errors: what happened, where, and what to do next.

use std::fmt::Display;

use gabion_engine::Problem;
use gabion_lang::diagnostic::Severity;
use gabion_lang::source::{SourceFile, Span};
use indexmap::IndexMap;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents, ThemeCharacters, ThemeStyles,
};

use super::text::{count, escape, escape_lines, is_unsafe};

/// How many different messages of one group are spelt out.
const MESSAGES_SHOWN: usize = 5;
/// How many groups are drawn. The first faults are the ones to mend first.
const GROUPS_SHOWN: usize = 50;
/// The most that is shown of one message or hint, which may quote a name of any length.
const LONGEST_TEXT: usize = 4000;
/// A longer line is named but not quoted.
const LONGEST_EXCERPT: usize = 400;

pub fn render(problems: &[Problem], ascii: bool, colour: bool) -> String {
    let characters = ThemeCharacters {
        error: "error:".into(),
        warning: "warning:".into(),
        advice: "note:".into(),
        ..if ascii { ThemeCharacters::ascii() } else { ThemeCharacters::unicode() }
    };
    let styles = if colour { ThemeStyles::ansi() } else { ThemeStyles::none() };
    // Hints hold lines to copy, which wrapping would break.
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme { characters, styles })
        .with_wrap_lines(false)
        .with_links(false);

    let mut text = String::new();
    let mut groups = groups(problems, kinship);
    // Warnings must not crowd out the errors.
    groups.sort_by_key(|group| group[0].diagnostic.severity == Severity::Warning);
    let (shown, rest) = groups.split_at(groups.len().min(GROUPS_SHOWN));
    for group in shown {
        for report in reports(group) {
            let mut rendered = String::new();
            if handler.render_report(&mut rendered, &report).is_err() {
                rendered = report.message;
            }
            // The handler indents `error:`, which people and scripts look for at the margin.
            text += rendered.trim();
            text.push('\n');
        }
        text.push('\n');
    }
    if !rest.is_empty() {
        let more = count(rest.iter().map(Vec::len).sum(), "more problem");
        text += &format!("{more} not shown; `--format json` lists them all\n\n");
    }
    text.pop();
    text
}

/// Escapes `text`, and leaves out the middle of a long one, since its end often says what is wrong.
fn abridged(text: &str) -> String {
    if text.len() <= LONGEST_TEXT {
        return escape_lines(text);
    }
    let head = &text[..text.floor_char_boundary(LONGEST_TEXT / 4)];
    let tail = &text[text.ceil_char_boundary(text.len() - LONGEST_TEXT / 4)..];
    let left_out = text.len() - head.len() - tail.len();
    escape_lines(&format!("{head}[… {left_out} bytes …]{tail}"))
}

/// Instances with one fault at one place, and one remedy, are reported together.
fn kinship(problem: &Problem) -> impl Eq + std::hash::Hash {
    let diagnostic = &problem.diagnostic;
    let file = diagnostic.file.as_ref().map(|file| file.name());
    let own_message = problem.address.is_none().then_some(&diagnostic.message);
    (diagnostic.code, file, diagnostic.span, &diagnostic.hint, own_message)
}

/// In the order of each group's first member. No group is empty.
fn groups<'a, K: Eq + std::hash::Hash>(
    problems: impl IntoIterator<Item = &'a Problem>,
    key: impl Fn(&'a Problem) -> K,
) -> Vec<Vec<&'a Problem>> {
    let mut groups = IndexMap::<K, Vec<_>>::new();
    for problem in problems {
        groups.entry(key(problem)).or_default().push(problem);
    }
    groups.into_values().collect()
}

/// The group's own report, and one for each related place.
fn reports(group: &[&Problem]) -> Vec<Report> {
    let diagnostic = &group[0].diagnostic;
    let severity = match diagnostic.severity {
        Severity::Error => miette::Severity::Error,
        Severity::Warning => miette::Severity::Warning,
    };
    let place = diagnostic.file.as_deref().zip(diagnostic.span);
    let mut main = Report::new(severity, message(group), place, diagnostic.label.as_deref());
    main.help = diagnostic.hint.as_deref().map(abridged);
    let related = diagnostic.related.iter().map(|related| {
        let place = Some((&*related.file, related.span));
        Report::new(miette::Severity::Advice, abridged(&related.message), place, None)
    });
    std::iter::once(main).chain(related).collect()
}

fn message(group: &[&Problem]) -> String {
    let identical = groups(group.iter().copied(), |problem| &problem.diagnostic.message);
    let (shown, rest) = identical.split_at(identical.len().min(MESSAGES_SHOWN));
    let mut lines = Vec::new();
    for problems in shown {
        let subject = match (&problems[0].address, problems.len() - 1) {
            (None, _) => String::new(),
            (Some(address), 0) => format!("{address}: "),
            (Some(address), others) => format!("{address} and {}: ", count(others, "other")),
        };
        lines.push(format!("{}{}", escape(&subject), abridged(&problems[0].diagnostic.message)));
    }
    if !rest.is_empty() {
        let more: usize = rest.iter().map(Vec::len).sum();
        lines.push(format!("and {more} more like these; `--format json` lists them all"));
    }
    lines.join("\n")
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Report {
    severity: miette::Severity,
    message: String,
    excerpt: Option<Excerpt>,
    help: Option<String>,
}

impl Report {
    fn new(
        severity: miette::Severity,
        mut message: String,
        place: Option<(&SourceFile, Span)>,
        label: Option<&str>,
    ) -> Self {
        let excerpt = place.and_then(|(file, span)| Excerpt::new(file, span, label));
        if let Some((file, span)) = place.filter(|_| excerpt.is_none()) {
            let (line, column) = file.line_column(span.start);
            message += &format!("\nat {}:{line}:{column}", escape(file.name()));
            message.extend(label.map(|label| format!(": {}", abridged(&escape(label)))));
        }
        Self { severity, message, excerpt, help: None }
    }
}

impl miette::Diagnostic for Report {
    fn severity(&self) -> Option<miette::Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.excerpt.as_ref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.excerpt.as_ref()?.label.clone())))
    }
}

/// The line on which a span starts. A private file has none.
#[derive(Debug)]
struct Excerpt {
    file: String,
    text: String,
    line: usize,
    column: usize,
    label: LabeledSpan,
}

impl Excerpt {
    fn new(file: &SourceFile, span: Span, label: Option<&str>) -> Option<Self> {
        if file.is_private() {
            return None;
        }
        let (before, after) = file.text().split_at_checked(span.start as usize)?;
        let before = before.rsplit('\n').next()?;
        let after = after.lines().next().unwrap_or_default();
        if before.len() + after.len() > LONGEST_EXCERPT || (before.is_empty() && after.is_empty()) {
            return None;
        }
        let (marked, after) = after.split_at(after.floor_char_boundary(span.range().len()));
        let [before, marked, after] = [before, marked, after]
            .map(|part| part.replace('\t', "    ").replace(is_unsafe, "\u{fffd}"));
        let (line, column) = file.line_column(span.start);
        let label = label.map(|label| abridged(&escape(label)));
        Some(Self {
            file: escape(file.name()).into_owned(),
            label: LabeledSpan::new(label, before.len(), marked.len().max(1)),
            // The space gives a span at the end of the line something to point at.
            text: [
                before.as_str(),
                &marked,
                if marked.is_empty() && after.is_empty() { " " } else { &after },
            ]
            .concat(),
            line,
            column,
        })
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        Ok(Box::new(MietteSpanContents::new_named(
            self.file.clone(),
            self.text.as_bytes(),
            (0, self.text.len()).into(),
            self.line - 1,
            self.column - 1,
            1,
        )))
    }
}

#[cfg(test)]
mod tests {
    use gabion_lang::diagnostic::Diagnostic;

    use super::*;

    #[test]
    fn any_span_of_any_line_is_shown_safely() {
        let text = format!("é\t日本\x1b[2J\u{202e}\r\n\n\u{301}x\r{}\nend", "y".repeat(70_000));
        let file = SourceFile::new("a\x07.ub", text);
        let offsets = (0..30).chain(70_015..70_035);
        for (start, length) in offsets.flat_map(|start| [0, 1, 2, 9].map(|length| (start, length)))
        {
            let diagnostic =
                Diagnostic::error("test", "bad").at(&file, Span::new(start, start + length));
            let shown = render(&[Problem { address: None, diagnostic }], false, false);
            let (line, column) = file.line_column(start);
            assert!(shown.contains(&format!(r"a\u{{7}}.ub:{line}:{column}")), "{shown}");
            assert!(shown.len() < 500 && !shown.replace('\n', "").contains(is_unsafe), "{shown}");
        }
    }
}
